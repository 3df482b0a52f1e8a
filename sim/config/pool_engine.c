#include "sim/config/pool_engine.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

void pool_refuse(PoolConfig *pool, Notes *notes, const char *format, ...) {
    Text reason = {0};
    TEXT_ADD_ARGUMENTS(&reason, format);
    notes_add(notes, "%s would refuse to start: %s. It is simulated all the same.",
              pool->deployment.engine.name, text_chars(&reason));
    if (!pool->refusal[0])
        snprintf(pool->refusal, sizeof pool->refusal, "%s", text_chars(&reason));
    text_free(&reason);
}

static const SchedulerRules *rules_of(const PoolConfig *pool) {
    return &pool->deployment.engine.rules;
}

static EngineDefaults defaults_of(const PoolConfig *pool) {
    return engine_defaults(&pool->deployment.engine, &pool->deployment.gpu);
}

static Batching usual_batching(const PoolConfig *pool, bool chunks) {
    const PrefillFirst when = rules_of(pool)->prefill_first;
    return when == PREFILL_FIRST_ALWAYS || (when == PREFILL_FIRST_UNLESS_CHUNKED && !chunks)
               ? BATCHING_PREFILL_FIRST
               : BATCHING_CONTINUOUS;
}

// Unless it is asked for, prompts are chunked only under the batching that the engine chunks in.
static bool settle_batching(PoolConfig *pool, Error *error) {
    if (pool->batching == BATCHING_STATIC && pool->enable_chunked_prefill == TOGGLE_ON)
        return FAIL(error, "enable_chunked_prefill: a static batch does not split prompts; remove "
                           "it, or set batching = continuous");
    if (pool->enable_chunked_prefill == TOGGLE_UNSET)
        pool->enable_chunked_prefill =
            defaults_of(pool).enable_chunked_prefill &&
            (pool->batching == FIELD_UNSET || pool->batching == BATCHING_CONTINUOUS ||
             pool->batching == (int)usual_batching(pool, true));
    if (pool->batching == FIELD_UNSET)
        pool->batching = (int)usual_batching(pool, pool->enable_chunked_prefill == TOGGLE_ON);
    return true;
}

// The kernels of sparse and of compressed attention fix their own blocks, under any engine. A
// cache of a given size keeps the engine's, if the larger ones would leave it no room.
static int64_t usual_block_size(const PoolConfig *pool) {
    enum { SPARSE_BLOCK = 64, COMPRESSED_BLOCK = 256, BLOCKS_TO_SPARE = 4 };
    const Llm *llm = &pool->deployment.llm;
    const int64_t needed = llm->output_groups  ? COMPRESSED_BLOCK
                           : llm->index_topk   ? SPARSE_BLOCK
                           : llm->kv_lora_rank ? rules_of(pool)->latent_block_size
                                               : 0;
    const bool has_room =
        pool->kv_cache_tokens == FIELD_UNSET ||
        pool->kv_cache_tokens >= GREATER(pool->max_model_len, 0) + BLOCKS_TO_SPARE * needed;
    return GREATER(has_room ? needed : 0, rules_of(pool)->block_size);
}

bool pool_take_engine_defaults(PoolConfig *pool, Error *error) {
    const EngineDefaults usual = defaults_of(pool);
    const char *given = pool->engine_version + (pool->engine_version[0] == 'v');
    if (!text_equal(given, pool->deployment.engine.version))
        memcpy(pool->unknown_release, given, strlen(given) + 1);
    memcpy(pool->engine_version, pool->deployment.engine.version, sizeof pool->engine_version);
    if (pool->enable_prefix_caching == TOGGLE_UNSET)
        pool->enable_prefix_caching = usual.enable_prefix_caching;
    if (pool->scheduler_reserve_full_isl == TOGGLE_UNSET)
        pool->scheduler_reserve_full_isl = usual.scheduler_reserve_full_isl;
    if (isnan(pool->admission_watermark))
        pool->admission_watermark = rules_of(pool)->admission_watermark;
    if (pool->block_size == FIELD_UNSET)
        pool->block_size = usual_block_size(pool);
    if (pool->block_size & (pool->block_size - 1))
        return FAIL(error,
                    "block_size: %" PRId64 " is no power of two; give 1, 2, 4 and so on, up to 256",
                    pool->block_size);
    return settle_batching(pool, error);
}

static int64_t usual_seats(const PoolConfig *pool) {
    const int64_t speculating = rules_of(pool)->speculative_max_num_seqs;
    return pool->drafts && speculating != FIELD_UNSET ? speculating
                                                      : defaults_of(pool).max_num_seqs;
}

int64_t pool_profiled_sequences(const PoolConfig *pool) {
    return pool->max_num_seqs == FIELD_UNSET ? usual_seats(pool) : pool->max_num_seqs;
}

