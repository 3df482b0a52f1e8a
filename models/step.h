// The time and energy of one engine step, per GPU, at any clock. Both are affine in the batch's
// context, which is what lets the simulator leap. This is the simulator's hot path.
#pragma once

#include "models/deployment.h"

// What a step is asked to do, apart from reading the KV cache.
typedef struct {
    int64_t tokens;         // scheduled: prompt chunks and decode tokens
    int64_t sequences;      // that those tokens belong to
    int64_t prompts;        // how many of those sequences bring a prompt chunk
    int64_t sampled_tokens; // that pass through the output head
    // Query-key pairs of the prompt chunks: all of them, and those within each edge.
    double attention_pairs, edge_pairs[EDGE_COUNT];
    int64_t expert_tokens; // the tokens of all data-parallel ranks in this step; 0 for `tokens`
} StepShape;

// A figure = fixed + per_token x C + per_edge_token[e] x E[e] for each edge e. C is the sum of the
// sequences' contexts, and E[e] the same sum with each context cut to that edge (0 without one).
typedef struct {
    double fixed, per_token, per_edge_token[EDGE_COUNT];
} Affine;

static inline double affine_at(const Affine *affine, double context, const double *edge_contexts) {
    double sum = affine->fixed + affine->per_token * context;
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        sum += affine->per_edge_token[edge] * edge_contexts[edge];
    return sum;
}

typedef struct {
    Affine time_s;
    Affine active_j; // above gpu_idle_w at the step's clock; never negative
} StepCost;

// What a deployment's steps have in common, worked out once.
typedef struct StepModel StepModel;

// What a step's cost has in common at every clock.
typedef struct {
    double weight_bytes, flops; // flops: of the matrices and of the prompt chunks' attention
    double dense_read_s, dense_math_s, expert_read_s, expert_math_s; // at the top clock
    double other_math_s, stream_s, kernels_s, link_s, imbalance, host_s, sync_s;
    double fixed_context;       // attention's fixed cost, as tokens of context
    double moved_bytes, math_j; // the bytes weighted by their energy
    double stretch;
} StepWork;

StepModel *step_model_new(const Deployment *deployment);
void step_model_free(StepModel *model);
void step_work(const StepModel *model, const StepShape *shape, StepWork *work);
// `clock` indexes the card's ladder.
void step_cost(const StepModel *model, const StepWork *work, int32_t clock, StepCost *cost);

// For fitting, which wants a clock between the ladder's rungs and a model that is cheap to build.

// What depends on the clock alone.
typedef struct {
    double math_slowdown, read_slowdown, gap_slowdown; // against the top clock
    double voltage_squared, byte_j;
    double work_w, small_w, wait_w; // in large kernels, in small ones, and waiting for other cards
    // For tokens of context. `fixed` is for one that lies within every edge.
    Affine context_s, context_j;
} ClockTerms;

// Such a model cannot be given to step_cost.
StepModel *step_model_new_without_ladder(const Deployment *deployment);
ClockTerms step_clock_terms(const StepModel *model, const Gpu *gpu, double mhz);
void step_cost_with(const StepModel *model, const StepWork *work, const ClockTerms *terms,
                    StepCost *cost);
