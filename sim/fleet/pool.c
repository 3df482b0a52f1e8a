#include "sim/fleet/pool.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

// The values were checked when the scenario was resolved, or by change_check.
static int64_t cap_mw_of(const PoolConfig *config, Amount cap) {
    Error unused;
    double watts = 0;
    pool_cap_w(config, cap, &watts, &unused);
    return milliwatts_from_w(watts);
}

static int32_t clock_of(const PoolConfig *config, Amount lock) {
    Error unused;
    int32_t clock = 0;
    pool_clock(config, lock, &clock, &unused);
    return clock;
}

static Limit configured_limit(const PoolConfig *config) {
    return (Limit){cap_mw_of(config, config->power_cap), clock_of(config, config->clock)};
}

static int64_t loaded_idle_mw(const Pool *pool) {
    return pricing_idle_mw(&pool->spec.pricing, configured_limit(pool->config));
}

// The idle time over which parking saves what the next wake uses; infinite if it saves nothing.
static double break_even_s(int64_t idle_mw, Parking parking) {
    const double saved_w = (double)idle_mw / 1e3 - parking.parked_w;
    return saved_w > 1e-3 ? parking.wake_w * parking.wake_s / saved_w : INFINITY;
}

double pool_unload_break_even_s(const Pool *pool) {
    return break_even_s(loaded_idle_mw(pool), pool_unloaded(pool->config));
}

// Unless it is given, it follows the pool's lock. Gives whether it has changed.
static bool set_idle_timeout(Pool *pool) {
    if (!pool->config->idle_policy.policy->park)
        return false;
    const Ticks before = pool->spec.idle_timeout;
    const double given_s = pool->config->idle_timeout_s;
    pool->spec.idle_timeout = ticks_from_s(
        isnan(given_s)
            ? break_even_s(pricing_idle_mw(&pool->spec.pricing, pool->limit), pool->spec.parking)
            : given_s);
    return pool->spec.idle_timeout != before;
}

static void add_member(Pool *pool, int32_t index) {
    const PoolConfig *config = pool->config;
    const Policy *governor = config->governor.policy, *batcher = config->batcher.policy;
    Member *member = &pool->members[index];
    member->pool = pool;
    member->id = pool->first_replica_id + index;
    member->index = index;
    member->governor_state = governor->govern ? memory_new(1, governor->state_size) : NULL;
    member->batcher_state = batcher->batch ? memory_new(1, batcher->state_size) : NULL;
    member->heeded_news = (pool_is_governed(config) ? NEWS_GOVERN : 0) |
                          (batcher->batch || config->script.has[HOOK_BATCH] ? NEWS_BATCH : 0);
    replica_init(&member->replica, &pool->spec, &pool->log, pool->limit, index < pool->in_service);
}

void pool_init(Pool *pool, const SimConfig *config, int32_t index, Member *members,
               int32_t first_replica_id) {
    const PoolConfig *own = &config->pools[index];
    *pool = (Pool){
        .config = own,
        .index = index,
        .first_replica_id = first_replica_id,
        .members = members,
        .in_service = (int32_t)own->replicas,
        .loads = min_tree_new((size_t)own->max_replicas),
        .limit = configured_limit(own),
        .router_state = memory_new(1, own->router.policy->state_size),
        .autoscaler_state = memory_new(1, own->autoscaler.policy->state_size),
        .routing_stream = random_stream((uint64_t)config->run.seed, "router", (uint64_t)index),
        .next_autoscale =
            pool_autoscales(own) ? ticks_from_s(own->autoscaler_interval_s) : TICKS_NEVER,
        .log = logbook_new((int32_t)config->tenant_count * PRIORITY_COUNT),
    };
    spec_init(&pool->spec, own, config->run.stepping == STEPPING_LEAP);
    pool->batch_limits = spec_batch_limits(&pool->spec, own->max_num_seqs);
    set_idle_timeout(pool);
    for (int32_t i = 0; i < own->max_replicas; i++)
        add_member(pool, i);
    pool_update_routable(pool);
}

