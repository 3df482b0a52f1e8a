// The cached spans form a tree, with each prompt a path from the root:
//
//     root -- system prompt -- question A -- answer A
//                           `- question B
//
// Most spans have one child, which they point to, so caching a new prompt needs no hashing. A
// sequence holds a whole path and lets it go from its end, so a span is always evicted before its
// parent. Spans live in one array, and name one another by their places in it.
#include "sim/replica/prefix_cache.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <stdlib.h>

enum { ROOT = 0, NO_SPAN = 0 };

// One PrefixSpan's leading blocks, pinned or evicted as one run.
struct CachedSpan {
    uint64_t key; // 0 for blocks that nobody can ask for, which are not in the tree
    int64_t blocks;
    int32_t holders;
    uint32_t parent, child, later_children;
    uint32_t older, newer; // in the ring of idle spans; `newer` also links the unused places
};

static int32_t start_block(const PrefixCache *cache, const Prefix *prefix, size_t index) {
    return index ? prefix->spans[index - 1].end_token >> cache->block_shift : 0;
}

// The blocks of the span that lie within the first `blocks`.
static int32_t blocks_within(const PrefixCache *cache, const Prefix *prefix, size_t index,
                             int32_t blocks) {
    return LESSER(start_block(cache, prefix, index + 1), blocks) -
           start_block(cache, prefix, index);
}

// Never 0.
static uint64_t join_key(uint64_t id, uint64_t number) {
    const uint64_t scatter = UINT64_C(0xbf58476d1ce4e5b9), key = id + scatter * number;
    return key ? key : scatter / 2;
}

// The same id at another place in a prompt names other blocks.
static uint64_t key_of(const PrefixCache *cache, const Prefix *prefix, size_t index) {
    return join_key(prefix->spans[index].id, (uint64_t)start_block(cache, prefix, index));
}

static uint64_t later_key(uint32_t parent, uint64_t key) {
    return join_key(key, (uint64_t)parent << 32);
}

static uint32_t find_child(const PrefixCache *cache, uint32_t parent, uint64_t key) {
    const CachedSpan *span = &cache->spans[parent];
    if (span->child && cache->spans[span->child].key == key)
        return span->child;
    const int64_t *place =
        span->later_children ? id_map_find(&cache->later_children, later_key(parent, key)) : NULL;
    return place ? (uint32_t)*place : NO_SPAN;
}

OUT_OF_LINE static void add_places(PrefixCache *cache) {
    const size_t old_count = cache->span_count;
    cache->span_count = 2 * old_count + 8;
    cache->spans = memory_resize(cache->spans, cache->span_count, sizeof *cache->spans);
    for (size_t place = old_count; place < cache->span_count; place++)
        cache->spans[place] = (CachedSpan){
            .newer = place && place + 1 < cache->span_count ? (uint32_t)place + 1 : NO_SPAN};
    cache->first_unused = (uint32_t)GREATER(old_count, 1);
}

static uint32_t new_span(PrefixCache *cache, uint64_t key) {
    if (!cache->first_unused)
        add_places(cache);
    const uint32_t place = cache->first_unused;
    cache->first_unused = cache->spans[place].newer;
    cache->spans[place] = (CachedSpan){.key = key};
    return place;
}

static uint32_t add_child(PrefixCache *cache, uint32_t parent, uint64_t key) {
    const uint32_t place = new_span(cache, key);
    cache->spans[place].parent = parent;
    if (!cache->spans[parent].child) {
        cache->spans[parent].child = place;
    } else {
        cache->spans[parent].later_children++;
        *id_map_at(&cache->later_children, later_key(parent, key)) = place;
    }
    return place;
}

static void remove_span(PrefixCache *cache, uint32_t place) {
    CachedSpan *span = &cache->spans[place], *parent = &cache->spans[span->parent];
    if (parent->child == place) {
        parent->child = NO_SPAN;
    } else if (span->key) {
        parent->later_children--;
        id_map_remove(&cache->later_children, later_key(span->parent, span->key));
    }
    span->newer = cache->first_unused;
    cache->first_unused = place;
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
    uint32_t place = ROOT;
    for (size_t i = 0; cache->spans && i < prefix->count && hit.blocks < most_blocks; i++) {
        const int32_t wanted = blocks_within(cache, prefix, i, most_blocks);
        if (wanted <= 0)
            continue;
        if (!(place = find_child(cache, place, key_of(cache, prefix, i))))
            break;
        const CachedSpan *span = &cache->spans[place];
        const int32_t found = (int32_t)LESSER(span->blocks, wanted);
        hit.blocks += found;
        hit.pinned_blocks += span->holders ? found : 0;
        if (found < wanted)
            break;
    }
    return hit;
}

