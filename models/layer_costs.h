// A model's layers, summed for one GPU. Steps are priced, and memory is sized, from this alone.
#pragma once

#include "models/layer_kinds.h"

typedef struct {
    double stored, bytes; // parameters, and what they take with their scales
    // Parameters that one token meets. For PART_EXPERTS that is a token of any data-parallel rank,
    // and for PART_HEAD a sampled one.
    double multiplied;
} PartWeights;

// Small kernels are priced by these. A pipeline stage may have a fraction.
typedef struct {
    double all;       // a layer that lacks either of its halves counts as half
    double attention; // of every kind, which the next three are among
    double latent, indexer, qk_norm;
    double recurrent, dense, experts;
} LayerCounts;

typedef struct {
    PartWeights weights[PART_COUNT][WEIGHT_FORMAT_COUNT];
    // Over all layers: for each token of context, and for each one within an edge.
    ContextCosts whole, edges[EDGE_COUNT];
    CacheSizes cache;       // a step reads each sequence's state_bytes, and writes them back
    double recurrent_flops; // for each token
    LayerCounts layers;
    double stage_share; // of the model's layers, head and sampling that the figures above cover
} LayerCosts;

// With several pipeline stages, these are the costs of the mean stage.
LayerCosts layer_costs_of(const Llm *llm, WeightFormat format, Sharding sharding, int64_t stages);
// In all formats.
PartWeights layer_costs_part(const LayerCosts *costs, ModelPart part);

double llm_total_parameters(const Llm *llm);
double llm_active_parameters(const Llm *llm);
// Over all layers, with kv_cache_dtype = bfloat16, ignoring windows.
double llm_kv_bytes_per_token(const Llm *llm);
