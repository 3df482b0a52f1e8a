#include "sim/replica/host_cache.h"

#include "base/hot_path.h"
#include "base/memory.h"

HostCache host_cache_new(const PoolConfig *pool) {
    return (HostCache){pool_host_blocks(pool), {.block_shift = pool->kv.block_shift}};
}

OUT_OF_LINE int32_t host_cache_find(const HostCache *cache, const KvLayout *kv,
                                    const Sequence *sequence) {
    if (!sequence->request.prefix || sequence->brings_kv)
        return 0;
    const int32_t most_blocks = kv_whole_blocks(kv, sequence_known_tokens(sequence) - 1);
    return prefix_cache_find(&cache->blocks, sequence->request.prefix, most_blocks).blocks *
           kv->block_tokens;
}

OUT_OF_LINE void host_cache_store(HostCache *cache, const KvLayout *kv, const Sequence *sequence) {
    const int32_t blocks =
        kv_whole_blocks(kv, LESSER(sequence->computed, sequence_known_tokens(sequence)));
    // The sequence's own hold is on the GPUs' cache, so a stand-in holds this one.
    Sequence holder = {.request = sequence->request};
    if (holder.request.prefix)
        prefix_cache_hold(&cache->blocks, &holder, blocks);
    prefix_cache_release_unnamed(&cache->blocks, blocks - holder.held_blocks);
    if (holder.request.prefix)
        prefix_cache_release(&cache->blocks, &holder);
    prefix_cache_trim(&cache->blocks, cache->capacity_blocks);
}