// As in vLLM, it is cut to what the seats could ever use.
static int64_t usual_budget(const PoolConfig *pool) {
    const int64_t ranks = rules_of(pool)->ranks_share_budget ? pool_lockstep_ranks(pool) : 1;
    const int64_t budget = GREATER(defaults_of(pool).max_num_batched_tokens / ranks, 1);
    const int64_t seats = pool_profiled_sequences(pool);
    return pool->max_model_len == FIELD_UNSET ? budget
                                              : LESSER(budget, seats * pool->max_model_len);
}

// Whole prompts are taken to be computed a piece at a time, so they need no more memory.
int64_t pool_profiled_tokens(const PoolConfig *pool) {
    return pool->max_num_batched_tokens != FIELD_UNSET && pool->enable_chunked_prefill == TOGGLE_ON
               ? pool->max_num_batched_tokens
               : usual_budget(pool);
}

// Whether the budget is meant to hold the longest prompt whole. Under prefill-first batching a
// longer prompt can still run, in a step of its own.
static bool holds_whole_prompts(const PoolConfig *pool) {
    return pool->enable_chunked_prefill == TOGGLE_OFF && !rules_of(pool)->long_prompts_overrun &&
           (pool->batching == BATCHING_CONTINUOUS ||
            rules_of(pool)->prefill_first == PREFILL_FIRST_UNLESS_CHUNKED);
}

static bool settle_token_budget(PoolConfig *pool, Error *error) {
    const int64_t longest = holds_whole_prompts(pool) ? pool->max_model_len : 1;
    if (pool->max_num_batched_tokens == FIELD_UNSET)
        pool->max_num_batched_tokens =
            GREATER(usual_budget(pool), GREATER(longest, 1 + pool->drafts));
    const bool needs_prompt = pool->batching == BATCHING_CONTINUOUS && longest > 1 + pool->drafts;
    const int64_t least = needs_prompt ? longest : 1 + pool->drafts;
    return pool->max_num_batched_tokens >= least ||
           FAIL(error, "max_num_batched_tokens: %" PRId64 " cannot hold %s; give at least %" PRId64,
                pool->max_num_batched_tokens,
                needs_prompt ? "a prompt of max_model_len with chunked prefill off"
                             : "a token and its drafts",
                least);
}

// Where the engine's own way is to prefill first, its budget is for prompts alone.
static int64_t seats_within(const PoolConfig *pool, int64_t batches) {
    const bool budget_binds = pool->batching == BATCHING_CONTINUOUS ||
                              (pool->batching == BATCHING_PREFILL_FIRST &&
                               rules_of(pool)->prefill_first != PREFILL_FIRST_ALWAYS);
    return budget_binds ? pool->max_num_batched_tokens * batches / (1 + pool->drafts) : INT64_MAX;
}

int64_t pool_most_seats(const PoolConfig *pool) {
    return seats_within(pool, pool->deployment.pipeline_parallel_size);
}

void pool_note_idle_seats(const PoolConfig *pool, int64_t max_num_seqs, Notes *notes) {
    if (max_num_seqs > pool_most_seats(pool))
        notes_add(notes,
                  "max_num_seqs has no effect above %" PRId64
                  ", the most that max_num_batched_tokens can decode at once.",
                  pool_most_seats(pool));
}

static void check_as_vllm_does(PoolConfig *pool, bool has_own_budget, Notes *notes) {
    // What a CUDA context takes before vLLM looks: assumed, and on the low side.
    const double context_bytes = 0.3 * (1 << 30);
    const double most_share = 1 - context_bytes / pool->deployment.gpu.memory_bytes;
    if (pool->gpu_memory_utilization > most_share)
        pool_refuse(pool, notes,
                    "less memory is free than gpu_memory_utilization asks for; give at most %.2f",
                    floor(100 * most_share) / 100);
    if (pool->batching == BATCHING_STATIC)
        return;
    if (pool->max_num_batched_tokens < pool->max_num_seqs)
        pool_refuse(pool, notes,
                    "max_num_batched_tokens (%" PRId64 ") must be at least max_num_seqs (%" PRId64
                    ")",
                    pool->max_num_batched_tokens, pool->max_num_seqs);
    if (has_own_budget && pool->enable_chunked_prefill == TOGGLE_OFF &&
        pool->max_num_batched_tokens < pool->max_model_len)
        pool_refuse(pool, notes,
                    "without chunked prefill, max_num_batched_tokens (%" PRId64
                    ") must be at least max_model_len (%" PRId64 ")",
                    pool->max_num_batched_tokens, pool->max_model_len);
}

bool pool_settle_batch_limits(PoolConfig *pool, Notes *notes, Error *error) {
    const bool has_own_budget = pool->max_num_batched_tokens != FIELD_UNSET;
    if (pool->batching != BATCHING_STATIC && !settle_token_budget(pool, error))
        return false;
    if (pool->max_num_seqs == FIELD_UNSET)
        pool->max_num_seqs = LESSER(usual_seats(pool), seats_within(pool, 1));
    pool_note_idle_seats(pool, pool->max_num_seqs, notes);
    if (pool->deployment.engine.flags == FLAGS_VLLM)
        check_as_vllm_does(pool, has_own_budget, notes);
    return true;
}
