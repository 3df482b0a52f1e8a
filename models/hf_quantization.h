// The number formats of a Hugging Face checkpoint's parts.
#pragma once

#include "models/hf_layers.h"

// From its config, or from NVIDIA's file beside that. `llm` must be finished.
bool hf_read_quantization(const HfConfig *config, const LayerKinds *layers, Llm *llm);
