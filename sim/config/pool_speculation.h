// A pool's speculative decoding: its method, its defaults and the model that drafts.
#pragma once

#include "sim/config/pool_config.h"

// Needs the pool's deployment. An error begins with the name of the setting at fault and ": ".
bool pool_resolve_speculation(PoolConfig *pool, Notes *notes, Error *error);
