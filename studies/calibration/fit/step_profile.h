// The steps of one run, gathered into a few bins, so that a fit can price them again under other
// coefficients in microseconds, without simulating.
#pragma once

#include "models/step.h"

typedef enum { STEPS_PROMPT, STEPS_DECODE, STEP_KIND_COUNT } StepKind;

enum { BINS_PER_OCTAVE = 2, BINS_PER_KIND = 24 * BINS_PER_OCTAVE };

// Sums over the steps of one kind and of about one size.
typedef struct {
    double steps, tokens, sequences, prompts, sampled_tokens, expert_tokens;
    double attention_pairs, edge_pairs[EDGE_COUNT], context, edge_contexts[EDGE_COUNT];
} StepBin;

// Starts zeroed.
typedef struct {
    StepBin bins[STEP_KIND_COUNT][BINS_PER_KIND];
} StepProfile;

// What the steps of one kind come to, per GPU. Each is 0 if there are none.
typedef struct {
    double time_s, power_w, clock_mhz;
} StepTotals;

typedef struct {
    StepTotals kinds[STEP_KIND_COUNT];
    double idle_w, floor_w;
    double context_w; // the mean over all steps
} ProfilePrice;

// `context` and `edge_contexts` are the means over those steps.
void step_profile_add(StepProfile *profile, const StepShape *shape, double context,
                      const double *edge_contexts, double steps);
// The mean context of one sequence; NaN without steps.
double step_profile_mean_context(const StepProfile *profile);
// Empties the bins that take almost none of the time, so that the rest are quick to price.
void step_profile_thin(StepProfile *profile, const Deployment *deployment);
// Under a cap the clock may lie between the ladder's rungs, so that the price is smooth.
ProfilePrice step_profile_price(const StepProfile *profile, const Deployment *deployment,
                                double cap_w, double lock_mhz);
