#include "traces/flow/stream.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "traces/flow/generator.h"
#include "traces/flow/ties.h"
#include "traces/time/unit.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

struct Stream {
    const Workload *workload;
    Replay *replay; // NULL for a generated workload
    Ties ties;
    Generator generator;
    TraceFacts facts;
    int64_t given;
    bool has_own_prefixes, ran_out;

    double mean_gap_s; // NaN where the trace gives the times
    RandomStream gaps, prefix_groups;
    uint64_t starts; // of sessions, or of requests without one
    Ticks time;
    uint64_t shared_scope;
};

Stream *stream_open(const Workload *workload, const SourceOptions *options, Error *error) {
    Replay *replay = *workload->trace ? replay_open(workload, options->sort_first, error) : NULL;
    if (*workload->trace && !replay)
        return NULL;
    const uint64_t seed = options->seed, index = options->workload_index;
    Stream *stream = NEW(Stream, 1);
    *stream = (Stream){
        .workload = workload,
        .replay = replay,
        .ties = ties_start(workload, random_stream(seed, "spread_ties", index)),
        .generator = generator_start(workload, options),
        .facts = replay ? *replay_facts(replay)
                        : (TraceFacts){.has_waits = workload_has_sessions(workload)},
        .gaps = random_stream(seed, "arrivals", index),
        .prefix_groups = random_stream(seed, "shared_prefix_groups", index),
        .shared_scope = id_join(index, 1),
    };
    const bool needs_default = isnan(workload->request_rate) && !stream->facts.has_times;
    const double rate = needs_default ? workload_default_rate(workload) : workload->request_rate;
    stream->mean_gap_s = GREATER(workload->turns.mean, 1) / rate;
    return stream;
}

void stream_close(Stream *stream) {
    if (!stream)
        return;
    ties_free(&stream->ties);
    replay_close(stream->replay);
    free(stream);
}

const TraceFacts *stream_facts(const Stream *stream) {
    return stream->replay ? replay_facts(stream->replay) : &stream->facts;
}

OUT_OF_LINE static double draw_gap_s(Stream *stream) {
    const double shape = stream->workload->burstiness, mean_s = stream->mean_gap_s;
    if (mean_s == 0 || isinf(shape))
        return mean_s;
    const gsl_rng *rng = random_for(&stream->gaps, stream->starts);
    if (isnan(shape) || shape == 1)
        return gsl_ran_exponential(rng, mean_s);
    return gsl_ran_gamma(rng, shape, mean_s / shape);
}

// Part of the prompt, not added to it. The turns of a session stay in one group.
OUT_OF_LINE static void share_prefix(Stream *stream, TraceRow *row) {
    const Workload *workload = stream->workload;
    Prefix *own = row->prefix;
    if (own && stream->replay && !(row->session && own->count == 1)) {
        stream->has_own_prefixes = true;
        return;
    }
    const uint64_t groups = (uint64_t)GREATER(workload->shared_prefix_groups, 1);
    const gsl_rng *rng =
        random_for(&stream->prefix_groups, row->session ? row->session : stream->starts);
    row->prefix = prefix_add(NULL, id_join(stream->shared_scope, gsl_rng_uniform_int(rng, groups)),
                             LESSER(workload->shared_prefix_tokens, row->input_tokens));
    if (own)
        row->prefix = prefix_add(row->prefix, own->spans[0].id, own->spans[0].end_token);
    free(own);
}

OUT_OF_LINE Flow stream_check_rest(Stream *stream, Error *error) {
    return stream->replay ? replay_check_rest(stream->replay, error) : FLOW_END;
}

Flow stream_next(Stream *stream, TraceRow *row, Error *error) {
    if (stream->given == stream->workload->num_prompts)
        return stream_check_rest(stream, error);
    Flow flow = FLOW_ROW;
    if (stream->replay)
        flow = ties_next(&stream->ties, stream->replay, row, error);
    else
        generator_next(&stream->generator, row);
    stream->ran_out = flow == FLOW_END;
    if (flow != FLOW_ROW)
        return flow;
    if (!isnan(stream->mean_gap_s)) {
        if (!row->follows && stream->given)
            stream->time += ticks_from_s(draw_gap_s(stream));
        row->time = stream->time = LESSER(stream->time, TICKS_LAST + 1);
        row->logged_after = row->forks ? row->think : 0;
    }
    stream->given++;
    stream->starts += !row->follows;
    if (stream->workload->shared_prefix_tokens > 0)
        share_prefix(stream, row);
    return FLOW_ROW;
}

bool stream_start_time(const Stream *stream, Timestamp *time) {
    if (!stream->replay || !isnan(stream->mean_gap_s))
        return false;
    *time = (Timestamp){.ticks = replay_start_time(stream->replay), .has_date = true};
    return timestamp_to_s(*time) >= EARLIEST_EPOCH_S;
}

SourceCounts stream_counts(const Stream *stream) {
    return (SourceCounts){stream->replay ? replay_skipped(stream->replay) : 0,
                          stream->generator.clipped};
}

void stream_notes(const Stream *stream, Notes *notes) {
    if (!stream->replay)
        return;
    const Workload *workload = stream->workload;
    const char *name = trace_name(workload);
    replay_notes(stream->replay, notes);
    if (isnan(stream->mean_gap_s))
        ties_notes(&stream->ties, workload, notes);
    else if (stream->facts.has_times)
        notes_add(notes, "%s: request_rate takes the place of the trace's own times", name);
    else
        notes_add(notes,
                  "%s: no column gives arrival times, so they follow request_rate; if one "
                  "does, name it, as in trace_columns = arrival=NAME",
                  name);
    if (stream->mean_gap_s > 0 && (int64_t)stream->starts < stream->given)
        notes_add(notes,
                  "%s: request_rate counts the sessions that start, and not their later turns",
                  name);
    if (stream->has_own_prefixes)
        notes_add(notes,
                  "shared_prefix_tokens has no effect on the rows of %s that have prefixes "
                  "of their own",
                  name);
    if (stream->ran_out && workload->num_prompts != FIELD_UNSET)
        notes_add(notes,
                  "%s: the trace ends after %s requests, short of num_prompts; loops = inf "
                  "repeats it",
                  name, number_count((double)stream->given).chars);
}
