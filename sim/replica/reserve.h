// Room in the KV cache that admission keeps for replies still to be generated.
//
// vLLM keeps none, and preempts when it runs out. TensorRT-LLM keeps room for every reply in full,
// and so never has to. SGLang bets that most replies end early: it keeps room for a share of what
// remains, lowers that share at each step, and raises it again when it has had to preempt.
//
// A real engine knows each request's max_tokens. Here that is taken to be the reply's length.
#pragma once

#include "sim/replica/batch.h"

typedef struct {
    const PoolConfig *config;
    bool is_kept;
    double share; // as it was after `since` decoding steps
    int64_t since;
    int64_t final_pages; // that the running sequences would take at their ends, were nothing shared
} Reserve;

// In all of these, `steps` is how many steps have decoded so far.

Reserve reserve_new(const PoolConfig *config);
// An idle replica goes back to the share that it began with.
static inline void reserve_restart(Reserve *reserve, int64_t steps) {
    reserve->share = reserve->config->deployment.engine.rules.reply_reserve;
    reserve->since = steps;
}
// `sign` is 1 for a sequence that joins the batch, and -1 for one that leaves.
void reserve_count(Reserve *reserve, const Sequence *sequence, int32_t sign);
void reserve_after_preemption(Reserve *reserve, const Batch *batch, int64_t steps);
bool reserve_is_falling(const Reserve *reserve, int64_t steps);

// Whether the batch and a newcomer would fit these pages even at their ends. It is quick.
bool reserve_surely_fits(const Reserve *reserve, const Sequence *newcomer, int64_t pages);
// The tokens that a newcomer needs room for.
int64_t reserve_newcomer_tokens(const Reserve *reserve, const Sequence *newcomer);
// The pages to keep free, beyond those that the batch takes in its next step. This visits them all.
int64_t reserve_pages(const Reserve *reserve, const Batch *batch, int64_t steps);
