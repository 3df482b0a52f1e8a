// Whether a pool's model fits its cards, and how much KV cache is left.
#pragma once

#include "sim/config/pool_config.h"

// Sets `kv` and an unset max_model_len. `step_tokens` sizes the activations.
bool pool_size_cache(PoolConfig *pool, int64_t step_tokens, Notes *notes, Error *error);
// On all the GPUs of one replica, with its draft.
double pool_weight_bytes(const PoolConfig *pool);
