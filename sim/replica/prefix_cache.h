// The KV blocks of prefixes, kept for reuse. Blocks that a running sequence holds are pinned. The
// rest count as free memory, and go in order of last use, each prefix from its end.
#pragma once

#include "base/containers/id_map.h"
#include "sim/replica/sequence.h"

typedef struct CachedSpan CachedSpan;

// Starts zeroed, but for its block size.
typedef struct {
    int32_t block_shift;  // a block holds 1 << this tokens
    CachedSpan *spans;    // the first is the tree's root, and joins the ends of the idle ring
    IdMap later_children; // the places of spans that are not their parent's `child`
    size_t span_count;
    uint32_t first_unused; // of the places that evicted spans left; 0 for none
    int64_t idle_blocks;
    // Blocks that sequences hold, less blocks pinned: the memory that sharing saves.
    int64_t saved_blocks;
} PrefixCache;

typedef struct {
    int32_t blocks;
    int32_t pinned_blocks; // those among them that take no further memory
} PrefixHit;

// The leading blocks that are cached, up to `most_blocks`.
PrefixHit prefix_cache_find(const PrefixCache *cache, const Prefix *prefix, int32_t most_blocks);
// Shares the sequence's first `blocks` blocks, whether found here or computed by it.
void prefix_cache_hold(PrefixCache *cache, Sequence *sequence, int32_t blocks);
void prefix_cache_release(PrefixCache *cache, Sequence *sequence);
// Other freed blocks join the line too, so that prefixes older than they are go first.
void prefix_cache_release_unnamed(PrefixCache *cache, int64_t blocks);
// Evicts until at most `idle_blocks` are left unheld.
void prefix_cache_trim(PrefixCache *cache, int64_t idle_blocks);
void prefix_cache_free(PrefixCache *cache);
