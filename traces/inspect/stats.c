#include "traces/inspect/stats.h"

#include "base/containers/id_map.h"
#include "base/memory.h"
#include "traces/read/prefixes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    TraceStats *stats;
    IdMap inputs, outputs, totals; // how many requests have each length
    IdMap span_ends, sessions, tenant_places;
    int64_t reused_tokens, starts, ties;
    Ticks first_start, last_start;
    double squared_gaps_s2;
} TraceTally;

// Bins are of a round width, and the last takes in what is left over.
static void plan_bins(TraceStats *stats) {
    static const double widths_s[] = {0.001,    0.01,      0.1,   1,         2,         5,
                                      10,       15,        30,    60,        120,       300,
                                      600,      900,       1800,  3600,      2 * 3600,  3 * 3600,
                                      6 * 3600, 12 * 3600, 86400, 2 * 86400, 7 * 86400, 28 * 86400};
    const double least_per_bin = 5;
    const double most_bins =
        fmin(fmax((double)stats->summary.requests / least_per_bin, 1), MOST_LOAD_BINS);
    size_t i = 0;
    while (i + 1 < COUNT_OF(widths_s) && stats->span_s > most_bins * widths_s[i])
        i++;
    stats->bin_s = stats->span_s > 0 ? widths_s[i] : NAN;
    stats->bin_count = stats->span_s > 0 ? (size_t)fmax(round(stats->span_s / stats->bin_s), 1) : 0;
}

static void tally_load(TraceStats *stats, const WalkStep *step) {
    if (!stats->bin_count)
        return;
    const size_t index = (size_t)(step->arrival / ticks_from_s(stats->bin_s));
    LoadBin *bin = &stats->bins[LESSER(index, stats->bin_count - 1)];
    bin->requests_per_s++;
    bin->input_tokens_per_s += step->row.input_tokens;
    bin->output_tokens_per_s += step->row.output_tokens;
}

static void tally_gap(TraceTally *tally, Ticks arrival) {
    if (!tally->starts++)
        tally->first_start = tally->last_start = arrival;
    const double gap_s = ticks_to_s(arrival - tally->last_start);
    tally->ties += tally->starts > 1 && gap_s == 0;
    tally->squared_gaps_s2 += gap_s * gap_s;
    tally->last_start = arrival;
}

static void tally_reuse(TraceTally *tally, const TraceRow *row) {
    int64_t reused = row->cached_tokens;
    for (size_t i = 0; row->prefix && i < row->prefix->count; i++) {
        const PrefixSpan span = row->prefix->spans[i];
        int64_t *end = id_map_at(&tally->span_ends, id_join(span.id, 0));
        reused = GREATER(reused, LESSER(*end, span.end_token));
        // A session that has shrunk goes on from there, with new text.
        const bool holds_reply = span.end_token > row->input_tokens;
        *end = holds_reply ? span.end_token : GREATER(*end, span.end_token);
    }
    tally->reused_tokens += LESSER(reused, row->input_tokens);
}

static void tally_tenant(TraceTally *tally, const WalkStep *step) {
    TraceStats *stats = tally->stats;
    int64_t *place =
        id_map_at(&tally->tenant_places, id_from_text(step->tenant, strlen(step->tenant)));
    if (!*place) {
        APPEND(stats->tenants, stats->tenant_count)->name = memory_copy_text(step->tenant);
        *place = (int64_t)stats->tenant_count;
    }
    TenantStats *tenant = &stats->tenants[*place - 1];
    tenant->requests++;
    tenant->input_tokens += step->row.input_tokens;
    tenant->output_tokens += step->row.output_tokens;
}

static void tally_step(TraceTally *tally, const WalkStep *step) {
    const TraceRow *row = &step->row;
    tally->stats->input_tokens += row->input_tokens;
    tally->stats->output_tokens += row->output_tokens;
    ++*id_map_at(&tally->inputs, (uint64_t)row->input_tokens);
    ++*id_map_at(&tally->outputs, (uint64_t)row->output_tokens);
    ++*id_map_at(&tally->totals, (uint64_t)row->input_tokens + (uint64_t)row->output_tokens);
    tally_load(tally->stats, step);
    tally_reuse(tally, row);
    if (!row->follows)
        tally_gap(tally, step->arrival);
    if (row->session)
        id_map_at(&tally->sessions, row->session);
    if (tally->stats->summary.has_tenants)
        tally_tenant(tally, step);
}

static int compare_slots(const void *a, const void *b) {
    const uint64_t first = ((const IdSlot *)a)->id, second = ((const IdSlot *)b)->id;
    return (first > second) - (first < second);
}

