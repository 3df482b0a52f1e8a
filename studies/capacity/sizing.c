#include "studies/capacity/sizing.h"

#include "base/memory.h"
#include "sim/config/site/layout.h"

#include <stdlib.h>
#include <string.h>

// More requests than this at one scheduler would only queue for its KV cache.
enum { MOST_SATURATING_REQUESTS = 1024 };

static int64_t least_nodes(const SimConfig *base, size_t pool) {
    return (pool_replica_gpus(&base->pools[pool]) - 1) / layout_gpus_per_node(base, pool) + 1;
}

int64_t sizing_least_nodes(const SimConfig *base) {
    int64_t nodes = 0;
    for (size_t pool = 0; pool < base->pool_count; pool++)
        nodes += least_nodes(base, pool);
    return nodes;
}

// Each further node goes to the pool furthest below its share, so no pool shrinks as the row grows.
static void share_out(const SimConfig *base, int64_t total, int64_t *nodes) {
    for (size_t pool = 0; pool < base->pool_count; pool++)
        nodes[pool] = least_nodes(base, pool);
    for (int64_t given = sizing_least_nodes(base); given < total; given++) {
        size_t neediest = 0;
        double most_need = 0;
        for (size_t pool = 0; pool < base->pool_count; pool++) {
            const double need = (double)pool_gpus(&base->pools[pool]) /
                                (double)(layout_gpus_per_node(base, pool) * (2 * nodes[pool] + 1));
            neediest = need > most_need ? pool : neediest;
            most_need = fmax(need, most_need);
        }
        nodes[neediest]++;
    }
}

static void scale_pool(PoolConfig *pool, int64_t gpus) {
    const int64_t most = GREATER(pool->max_replicas * gpus / pool_gpus(pool), 1);
    pool->replicas = GREATER(pool->replicas * most / pool->max_replicas, 1);
    pool->max_replicas = most;
    pool->total_gpus = gpus;
}

static int64_t scale_count(int64_t count, double factor) {
    return count == FIELD_UNSET ? count : GREATER(llround((double)count * factor), 1);
}

// A trace plays faster, and often enough to last as long as before.
static void scale_load(Workload *workload, double factor) {
    if (isnan(workload->request_rate))
        workload->speedup *= factor;
    workload->request_rate *= factor;
    workload->max_concurrency = scale_count(workload->max_concurrency, factor);
    workload->num_prompts = scale_count(workload->num_prompts, factor);
    if (workload->trace[0])
        workload->loops = ceil(workload->loops * factor - 1e-9);
}

static double serving_gpus(const SimConfig *config, uint64_t pools) {
    int64_t gpus = 0;
    for (size_t i = 0; i < config->pool_count; i++)
        if (pools >> i & 1)
            gpus += config->pools[i].max_replicas * pool_replica_gpus(&config->pools[i]);
    return (double)gpus;
}

static void *copy_items(const void *items, size_t count, size_t size) {
    return memcpy(memory_new(count, size), items, count * size);
}

SimConfig sizing_scale(const SimConfig *base, int64_t nodes) {
    SimConfig sized = *base;
    sized.pools = copy_items(base->pools, base->pool_count, sizeof *base->pools);
    sized.tenants = copy_items(base->tenants, base->tenant_count, sizeof *base->tenants);
    sized.site.nodes_per_row = FIELD_UNSET;
    sized.site.full_load_w = base->site.row_budget.value;
    sized.site.bill.is_kept = false;
    sized.site.sensor.interval_s = NAN;
    int64_t shares[MOST_POOLS];
    share_out(base, nodes, shares);
    for (size_t i = 0; i < base->pool_count; i++)
        scale_pool(&sized.pools[i], shares[i] * layout_gpus_per_node(base, i));
    for (TenantConfig *tenant = sized.tenants; tenant < sized.tenants + sized.tenant_count;
         tenant++)
        scale_load(&tenant->workload,
                   serving_gpus(&sized, tenant->pools) / serving_gpus(base, tenant->pools));
    return sized;
}

static void set(const Field *fields, const char *name, const char *value, void *object) {
    Error impossible;
    field_parse(fields_find(fields, name), value, object, &impossible);
}

void sizing_drop_row_policy(SimConfig *config) {
    set(site_fields, "row_policy", "none", &config->site);
}

static int64_t seats(const PoolConfig *pool) {
    return pool->max_replicas * pool_ranks(pool) *
           LESSER(pool->max_num_seqs, MOST_SATURATING_REQUESTS);
}

// Workloads that share a pool fill equal parts of it.
static int64_t saturating_requests(const SimConfig *config, uint64_t pools) {
    int64_t requests = 0;
    for (size_t i = 0; i < config->pool_count; i++) {
        const PoolConfig *pool = &config->pools[i];
        int64_t sharers = 0;
        for (size_t tenant = 0; tenant < config->tenant_count; tenant++)
            sharers += (int64_t)(config->tenants[tenant].pools >> i & 1);
        const int64_t decoding =
            pool->decode_index >= 0 ? seats(&config->pools[pool->decode_index]) : 0;
        if (pools >> i & 1 && sharers)
            requests += (seats(pool) + decoding + sharers - 1) / sharers;
    }
    return requests;
}

static void saturate(SimConfig *config) {
    for (PoolConfig *pool = config->pools; pool < config->pools + config->pool_count; pool++) {
        pool->replicas = pool->max_replicas;
        pool->serves_closed_loop = true;
        set(pool_fields, "autoscaler", "none", pool);
        set(pool_fields, "router", "least-loaded", pool);
        pool->script.has[HOOK_SCALE] = pool->script.has[HOOK_ROUTE] = false;
        set(pool_fields, "max_queue_length", "", pool);
        set(pool_fields, "queue_timeout", "", pool);
    }
    for (size_t i = 0; i < config->tenant_count; i++) {
        Workload *workload = &config->tenants[i].workload;
        workload->request_rate = INFINITY;
        workload->max_concurrency = saturating_requests(config, config->tenants[i].pools);
        if (workload_has_sessions(workload))
            set(workload_fields, "think_time", "1ms", workload);
    }
}

// Requests that all come at once would drain before the burst ends, so each is replaced.
static void keep_in_flight(const SimConfig *config, TenantConfig *tenant) {
    Workload *workload = &tenant->workload;
    workload->max_concurrency = saturating_requests(config, tenant->pools);
    if (workload->num_prompts != FIELD_UNSET)
        workload->max_concurrency = LESSER(workload->max_concurrency, workload->num_prompts);
}

void sizing_burst(SimConfig *sized, double load) {
    sized->change_count = 0;
    sized->run.warmup_s = 0;
    sized->run.steady_state = false;
    if (isinf(load))
        saturate(sized);
    for (size_t i = 0; i < sized->tenant_count; i++) {
        Workload *workload = &sized->tenants[i].workload;
        if (isfinite(load))
            scale_load(workload, load);
        if (isinf(workload->request_rate) && workload->max_concurrency == FIELD_UNSET)
            keep_in_flight(sized, &sized->tenants[i]);
        workload->num_prompts = FIELD_UNSET;
        workload->duration_s = NAN;
        workload->loops = workload->trace[0] ? INFINITY : 1;
        workload->shape.cycle_amplitude = workload->shape.ramp_factor = NAN;
        workload->shape.burst_factor = NAN;
    }
}

void sizing_free(SimConfig *sized) {
    free(sized->pools);
    free(sized->tenants);
}
