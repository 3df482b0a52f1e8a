#include "sim/config/pool_config.h"

#include "base/memory.h"
#include "models/catalog.h"
#include "sim/config/pool_engine.h"
#include "sim/config/pool_memory.h"
#include "sim/config/pool_parallel.h"
#include "sim/config/pool_speculation.h"

#include <inttypes.h>
#include <math.h>

static bool load_deployment(PoolConfig *pool, Notes *notes, Error *error) {
    Deployment *deployment = &pool->deployment;
    const PairNames names = {pool->gpu, pool->engine, pool->engine_version};
    if (!catalog_load_pair(&names, &deployment->gpu, &deployment->engine, notes, error))
        return false;
    if (!catalog_load_llm_noting(pool->model, &deployment->llm, notes, error))
        return FAIL_AT(error, "model");
    if (pool->quantization == FIELD_UNSET)
        pool->quantization = (int)deployment->llm.format;
    deployment->tensor_parallel_size = pool->tensor_parallel_size;
    deployment->weight_format = (WeightFormat)pool->quantization;
    deployment->kv_format = pool->kv_cache_dtype;
    deployment->sampling = pool->sampling;
    deployment->is_eager = pool->enforce_eager == TOGGLE_ON;
    if ((deployment->weight_format != deployment->llm.format &&
         deployment->weight_format != FORMAT_NONE) ||
        deployment->kv_format == KV_FORMAT_FP8)
        notes_add(notes,
                  "Quantisation changes the model's answers; their quality is not modelled.");
    return deployment_check(deployment, notes, error);
}

static bool count_replicas(PoolConfig *pool, Error *error) {
    const int64_t each = pool_replica_gpus(pool);
    if (pool->replicas == FIELD_UNSET)
        pool->replicas = GREATER(pool->total_gpus / each, 1);
    if (pool->max_replicas != FIELD_UNSET && pool->max_replicas < pool->replicas)
        return FAIL(error, "max_replicas: %" PRId64 " is below replicas; give at least %" PRId64,
                    pool->max_replicas, pool->replicas);
    const int64_t most = GREATER(pool->replicas, pool->max_replicas);
    if (pool->total_gpus != FIELD_UNSET && most * each > pool->total_gpus)
        return FAIL(error,
                    "total_gpus: %" PRId64 " is too few for %" PRId64 " x %" PRId64
                    " GPUs (replicas x the product of the parallel sizes); give at least %" PRId64,
                    pool->total_gpus, most, each, most * each);
    return true;
}

static bool snap_limits(PoolConfig *pool, Error *error) {
    double watts = 0;
    int32_t clock = 0;
    if (!pool_cap_w(pool, pool->power_cap, &watts, error) ||
        !pool_clock(pool, pool->clock, &clock, error))
        return false;
    if (!isnan(pool->power_cap.value))
        pool->power_cap = (Amount){round(watts * 1e3) / 1e3, false};
    if (!isnan(pool->clock.value))
        pool->clock = (Amount){gpu_clock_mhz(&pool->deployment.gpu, clock), false};
    return true;
}

// A setting that serves a feature: its default if the feature is on, a note if it is set in vain.
static void depend(PoolConfig *pool, const char *name, bool is_used, const char *fallback,
                   const char *needs, Notes *notes) {
    const Field *field = fields_find(pool_fields, name);
    const bool is_set = field_is_set(field, pool);
    if (!is_used && is_set)
        notes_add(notes, "%s has no effect without %s.", name, needs);
    Error unused;
    if (!is_used || !is_set)
        field_parse(field, is_used ? fallback : "", pool, &unused);
}

static void settle_dependants(PoolConfig *pool, Notes *notes) {
    const bool drafts = pool_speculates(pool), hands_over = pool->decode_pool[0];
    depend(pool, "num_speculative_tokens", drafts, "", "speculative_model or speculative_method",
           notes);
    depend(pool, "speculative_acceptance", drafts, "", "speculative_model or speculative_method",
           notes);
    // Left unset, it is chosen for each change by what that moves.
    const bool may_move_cap = pool->governor.policy->moves_cap || pool->script.has[HOOK_GOVERN];
    depend(pool, "governor_delay", pool_is_governed(pool),
           may_move_cap ? "" : number_exact(CLOCK_DELAY_S).chars, "a governor", notes);
    depend(pool, "idle_timeout", pool->idle_policy.policy->park, "", "an idle_policy", notes);
    depend(pool, "autoscaler_interval", pool_autoscales(pool), "15s", "an autoscaler", notes);
    // vLLM's blog of 2026-01-08 moved 83 GB/s on an H100, both ways together.
    depend(pool, "kv_offloading_bandwidth", pool->kv_offloading_gib > 0, "50GB/s",
           "kv_offloading_size", notes);
    // Splitwise (Patel et al., ISCA 2024) left 5 ms exposed between H100s on 400 Gb/s links.
    depend(pool, "kv_transfer_bandwidth", hands_over, "400Gb/s", "decode_pool", notes);
    depend(pool, "kv_transfer_latency", hands_over, "5ms", "decode_pool", notes);
    depend(pool, "kv_transfer_overlap", hands_over, "true", "decode_pool", notes);
}

static void settle_engine_dependants(PoolConfig *pool, Notes *notes) {
    const Deployment *deployment = &pool->deployment;
    const double share =
        engine_defaults(&deployment->engine, &deployment->gpu).gpu_memory_utilization;
    depend(pool, "max_num_batched_tokens", pool->batching != BATCHING_STATIC, "",
           "continuous or prefill-first batching", notes);
    depend(pool, "gpu_memory_utilization", pool->kv_cache_tokens == FIELD_UNSET,
           number_exact(share).chars, "removing kv_cache_tokens", notes);
    depend(pool, "enforce_eager", deployment->engine.flags != FLAGS_NONE, "false",
           "an engine that has CUDA graphs", notes);
}

bool pool_resolve(PoolConfig *pool, Notes *notes, Error *error) {
    settle_dependants(pool, notes);
    if (!load_deployment(pool, notes, error) || !pool_resolve_speculation(pool, notes, error) ||
        !pool_check_parallelism(pool, notes, error) || !count_replicas(pool, error) ||
        !snap_limits(pool, error))
        return false;
    settle_engine_dependants(pool, notes);
    return pool_take_engine_defaults(pool, error) &&
           pool_size_cache(pool, pool_profiled_tokens(pool), notes, error) &&
           pool_settle_batch_limits(pool, notes, error);
}