static double length_at_rank(const IdSlot *sorted, double rank) {
    for (; rank >= (double)sorted->value; sorted++)
        rank -= (double)sorted->value;
    return (double)sorted->id;
}

static double percentile(const IdSlot *sorted, double count, double share) {
    const double rank = share * (count - 1), below = length_at_rank(sorted, floor(rank));
    return below + (rank - floor(rank)) * (length_at_rank(sorted, ceil(rank)) - below);
}

// Spoils the map.
static LengthStats describe_lengths(IdMap *lengths, double count) {
    qsort(lengths->slots, lengths->capacity, sizeof *lengths->slots, compare_slots);
    const IdSlot *sorted = lengths->slots + lengths->capacity - lengths->count;
    double sum = 0, spread = 0;
    for (size_t i = 0; i < lengths->count; i++)
        sum += (double)sorted[i].id * (double)sorted[i].value;
    const double mean = sum / count;
    for (size_t i = 0; i < lengths->count; i++)
        spread += pow((double)sorted[i].id - mean, 2) * (double)sorted[i].value;
    return (LengthStats){mean,
                         sqrt(spread / count) / mean,
                         percentile(sorted, count, 0),
                         percentile(sorted, count, 0.1),
                         percentile(sorted, count, 0.5),
                         percentile(sorted, count, 0.9),
                         percentile(sorted, count, 0.99),
                         percentile(sorted, count, 1)};
}

static void finish_load(TraceStats *stats) {
    stats->mean_rate_per_s =
        stats->span_s > 0 ? (double)stats->summary.requests / stats->span_s : NAN;
    stats->peak_rate_per_s = NAN;
    for (size_t i = 0; i < stats->bin_count; i++) {
        LoadBin *bin = &stats->bins[i];
        bin->start_s = (double)i * stats->bin_s;
        const double width_s =
            i + 1 < stats->bin_count ? stats->bin_s : stats->span_s - bin->start_s;
        bin->requests_per_s /= width_s;
        bin->input_tokens_per_s /= width_s;
        bin->output_tokens_per_s /= width_s;
        stats->peak_rate_per_s = fmax(stats->peak_rate_per_s, bin->requests_per_s);
    }
}

static void finish_gaps(const TraceTally *tally, TraceStats *stats) {
    const double gaps = (double)tally->starts - 1;
    const bool applies = stats->summary.has_times && gaps >= 1;
    const double mean_s = applies ? ticks_to_s(tally->last_start - tally->first_start) / gaps : 0;
    const double cv2 =
        gaps >= 2 && mean_s > 0 ? tally->squared_gaps_s2 / gaps / (mean_s * mean_s) - 1 : NAN;
    const double rounding = 1e-9;
    stats->gap_cv = cv2 < rounding ? 0 : sqrt(cv2);
    stats->burstiness = cv2 >= rounding ? 1 / cv2 : NAN;
    stats->tied_share = applies ? (double)tally->ties / (double)tally->starts : NAN;
}

static void finish(TraceTally *tally, TraceStats *stats) {
    const WalkSummary *summary = &stats->summary;
    stats->input = describe_lengths(&tally->inputs, (double)summary->requests);
    stats->output = describe_lengths(&tally->outputs, (double)summary->requests);
    stats->total = describe_lengths(&tally->totals, (double)summary->requests);
    stats->sessions = (int64_t)tally->sessions.count;
    stats->reuse_ceiling = summary->has_prefixes || summary->has_cached_tokens
                               ? (double)tally->reused_tokens / (double)stats->input_tokens
                               : NAN;
    finish_load(stats);
    finish_gaps(tally, stats);
}

bool trace_stats(Walk *walk, TraceStats *stats, Error *error) {
    *stats = (TraceStats){.summary = *walk_summary(walk)};
    stats->span_s = stats->summary.has_times ? ticks_to_s(stats->summary.last_arrival) : NAN;
    plan_bins(stats);
    TraceTally tally = {.stats = stats};
    WalkStep step;
    ReadStatus status = READ_OK;
    int64_t seen = 0;
    for (; (status = walk_next(walk, &step, error)) == READ_OK; seen++)
        tally_step(&tally, &step);
    const bool ok = status == READ_END &&
                    ((seen && seen == stats->summary.requests) ||
                     FAIL(error, "the trace changed while it was read; try again on a copy"));
    if (ok)
        finish(&tally, stats);
    IdMap *const maps[] = {&tally.inputs,    &tally.outputs,  &tally.totals,
                           &tally.span_ends, &tally.sessions, &tally.tenant_places};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        id_map_free(maps[i]);
    return ok;
}

void trace_stats_free(TraceStats *stats) {
    for (size_t i = 0; i < stats->tenant_count; i++)
        free(stats->tenants[i].name);
    free(stats->tenants);
}
