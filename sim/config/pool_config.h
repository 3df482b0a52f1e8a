// A pool: replicas that share a card, a model and their settings.
#pragma once

#include "models/deployment.h"
#include "sim/config/script_config.h"
#include "sim/policy.h"

enum { MOST_REPLICAS = 1000000, MOST_SEQUENCES = 1000000 };

// How long a change takes to act. A clock lock took 40 to 200 ms through NVML, and a cap settled in
// about 190 ms on an A10G.
#define CLOCK_DELAY_S 0.06
#define CAP_DELAY_S 0.19

typedef enum { BATCHING_CONTINUOUS, BATCHING_STATIC, BATCHING_PREFILL_FIRST } Batching;
typedef enum { QUEUE_FCFS, QUEUE_PRIORITY } QueueOrder;

// Per-request limits; NaN for none.
typedef struct {
    double ttft_s, tpot_s, e2e_s;
} Slo;

// The cache is counted in pages, each a small share of one block of tokens over all the layers.
typedef struct {
    int64_t pages;
    int32_t block_tokens, block_shift; // the first is 1 << the second
    int64_t full_pages, window_pages;  // for each block of a sequence, and each within its window
    int64_t sequence_pages;            // for each sequence, such as its recurrent state
    int64_t edges[EDGE_COUNT];         // in tokens; 0 for one that the model lacks
    double page_bytes;                 // of the served model, on each GPU
} KvLayout;

struct PoolConfig {
    char name[NAME_SIZE];

    char gpu[PATH_SIZE], model[PATH_SIZE], engine[PATH_SIZE];
    char engine_version[NAME_SIZE];
    Sampling sampling;
    Toggle enforce_eager;
    char vllm_config[PATH_SIZE];  // turned into other settings as it is given
    char server_flags[PATH_SIZE]; // see scenarios/deployment/server_flags.h
    int64_t replicas, max_replicas, tensor_parallel_size, total_gpus;
    int quantization; // a WeightFormat, or FIELD_UNSET
    KvFormat kv_cache_dtype;

    int batching; // a Batching, or FIELD_UNSET
    QueueOrder scheduling_policy;
    int64_t max_num_seqs, max_num_batched_tokens, max_model_len, kv_cache_tokens, block_size;
    double gpu_memory_utilization, admission_watermark;
    Toggle enable_chunked_prefill, enable_prefix_caching, scheduler_reserve_full_isl;
    double kv_offloading_gib, kv_offloading_bytes_per_s;
    int64_t max_queue_length;
    double queue_timeout_s;

    int speculative_method; // a SpeculativeMethod, or FIELD_UNSET
    char speculative_model[PATH_SIZE];
    int64_t num_speculative_tokens;
    double speculative_acceptance;

    Amount power_cap, clock;
    PolicyChoice router, batcher, governor, idle_policy, autoscaler;
    char policy_script[PATH_SIZE];
    ScriptConfig script; // read before pool_resolve, and freed by config_free
    double governor_delay_s, idle_timeout_s, autoscaler_interval_s;
    double cold_start_s;

    int64_t max_input_tokens;
    char decode_pool[NAME_SIZE];
    double kv_transfer_bytes_per_s, kv_transfer_latency_s;
    Toggle kv_transfer_overlap;

    double gpu_price, gpu_life_years, gpu_hourly_price; // see sim/config/site/bill_config.h

    // Worked out by pool_resolve and config_link, but for the settings that `deployment` holds.
    Deployment deployment, draft;
    KvLayout kv;
    char unknown_release[NAME_SIZE]; // the engine_version given, if another is simulated
    char refusal[256];               // why the real engine would not start; empty if it would
    int32_t drafts;       // tokens drafted for a sequence in each step; 0 without speculation
    int32_t decode_index; // of the pool that decodes what this one prefills, or -1
    bool only_decodes;    // another pool's decode_pool
    bool serves_closed_loop, serves_shared_prefix;
    Slo slo; // the tightest limits of the workloads that it serves
};

extern const Field pool_fields[];

// Loads the card, model and engine, fills in defaults and sizes the cache. An error begins with
// the name of the setting at fault and ": ".
bool pool_resolve(PoolConfig *pool, Notes *notes, Error *error);

// Warns of a batch limit that the token budget would never reach.
void pool_note_idle_seats(const PoolConfig *pool, int64_t max_num_seqs, Notes *notes);
// Each checks a value against the card's range; unset gives the card's own limit.
bool pool_cap_w(const PoolConfig *pool, Amount cap, double *watts, Error *error);
bool pool_clock(const PoolConfig *pool, Amount lock, int32_t *clock, Error *error);
// The GPUs that draw power, spare ones included.
int64_t pool_gpus(const PoolConfig *pool);
// What a block of the KV cache takes on each GPU.
double pool_block_bytes(const PoolConfig *pool);
// The blocks that each rank can keep in host memory; 0 without offload.
int64_t pool_host_blocks(const PoolConfig *pool);
// What a decoding sequence gains in a step, on average: 1 without speculation.
double pool_tokens_per_step(const PoolConfig *pool);
// A replica with no process on its GPUs, and its cold start.
Parking pool_unloaded(const PoolConfig *pool);
// The nodes' power when `gpus` cards draw `gpu_w` between them; a part-filled node counts pro rata.
double node_power_w(const Gpu *gpu, int64_t gpus, double gpu_w);

static inline int64_t pool_ranks(const PoolConfig *pool) {
    return pool->deployment.data_parallel_size;
}

// The ranks that step together: all of a mixture's, which share its experts.
static inline int64_t pool_lockstep_ranks(const PoolConfig *pool) {
    return pool->deployment.llm.experts ? pool_ranks(pool) : 1;
}

static inline int64_t pool_replica_gpus(const PoolConfig *pool) {
    return pool->tensor_parallel_size * pool_ranks(pool) * pool->deployment.pipeline_parallel_size;
}

static inline int64_t kv_blocks_for(const KvLayout *kv, int64_t tokens) {
    return (tokens + kv->block_tokens - 1) >> kv->block_shift;
}

static inline int32_t kv_whole_blocks(const KvLayout *kv, int32_t tokens) {
    return tokens >> kv->block_shift;
}

static inline bool pool_is_governed(const PoolConfig *pool) {
    return pool->governor.policy->govern || pool->script.has[HOOK_GOVERN];
}

static inline bool pool_autoscales(const PoolConfig *pool) {
    return pool->autoscaler.policy->scale || pool->script.has[HOOK_SCALE];
}

static inline bool pool_speculates(const PoolConfig *pool) {
    return pool->speculative_method != FIELD_UNSET || pool->speculative_model[0];
}

// Whether `draft` holds a model. Drafts from n-grams need none.
static inline bool pool_has_drafter(const PoolConfig *pool) {
    return pool->drafts && pool->draft.llm.layers;
}

// For a block that lies within the window.
static inline int64_t kv_block_pages(const KvLayout *kv) {
    return kv->full_pages + kv->window_pages;
}

// For one sequence.
static inline int64_t kv_pages_for(const KvLayout *kv, int64_t tokens) {
    const int64_t pages = kv->sequence_pages + kv->full_pages * kv_blocks_for(kv, tokens);
    if (!kv->window_pages)
        return pages;
    const int64_t window = kv->edges[EDGE_WINDOW];
    return pages + kv->window_pages * kv_blocks_for(kv, tokens < window ? tokens : window);
}
