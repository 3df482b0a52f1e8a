// Where an engine counts differently from us: SGLang's TP spans its data-parallel ranks, vLLM gives
// its cache in blocks, and so on. Each function is the other's inverse, on a list of settings.
#pragma once

#include "scenarios/deployment/engine_flags.h"

// The error names its place.
bool settings_from_engine(Dialect dialect, Entries *settings, Error *error);
// `pool` holds the parallelism and block size, whether or not they are among `settings`.
void settings_to_engine(Dialect dialect, const Entries *pool, Entries *settings);
