// The sequences that are running, and the KV pages that they take.
//
// Every decoder gains a token in each step, so one counter, `progress`, moves them all, and no step
// has to visit them. A decoder's own counts stand still from when it joins until it leaves.
//
//     progress   0        40         100        130
//     A          joins ------------------------- ends     context = 500 + progress
//     B                   joins ----- ends                context = 200 + progress - 40
//
// Three summaries answer what the scheduler asks:
// - The total context is the sum of what each would have been at progress 0, plus count x progress.
// - The next *milestone*, at which a decoder ends or its window fills, is the top of a heap.
// - The blocks in use follow from those at progress 0, and from a count of the decoders by the
//   empty slots in their last block.
#pragma once

#include "base/containers/heap.h"
#include "sim/config/pool_config.h"
#include "sim/replica/prefix_cache.h"

// Contexts that all grow with the batch's progress.
typedef struct {
    int64_t sum_at_zero, blocks_at_zero;
    int32_t count;
    int32_t *by_empty_slots; // at progress 0: the count for each run of figures, and then for each
} Contexts;

typedef struct {
    KvLayout kv;
    int64_t progress;     // tokens that a sequence decoding from the start would have gained
    double j_per_decoder; // and the active energy that it would have used
    Contexts contexts;
    Heap milestones; // the progress at which each decoder ends or reaches its next edge
    SequenceList decoding[PRIORITY_COUNT]; // by priority, in order of admission
    SequenceList prefilling;
    int32_t prefilling_count;
    bool has_edges;
    int64_t fixed_pages; // all of a prefilling sequence's, and a decoder's sequence_pages
    Contexts edge_contexts[EDGE_COUNT]; // of those that have not reached each edge
    PrefixCache cache;
} Batch;

Batch batch_new(const KvLayout *kv);

static inline int32_t batch_decoders(const Batch *batch) {
    return batch->contexts.count;
}

static inline int32_t batch_size(const Batch *batch) {
    return batch->contexts.count + batch->prefilling_count;
}

static inline int64_t batch_generated(const Batch *batch, const Sequence *decoder) {
    return decoder->generated + batch->progress - decoder->joined_at;
}

// Each of these looks `ahead` tokens past the present progress.
int64_t batch_context(const Batch *batch, int64_t ahead);
int64_t batch_edge_context(const Batch *batch, ContextEdge edge, int64_t ahead);
int64_t batch_pages(const Batch *batch, int64_t ahead);
// Whether batch_pages is at most `pages`; quick when it is far below.
bool batch_fits(const Batch *batch, int64_t ahead, int64_t pages);

// A sequence prefills until it has a new token, and then decodes.
void batch_add_prefilling(Batch *batch, Sequence *sequence);
void batch_set_grant(Batch *batch, Sequence *sequence, int32_t grant);
void batch_remove_prefilling(Batch *batch, Sequence *sequence);
void batch_add_decoder(Batch *batch, Sequence *sequence, Priority priority);
// Brings the sequence's own counts up to date.
void batch_remove_decoder(Batch *batch, Sequence *sequence, Priority priority);
// The next decoder that has all its tokens, still to be removed; NULL if there is none.
Sequence *batch_next_finished(Batch *batch);

// Evicts the cached prefixes that growth has overwritten. Call it before the pages in use can fall.
void batch_evict(Batch *batch, int64_t ahead);
// Leaves a removed sequence's blocks to the cache.
void batch_release(Batch *batch, Sequence *sequence, bool shares_prefix);
void batch_free(Batch *batch);
