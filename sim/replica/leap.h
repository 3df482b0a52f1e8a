// A leap is a run of steps on one batch, which the simulator takes as one event.
//
// While nobody joins or leaves a batch, each step adds one token to every context. So each step is
// longer than the last by the same amount, and likewise for its energy:
//
//     |------|-------|--------|---------|
//      first   + g     + 2g     + 3g       n steps take  n x first + g x n(n - 1)/2
//
// All figures are whole numbers, so that sum equals the steps added one by one, to the bit. The
// same formula says how far a leap has come at any moment. Figures are per GPU.
#pragma once

#include "sim/energy.h"

#include <stdbool.h>

typedef struct {
    Energy active, active_growth; // above idle power
    Ticks ticks, ticks_growth;
} Price;

typedef struct {
    Price first; // of the first step
    Ticks start;
    int64_t steps; // 0 when nothing is in flight
    int64_t idle_mw;
    int32_t clock, clock_mhz;
    int32_t sequences, decoders;
    int64_t tokens, prompt_tokens; // scheduled in each step, on all ranks; none in a dummy step
    int32_t advance;               // tokens that each decoder gains in a step
    bool is_capped;
} Leap;

// The part of a leap that has passed.
typedef struct {
    Energy active;
    Ticks ticks;
    int64_t steps; // that are complete
} Elapsed;

// What a GPU has done. Its idle energy is `total` less `prefill`, `decode` and `other`.
typedef struct {
    Energy total;
    Energy prefill, decode, other; // above idle power
    // These are indexed by whether the step held prompt tokens.
    Energy step_energy[2];
    Int128 mhz_ticks[2];
    Ticks step_ticks[2];
    Int128 sequence_ticks;
    Ticks capped_ticks, parked_ticks;
    int64_t output_tokens;
} GpuTally;

// 0 + 1 + ... + (steps - 1): how often the growth is added in the first `steps`.
static inline uint64_t leap_pairs(int64_t steps) {
    return (uint64_t)(steps * (steps - 1)) / 2;
}

static inline Ticks leap_ticks(const Leap *leap, int64_t steps) {
    return leap->first.ticks * steps + leap->first.ticks_growth * (int64_t)leap_pairs(steps);
}

Elapsed leap_whole_steps(const Leap *leap, int64_t steps);
// The steps that have ended by `now`.
int64_t leap_steps_done(const Leap *leap, Ticks now);
// Counts the step in flight pro rata.
Elapsed leap_until(const Leap *leap, Ticks now);
// Takes complete steps off the leap's front.
void leap_drop(Leap *leap, int64_t steps);

void tally_add_steps(GpuTally *tally, const Leap *leap, const Elapsed *elapsed);
