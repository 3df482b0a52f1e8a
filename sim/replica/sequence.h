// A request inside the fleet, with its progress.
#pragma once

#include "traces/request.h"

#include <stdbool.h>

#define NOT_YET ((Ticks)-1)

typedef enum {
    FATE_COMPLETED,
    FATE_TOO_LONG,
    FATE_QUEUE_FULL,
    FATE_TIMED_OUT,
    FATE_COUNT,
} Fate;

typedef struct Sequence Sequence;
struct Sequence {
    Request request;
    Sequence *previous, *next;
    int64_t ordinal; // in the order of arrival over all workloads; -1 when not in use
    Ticks queued_at; // at its present replica
    Ticks first_scheduled, first_token, last_token;
    // While it decodes, `computed`, `generated` and `last_token` stand as they did when the
    // batch's progress was `joined_at`, and active_j lacks what it has used since.
    int64_t joined_at;
    double active_j;
    int32_t computed, generated;
    int32_t grant;         // prompt tokens in the step in flight
    int32_t most_computed; // before a preemption
    int32_t cached, recomputed, preemptions;
    int32_t held_blocks;     // of its prefix, in the prefix cache
    uint32_t last_held_span; // the cache's own name for it
    int32_t replica;         // in its pool; -1 if it reached none
    int16_t tenant, pool;
    int16_t share;      // its workload and priority, as one index; -1 during the warm-up
    uint8_t fate;       // once it has ended
    uint8_t open_edges; // a bit for each edge that its context has yet to reach
    bool brings_kv;     // from a prefill pool
};

typedef struct {
    Sequence *first, *last;
} SequenceList;

static inline int32_t sequence_known_tokens(const Sequence *sequence) {
    return sequence->request.input_tokens + sequence->generated;
}

// One that brings its KV has only to decode.
static inline int32_t sequence_prompt_backlog(const Sequence *sequence) {
    return sequence->brings_kv ? 0 : sequence_known_tokens(sequence) - sequence->computed;
}

static inline void list_append(SequenceList *list, Sequence *sequence) {
    sequence->previous = list->last;
    sequence->next = NULL;
    *(list->last ? &list->last->next : &list->first) = sequence;
    list->last = sequence;
}

static inline void list_prepend(SequenceList *list, Sequence *sequence) {
    sequence->previous = NULL;
    sequence->next = list->first;
    *(list->first ? &list->first->previous : &list->last) = sequence;
    list->first = sequence;
}

static inline void list_remove(SequenceList *list, const Sequence *sequence) {
    *(sequence->previous ? &sequence->previous->next : &list->first) = sequence->next;
    *(sequence->next ? &sequence->next->previous : &list->last) = sequence->previous;
}
