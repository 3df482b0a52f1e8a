// Checks on how a replica is spread over its GPUs.
#pragma once

#include "sim/config/pool_config.h"

// Once the model is loaded.
bool pool_check_parallelism(const PoolConfig *pool, Notes *notes, Error *error);