void pool_free(Pool *pool) {
    for (int32_t i = 0; i < pool->config->max_replicas; i++) {
        replica_free(&pool->members[i].replica);
        free(pool->members[i].governor_state);
        free(pool->members[i].batcher_state);
    }
    logbook_free(&pool->log);
    free(pool->router_state);
    free(pool->autoscaler_state);
    min_tree_free(&pool->loads);
    spec_free(&pool->spec);
}

void pool_count_requests(const Member *member, int32_t change, Ticks now) {
    Pool *pool = member->pool;
    pool->requests += change;
    pool->request_ticks_at_zero -= (Int128)change * now;
    if (member->index < pool->routable)
        min_tree_set(&pool->loads, member->index, member->replica.requests);
}

void pool_update_routable(Pool *pool) {
    while (pool->routable > pool->in_service)
        min_tree_set(&pool->loads, --pool->routable, INT64_MAX);
    for (; pool->routable < pool->in_service && !pool->members[pool->routable].is_starting;
         pool->routable++)
        min_tree_set(&pool->loads, pool->routable, pool->members[pool->routable].replica.requests);
}

static void set_in_service(Pool *pool, int32_t count, Ticks now) {
    const int32_t before = pool->in_service;
    pool->in_service = count;
    for (int32_t i = LESSER(before, count); i < GREATER(before, count); i++) {
        Member *member = &pool->members[i];
        member->is_starting |= i < count && member->replica.readiness == REPLICA_PARKED;
        replica_set_service(&member->replica, i < count, now);
    }
    pool_update_routable(pool);
}

void pool_apply_change(Pool *pool, const Change *change) {
    if (change->kind == CHANGE_REPLICAS) {
        set_in_service(pool, (int32_t)change->value.value, change->at);
        return;
    }
    if (change->kind == CHANGE_POWER_CAP)
        pool->limit.cap_mw = cap_mw_of(pool->config, change->value);
    else if (change->kind == CHANGE_CLOCK)
        pool->limit.clock = clock_of(pool->config, change->value);
    else
        pool->batch_limits = spec_batch_limits(&pool->spec, (int64_t)change->value.value);
    const bool has_new_timeout = set_idle_timeout(pool);
    for (int32_t i = 0; i < pool->config->max_replicas; i++) {
        Replica *replica = &pool->members[i].replica;
        replica_interrupt(replica, change->at);
        replica_set_limit(replica, LIMITER_POOL, pool->limit, change->at);
        if (has_new_timeout)
            replica_restart_idling(replica, change->at);
    }
}

Usage pool_usage(const Pool *pool, Ticks now) {
    const PoolConfig *config = pool->config;
    const ReplicaSpec *spec = &pool->spec;
    const Gpu *gpu = &config->deployment.gpu;
    const int64_t bare_mw = milliwatts_from_w(gpu->bare_idle_w), gpus = pool_gpus(config);
    Usage usage = {0};
    for (int32_t i = 0; i < config->max_replicas; i++) {
        for (int32_t lane = 0; lane < spec->lane_count; lane++) {
            const GpuTally tally = lane_tally(&pool->members[i].replica.lanes[lane], now);
            usage_add_tally(&usage, &tally, (Energy)bare_mw * now, spec->lane_gpus);
        }
    }
    usage.of[USAGE_SEQUENCE_S] /= spec->pricing.ranks;
    const double seconds = ticks_to_s(now);
    const double loaded_gpus = (double)(config->replicas * pool_replica_gpus(config));
    double *of = usage.of;
    of[USAGE_GPU_S] = (double)gpus * seconds;
    of[USAGE_FLOOR_J] = of[USAGE_GPU_S] * (double)bare_mw / 1e3;
    for (int part = USAGE_FLOOR_J; part <= USAGE_OTHER_J; part++)
        of[USAGE_GPU_J] += of[part];
    of[USAGE_NODE_J] = now ? node_power_w(gpu, gpus, of[USAGE_GPU_J] / seconds) * seconds : 0;
    of[USAGE_LOADED_IDLE_J] =
        of[USAGE_FLOOR_J] + loaded_gpus * seconds * (double)(loaded_idle_mw(pool) - bare_mw) / 1e3;
    return usage;
}
