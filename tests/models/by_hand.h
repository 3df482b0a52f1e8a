// Steps worked by hand from docs/model.md, one term at a time, and compared with whole runs.
//
// The card and the model in by_hand.c have round figures, and every overhead is off. Each
// test turns one on, and checks what that adds to a step's time and energy.
#pragma once

#include "tests/support/runs.h"

// The model, but each layer's block is 4 experts of its own size, of which a token passes 1.
#define MIXTURE "experts = 4\nexperts_per_token = 1"

#define LAYERS 90e6
#define HEAD 10.021e6 // with the norms
#define BYTE_S 1e-11
#define BYTE_J 1e-10
#define FLOP_S 1e-13
#define FLOP_J 1e-12
// A query meets a key, and then a value, in 8 heads of 125 and in 10 layers.
#define PAIR_FLOPS (2 * 2 * 1000 * 10.0)
// Reading a token of the KV cache: 1,000 values of 2 bytes in 10 layers.
#define CONTEXT_BYTES 20000.0
#define CONTEXT_S hypot(CONTEXT_BYTES *BYTE_S, PAIR_FLOPS *FLOP_S)
#define CONTEXT_J (CONTEXT_BYTES * BYTE_J + PAIR_FLOPS * FLOP_J)

// The requests of a run, and its changes to the files above and to the pool's settings.
typedef struct {
    const char *trace, *card, *model, *engine, *pool;
} Setup;

#define PROMPT "0,100,1" // one step, of 100 tokens and 5,050 query-key pairs

typedef struct {
    double seconds, joules; // above idle power, over all the cards
} Cost;

const Recording *run_setup(Setup setup);
Cost cost_of(Setup setup);
Cost added_by(Setup with, Setup without);
// What 1,000 more tokens of context add to a step that decodes.
Cost added_by_context(Setup setup);

// By hand: the matrices of a step with so many tokens, of which so many are sampled.
Cost matrices(double tokens, double sampled);
Cost plain_step(double tokens, double sampled, double pairs, double context);

#define assert_cost(cost, by_hand_s, by_hand_j)                                                    \
    do {                                                                                           \
        const Cost simulated = (cost);                                                             \
        cr_assert_float_eq(simulated.seconds, by_hand_s, 1e-8, "%.9f s, and by hand %.9f",         \
                           simulated.seconds, (double)(by_hand_s));                                \
        cr_assert_float_eq(simulated.joules, by_hand_j, 1e-7, "%.8f J, and by hand %.8f",          \
                           simulated.joules, (double)(by_hand_j));                                 \
    } while (0)
