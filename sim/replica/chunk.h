// What a piece of a prompt adds to a step.
#pragma once

#include "base/memory.h"
#include "sim/replica/pricing.h"

typedef struct {
    int64_t start, tokens;
    bool is_last;   // so that it yields a token
    bool brings_kv; // from a prefill pool, so that it is no prompt but the first decode step
} Chunk;

// The query-key pairs of `tokens` new tokens after `context` old ones.
static inline double attention_pairs(int64_t context, int64_t tokens) {
    return (double)(tokens * (2 * context + tokens + 1)) / 2;
}

// The same, where no token sees more than `edge` others.
static inline double attention_pairs_within(int64_t context, int64_t tokens, int64_t edge) {
    const int64_t growing = LESSER(GREATER(edge - context, 0), tokens);
    return attention_pairs(context, growing) + (double)((tokens - growing) * edge);
}

static inline void step_add_chunk(Step *step, const Pricing *pricing, Chunk chunk) {
    const int64_t context = chunk.start + chunk.tokens;
    step->only_decodes = false;
    step->context += context;
    step->shape.tokens += chunk.tokens;
    step->shape.sequences++;
    step->shape.sampled_tokens += chunk.is_last;
    for (int edge = 0; pricing->has_edges && edge < EDGE_COUNT; edge++) {
        step->edge_contexts[edge] += LESSER(context, pricing->edges[edge]);
        if (!chunk.brings_kv)
            step->shape.edge_pairs[edge] +=
                attention_pairs_within(chunk.start, chunk.tokens, pricing->edges[edge]);
    }
    if (chunk.brings_kv)
        return;
    step->prompt_tokens += chunk.tokens;
    step->shape.prompts++;
    step->shape.attention_pairs += attention_pairs(chunk.start, chunk.tokens);
}
