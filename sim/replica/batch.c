#include "sim/replica/batch.h"

#include "base/memory.h"

#include <stdlib.h>

// Counts by empty slots are also summed in runs, so that large blocks take no long loop.
enum { RUN = 16, MOST_RUNS = MOST_BLOCK_TOKENS / RUN };

Batch batch_new(const KvLayout *kv) {
    const size_t slots = MOST_RUNS + (size_t)GREATER(kv->block_tokens, RUN);
    Batch batch = {.kv = *kv, .cache.block_shift = kv->block_shift};
    batch.contexts.by_empty_slots = NEW(int32_t, slots);
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        batch.edge_contexts[edge].by_empty_slots = kv->edges[edge] ? NEW(int32_t, slots) : NULL;
        batch.has_edges |= kv->edges[edge] > 0;
    }
    return batch;
}

static void contexts_add(const KvLayout *kv, Contexts *contexts, const Sequence *sequence,
                         int32_t sign) {
    const int64_t at_zero = sequence->computed - sequence->joined_at;
    contexts->sum_at_zero += sign * at_zero;
    contexts->count += sign;
    contexts->blocks_at_zero += sign * kv_blocks_for(kv, at_zero);
    const uint32_t empty_slots = (uint32_t)(-at_zero & (kv->block_tokens - 1));
    contexts->by_empty_slots[empty_slots / RUN] += sign;
    contexts->by_empty_slots[MOST_RUNS + empty_slots] += sign;
}

static int64_t contexts_sum(const Contexts *contexts, int64_t progress) {
    return contexts->sum_at_zero + contexts->count * progress;
}

// Each whole block of progress adds a block to every context. What is left over adds one more to
// those that had fewer empty slots than that.
static int64_t contexts_blocks(const KvLayout *kv, const Contexts *contexts, int64_t progress) {
    int64_t blocks = contexts->blocks_at_zero + contexts->count * (progress >> kv->block_shift);
    const uint32_t left_over = (uint32_t)(progress & (kv->block_tokens - 1));
    for (uint32_t run = 0; run < left_over / RUN; run++)
        blocks += contexts->by_empty_slots[run];
    // A loop of fixed length has no end to mispredict.
    const int32_t *last_run = &contexts->by_empty_slots[MOST_RUNS + left_over / RUN * RUN];
    int32_t in_last_run = 0;
    for (int32_t slots = 0; slots < RUN; slots++)
        in_last_run += last_run[slots] & -(slots < (int32_t)(left_over % RUN));
    return blocks + in_last_run;
}

static int64_t decoders_past(const Batch *batch, ContextEdge edge) {
    return batch->contexts.count - batch->edge_contexts[edge].count;
}

int64_t batch_context(const Batch *batch, int64_t ahead) {
    return contexts_sum(&batch->contexts, batch->progress + ahead);
}

int64_t batch_edge_context(const Batch *batch, ContextEdge edge, int64_t ahead) {
    return contexts_sum(&batch->edge_contexts[edge], batch->progress + ahead) +
           decoders_past(batch, edge) * batch->kv.edges[edge];
}

// The pages in use that stay as they are while the decoders advance.
static int64_t steady_pages(const Batch *batch) {
    return batch->fixed_pages - batch->kv.full_pages * batch->cache.saved_blocks;
}

int64_t batch_pages(const Batch *batch, int64_t ahead) {
    const KvLayout *kv = &batch->kv;
    const int64_t progress = batch->progress + ahead;
    const int64_t pages =
        steady_pages(batch) + kv->full_pages * contexts_blocks(kv, &batch->contexts, progress);
    if (!kv->window_pages)
        return pages;
    return pages +
           kv->window_pages *
               (contexts_blocks(kv, &batch->edge_contexts[EDGE_WINDOW], progress) +
                decoders_past(batch, EDGE_WINDOW) * kv_blocks_for(kv, kv->edges[EDGE_WINDOW]));
}

bool batch_fits(const Batch *batch, int64_t ahead, int64_t pages) {
    const int64_t most_blocks =
        (batch_context(batch, ahead) >> batch->kv.block_shift) + batch_decoders(batch);
    return steady_pages(batch) + kv_block_pages(&batch->kv) * most_blocks <= pages ||
           batch_pages(batch, ahead) <= pages;
}

static int64_t granted_pages(const Batch *batch, const Sequence *sequence) {
    return kv_pages_for(&batch->kv, sequence->computed + sequence->grant);
}

void batch_add_prefilling(Batch *batch, Sequence *sequence) {
    list_append(&batch->prefilling, sequence);
    batch->prefilling_count++;
    batch->fixed_pages += granted_pages(batch, sequence);
}

