#include "traces/flow/replay.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// One reading of the trace.
typedef struct {
    Order *order;
    bool has_start;
    Ticks start;          // of the trace, on the reader's clock
    Ticks origin, latest; // of the rows in the window, from `start`
    int64_t arrivals;     // in the window, of any tenant
} ReplayPass;

struct Replay {
    const Workload *workload;
    bool sort_first, must_find_busiest;
    Ticks from, to;
    ReplayPass pass;
    int64_t loop;
    Ticks loop_start;
    int64_t given, skipped;
    Notes notes; // of the first pass, once it is over
};

static bool start_pass(Replay *replay, Error *error) {
    Order *order = order_open(replay->workload, replay->sort_first, error);
    if (!order)
        return false;
    order_close(replay->pass.order);
    replay->pass = (ReplayPass){.order = order};
    return true;
}

Replay *replay_open(const Workload *workload, bool sort_first, Error *error) {
    const TraceWindow *window = &workload->window;
    Replay *replay = NEW(Replay, 1);
    *replay = (Replay){.workload = workload,
                       .sort_first = sort_first,
                       .must_find_busiest = window->busiest,
                       .from = ticks_from_s(window->from_s),
                       .to = window->to_s > 0 ? ticks_from_s(window->to_s) : TICKS_NEVER};
    replay->to = replay->to > TICKS_LAST ? TICKS_NEVER : replay->to;
    if (start_pass(replay, error) &&
        (window->to_s == 0 || replay_facts(replay)->has_times ||
         FAIL(error, "%s: window needs times, and the trace has none; use num_prompts",
              trace_name(workload))))
        return replay;
    replay_close(replay);
    return NULL;
}

void replay_close(Replay *replay) {
    if (!replay)
        return;
    order_close(replay->pass.order);
    notes_free(&replay->notes);
    free(replay);
}

const TraceFacts *replay_facts(const Replay *replay) {
    return order_facts(replay->pass.order);
}

static bool is_request(const TraceRow *row) {
    return row->kind == ROW_REQUEST || row->kind == ROW_OTHER_TENANT;
}

// Rows come with times from the trace's first request; those skipped before it have 0.
static Flow next_in_trace(ReplayPass *pass, TraceRow *row, Error *error) {
    const Flow flow = order_next(pass->order, row, error);
    if (flow != FLOW_ROW)
        return flow;
    if (!pass->has_start) {
        pass->start = row->time;
        pass->has_start = is_request(row);
    }
    row->time -= pass->start;
    return FLOW_ROW;
}

// The busiest stretch holds the most requests, of all tenants, so that they share one window.
OUT_OF_LINE static Flow find_busiest(Replay *replay, Error *error) {
    const Ticks length = replay->to;
    Ticks *times = NULL;
    size_t first = 0, count = 0, most = 0;
    TraceRow row;
    Flow flow = FLOW_ROW;
    while ((flow = next_in_trace(&replay->pass, &row, error)) == FLOW_ROW) {
        row_drop_prefix(&row);
        if (!is_request(&row))
            continue;
        *APPEND(times, count) = row.time;
        while (first + 1 < count && row.time - times[first] >= length)
            first++;
        if (count - first > most) {
            most = count - first;
            replay->from = times[first];
        }
        if (first > count / 2) {
            memmove(times, times + first, (count -= first) * sizeof *times);
            first = 0;
        }
    }
    free(times);
    replay->to = length == TICKS_NEVER ? length : replay->from + length;
    replay->must_find_busiest = false;
    return flow != FLOW_END ? flow : start_pass(replay, error) ? FLOW_ROW : FLOW_FAILED;
}

static Flow next_in_window(Replay *replay, TraceRow *row, Error *error) {
    ReplayPass *pass = &replay->pass;
    for (;; row_drop_prefix(row)) {
        const Flow flow = next_in_trace(pass, row, error);
        if (flow != FLOW_ROW)
            return flow;
        if (row->time >= replay->to) {
            row_drop_prefix(row);
            return order_check_rest(pass->order, error);
        }
        if (!is_request(row)) {
            replay->skipped += row->kind == ROW_SKIPPED && row->time >= replay->from;
            continue;
        }
        pass->latest = row->time;
        if (row->time < replay->from) {
            order_allow_skip(pass->order, pass->start + LESSER(replay->from, TICKS_LAST));
            continue;
        }
        if (!pass->arrivals)
            pass->origin = row->time;
        pass->arrivals += !row->follows || !pass->arrivals;
        if (row->kind == ROW_REQUEST)
            return FLOW_ROW;
    }
}

