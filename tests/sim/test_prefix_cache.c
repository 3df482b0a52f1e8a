#include "base/memory.h"
#include "base/random.h"
#include "sim/config/pool_config.h"
#include "sim/replica/prefix_cache.h"
#include "tests/support/support.h"
#include "traces/row.h"

// Prompts are paths in a tree of three branches at each of four levels, with two blocks to a span.
enum { BLOCK_SHIFT = 4, LEVELS = 4, SPAN_BLOCKS = 2, NODES = 121, SEQUENCES = 5 };

// A list with a row for each block, and no tree.
typedef struct {
    bool is_cached;
    int holders;
    int64_t freed_at;
} Block;

static Block blocks[NODES * SPAN_BLOCKS];

static Block *block_of(const Sequence *sequence, int index) {
    return &blocks[sequence->request.prefix->spans[index / SPAN_BLOCKS].id * SPAN_BLOCKS +
                   (size_t)index % SPAN_BLOCKS];
}

static Prefix *random_prompt(uint64_t bits) {
    Prefix *prefix = NULL;
    for (uint64_t level = 1, node = 0; level <= LEVELS; level++, bits /= 3) {
        node = 3 * node + 1 + bits % 3;
        prefix = prefix_add(prefix, node, (int64_t)level * SPAN_BLOCKS << BLOCK_SHIFT);
    }
    return prefix;
}

// Gives the idle blocks that are left.
static int64_t evict_plainly(int64_t most_idle) {
    for (;;) {
        Block *oldest = NULL;
        int64_t idle = 0;
        for (Block *each = blocks; each < blocks + COUNT_OF(blocks); each++) {
            idle += each->is_cached && !each->holders;
            if (each->is_cached && !each->holders && (!oldest || each->freed_at < oldest->freed_at))
                oldest = each;
        }
        if (idle <= most_idle)
            return idle;
        oldest->is_cached = false;
    }
}

static void check_hit(const PrefixCache *cache, const Sequence *sequence) {
    PrefixHit plain = {0};
    for (; plain.blocks < LEVELS * SPAN_BLOCKS && block_of(sequence, plain.blocks)->is_cached;
         plain.blocks++)
        plain.pinned_blocks += block_of(sequence, plain.blocks)->holders > 0;
    const PrefixHit hit = prefix_cache_find(cache, sequence->request.prefix, LEVELS * SPAN_BLOCKS);
    cr_assert(hit.blocks == plain.blocks && hit.pinned_blocks == plain.pinned_blocks);
}

Test(prefix_cache, agrees_with_a_list_of_blocks_under_random_use) {
    PrefixCache cache = {.block_shift = BLOCK_SHIFT};
    Sequence sequences[SEQUENCES] = {0};
    int64_t clock = 0;
    for (uint64_t turn = 1; turn < 4000; turn++) {
        const uint64_t bits = random_mix(turn);
        Sequence *sequence = &sequences[bits % SEQUENCES];
        if (!sequence->request.prefix) {
            sequence->request.prefix = keep(random_prompt(bits >> 8));
            check_hit(&cache, sequence);
        } else if (sequence->held_blocks < LEVELS * SPAN_BLOCKS && (bits >> 8) % 5) {
            const int32_t more = SPAN_BLOCKS * (1 + (int32_t)(bits >> 63));
            const int32_t held = LESSER(sequence->held_blocks + more, LEVELS * SPAN_BLOCKS);
            for (int i = sequence->held_blocks; i < held; i++)
                *block_of(sequence, i) = (Block){true, block_of(sequence, i)->holders + 1, 0};
            prefix_cache_hold(&cache, sequence, held - 1); // a chunk may end inside a span
            prefix_cache_hold(&cache, sequence, held);
        } else {
            for (int i = sequence->held_blocks; i-- > 0; block_of(sequence, i)->holders--)
                block_of(sequence, i)->freed_at = ++clock;
            prefix_cache_release(&cache, sequence);
            sequence->request.prefix = NULL;
        }
        const int64_t most_idle = 20 + (int64_t)(bits >> 32) % 60;
        prefix_cache_trim(&cache, most_idle);
        cr_assert_eq(cache.idle_blocks, evict_plainly(most_idle));
        int64_t saved = 0;
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            saved += GREATER(blocks[i].holders - 1, 0);
        cr_assert_eq(cache.saved_blocks, saved);
    }
    prefix_cache_free(&cache);
}
