#include "sim/config/config.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const stepping_names[] = {"leap", "step", NULL};

const Field run_fields[] = {
    FIELD_TEXT(RunConfig, "title", title, .topic = "simulation", .help = "A heading for reports"),
    FIELD_PATH(
        RunConfig, "extends", extends,
        .help = "The scenario to start from: a built-in name or a file. Only a file can set this"),
    FIELD_INTEGER(RunConfig, "seed", seed, 0, 9e15, .fallback = "1",
                  .help = "The seed of every random choice"),
    FIELD_CHOICE(RunConfig, "stepping", stepping, stepping_names, .fallback = "leap",
                 .help = "leap takes many steps in one event; step takes them one by one, slowly, "
                         "to the same result"),
    FIELD_NUMBER(RunConfig, "warmup", warmup_s, UNIT_SECONDS, 0, LONGEST_RUN_S, .fallback = "0",
                 .help = "Time after the first arrival that the metrics leave out"),
    FIELD_BOOL(RunConfig, "steady_state", steady_state, .fallback = "false",
               .help =
                   "Measure only once the batch has settled, and leave out the drain at the end"),
    {0},
};

const Field tenant_fields[] = {
    FIELD_NUMBER(TenantConfig, "slo_ttft", slo.ttft_s, UNIT_SECONDS, 1e-6, LONGEST_RUN_S,
                 .topic = "slo", .is_common = true,
                 .help = "The longest that a request may wait for its first token"),
    FIELD_NUMBER(TenantConfig, "slo_tpot", slo.tpot_s, UNIT_SECONDS, 1e-6, LONGEST_RUN_S,
                 .is_common = true,
                 .help = "The longest that a request's later tokens may take, on average"),
    FIELD_NUMBER(TenantConfig, "slo_e2e", slo.e2e_s, UNIT_SECONDS, 1e-6, LONGEST_RUN_S,
                 .help = "The longest that a request may take in all"),
    FIELD_TEXT(TenantConfig, "pool", pool, .unset_means = "the pool of the same name, or else all",
               .help = "The pools that serve this workload, separated by spaces"),
    {0},
};

static int32_t pool_named(const SimConfig *config, const char *name) {
    for (size_t i = 0; i < config->pool_count; i++)
        if (text_equal(config->pools[i].name, name))
            return (int32_t)i;
    return -1;
}

static bool find_pool(const SimConfig *config, const char *name, int32_t *index, Error *error) {
    *index = pool_named(config, name);
    if (*index >= 0)
        return true;
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < config->pool_count; i++)
        suggestion_offer(&suggestion, config->pools[i].name);
    suggestion_explain(&suggestion, "pool", "Name a [pool NAME] section", error);
    return false;
}

static bool same_model(const PoolConfig *a, const PoolConfig *b) {
    return text_equal(a->deployment.llm.name, b->deployment.llm.name);
}

bool pool_link(SimConfig *config, size_t index, Error *error) {
    PoolConfig *pool = &config->pools[index];
    pool->slo = (Slo){NAN, NAN, NAN};
    pool->decode_index = -1;
    if (!pool->decode_pool[0])
        return true;
    if (!find_pool(config, pool->decode_pool, &pool->decode_index, error))
        return FAIL_AT(error, "decode_pool");
    PoolConfig *decoder = &config->pools[pool->decode_index];
    if (decoder->decode_pool[0])
        return FAIL(error, "decode_pool: '%s' only prefills; name a pool without a decode_pool",
                    decoder->name);
    if (!same_model(pool, decoder) || pool->kv_cache_dtype != decoder->kv_cache_dtype)
        return FAIL(
            error,
            "decode_pool: '%s' could not read this pool's KV cache; give both one model and "
            "one kv_cache_dtype",
            decoder->name);
    decoder->only_decodes = true;
    return true;
}

static bool take_named_pools(const SimConfig *config, TenantConfig *tenant, Error *error) {
    char names[sizeof tenant->pool], *rest = NULL;
    memcpy(names, tenant->pool, sizeof names);
    for (char *name = strtok_r(names, " ,", &rest); name; name = strtok_r(NULL, " ,", &rest)) {
        int32_t index = 0;
        if (!find_pool(config, name, &index, error))
            return false;
        if (config->pools[index].only_decodes)
            return FAIL(error, "'%s' only decodes; name the pool that prefills for it", name);
        tenant->pools |= UINT64_C(1) << index;
    }
    return true;
}

static bool take_default_pools(const SimConfig *config, TenantConfig *tenant, Error *error) {
    const int32_t namesake = pool_named(config, tenant->name);
    if (namesake >= 0 && !config->pools[namesake].only_decodes) {
        tenant->pools = UINT64_C(1) << namesake;
        return true;
    }
    for (size_t i = 0; i < config->pool_count; i++) {
        if (!same_model(&config->pools[i], &config->pools[0]))
            return FAIL(error,
                        "the pools serve different models; say which this workload uses, as in "
                        "pool = %s",
                        config->pools[0].name);
        tenant->pools |= (uint64_t)!config->pools[i].only_decodes << i;
    }
    return true;
}

