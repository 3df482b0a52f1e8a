#include "sim/config/pool_memory.h"

#include "base/memory.h"
#include "models/engine_memory.h"
#include "sim/config/pool_engine.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    double cache, weights, overhead, per_block, per_sequence; // bytes on each GPU
} MemoryBudget;

static double utilization(const PoolConfig *pool) {
    return isnan(pool->gpu_memory_utilization) ? 1 : pool->gpu_memory_utilization;
}

static MemoryBudget budget_at(const PoolConfig *pool, int64_t cards, int64_t step_tokens) {
    const ProfiledStep step = {pool_profiled_sequences(pool), step_tokens};
    MemoryBudget budget = {0};
    for (int i = 0; i < (pool_has_drafter(pool) ? 2 : 1); i++) {
        Deployment part = i ? pool->draft : pool->deployment;
        part.tensor_parallel_size = cards;
        budget.weights += deployment_weight_bytes(&part);
        budget.per_block += (double)pool->block_size * deployment_kv_bytes_per_token(&part);
        const CacheSizes cache = deployment_cache_sizes(&part);
        budget.per_sequence += cache.fixed_bytes + cache.state_bytes * (1 + pool->drafts);
        budget.overhead = fmax(budget.overhead, engine_overhead_bytes(&part, step));
    }
    budget.cache =
        engine_cache_bytes(&pool->deployment, utilization(pool), budget.weights, budget.overhead);
    return budget;
}

static double blocks_in(MemoryBudget budget) {
    return floor(budget.cache / budget.per_block);
}

// One block is reserved, and drafts are given room before they are accepted.
static int64_t blocks_set_aside(const PoolConfig *pool) {
    return 1 + (pool->drafts ? (pool->drafts - 1) / pool->block_size + 2 : 0);
}

// Whether there is room for one short sequence.
static bool fits(const PoolConfig *pool, MemoryBudget budget) {
    return blocks_in(budget) >
           (double)blocks_set_aside(pool) + ceil(budget.per_sequence / budget.per_block);
}

static int64_t fewest_cards_that_fit(const PoolConfig *pool, int64_t step_tokens) {
    Deployment trial = pool->deployment;
    Error unused;
    for (int64_t cards = 2; cards <= 128; cards *= 2) {
        trial.tensor_parallel_size = cards;
        if (cards > pool->tensor_parallel_size && deployment_check(&trial, NULL, &unused) &&
            fits(pool, budget_at(pool, cards, step_tokens)))
            return cards;
    }
    return 0;
}

static bool fail_to_fit(const PoolConfig *pool, int64_t step_tokens, Error *error) {
    const MemoryBudget budget = budget_at(pool, pool->tensor_parallel_size, step_tokens);
    const int64_t cards = fewest_cards_that_fit(pool, step_tokens);
    Text cure = {0};
    if (cards)
        text_add(&cure, "set tensor_parallel_size = %" PRId64 ", or ", cards);
    error_set(
        error,
        "model: %s does not fit on %" PRId64 " x %s: each GPU needs %s (%s of weights, %s of "
        "activations and buffers) before any KV cache, and has %s available; %suse quantization, "
        "a larger card or a smaller model",
        pool->deployment.llm.name, pool_replica_gpus(pool), pool->deployment.gpu.name,
        quantity_rounded(budget.weights + budget.overhead, UNIT_BYTES).chars,
        quantity_rounded(budget.weights, UNIT_BYTES).chars,
        quantity_rounded(budget.overhead, UNIT_BYTES).chars,
        quantity_rounded(pool->deployment.gpu.memory_bytes * utilization(pool), UNIT_BYTES).chars,
        text_chars(&cure));
    text_free(&cure);
    return false;
}

static int64_t longest_within(const KvLayout *kv, int64_t pages, int64_t limit) {
    int64_t fitting = 0, too_long = limit + 1;
    while (too_long - fitting > 1) {
        const int64_t middle = (fitting + too_long) / 2;
        *(kv_pages_for(kv, middle) <= pages ? &fitting : &too_long) = middle;
    }
    return fitting;
}

static bool settle_length(PoolConfig *pool, int64_t pages, Notes *notes, Error *error) {
    const Llm *llm = &pool->deployment.llm;
    const int64_t context = LESSER(llm->max_context, MOST_REQUEST_TOKENS);
    const int64_t longest = longest_within(&pool->kv, pages, context);
    if (pool->max_model_len > context)
        return FAIL(error,
                    "max_model_len: %" PRId64 " is beyond the context of %s; give at most %" PRId64,
                    pool->max_model_len, llm->name, context);
    if (pool->max_model_len > longest)
        return FAIL(error,
                    "max_model_len: the KV cache holds no request of %" PRId64 " tokens; give at "
                    "most %" PRId64 ", or enlarge the cache",
                    pool->max_model_len, longest);
    if (pool->max_model_len != FIELD_UNSET)
        return true;
    pool->max_model_len = longest;
    if (longest < context)
        notes_add(
            notes, "max_model_len is %s tokens, all that the KV cache holds; %s itself allows %s.",
            number_count((double)longest).chars, llm->name, number_count((double)context).chars);
    return true;
}

