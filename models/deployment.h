// A model served by an engine on a group of cards, and the memory that it takes.
#pragma once

#include "models/engine.h"
#include "models/layer_costs.h"

typedef enum { SAMPLING_GREEDY, SAMPLING_RANDOM, SAMPLING_TOP_P } Sampling;
extern const char *const sampling_names[];

typedef struct {
    Gpu gpu;
    Llm llm;
    Engine engine;
    int64_t tensor_parallel_size;
    int64_t data_parallel_size, pipeline_parallel_size; // 0 counts as 1
    bool is_expert_parallel; // each expert lies whole on one card, not sliced across them
    bool is_eager;           // runs without CUDA graphs
    Sampling sampling;
    int32_t drafts; // tokens that it verifies for each decoding sequence, beside its own
    WeightFormat weight_format;
    KvFormat kv_format;
    // Steps with and without prompt tokens last this share longer, at the same power. Both are 0
    // except when a fit probes how a metric follows them.
    double prompt_stretch, decode_stretch;
} Deployment;

// Refuses what cannot be served, such as heads that do not divide among the cards. An error begins
// with the name of the setting at fault and ": ".
bool deployment_check(const Deployment *deployment, Notes *notes, Error *error);

// The cards that share a mixture's routed experts: tensor x data parallel.
int64_t deployment_expert_cards(const Deployment *deployment);
// With `auto` resolved.
KvFormat deployment_kv_format(const Deployment *deployment);
// For one GPU of the mean pipeline stage.
LayerCosts deployment_layer_costs(const Deployment *deployment);

// On all the GPUs of a replica. What every card of a tensor-parallel group repeats counts once.
double deployment_replica_weight_bytes(const Deployment *deployment);

// Each of these is for the fullest GPU.
double deployment_weight_bytes(const Deployment *deployment);
CacheSizes deployment_cache_sizes(const Deployment *deployment);
// Over all layers, ignoring windows.
double deployment_kv_bytes_per_token(const Deployment *deployment);
