// Turns a planned step into its price: a time in whole ticks, an energy, and the clock it runs at.
//
// The step model gives a step's time and energy at any clock. A power cap picks the clock, as the
// card's firmware does: the highest rung of the ladder at which the step's mean power fits.
//
//     power |            x    too high
//       cap |- - - - -o- - -
//           |   o  o  ^
//           +---------+------ clock
//
// Power rises with the clock, so the search starts from a guess and usually ends in two tries.
// As contexts grow, power drifts, and a leap is cut short where the answer would change.
//
// A step that only decodes costs a fixed part plus a rate for each token of context. The rates are
// rounded, never the total, so a step costs the same whichever leap it falls in. They depend only
// on the batch's size and the clock, and are remembered.
#pragma once

#include "models/step.h"
#include "sim/config/pool_config.h"
#include "sim/replica/leap.h"

// A step as the scheduler has planned it.
typedef struct {
    StepShape shape;
    int64_t context, edge_contexts[EDGE_COUNT]; // as in Affine
    int32_t decoders;                  // in the batch; each adds a token to `context` at every step
    int32_t edge_decoders[EDGE_COUNT]; // those that add one to each of `edge_contexts` too
    int64_t prompt_tokens;
    int64_t loaded_tokens; // whose KV comes from host memory before the step can run
    bool only_decodes;
} Step;

// Steps that run side by side or one behind another; see sim/replica/round.h.
typedef struct {
    const Step *parts; // each rank's first micro-batch, then each rank's second, and so on
    int32_t batches;
    // Then a rank's whole step is one part, and its shape.sequences is the padded batch.
    bool only_decodes;
    bool drains; // the round ends only when its last micro-batch has left the last stage
} Round;

typedef struct DecodeRates DecodeRates;
typedef struct Quote Quote;

// One for each pool.
typedef struct {
    StepModel *model, *draft;
    int32_t drafts;
    int32_t ranks, stages; // of a lane
    const int64_t *edges;
    bool has_edges, draft_has_edge[EDGE_COUNT]; // the latter: just where the served model has it
    double copy_s, copy_j; // for a token's KV between host memory and each GPU; 0 without offload
    int32_t clock_count;
    int32_t mhz[MOST_CLOCKS];
    int64_t idle_mw[MOST_CLOCKS];
    int64_t wait_mw[MOST_CLOCKS]; // what one rank's waiting adds to the mean of the lane's GPUs
    DecodeRates *decode_rates;    // remembered by batch size and clock
    Quote *quotes;                // room for the parts of a round
} Pricing;

typedef struct {
    int64_t cap_mw;
    int32_t clock; // the highest allowed
} Limit;

void pricing_init(Pricing *pricing, const PoolConfig *pool);
void pricing_free(Pricing *pricing);

// The step in which `decoders` sequences with this total context do nothing but decode. The
// caller fills in the edges.
void pricing_decode_step(const Pricing *pricing, int32_t decoders, int64_t context, Step *step);

// Sets the leap's price and clock: the highest within the limit, searching from `guess`. Shortens
// `steps`, if need be, to end before the cap would choose another.
void pricing_choose(const Pricing *pricing, const Step *step, Limit limit, int32_t guess,
                    Leap *leap);
// The same, for the mean GPU of a round. Also shortens `steps` to end before another rank would be
// the slowest, and sets `pace` to the micro-batch that is.
void pricing_choose_round(const Pricing *pricing, const Round *round, Limit limit, int32_t guess,
                          Leap *leap, Step *pace);
// What an idle GPU with a context draws.
int64_t pricing_idle_mw(const Pricing *pricing, Limit limit);
