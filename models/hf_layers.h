// Which kind each layer of a config.json is. Every family has its own way of saying so.
#pragma once

#include "models/hf_keys.h"
#include "models/layer_kinds.h"

// A bit for each LayerKind that one layer has.
typedef uint32_t LayerKinds;
#define KIND_BIT(kind) ((LayerKinds)1 << (kind))

// Gives the kinds of each of llm->layers, to be freed, and counts them into `llm`. It needs the
// model's experts, window and index_topk, and clears those that no layer uses.
LayerKinds *hf_read_layers(HfConfig *config, Llm *llm);
