// What an engine leaves of each GPU's memory for the KV cache.
#pragma once

#include "models/deployment.h"

// The engine finds its peak by running one step at both of its batch limits.
typedef struct {
    int64_t sequences, tokens;
} ProfiledStep;

// Peak activations, CUDA graphs and the engine's other allocations.
double engine_overhead_bytes(const Deployment *deployment, ProfiledStep step);
// Below 0 if the weights and overheads alone do not fit.
double engine_cache_bytes(const Deployment *deployment, double utilization, double weight_bytes,
                          double overhead_bytes);
