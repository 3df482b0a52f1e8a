// Hugging Face hub ids, such as nvidia/Llama-3.3-70B-Instruct-FP8.
#pragma once

#include "models/llm.h"

// Whether `id` names this model. Its owner or folder, letter case, words such as -Instruct, and a
// format suffix are free. If so, the suffix sets the model's format, and a new owner gets a note.
bool hub_id_adopt(const char *id, Llm *llm, Notes *notes);
// The WeightFormat that its suffix names, or FIELD_UNSET.
int hub_id_format(const char *id);
