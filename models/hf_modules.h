// The matrices of a checkpoint by their module names, and the format that each is stored in.
#pragma once

#include "models/hf_layers.h"

typedef struct Modules Modules;

// Every matrix starts in 16 bits.
Modules *modules_new(const Llm *llm, const LayerKinds *layers);
void modules_free(Modules *modules);

// `pattern` is a name or a run of its parts, a glob, or "re:" and a regular expression. "Linear"
// stands for every matrix. The error does not name the file.
bool modules_set(Modules *modules, const char *pattern, WeightFormat format, Error *error);

// The quantised format with the most parameters; FORMAT_NONE if there is none.
WeightFormat modules_main_format(const Modules *modules);
Precision modules_precision(const Modules *modules);
