// Which sequences the next step serves: vLLM's V1 scheduler, with switches for other engines.
//
//     waiting ---admit---> prefilling ---first token---> decoding ---last token---> gone
//        ^                     |                            |
//     resuming <---------------+--------- preempt ----------+
//
// A step has a budget of tokens, and gives it out in three rounds:
// 1. Each decoder gets one token, and its drafts. A prompt that the last step left unfinished gets
//    as many as remain. The prompt tokens that a sequence gets in one step are its *grant*.
// 2. While those do not fit the KV cache, the sequence admitted last is preempted: it loses its KV
//    and goes to the front of the queue.
// 3. Unless one was preempted, queued requests are admitted in order, until one finds no seat, no
//    tokens or no room in the cache.
//
// The switches are in models/scheduler_rules.h. Under prefill-first batching the decoders sit out
// any step that holds a prompt. Round 2 may instead pick the sequence with the fewest output
// tokens, and round 3 may keep room for the replies to come (reserve.h).
//
// An engine that plans ahead makes each step's plan as the step before it begins. A request that
// arrives during one step therefore misses the next, unless there is nothing else to run.
#pragma once

#include "sim/replica/host_cache.h"
#include "sim/replica/reserve.h"
#include "sim/replica/spec.h"

// One scheduler, with its queues and its KV cache.
typedef struct {
    const ReplicaSpec *spec;
    Logbook *log;
    int32_t requests; // queued plus running
    Step step;        // as last planned
    Ticks last_step_start;
    Batch batch;
    HostCache host;
    Reserve reserve;

    // By priority. Those that have run before, here or in a prefill pool, go first.
    SequenceList resuming[PRIORITY_COUNT], waiting[PRIORITY_COUNT];
    int64_t waiting_tokens;

    int32_t *decoders_by_share; // whose gaps between tokens are counted
    Ticks last_decode_end;
    bool decoders_paused; // since then
    // Tokens that a leap does not count: those that end a prefill, less drafts past a reply's end.
    int64_t other_tokens;

    // For the governor; see ReplicaLoad.
    Ticks worst_ttft, decoding_ticks;
    int64_t decode_steps;
} Rank;

// Preempts and admits, then fills in the rank's `step`. Gives the number of steps for which it
// would decide the same, or 0 if there is nothing to run.
int64_t scheduler_plan(Rank *rank, const BatchLimits *limits, Ticks now);
// Whether the next step has its plan already, so that an arrival would miss it.
bool scheduler_is_ahead(const Rank *rank);
void scheduler_enqueue(Rank *rank, Sequence *sequence, Ticks now);
// Takes a sequence off the queue.
void scheduler_withdraw(Rank *rank, Sequence *sequence);

// Moves a sequence whose prompt is computed among the decoders, or a decoder out of the batch.
void scheduler_start_decoding(Rank *rank, Sequence *sequence);
void scheduler_stop_decoding(Rank *rank, Sequence *sequence);
// Gives up the cached prefix of a sequence that has left the batch.
void scheduler_release(Rank *rank, Sequence *sequence);