void batch_set_grant(Batch *batch, Sequence *sequence, int32_t grant) {
    batch->fixed_pages -= granted_pages(batch, sequence);
    sequence->grant = grant;
    batch->fixed_pages += granted_pages(batch, sequence);
}

void batch_remove_prefilling(Batch *batch, Sequence *sequence) {
    list_remove(&batch->prefilling, sequence);
    batch->prefilling_count--;
    batch->fixed_pages -= granted_pages(batch, sequence);
}

static int64_t finish_progress(const Sequence *sequence) {
    return sequence->joined_at + sequence->request.output_tokens - sequence->generated;
}

// Keeps the decoder in the sums of the edges that it has yet to reach, and in no others. Gives the
// progress of its next milestone.
static int64_t follow_edges(Batch *batch, Sequence *sequence) {
    int64_t milestone = finish_progress(sequence);
    for (int edge = 0; batch->has_edges && edge < EDGE_COUNT; edge++) {
        const int64_t reached_at = sequence->joined_at + batch->kv.edges[edge] - sequence->computed;
        const bool is_open = reached_at > batch->progress;
        if (is_open != (sequence->open_edges >> edge & 1)) {
            contexts_add(&batch->kv, &batch->edge_contexts[edge], sequence, is_open ? 1 : -1);
            sequence->open_edges ^= (uint8_t)(1 << edge);
        }
        milestone = is_open ? LESSER(milestone, reached_at) : milestone;
    }
    return milestone;
}

void batch_add_decoder(Batch *batch, Sequence *sequence, Priority priority) {
    if (!batch_decoders(batch))
        batch->j_per_decoder = 0;
    sequence->joined_at = batch->progress;
    sequence->active_j -= batch->j_per_decoder;
    sequence->open_edges = 0;
    list_append(&batch->decoding[priority], sequence);
    contexts_add(&batch->kv, &batch->contexts, sequence, 1);
    batch->fixed_pages += batch->kv.sequence_pages;
    heap_push(&batch->milestones, follow_edges(batch, sequence), sequence);
}

void batch_remove_decoder(Batch *batch, Sequence *sequence, Priority priority) {
    if (batch->milestones.entries[0].item == sequence)
        heap_pop(&batch->milestones);
    else
        heap_remove(&batch->milestones, sequence);
    list_remove(&batch->decoding[priority], sequence);
    contexts_add(&batch->kv, &batch->contexts, sequence, -1);
    batch->fixed_pages -= batch->kv.sequence_pages;
    for (int edge = 0; sequence->open_edges && edge < EDGE_COUNT; edge++)
        if (sequence->open_edges >> edge & 1)
            contexts_add(&batch->kv, &batch->edge_contexts[edge], sequence, -1);
    const int32_t gained = (int32_t)(batch->progress - sequence->joined_at);
    sequence->computed += gained;
    sequence->generated += gained;
    sequence->active_j += batch->j_per_decoder;
}

Sequence *batch_next_finished(Batch *batch) {
    while (heap_least_key(&batch->milestones) <= batch->progress) {
        Sequence *sequence = batch->milestones.entries[0].item;
        if (finish_progress(sequence) <= batch->progress)
            return sequence;
        heap_pop(&batch->milestones);
        heap_push(&batch->milestones, follow_edges(batch, sequence), sequence);
    }
    return NULL;
}

void batch_evict(Batch *batch, int64_t ahead) {
    if (!batch->cache.idle_blocks)
        return;
    const int64_t free_pages = GREATER(batch->kv.pages - batch_pages(batch, ahead), 0);
    prefix_cache_trim(&batch->cache, free_pages / kv_block_pages(&batch->kv));
}

void batch_release(Batch *batch, Sequence *sequence, bool shares_prefix) {
    const int32_t valid = LESSER(sequence->computed, sequence_known_tokens(sequence));
    if (shares_prefix)
        prefix_cache_hold(&batch->cache, sequence, kv_whole_blocks(&batch->kv, valid));
    // The end of a sequence is freed first.
    if (batch->cache.idle_blocks)
        prefix_cache_release_unnamed(&batch->cache,
                                     kv_pages_for(&batch->kv, valid) / kv_block_pages(&batch->kv) -
                                         sequence->held_blocks);
    if (shares_prefix)
        prefix_cache_release(&batch->cache, sequence);
}

void batch_free(Batch *batch) {
    free(batch->contexts.by_empty_slots);
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        free(batch->edge_contexts[edge].by_empty_slots);
    heap_free(&batch->milestones);
    prefix_cache_free(&batch->cache);
}
