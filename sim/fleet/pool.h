// A pool's replicas while they run, and what they have in common.
#pragma once

#include "base/containers/min_tree.h"
#include "base/random.h"
#include "sim/config/config.h"
#include "sim/fleet/segment.h"
#include "sim/fleet/usage.h"

struct Pool {
    const PoolConfig *config;
    int32_t index, first_replica_id;
    Member *members; // config->max_replicas of them
    int32_t in_service, routable;
    MinTree loads; // each routable replica's requests
    int64_t requests, routed;
    Int128 request_ticks_at_zero;

    Limit limit;
    BatchLimits batch_limits;
    void *router_state, *autoscaler_state;
    RandomStream routing_stream;
    Ticks next_autoscale;
    struct Script *script; // NULL if it has none
    const GridRates *grid; // the fleet's

    Logbook log;
    ReplicaSpec spec;
};

// Makes its replicas in `members`, whose first has the id `first_replica_id`.
void pool_init(Pool *pool, const SimConfig *config, int32_t index, Member *members,
               int32_t first_replica_id);
void pool_free(Pool *pool);

// The requests that one replica may run at once.
static inline int64_t pool_seats(const Pool *pool) {
    return pool->batch_limits.seats * pool->spec.rank_count;
}

// After a replica has taken or lost requests.
void pool_count_requests(const Member *member, int32_t change, Ticks now);
// Opens the replicas that have started to the router, and closes those out of service.
void pool_update_routable(Pool *pool);
// Any of the pool's replicas may have news afterwards.
void pool_apply_change(Pool *pool, const Change *change);

// Since time zero.
Usage pool_usage(const Pool *pool, Ticks now);
// The idle time over which unloading saves what a cold start uses; infinite if it saves nothing.
double pool_unload_break_even_s(const Pool *pool);
