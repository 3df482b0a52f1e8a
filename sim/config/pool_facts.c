// What follows from a resolved PoolConfig.
#include "sim/config/pool_config.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "models/speculation.h"

#include <math.h>

bool pool_cap_w(const PoolConfig *pool, Amount cap, double *watts, Error *error) {
    const Gpu *gpu = &pool->deployment.gpu;
    *watts = isnan(cap.value) ? gpu->rated_w : amount_of(cap, gpu->rated_w);
    return (*watts >= gpu->min_cap_w - 1e-9 && *watts <= gpu->rated_w + 1e-9) ||
           FAIL(error, "power_cap: %g W is outside the range of %s; give %gW to %gW", *watts,
                gpu->name, gpu->min_cap_w, gpu->rated_w);
}

bool pool_clock(const PoolConfig *pool, Amount lock, int32_t *clock, Error *error) {
    const Gpu *gpu = &pool->deployment.gpu;
    const double mhz = isnan(lock.value) ? gpu->max_clock_mhz : amount_of(lock, gpu->max_clock_mhz);
    if (mhz < gpu->min_clock_mhz || mhz > gpu->max_clock_mhz)
        return FAIL(error, "clock: %g MHz is outside the range of %s; give %gMHz to %gMHz", mhz,
                    gpu->name, gpu->min_clock_mhz, gpu->max_clock_mhz);
    *clock = gpu_nearest_clock(gpu, mhz);
    return true;
}

int64_t pool_gpus(const PoolConfig *pool) {
    return GREATER(pool->total_gpus, pool->max_replicas * pool_replica_gpus(pool));
}

double pool_block_bytes(const PoolConfig *pool) {
    return (double)kv_block_pages(&pool->kv) * pool->kv.page_bytes;
}

int64_t pool_host_blocks(const PoolConfig *pool) {
    if (!(pool->kv_offloading_gib > 0) || pool->enable_prefix_caching != TOGGLE_ON)
        return 0;
    const double gpu_bytes = pool->kv_offloading_gib * 0x1p30 / (double)pool_replica_gpus(pool);
    return (int64_t)(gpu_bytes / pool_block_bytes(pool));
}

double pool_tokens_per_step(const PoolConfig *pool) {
    return speculation_tokens_per_step(pool->speculative_acceptance, pool->drafts);
}

OUT_OF_LINE Parking pool_unloaded(const PoolConfig *pool) {
    // A 7B model (14 GB) loaded in 30 s, mostly at bare idle power (arXiv 2605.23918). How the time
    // divides, and the share of it with a context open, are assumed.
    const double start_up_s = 20, load_bytes_per_s = 1.4e9, share_with_context = 0.3;
    const Gpu *gpu = &pool->deployment.gpu;
    const double tax_w = gpu_idle_w(gpu, gpu->max_clock_mhz) - gpu->bare_idle_w;
    const double load_s = deployment_weight_bytes(&pool->deployment) / load_bytes_per_s;
    return (Parking){
        .parked_w = gpu->bare_idle_w,
        .wake_w = gpu->bare_idle_w + share_with_context * tax_w,
        .wake_s = isnan(pool->cold_start_s) ? start_up_s + load_s : pool->cold_start_s,
        .loses_cache = true,
    };
}

double node_power_w(const Gpu *gpu, int64_t gpus, double gpu_w) {
    return gpu->node_fixed_w * (double)gpus / (double)gpu->gpus_per_node +
           gpu->node_gpu_factor * gpu_w;
}
