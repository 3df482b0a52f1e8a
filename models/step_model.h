// What a deployment's steps have in common. step_model.c works it out, and step.c prices by it.
#pragma once

#include "models/step.h"

// Matrices that are read once for a step and multiplied once for each token.
typedef struct {
    double bytes, read_s, energy_bytes; // to read them all
    double flops, math_s, math_j;       // for one token
} Matrices;

struct StepModel {
    Matrices dense, head, experts, padding, foreign;
    double overlap_loss;
    double log_expert_missed, routing_skew, read_imbalance, math_imbalance;
    double dispatch_bytes, exchange_s;     // for a token of any data-parallel rank
    ContextCosts whole, edges[EDGE_COUNT]; // with every pass over the cache, and every draft
    double sequence_context, score_bytes, cache_byte_s, cache_energy, attention_flop_s, flop_j;
    double state_bytes, state_s, recurrent_flops, recurrent_flop_s;
    double token_bytes, sample_bytes, stream_byte_s, stream_energy;
    double kernels_s, link_s, token_link_s;
    double sync_s, sequence_sync_s;
    double host_s, sequence_host_s, prompt_host_s, launch_host_s, experts_host_s;
    double busy_w, prompt_stretch, decode_stretch;
    ClockTerms ladder[];
};

// With room for so many rungs of the ladder, which are left to fill.
StepModel *step_model_build(const Deployment *deployment, int32_t clocks);
