// Which GPUs of which machines each pool's servers get, so that each cap reaches only its own.
#pragma once

#include "sim/config/config.h"

// One pool's part of a machine.
typedef struct {
    size_t pool;
    int64_t first_gpu, gpus;
    int64_t first_server, servers; // counted over the machine
} Berth;

// Machines that are all set up alike.
typedef struct {
    int64_t first, count;     // numbered from 1
    int64_t nodes_per_server; // above 1 only where a replica has more GPUs than a machine
    Berth berths[MOST_POOLS];
    size_t berth_count;
} Machines;

// A pool fills whole machines. Its other replicas share one with the pool before it, if the cards
// are the same and they fit. The caller frees the result.
Machines *machines_place(const SimConfig *config, size_t *count);
