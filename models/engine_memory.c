#include "models/engine_memory.h"

#include <math.h>

// Assumed: a token holds four copies of the residual stream and three of the widest dense block.
static double forward_bytes(const Deployment *deployment, double tokens) {
    const Llm *llm = &deployment->llm;
    const double widest =
        fmax(llm_dense_layers(llm) ? (double)llm->ffn : 0, (double)llm->shared_ffn);
    return 2 * tokens *
           (4 * (double)llm->hidden + 3 * widest / (double)deployment->tensor_parallel_size);
}

// vLLM's fused experts keep two buffers, with a row for each expert that each token visits. They
// take long steps a chunk at a time.
static double expert_workspace_bytes(const Deployment *deployment, double tokens) {
    const double chunk_tokens = 16384;
    const Llm *llm = &deployment->llm;
    const double cards = (double)deployment_expert_cards(deployment), hidden = (double)llm->hidden;
    const double all_tokens = tokens * cards / (double)deployment->tensor_parallel_size;
    const double width = (double)llm->expert_ffn / (deployment->is_expert_parallel ? 1 : cards);
    return 2 * fmin(all_tokens, chunk_tokens) * (double)llm->experts_per_token *
           (fmax(2 * width, hidden) + fmax(width, hidden));
}

// There is a graph for each of a ladder of batch sizes, whose rungs grow further apart.
static double graph_bytes(const Deployment *deployment, double sequences) {
    return deployment->is_eager
               ? 0
               : deployment->engine.memory.graph_bytes * sqrt(fmin(sequences / 256, 1));
}

// The layers' activations are freed before the sampler runs, so the larger of the two is the peak.
double engine_overhead_bytes(const Deployment *deployment, ProfiledStep step) {
    const MemoryRules *rules = &deployment->engine.memory;
    const double tokens = (double)step.tokens, sequences = fmin((double)step.sequences, tokens);
    const double sampler_bytes = rules->logit_bytes * sequences * (double)deployment->llm.vocab;
    const int64_t sharing = deployment->llm.experts ? deployment_expert_cards(deployment)
                                                    : deployment->tensor_parallel_size;
    return fmax(forward_bytes(deployment, tokens), sampler_bytes) +
           expert_workspace_bytes(deployment, tokens) + graph_bytes(deployment, sequences) +
           rules->reserved_bytes + (sharing > 1 ? rules->parallel_bytes : 0);
}

double engine_cache_bytes(const Deployment *deployment, double utilization, double weight_bytes,
                          double overhead_bytes) {
    const MemoryRules *rules = &deployment->engine.memory;
    const double total = deployment->gpu.memory_bytes - rules->driver_bytes;
    const double free_bytes = total - weight_bytes - overhead_bytes;
    switch (rules->share) {
    case MEMORY_SHARE_OF_STATIC:
        return fmin(utilization * (total - rules->reserved_bytes) - weight_bytes, free_bytes);
    case MEMORY_SHARE_OF_FREE:
        return fmin(utilization * free_bytes, free_bytes);
    case MEMORY_SHARE_OF_ALL:
        break;
    }
    return utilization * total - weight_bytes - overhead_bytes;
}
