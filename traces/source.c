#include "traces/source.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "traces/flow/pace.h"
#include "traces/flow/sessions.h"
#include "traces/flow/stream.h"

#include <math.h>
#include <stdlib.h>

struct Source {
    Ticks next; // what source_peek gives
    const Workload *workload;
    Stream *stream;
    Flow flow; // FLOW_ROW while `head` holds the stream's next row
    TraceRow head;
    Ticks head_due;
    Ticks now, end;
    int64_t taken;
    // A client sends one request, or one session, and holds a slot until its last reply.
    int64_t clients, slots;
    int64_t staggered; // how many first requests start part-way through
    bool checked_rest;
    Pace pace;
    Sessions sessions;
    Error error;
};

static Ticks head_release(const Source *source) {
    const bool may_go = source->flow == FLOW_ROW && source->clients < source->slots;
    return may_go ? GREATER(source->head_due, source->now) : TICKS_NEVER;
}

static Ticks turn_release(const Source *source) {
    return GREATER(sessions_next_time(&source->sessions), source->now);
}

OUT_OF_LINE static void fail_past_clock(Source *source) {
    if (source->flow == FLOW_ROW)
        free(source->head.prefix);
    source->flow = FLOW_FAILED;
    error_set(&source->error, PAST_CLOCK_ADVICE);
}

static void plan_next(Source *source) {
    const Ticks head = head_release(source), turn = turn_release(source);
    const Ticks next = LESSER(head, turn);
    const bool in_time = next < source->end;
    if (!in_time && next != TICKS_NEVER && source->end > TICKS_LAST && source->pace.load > 0 &&
        source->flow <= FLOW_END)
        fail_past_clock(source);
    source->next = in_time && source->flow <= FLOW_END ? next : TICKS_NEVER;
}

// The head is kept even when it is due after the end, since a higher load may yet bring it forward.
static void time_head(Source *source) {
    source->head_due = pace_time(&source->pace, source->head.time);
    if (source->head.time > TICKS_LAST && source->head_due < source->end) {
        fail_past_clock(source);
    } else if (source->head_due >= source->end && source->end <= TICKS_LAST &&
               !source->checked_rest) {
        source->checked_rest = true;
        const Flow rest = stream_check_rest(source->stream, &source->error);
        if (rest != FLOW_END) {
            row_drop_prefix(&source->head);
            source->flow = rest;
        }
    }
}

static Flow next_row(Source *source) {
    if (source->sessions.waiting_turns <= MOST_WAITING_TURNS)
        return stream_next(source->stream, &source->head, &source->error);
    error_set(&source->error,
              "more than %s turns wait for earlier replies; offer less load, or fewer turns",
              number_count(MOST_WAITING_TURNS).chars);
    return FLOW_FAILED;
}

// False if the head has nothing to wait for after all.
OUT_OF_LINE static bool set_head_aside(Source *source) {
    if (!source->head.forks)
        return sessions_add_turn(&source->sessions, &source->head);
    sessions_add_fork(&source->sessions, &source->head, source->taken - 1, source->now);
    return true;
}

static void advance(Source *source) {
    do
        source->flow = next_row(source);
    while (source->flow == FLOW_ROW && source->head.follows && set_head_aside(source));
    if (source->flow == FLOW_ROW)
        time_head(source);
}

Source *source_open(const Workload *workload, const SourceOptions *options, Error *error) {
    Stream *stream = stream_open(workload, options, error);
    if (!stream)
        return NULL;
    const bool is_closed = workload->max_concurrency != FIELD_UNSET;
    Source *source = NEW(Source, 1);
    source->workload = workload;
    source->stream = stream;
    source->end = ticks_from_s(workload->duration_s);
    source->slots = is_closed ? workload->max_concurrency : INT64_MAX;
    source->staggered =
        options->stagger && is_closed && isinf(workload->request_rate) ? source->slots : 0;

    source->pace = pace_start(workload);
    advance(source);
    plan_next(source);
    if (source->next != TICKS_NEVER || source->flow == FLOW_UNSORTED)
        return source;
    if (source->flow == FLOW_FAILED)
        *error = source->error;
    else
        error_set(error, "no request arrives before the duration ends; lengthen it");
    source_close(source);
    return NULL;
}