// Gives the blocks that this pins.
static int64_t hold_blocks(CachedSpan *span, int32_t blocks) {
    const int64_t more = GREATER(blocks - span->blocks, 0);
    span->blocks += more;
    return more;
}

static void add_holder(PrefixCache *cache, CachedSpan *span) {
    if (span->holders++)
        return;
    // What lies beyond the holder's need is dropped, since pinning it would take memory.
    leave_idle_ring(cache, span);
    span->blocks = 0;
}

// Adds the prefix's spans from `index` on below `place`, and gives the last.
static uint32_t add_path(PrefixCache *cache, uint32_t place, const Prefix *prefix, size_t index,
                         int32_t blocks) {
    for (int32_t start = start_block(cache, prefix, index), end = 0; start < blocks;
         start = end, index++) {
        end = LESSER(start_block(cache, prefix, index + 1), blocks);
        if (end == start)
            continue;
        place = add_child(cache, place, join_key(prefix->spans[index].id, (uint64_t)start));
        cache->spans[place].blocks = end - start;
        cache->spans[place].holders = 1;
    }
    return place;
}

// The span that holds this block.
static size_t span_with(const PrefixCache *cache, const Prefix *prefix, int32_t block) {
    size_t low = 0;
    for (size_t high = block ? prefix->count - 1 : 0; low < high;) {
        const size_t middle = (low + high + 1) / 2;
        if (start_block(cache, prefix, middle) <= block)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

OUT_OF_LINE HOT_PATH void prefix_cache_hold(PrefixCache *cache, Sequence *sequence,
                                            int32_t blocks) {
    const Prefix *prefix = sequence->request.prefix;
    const int32_t held = sequence->held_blocks;
    blocks = LESSER(blocks, start_block(cache, prefix, prefix->count));
    if (blocks <= held)
        return;
    if (!cache->spans)
        add_places(cache);
    uint32_t place = sequence->last_held_span;
    int64_t pinned = 0;
    for (size_t index = span_with(cache, prefix, held); start_block(cache, prefix, index) < blocks;
         index++) {
        const int32_t inside = blocks_within(cache, prefix, index, blocks);
        if (inside <= 0)
            continue;
        if (start_block(cache, prefix, index) >= held) {
            const uint32_t child = find_child(cache, place, key_of(cache, prefix, index));
            if (!child) {
                place = add_path(cache, place, prefix, index, blocks);
                pinned += blocks - start_block(cache, prefix, index);
                break;
            }
            add_holder(cache, &cache->spans[place = child]);
        }
        pinned += hold_blocks(&cache->spans[place], inside);
    }
    cache->saved_blocks += blocks - held - pinned;
    sequence->last_held_span = place;
    sequence->held_blocks = blocks;
}

void prefix_cache_release(PrefixCache *cache, Sequence *sequence) {
    for (uint32_t place = sequence->last_held_span; place != ROOT;
         place = cache->spans[place].parent) {
        if (--cache->spans[place].holders == 0) {
            cache->saved_blocks += cache->spans[place].blocks;
            join_idle_ring(cache, place);
        }
    }
    cache->saved_blocks -= sequence->held_blocks;
    sequence->last_held_span = ROOT;
    sequence->held_blocks = 0;
}

void prefix_cache_release_unnamed(PrefixCache *cache, int64_t blocks) {
    if (!cache->idle_blocks || blocks <= 0)
        return;
    if (cache->spans[cache->spans->older].key)
        join_idle_ring(cache, new_span(cache, 0));
    cache->spans[cache->spans->older].blocks += blocks;
    cache->idle_blocks += blocks;
}

// The ring is closed once, after all that goes has gone from its old end.
OUT_OF_LINE HOT_PATH static void evict(PrefixCache *cache, int64_t idle_blocks) {
    CachedSpan *spans = cache->spans;
    int64_t excess = cache->idle_blocks - idle_blocks;
    uint32_t oldest = spans->newer;
    while (oldest && excess >= spans[oldest].blocks) {
        const uint32_t next = spans[oldest].newer;
        excess -= spans[oldest].blocks;
        remove_span(cache, oldest);
        oldest = next;
    }
    spans->newer = oldest;
    spans[oldest].older = ROOT;
    spans[oldest].blocks -= excess;
    cache->idle_blocks = idle_blocks;
}

void prefix_cache_trim(PrefixCache *cache, int64_t idle_blocks) {
    if (cache->idle_blocks > idle_blocks)
        evict(cache, idle_blocks);
}

void prefix_cache_free(PrefixCache *cache) {
    id_map_free(&cache->later_children);
    free(cache->spans);
    *cache = (PrefixCache){.block_shift = cache->block_shift};
}
