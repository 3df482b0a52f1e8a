// What a pool takes from its engine, and what the real engine would not start with.
#pragma once

#include "sim/config/pool_config.h"

// Fills in the unset settings, but for the two batch limits.
bool pool_take_engine_defaults(PoolConfig *pool, Error *error);
// The tokens of the step by which the engine measures its activations.
int64_t pool_profiled_tokens(const PoolConfig *pool);
// And its sequences.
int64_t pool_profiled_sequences(const PoolConfig *pool);
// Fills in and checks the batch limits, once max_model_len is known.
bool pool_settle_batch_limits(PoolConfig *pool, Notes *notes, Error *error);

// No more sequences run than the token budget could decode at once, so none is ever skipped.
int64_t pool_most_seats(const PoolConfig *pool);

// Warns that the engine would not start, and keeps the first such reason in `refusal`.
PRINTF_LIKE(3) void pool_refuse(PoolConfig *pool, Notes *notes, const char *format, ...);