void source_close(Source *source) {
    if (!source)
        return;
    if (source->flow == FLOW_ROW)
        free(source->head.prefix);
    sessions_free(&source->sessions);
    stream_close(source->stream);
    free(source);
}

Ticks source_peek(const Source *source) {
    return source->next;
}

// The first requests end evenly through their replies; what they have already written is prompt.
static void stagger(const Source *source, Request *request) {
    const int64_t left = (request->output_tokens * (request->number + 1) + source->staggered - 1) /
                         source->staggered;
    const int64_t input = request->input_tokens + (request->output_tokens - left);
    request->input_tokens = (int32_t)LESSER(input, MOST_REQUEST_TOKENS);
    request->output_tokens = (int32_t)left;
}

HOT_PATH void source_take(Source *source, Request *request) {
    const bool is_turn = turn_release(source) == source->next;
    const TraceRow row = is_turn ? sessions_take_turn(&source->sessions) : source->head;
    source->now = source->next;
    *request = (Request){.arrival = source->now,
                         .number = source->taken++,
                         .input_tokens = row.input_tokens,
                         .output_tokens = row.output_tokens,
                         .cached_tokens = row.cached_tokens,
                         .priority = row.has_priority ? row.priority : source->workload->priority,
                         .session = row.session,
                         .prefix = row.prefix};
    if (request->number < source->staggered)
        stagger(source, request);
    if (row.session && stream_facts(source->stream)->has_waits)
        sessions_begin_turn(&source->sessions, row.session, request->number);
    source->clients += row.forks; // it has a slot, but never waits for one
    if (!is_turn) {
        source->clients++;
        advance(source);
    }
    plan_next(source);
}

void source_finish(Source *source, Request *request, Ticks now) {
    if (request->prefix) {
        free(request->prefix);
        request->prefix = NULL;
    }
    source->now = GREATER(source->now, LESSER(now, TICKS_LAST + 1));
    const bool goes_on = request->session && sessions_end_turn(&source->sessions, request->session,
                                                               request->number, source->now);
    source->clients -= !goes_on;
    plan_next(source);
}

void source_set_load(Source *source, double factor, Ticks now) {
    factor = factor > 0 ? LESSER(factor, 1e9) : 0;
    source->now = GREATER(source->now, now);

    const int64_t concurrency = source->workload->max_concurrency;
    if (concurrency != FIELD_UNSET)
        source->slots = factor > 0 ? GREATER(llround((double)concurrency * factor), 1) : 0;
    pace_set_load(&source->pace, factor, source->now);
    if (source->flow == FLOW_ROW)
        time_head(source);
    plan_next(source);
}

SourceStatus source_status(const Source *source, Error *error) {
    if (source->flow != FLOW_FAILED)
        return source->flow == FLOW_UNSORTED ? SOURCE_UNSORTED : SOURCE_OK;
    *error = source->error;
    return SOURCE_FAILED;
}

bool source_start_time(const Source *source, Timestamp *time) {
    return stream_start_time(source->stream, time);
}

SourceCounts source_counts(const Source *source) {
    return stream_counts(source->stream);
}

void source_notes(const Source *source, Notes *notes) {
    stream_notes(source->stream, notes);
    const TraceFacts *facts = stream_facts(source->stream);
    if (facts->tenant_count < 2 || *source->workload->trace_tenant)
        return;
    Text names = {0};
    trace_list_tenants(facts, &names);
    notes_add(notes,
              "%s: its tenants (%s) run as one workload; to tell them apart, give each a "
              "[workload NAME] with its trace_tenant",
              trace_name(source->workload), text_chars(&names));
    text_free(&names);
}
