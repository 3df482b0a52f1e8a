#include "traces/inspect/walk.h"

#include "base/memory.h"
#include "traces/flow/pace.h"
#include "traces/flow/stream.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    WalkPart part;
    Stream *stream;
    Pace pace;
    Flow flow;
    TraceRow head; // paced
} Cursor;

struct Walk {
    Cursor *cursors;
    size_t count;
    Cursor *given; // whose head the last step shows
    WalkSummary summary;
    bool (*should_stop)(void *);
};

static void drop_head(Cursor *cursor) {
    if (cursor->flow == FLOW_ROW)
        free(cursor->head.prefix);
    cursor->flow = FLOW_END;
}

static void advance(Cursor *cursor, Error *error) {
    drop_head(cursor);
    cursor->flow = stream_next(cursor->stream, &cursor->head, error);
    if (cursor->flow != FLOW_ROW)
        return;
    const Ticks end = ticks_from_s(cursor->part.workload->duration_s);
    const bool overflows = cursor->head.time > TICKS_LAST;
    cursor->head.time = pace_time(&cursor->pace, cursor->head.time);
    if (cursor->head.time < end && !overflows)
        return;
    drop_head(cursor);
    if (cursor->head.time >= end && end <= TICKS_LAST) {
        cursor->flow = stream_check_rest(cursor->stream, error);
    } else {
        cursor->flow = FLOW_FAILED;
        error_set(error, PAST_CLOCK_ADVICE);
    }
}

static void start(Cursor *cursor, Error *error) {
    drop_head(cursor);
    stream_close(cursor->stream);
    cursor->stream = stream_open(cursor->part.workload, &cursor->part.options, error);
    cursor->pace = pace_start(cursor->part.workload);
    cursor->flow = cursor->stream ? FLOW_END : FLOW_FAILED;
    if (cursor->stream)
        advance(cursor, error);
}

static WalkStep step_at(const Cursor *cursor) {
    const TraceRow *row = &cursor->head;
    return (WalkStep){
        .row = *row,
        .arrival = row->time + LESSER(row->logged_after, TICKS_LAST),
        .priority = row->has_priority ? row->priority : cursor->part.workload->priority,
        .tenant = row->tenant ? stream_facts(cursor->stream)->tenants[row->tenant - 1]
                              : cursor->part.name,
    };
}

static void add_to_summary(WalkSummary *summary, WalkStep step) {
    summary->requests++;
    summary->last_arrival = GREATER(summary->last_arrival, step.arrival);
    summary->has_tenants |= *step.tenant != '\0';
    summary->has_sessions |= step.row.session != 0;
    summary->has_priorities |= step.priority != PRIORITY_HIGH;
    summary->has_cached_tokens |= step.row.cached_tokens > 0;
    summary->has_waits |= step.row.follows;
    summary->has_forks |= step.row.forks;
    summary->has_prefixes |= step.row.prefix != NULL;
}

static bool check_has_end(const Workload *workload, Error *error) {
    const bool paced_by_replies =
        *workload->trace ? isinf(workload->loops) : isinf(workload->request_rate);
    return !paced_by_replies || workload->max_concurrency == FIELD_UNSET ||
           workload->num_prompts != FIELD_UNSET ||
           FAIL(error, "how many requests a closed loop sends in a time depends on the fleet; give "
                       "num_prompts");
}

static bool read_once(Cursor *cursor, WalkSummary *summary, Notes *notes, Error *error) {
    const WalkSummary before = *summary;
    do {
        *summary = before;
        cursor->part.options.sort_first |= cursor->flow == FLOW_UNSORTED;
        for (start(cursor, error); cursor->flow == FLOW_ROW; advance(cursor, error))
            add_to_summary(summary, step_at(cursor));
    } while (cursor->flow == FLOW_UNSORTED);
    if (cursor->flow == FLOW_FAILED)
        return false;
    const TraceFacts *facts = stream_facts(cursor->stream);
    const bool is_trace = *cursor->part.workload->trace;
    summary->counts.skipped += stream_counts(cursor->stream).skipped;
    summary->counts.clipped += stream_counts(cursor->stream).clipped;
    summary->has_times &= facts->has_times || !is_trace;
    if (!summary->format)
        summary->format = is_trace ? trace_format_names[facts->format] : "generated";
    stream_notes(cursor->stream, notes);
    return summary->requests > before.requests ||
           FAIL(error, "no request arrives before the duration ends; lengthen it");
}

Walk *walk_open(const WalkPart *parts, size_t count, Notes *notes, Error *error) {
    Walk *walk = NEW(Walk, 1);
    *walk = (Walk){.cursors = NEW(Cursor, count), .summary.has_times = true};
    bool ok = true;
    while (ok && walk->count < count) {
        Cursor *cursor = &walk->cursors[walk->count];
        *cursor = (Cursor){.part = parts[walk->count++], .flow = FLOW_END};
        ok = check_has_end(cursor->part.workload, error) &&
             read_once(cursor, &walk->summary, notes, error);
        if (ok)
            start(cursor, error);
        ok = ok && cursor->flow != FLOW_FAILED;
    }
    if (ok)
        return walk;
    walk_close(walk);
    return NULL;
}

void walk_close(Walk *walk) {
    if (!walk)
        return;
    for (size_t i = 0; i < walk->count; i++) {
        drop_head(&walk->cursors[i]);
        stream_close(walk->cursors[i].stream);
    }
    free(walk->cursors);
    free(walk);
}

const WalkSummary *walk_summary(const Walk *walk) {
    return &walk->summary;
}

void walk_stop_when(Walk *walk, bool (*should_stop)(void *)) {
    walk->should_stop = should_stop;
}

ReadStatus walk_next(Walk *walk, WalkStep *step, Error *error) {
    if (walk->should_stop && walk->should_stop(NULL)) {
        error_set(error, "interrupted");
        return READ_FAILED;
    }
    if (walk->given) {
        advance(walk->given, error);
        if (walk->given->flow == FLOW_UNSORTED)
            error_set(error, "%s: changed while it was read; try again",
                      trace_name(walk->given->part.workload));
        if (walk->given->flow > FLOW_END)
            return READ_FAILED;
    }
    walk->given = NULL;
    for (Cursor *cursor = walk->cursors; cursor < walk->cursors + walk->count; cursor++)
        if (cursor->flow == FLOW_ROW &&
            (!walk->given || cursor->head.time < walk->given->head.time))
            walk->given = cursor;
    if (!walk->given)
        return READ_END;
    *step = step_at(walk->given);
    return READ_OK;
}
