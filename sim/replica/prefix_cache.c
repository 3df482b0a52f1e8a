#include "sim/replica/prefix_cache.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "sim/config/pool_config.h"

#include <stdlib.h>

// One PrefixSpan's leading blocks. A span is pinned or evicted as one run, to save an entry a
// block.
struct CachedSpan {
    uint64_t key; // 0 for blocks that nobody can ask for
    int64_t blocks;
    int32_t holders;
    uint32_t older, newer; // in the ring of idle spans; `newer` also links the unused places
};

static int32_t start_block(const Prefix *prefix, size_t index) {
    return index ? prefix->spans[index - 1].end_token / KV_BLOCK_TOKENS : 0;
}

// The blocks of the span that lie within the first `blocks`.
static int32_t blocks_within(const Prefix *prefix, size_t index, int32_t blocks) {
    return LESSER(start_block(prefix, index + 1), blocks) - start_block(prefix, index);
}

// The same id at another place in a prompt names other blocks.
static uint64_t key_of(const Prefix *prefix, size_t index) {
    const uint64_t scatter = UINT64_C(0xbf58476d1ce4e5b9);
    const uint64_t key = prefix->spans[index].id + scatter * (uint64_t)start_block(prefix, index);
    return key ? key : scatter / 2;
}

static uint32_t new_span(PrefixCache *cache, uint64_t key) {
    if (!cache->spans)
        (void)APPEND(cache->spans, cache->span_count);
    uint32_t place = cache->first_unused;
    if (place) {
        cache->first_unused = cache->spans[place].newer;
    } else {
        place = (uint32_t)cache->span_count;
        (void)APPEND(cache->spans, cache->span_count);
    }
    cache->spans[place] = (CachedSpan){.key = key};
    return place;
}

static void leave_idle_ring(PrefixCache *cache, const CachedSpan *span) {
    cache->spans[span->older].newer = span->newer;
    cache->spans[span->newer].older = span->older;
    cache->idle_blocks -= span->blocks;
}

static void join_idle_ring(PrefixCache *cache, uint32_t place) {
    CachedSpan *spans = cache->spans;
    spans[place].older = spans->older;
    spans[place].newer = 0;
    spans[spans->older].newer = place;
    spans->older = place;
    cache->idle_blocks += spans[place].blocks;
}

PrefixHit prefix_cache_find(const PrefixCache *cache, const Prefix *prefix, int32_t most_blocks) {
    PrefixHit hit = {0};
    for (size_t i = 0; i < prefix->count && hit.blocks < most_blocks; i++) {
        const int32_t wanted = blocks_within(prefix, i, most_blocks);
        if (wanted <= 0)
            continue;
        const int64_t *place = id_map_find(&cache->places, key_of(prefix, i));
        const CachedSpan *span = place ? &cache->spans[*place] : NULL;
        const int32_t found = span ? (int32_t)LESSER(span->blocks, wanted) : 0;
        hit.blocks += found;
        hit.pinned_blocks += span && span->holders ? found : 0;
        if (found < wanted)
            break;
    }
    return hit;
}

static void hold_span(PrefixCache *cache, uint64_t key, int32_t blocks, bool is_new_holder) {
    int64_t *place = id_map_at(&cache->places, key);
    const bool is_known = *place;
    if (!is_known)
        *place = new_span(cache, key);
    CachedSpan *span = &cache->spans[*place];
    if (is_known && !span->holders) {
        // What lies beyond the holder's need is dropped, since pinning it would take memory.
        leave_idle_ring(cache, span);
        span->blocks = 0;
    }
    span->holders += is_new_holder;
    cache->saved_blocks -= GREATER(blocks - span->blocks, 0);
    span->blocks = GREATER(span->blocks, blocks);
}

OUT_OF_LINE HOT_PATH void prefix_cache_hold(PrefixCache *cache, Sequence *sequence,
                                            int32_t blocks) {
    const Prefix *prefix = sequence->request.prefix;
    blocks = LESSER(blocks, start_block(prefix, prefix->count));
    if (blocks <= sequence->held_blocks)
        return;
    size_t index = (size_t)GREATER(sequence->held_spans - 1, 0);
    for (; index < prefix->count && start_block(prefix, index) < blocks; index++) {
        const int32_t inside = blocks_within(prefix, index, blocks);
        if (inside > 0)
            hold_span(cache, key_of(prefix, index), inside, index >= (size_t)sequence->held_spans);
    }
    cache->saved_blocks += blocks - sequence->held_blocks;
    sequence->held_spans = (int32_t)index;
    sequence->held_blocks = blocks;
}

OUT_OF_LINE HOT_PATH void prefix_cache_release(PrefixCache *cache, Sequence *sequence) {
    const Prefix *prefix = sequence->request.prefix;
    for (size_t index = (size_t)sequence->held_spans; index-- > 0;) {
        if (blocks_within(prefix, index, sequence->held_blocks) <= 0)
            continue;
        const uint32_t place = (uint32_t)*id_map_at(&cache->places, key_of(prefix, index));
        CachedSpan *span = &cache->spans[place];
        if (--span->holders == 0) {
            cache->saved_blocks += span->blocks;
            join_idle_ring(cache, place);
        }
    }
    cache->saved_blocks -= sequence->held_blocks;
    sequence->held_spans = sequence->held_blocks = 0;
}

void prefix_cache_release_unnamed(PrefixCache *cache, int64_t blocks) {
    if (!cache->idle_blocks || blocks <= 0)
        return;
    if (cache->spans[cache->spans->older].key)
        join_idle_ring(cache, new_span(cache, 0));
    cache->spans[cache->spans->older].blocks += blocks;
    cache->idle_blocks += blocks;
}

OUT_OF_LINE HOT_PATH static void evict(PrefixCache *cache, int64_t idle_blocks) {
    while (cache->idle_blocks > idle_blocks) {
        const uint32_t oldest = cache->spans->newer;
        CachedSpan *span = &cache->spans[oldest];
        const int64_t excess = cache->idle_blocks - idle_blocks;
        if (excess < span->blocks) {
            span->blocks -= excess;
            cache->idle_blocks = idle_blocks;
            return;
        }
        leave_idle_ring(cache, span);
        if (span->key)
            id_map_remove(&cache->places, span->key);
        span->newer = cache->first_unused;
        cache->first_unused = oldest;
    }
}

void prefix_cache_trim(PrefixCache *cache, int64_t idle_blocks) {
    if (cache->idle_blocks > idle_blocks)
        evict(cache, idle_blocks);
}

void prefix_cache_free(PrefixCache *cache) {
    id_map_free(&cache->places);
    free(cache->spans);
    *cache = (PrefixCache){0};
}