static void serve(PoolConfig *pool, const TenantConfig *tenant) {
    Slo *slo = &pool->slo;
    const Slo *other = &tenant->slo;
    const Workload *workload = &tenant->workload;
    pool->serves_closed_loop |=
        workload->max_concurrency != FIELD_UNSET || isinf(workload->request_rate);
    pool->serves_shared_prefix |= workload->shared_prefix_tokens > 0;
    *slo = (Slo){fmin(slo->ttft_s, other->ttft_s), fmin(slo->tpot_s, other->tpot_s),
                 fmin(slo->e2e_s, other->e2e_s)};
}

bool tenant_link(SimConfig *config, size_t index, Error *error) {
    TenantConfig *tenant = &config->tenants[index];
    if (!take_named_pools(config, tenant, error) ||
        (!tenant->pools && !take_default_pools(config, tenant, error)))
        return FAIL_AT(error, "pool");
    for (size_t i = 0; i < config->pool_count; i++) {
        PoolConfig *pool = &config->pools[i];
        if (!(tenant->pools >> i & 1))
            continue;
        serve(pool, tenant);
        if (pool->decode_index >= 0)
            serve(&config->pools[pool->decode_index], tenant);
    }
    return true;
}

static void provide_replicas(const SimConfig *config, size_t index) {
    PoolConfig *pool = &config->pools[index];
    if (pool->max_replicas != FIELD_UNSET)
        return;
    pool->max_replicas = pool->replicas;
    if (pool_autoscales(pool))
        pool->max_replicas = GREATER(pool->replicas, pool->total_gpus / pool_replica_gpus(pool));
    for (const Change *change = config->changes; change != config->changes + config->change_count;
         change++)
        if (change->kind == CHANGE_REPLICAS && change_reaches(change, index))
            pool->max_replicas = GREATER(pool->max_replicas, (int64_t)change->value.value);
}

static bool is_used(const SimConfig *config, size_t index) {
    bool used = config->pools[index].only_decodes;
    for (size_t i = 0; i < config->tenant_count; i++)
        used |= config->tenants[i].pools >> index & 1;
    return used;
}

static bool check_fleet_size(const SimConfig *config, size_t last, Error *error) {
    int64_t replicas = 0;
    for (size_t i = 0; i <= last; i++)
        replicas += config->pools[i].max_replicas * pool_ranks(&config->pools[i]);
    return replicas <= MOST_REPLICAS ||
           FAIL(error,
                "replicas: the pools together have more than %s, counting each data-parallel rank; "
                "simulate a part of the fleet",
                number_count(MOST_REPLICAS).chars);
}

static bool may_start_cold(const SimConfig *config, size_t index) {
    const PoolConfig *pool = &config->pools[index];
    return pool->max_replicas > pool->replicas || pool_autoscales(pool) ||
           changes_hold(config->changes, config->change_count, CHANGE_REPLICAS, index) ||
           text_equal(pool->idle_policy.policy->name, "unload");
}

static void note_idle_seats(const SimConfig *config, size_t index, Notes *notes) {
    for (size_t i = 0; i < config->change_count; i++) {
        const Change *change = &config->changes[i];
        if (change->kind == CHANGE_MAX_NUM_SEQS && change_reaches(change, index))
            pool_note_idle_seats(&config->pools[index], (int64_t)change->value.value, notes);
    }
}

static void note_idle_offload(const PoolConfig *pool, Notes *notes) {
    if (!(pool->kv_offloading_gib > 0))
        return;
    const int64_t blocks = pool_host_blocks(pool);
    if (pool->enable_prefix_caching != TOGGLE_ON)
        notes_add(notes, "kv_offloading_size has no effect without enable_prefix_caching.");
    else if (blocks * kv_block_pages(&pool->kv) <= pool->kv.pages)
        notes_add(notes,
                  "kv_offloading_size holds %s tokens, no more than the GPUs' own cache. It keeps "
                  "a copy of that cache, so raise it to gain anything.",
                  number_count((double)(blocks * pool->kv.block_tokens * pool_ranks(pool))).chars);
}

static void note_surprises(const SimConfig *config, size_t index, Notes *notes) {
    const PoolConfig *pool = &config->pools[index];
    if (!is_used(config, index))
        notes_add(notes, "No workload uses pool '%s', so it only idles.", pool->name);
    if (!isnan(pool->cold_start_s) && !may_start_cold(config, index))
        notes_add(notes,
                  "cold_start has no effect unless replicas unload or their number changes.");
    if (pool->only_decodes && !isnan(pool->queue_timeout_s))
        notes_add(notes,
                  "queue_timeout has no effect here: a decode pool's requests have all started.");
    if (pool->serves_shared_prefix && !pool->only_decodes &&
        pool->enable_prefix_caching != TOGGLE_ON)
        notes_add(notes, "shared_prefix_tokens saves no work without enable_prefix_caching.");
}