OUT_OF_LINE static Flow fail_without_requests(const Replay *replay, Error *error) {
    const Workload *workload = replay->workload;
    Text tenants = {0};
    trace_list_tenants(replay_facts(replay), &tenants);
    if (replay->pass.arrivals)
        error_set(error, "no request has the tenant '%s'; set trace_tenant to one of: %s",
                  workload->trace_tenant, text_chars(&tenants));
    else if (replay->pass.has_start)
        error_set(error, "no request arrives in the window; the last before it is at %s",
                  quantity_rounded(ticks_to_s(replay->pass.latest), UNIT_SECONDS).chars);
    else if (replay->skipped)
        error_set(error, "the trace has no requests: every row failed or has 0 input or output "
                         "tokens; check its columns");
    else
        error_set(error, "the trace has no requests; check what wrote it");
    text_free(&tenants);
    error_prefix(error, "%s", trace_name(workload));
    return FLOW_FAILED;
}

// The next loop begins one mean gap after the last arrival.
OUT_OF_LINE static bool start_next_loop(Replay *replay, Error *error) {
    const ReplayPass *pass = &replay->pass;
    const Ticks span = pass->latest - pass->origin;
    if (!span && isinf(replay->workload->loops) && isnan(replay->workload->request_rate) &&
        replay->workload->num_prompts == FIELD_UNSET &&
        replay->workload->max_concurrency == FIELD_UNSET)
        return FAIL(error,
                    "%s: every request arrives at once, so looping it never fills the "
                    "duration; give num_prompts or request_rate",
                    trace_name(replay->workload));
    if (!replay->loop++)
        order_notes(pass->order, &replay->notes);
    const Int128 start = (Int128)replay->loop_start + span + span / GREATER(pass->arrivals - 1, 1);
    replay->loop_start = (Ticks)LESSER(start, TICKS_LAST + 1);
    return start_pass(replay, error);
}

// Each loop has other users and other text, or it would be served from the prefix cache.
static void disguise(TraceRow *row, uint64_t loop) {
    row->session = row->session ? id_join(row->session, loop) : 0;
    for (size_t i = 0; row->prefix && i < row->prefix->count; i++)
        row->prefix->spans[i].id = id_join(row->prefix->spans[i].id, loop);
}

Flow replay_next(Replay *replay, TraceRow *row, Error *error) {
    Flow flow = replay->must_find_busiest ? find_busiest(replay, error) : FLOW_ROW;
    flow = flow == FLOW_ROW ? next_in_window(replay, row, error) : flow;
    if (flow == FLOW_END && !replay->given)
        return fail_without_requests(replay, error);
    if (flow == FLOW_END && (double)replay->loop + 1 < replay->workload->loops)
        flow = start_next_loop(replay, error) ? next_in_window(replay, row, error) : FLOW_FAILED;
    if (flow != FLOW_ROW)
        return flow;
    replay->given++;
    row->time = LESSER(row->time - replay->pass.origin, TICKS_LAST + 1) + replay->loop_start;
    row->time = LESSER(row->time, TICKS_LAST + 1);
    if (replay->loop)
        disguise(row, (uint64_t)replay->loop);
    return FLOW_ROW;
}

Flow replay_check_rest(Replay *replay, Error *error) {
    return replay->loop ? FLOW_END : order_check_rest(replay->pass.order, error);
}

Int128 replay_start_time(const Replay *replay) {
    return replay_facts(replay)->origin + replay->pass.start + replay->pass.origin;
}

int64_t replay_skipped(const Replay *replay) {
    return replay->skipped;
}

void replay_notes(const Replay *replay, Notes *notes) {
    if (replay->loop)
        notes_add_all(notes, &replay->notes);
    else
        order_notes(replay->pass.order, notes);
    if (replay->workload->window.busiest && replay->to != TICKS_NEVER)
        notes_add(notes, "%s: the busiest stretch is %ss..%ss", trace_name(replay->workload),
                  number_exact(ticks_to_s(replay->from)).chars,
                  number_exact(ticks_to_s(replay->to)).chars);
}
