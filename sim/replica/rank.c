#include "sim/replica/rank.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <stdlib.h>

void rank_init(Rank *rank, const ReplicaSpec *spec, Logbook *log) {
    *rank = (Rank){.spec = spec,
                   .log = log,
                   .host = host_cache_new(spec->config),
                   .batch = batch_new(&spec->config->kv),
                   .reserve = reserve_new(spec->config),
                   .decoders_by_share = NEW(int32_t, (size_t)log->share_count)};
}

void rank_free(Rank *rank) {
    batch_free(&rank->batch);
    prefix_cache_free(&rank->host.blocks);
    free(rank->decoders_by_share);
}

void rank_forget_prefixes(Rank *rank) {
    prefix_cache_trim(&rank->batch.cache, 0);
    prefix_cache_trim(&rank->host.blocks, 0);
}

static void record_gap(Rank *rank, const Sequence *sequence, Ticks gap) {
    if (sequence->share >= 0)
        histogram_add(logbook_gaps(rank->log, sequence->share), gap);
}

// After a pause each decoder has waited its own time, so this has to visit them all.
OUT_OF_LINE static void record_gaps_after_pause(Rank *rank, Ticks step_end) {
    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        for (const Sequence *sequence = rank->batch.decoding[priority].first; sequence;
             sequence = sequence->next)
            record_gap(rank, sequence,
                       step_end - GREATER(sequence->last_token, rank->last_decode_end));
    rank->decoders_paused = false;
}

static void record_gaps(Rank *rank, const Leap *leap, int64_t steps) {
    const Price *price = &leap->first;
    Ticks first = price->ticks;
    if (rank->decoders_paused) {
        record_gaps_after_pause(rank, leap->start + first);
        first += price->ticks_growth;
        steps--;
    }
    for (int32_t share = 0; steps && share < rank->log->share_count; share++)
        if (rank->decoders_by_share[share])
            histogram_add_series(logbook_gaps(rank->log, share), first, price->ticks_growth, steps,
                                 rank->decoders_by_share[share]);
}

void rank_advance(Rank *rank, const Leap *leap, const Elapsed *done, double j_per_token) {
    Batch *batch = &rank->batch;
    rank->last_step_start = leap->start + done->ticks - leap->first.ticks -
                            leap->first.ticks_growth * (done->steps - 1);
    rank->decoding_ticks += batch_decoders(batch) ? done->ticks : 0;
    if (rank->step.decoders) {
        record_gaps(rank, leap, done->steps);
        batch->progress += done->steps * leap->advance;
        batch->j_per_decoder += j_per_token * (1 + rank->spec->config->drafts);
        rank->last_decode_end = leap->start + done->ticks;
        rank->decode_steps += done->steps;
    } else {
        rank->decoders_paused = batch_decoders(batch) > 0;
    }
    if (!batch_fits(batch, 0, rank->log->peak_pages))
        rank->log->peak_pages = batch_pages(batch, 0);
    batch_evict(batch, 0);
}

static void let_go(Rank *rank, Sequence *sequence, SequenceList *left) {
    scheduler_release(rank, sequence);
    rank->requests--;
    list_append(left, sequence);
}

static void finish_decoder(Rank *rank, Sequence *sequence, SequenceList *left) {
    scheduler_stop_decoding(rank, sequence);
    const int32_t drafts_past_the_end = sequence->generated - sequence->request.output_tokens;
    rank->other_tokens -= drafts_past_the_end;
    sequence->generated -= drafts_past_the_end;
    let_go(rank, sequence, left);
}

static void emit_token(Rank *rank, Sequence *sequence, Ticks now) {
    if (sequence->generated++) {
        record_gap(rank, sequence, now - sequence->last_token);
    } else {
        sequence->first_token = now;
        rank->worst_ttft = GREATER(rank->worst_ttft, now - sequence->request.arrival);
    }
    sequence->last_token = now;
    rank->other_tokens++;
}

static void finish_chunk(Rank *rank, Sequence *sequence, double j_per_token, Ticks now,
                         SequenceList *left) {
    const int32_t seen_before = GREATER(sequence->most_computed - sequence->computed, 0);
    sequence->recomputed += LESSER(seen_before, sequence->grant);
    sequence->active_j += j_per_token * sequence->grant;
    sequence->computed += sequence->grant;
    sequence->grant = 0;
    if (sequence->computed < sequence_known_tokens(sequence))
        return;
    batch_remove_prefilling(&rank->batch, sequence);
    emit_token(rank, sequence, now);
    if (sequence->generated == sequence->request.output_tokens ||
        rank->spec->config->decode_index >= 0)
        let_go(rank, sequence, left);
    else
        scheduler_start_decoding(rank, sequence);
}

bool rank_finish_step(Rank *rank, double j_per_token, Ticks now, SequenceList *left) {
    Batch *batch = &rank->batch;
    bool has_changed = batch->prefilling_count > 0;
    for (Sequence *sequence = NULL; (sequence = batch_next_finished(batch)); has_changed = true)
        finish_decoder(rank, sequence, left);
    for (Sequence *sequence = batch->prefilling.first, *next = NULL; sequence; sequence = next) {
        next = sequence->next;
        finish_chunk(rank, sequence, j_per_token, now, left);
    }
    return has_changed;
}

Ticks rank_expire(Rank *rank, Ticks cutoff, SequenceList *left) {
    Ticks earliest = TICKS_NEVER;
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        Sequence *sequence = NULL;
        while ((sequence = rank->waiting[priority].first) && sequence->request.arrival <= cutoff) {
            scheduler_withdraw(rank, sequence);
            rank->requests--;
            list_append(left, sequence);
        }
        if (sequence)
            earliest = LESSER(earliest, sequence->request.arrival);
    }
    return earliest;
}