// What moves the cap or the clock, or NULL. `answer` is a script's name for it.
static const char *mover_of(const PoolConfig *pool, bool is_governed, const char *answer) {
    if (pool->script.has[HOOK_GOVERN] && strstr(pool->script.source, answer))
        return "script";
    return is_governed ? "governor" : NULL;
}

static void note_confined_policies(const PoolConfig *pool, Notes *notes) {
    const Policy *governor = pool->governor.policy;
    const char *of_cap = mover_of(pool, governor->moves_cap, "cap_w");
    const char *of_clock = mover_of(pool, governor->govern && !governor->moves_cap, "clock_mhz");
    if (of_cap && pool->power_cap.value < pool->deployment.gpu.rated_w)
        notes_add(notes, "The %s cannot raise the cap above %g W; remove `power_cap` to free it.",
                  of_cap, pool->power_cap.value);
    if (of_clock && pool->clock.value < pool->deployment.gpu.max_clock_mhz)
        notes_add(notes,
                  "The %s cannot raise the clock above the %g MHz lock; remove `clock` to free it.",
                  of_clock, pool->clock.value);
}

static bool check_policies(const PoolConfig *pool, Notes *notes, Error *error) {
    const PolicyChoice *const choices[] = {&pool->router, &pool->batcher, &pool->governor,
                                           &pool->idle_policy, &pool->autoscaler};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const Policy *policy = choices[i]->policy;
        if (policy->check && !policy->check(choices[i]->settings, pool, notes, error))
            return FAIL_AT(error, "%s: %s", policy_kind_names[policy->kind], policy->name);
    }
    return true;
}

bool pool_finish(SimConfig *config, size_t index, Notes *notes, Error *error) {
    const PoolConfig *pool = &config->pools[index];
    provide_replicas(config, index);
    if (!check_fleet_size(config, index, error))
        return false;
    if (pool->only_decodes && pool->max_input_tokens != FIELD_UNSET)
        return FAIL(error,
                    "max_input_tokens: this pool only decodes; set it on the pool that prefills");
    if (pool->decode_index >= 0 && pool->drafts)
        return FAIL(error, "%s: this pool only prefills; set it on the decode pool alone",
                    pool->speculative_model[0] ? "speculative_model" : "speculative_method");
    note_idle_seats(config, index, notes);
    note_idle_offload(pool, notes);
    note_surprises(config, index, notes);
    note_confined_policies(pool, notes);
    return check_policies(pool, notes, error);
}

static int64_t longest_prompt(const PoolConfig *pool) {
    return pool->max_input_tokens == FIELD_UNSET ? INT64_MAX : pool->max_input_tokens;
}

// Among the pools that take the longest prompts.
static int32_t shortest_model_len(const SimConfig *config, uint64_t pools) {
    int64_t length = MOST_REQUEST_TOKENS, widest = 0;
    for (size_t i = 0; i < config->pool_count; i++)
        if (pools >> i & 1)
            widest = GREATER(widest, longest_prompt(&config->pools[i]));
    for (size_t i = 0; i < config->pool_count; i++) {
        const PoolConfig *pool = &config->pools[i];
        if (!(pools >> i & 1) || longest_prompt(pool) < widest)
            continue;
        length = LESSER(length, pool->max_model_len);
        if (pool->decode_index >= 0)
            length = LESSER(length, config->pools[pool->decode_index].max_model_len);
    }
    return (int32_t)length;
}

SourceOptions tenant_source_options(const SimConfig *config, size_t index) {
    return (SourceOptions){.seed = (uint64_t)config->run.seed,
                           .workload_index = index,
                           .max_model_len =
                               shortest_model_len(config, config->tenants[index].pools),
                           .stagger = config->run.steady_state};
}

bool slo_is_set(const Slo *slo) {
    return !isnan(slo->ttft_s) || !isnan(slo->tpot_s) || !isnan(slo->e2e_s);
}

bool config_is_random(const SimConfig *config) {
    bool is_random = false;
    for (size_t i = 0; i < config->tenant_count; i++)
        is_random |= workload_is_random(&config->tenants[i].workload);
    for (size_t i = 0; i < config->pool_count; i++)
        is_random |=
            config->pools[i].script.is_random ||
            (config->pools[i].router.policy->is_random && config->pools[i].max_replicas > 1);
    return is_random;
}

void config_free(SimConfig *config) {
    site_config_free(&config->site);
    for (size_t i = 0; i < config->pool_count; i++)
        script_config_free(&config->pools[i].script);
    free(config->tenants);
    free(config->pools);
    free(config->changes);
    *config = (SimConfig){0};
}