// A layer has many pages in a block, so that layers of differing sizes come to whole numbers.
static KvLayout layout_of(const PoolConfig *pool, MemoryBudget budget) {
    const Deployment *deployment = &pool->deployment;
    enum { PAGES_PER_LAYER = 64 };
    const CacheSizes cache = deployment_cache_sizes(deployment);
    const double token_bytes = cache.token_bytes + cache.window_token_bytes;
    const double pages = PAGES_PER_LAYER * (double)llm_attention_layers(&deployment->llm);
    KvLayout kv = {.block_tokens = (int32_t)pool->block_size,
                   .block_shift = __builtin_ctzll((uint64_t)pool->block_size),
                   .window_pages = llround(pages * cache.window_token_bytes / token_bytes),
                   .sequence_pages = llround(pages * budget.per_sequence / budget.per_block),
                   .page_bytes = (double)pool->block_size * token_bytes / pages};
    kv.full_pages = (int64_t)pages - kv.window_pages;
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        kv.edges[edge] = layer_edge_tokens(&deployment->llm, (ContextEdge)edge);
    return kv;
}

// What the card could hold if the engine needed nothing for itself.
static MemoryBudget without_overhead(const PoolConfig *pool, MemoryBudget budget) {
    const double share = pool->deployment.gpu.memory_bytes * utilization(pool);
    budget.cache = fmax(budget.cache, share - budget.weights);
    return budget;
}

// Where only the engine's own needs leave too little room, the run goes ahead, with a warning.
static int64_t blocks_from_memory(PoolConfig *pool, MemoryBudget budget, Notes *notes) {
    const double room = blocks_in(budget), most = blocks_in(without_overhead(pool, budget));
    if (!fits(pool, budget)) {
        pool_refuse(pool, notes, "its activations and buffers leave no memory for the KV cache");
        return (int64_t)fmin(most, 1e9);
    }
    const double needed = (double)blocks_set_aside(pool) +
                          ceil((double)kv_pages_for(&pool->kv, GREATER(pool->max_model_len, 1)) /
                               (double)kv_block_pages(&pool->kv));
    if (needed <= room || needed > most)
        return (int64_t)fmin(room, 1e9);
    pool_refuse(pool, notes, "the KV cache holds about %s tokens, less than max_model_len",
                number_count(room * (double)pool->block_size).chars);
    return (int64_t)needed;
}

static int64_t blocks_as_given(PoolConfig *pool, MemoryBudget budget, Notes *notes) {
    const int64_t blocks = pool->kv_cache_tokens / pool->block_size;
    if ((double)blocks > blocks_in(budget))
        notes_add(notes, "kv_cache_tokens is more than the card's memory holds, which is about %s.",
                  number_count(fmax(blocks_in(budget), 0) * (double)pool->block_size).chars);
    if ((double)blocks > blocks_in(without_overhead(pool, budget)))
        pool_refuse(pool, notes, "it would run out of memory for kv_cache_tokens");
    return blocks;
}

bool pool_size_cache(PoolConfig *pool, int64_t step_tokens, Notes *notes, Error *error) {
    const MemoryBudget budget = budget_at(pool, pool->tensor_parallel_size, step_tokens);
    const int64_t set_aside = blocks_set_aside(pool);
    if (!fits(pool, without_overhead(pool, budget)))
        return fail_to_fit(pool, step_tokens, error);
    pool->kv = layout_of(pool, budget);
    const int64_t blocks = pool->kv_cache_tokens == FIELD_UNSET
                               ? blocks_from_memory(pool, budget, notes)
                               : blocks_as_given(pool, budget, notes);
    const int64_t block_pages = kv_block_pages(&pool->kv);
    const int64_t least = set_aside + 1 + (pool->kv.sequence_pages + block_pages - 1) / block_pages;
    if (blocks < least)
        return FAIL(error, "kv_cache_tokens: too few to hold %s; give at least %" PRId64,
                    pool->kv.sequence_pages ? "one sequence's state"
                                            : "a block beside those set aside",
                    least * pool->block_size);
    pool->kv.pages = (blocks - 1) * block_pages;
    return settle_length(pool, (blocks - set_aside) * block_pages, notes, error);
}

double pool_weight_bytes(const PoolConfig *pool) {
    return deployment_replica_weight_bytes(&pool->deployment) +
           (pool_has_drafter(pool) ? deployment_replica_weight_bytes(&pool->draft) : 0);
}
