// A second tier of a rank's prefix cache, in host memory. Every block that the GPUs make is copied
// here, so a prefix that they have evicted can be loaded instead of computed again.
#pragma once

#include "sim/config/pool_config.h"
#include "sim/replica/prefix_cache.h"

typedef struct {
    int64_t capacity_blocks; // 0 without offload
    PrefixCache blocks;      // nobody holds any, so all go in order of last use
} HostCache;

HostCache host_cache_new(const PoolConfig *pool);
// The leading tokens of the sequence that are here, short of its last.
int32_t host_cache_find(const HostCache *cache, const KvLayout *kv, const Sequence *sequence);
// Keeps the blocks of a sequence that leaves the batch. Until then the GPUs have them anyway.
void host_cache_store(HostCache *cache, const KvLayout *kv, const Sequence *sequence);
