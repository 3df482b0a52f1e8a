#include "sim/results/collect.h"

#include "base/memory.h"
#include "sim/config/pool_memory.h"
#include "sim/results/remarks.h"
#include "sim/results/site_metrics.h"

#include <math.h>
#include <stdio.h>

// NaN where there is nothing to divide by.
static double ratio(double amount, double per) {
    return per > 0 ? amount / per : NAN;
}

static void set_latencies(double *of, const RequestStats *stats) {
    static const double shares[] = {0.5, 0.9, 0.95, 0.99, 1};
    for (int latency = 0; latency < LATENCY_COUNT; latency++) {
        double *figures = &of[METRIC_TTFT_MEAN + latency * (METRIC_TPOT_MEAN - METRIC_TTFT_MEAN)];
        figures[0] = histogram_mean_s(&stats->latencies[latency]);
        histogram_quantiles_s(&stats->latencies[latency], shares, COUNT_OF(shares), figures + 1);
        for (size_t i = 0; i <= COUNT_OF(shares); i++)
            figures[i] *= 1e3;
    }
}

static double share_met(Attainment attainment) {
    return ratio((double)attainment.met, (double)attainment.bound);
}

// Five minutes slide over the run, a minute at a time, and never hang over either end of it.
static double worst_attainment(const RequestStats *stats) {
    enum { MINUTES = 5 };
    size_t first = 0;
    while (first < stats->period_count && !stats->periods[first].bound)
        first++;
    double worst = share_met(stats->attainment);
    for (; first + MINUTES <= stats->period_count; first++) {
        Attainment inside = {0};
        for (size_t minute = first; minute < first + MINUTES; minute++) {
            inside.bound += stats->periods[minute].bound;
            inside.met += stats->periods[minute].met;
        }
        worst = fmin(worst, share_met(inside));
    }
    return worst;
}

static void set_request_metrics(Metrics *metrics, const RequestStats *stats, double seconds) {
    metrics_clear(metrics);
    double *of = metrics->of;
    of[METRIC_OFFERED] = 0;
    for (int fate = 0; fate < FATE_COUNT; fate++)
        of[METRIC_OFFERED] += (double)stats->ended[fate];
    of[METRIC_COMPLETED] = (double)stats->ended[FATE_COMPLETED];
    of[METRIC_REJECTED] = of[METRIC_OFFERED] - of[METRIC_COMPLETED];
    of[METRIC_PREEMPTIONS] = (double)stats->preemptions;
    of[METRIC_INPUT_TOKENS] = (double)stats->input_tokens;
    of[METRIC_OUTPUT_TOKENS] = (double)stats->output_tokens;
    of[METRIC_CACHED_TOKENS] = (double)stats->cached_tokens;
    of[METRIC_RECOMPUTED_TOKENS] = (double)stats->recomputed_tokens;
    of[METRIC_DURATION] = seconds;
    of[METRIC_REQUEST_RATE] = of[METRIC_COMPLETED] / seconds;
    of[METRIC_GOODPUT] = stats->attainment.bound ? (double)stats->attainment.met / seconds : NAN;
    of[METRIC_ATTAINMENT] = share_met(stats->attainment);
    of[METRIC_WORST_ATTAINMENT] = worst_attainment(stats);
    set_latencies(of, stats);
}

// Sets a boundary's joules, and the two figures that follow them in the table.
static void set_energy(double *of, MetricId first, double joules, double tokens) {
    of[first] = joules;
    of[first + 1] = ratio(joules, tokens);
    of[first + 2] = ratio(joules, of[METRIC_COMPLETED]);
}

static void set_gpu_energy(double *of, double joules, double tokens) {
    set_energy(of, METRIC_GPU_J, joules, tokens);
    of[METRIC_TOKEN_RATE] = tokens / of[METRIC_DURATION];
    of[METRIC_TOKENS_PER_W] = ratio(tokens, joules);
}

static void set_usage_metrics(Metrics *metrics, const Usage *usage, double pue) {
    double *of = metrics->of;
    const double *used = usage->of, tokens = used[USAGE_OUTPUT_TOKENS];
    const double busy_s = used[USAGE_DECODE_STEPS_S] + used[USAGE_PREFILL_STEPS_S];
    set_gpu_energy(of, used[USAGE_GPU_J], tokens);
    set_energy(of, METRIC_NODE_J, used[USAGE_NODE_J], tokens);
    set_energy(of, METRIC_FACILITY_J, used[USAGE_NODE_J] * pue, tokens);
    of[METRIC_MARGINAL_J_PER_TOKEN] = ratio(used[USAGE_GPU_J] - used[USAGE_LOADED_IDLE_J], tokens);
    for (int part = 0; part <= USAGE_OTHER_J - USAGE_FLOOR_J; part++)
        of[METRIC_FLOOR_J + part] = used[USAGE_FLOOR_J + part];
    of[METRIC_IDLE_J] = used[USAGE_FLOOR_J] + used[USAGE_CONTEXT_J] + used[USAGE_OTHER_J];
    of[METRIC_HOST_J] = of[METRIC_NODE_J] - of[METRIC_GPU_J];
    of[METRIC_COOLING_J] = of[METRIC_FACILITY_J] - of[METRIC_NODE_J];
    of[METRIC_GPU_W] = ratio(used[USAGE_GPU_J], used[USAGE_GPU_S]);
    of[METRIC_PREFILL_W] = ratio(used[USAGE_PREFILL_STEPS_J], used[USAGE_PREFILL_STEPS_S]);
    of[METRIC_DECODE_W] = ratio(used[USAGE_DECODE_STEPS_J], used[USAGE_DECODE_STEPS_S]);
    of[METRIC_CAPPED_FRACTION] = ratio(fmin(used[USAGE_CAPPED_S], busy_s), busy_s);
    of[METRIC_CLOCK] = ratio(used[USAGE_DECODE_MHZ_S] + used[USAGE_PREFILL_MHZ_S], busy_s);
    of[METRIC_PREFILL_CLOCK] = ratio(used[USAGE_PREFILL_MHZ_S], used[USAGE_PREFILL_STEPS_S]);
    of[METRIC_DECODE_CLOCK] = ratio(used[USAGE_DECODE_MHZ_S], used[USAGE_DECODE_STEPS_S]);
    of[METRIC_BATCH] = ratio(used[USAGE_SEQUENCE_S], busy_s);
    of[METRIC_BUSY_FRACTION] = fmin(busy_s / used[USAGE_GPU_S], 1);
    of[METRIC_PARKED_FRACTION] = ratio(used[USAGE_PARKED_S], used[USAGE_GPU_S]);
}

// The pools from `first` up to `end`.
static void set_pool_metrics(const Recorder *recorder, size_t first, size_t end, double pue,
                             Metrics *metrics) {
    double *of = metrics->of;
    Usage usage = {0};
    of[METRIC_WAKES] = 0;
    for (size_t i = first; i < end; i++) {
        const Pool *pool = &recorder->fleet->pools[i];
        Usage in_window = pool_usage(pool, recorder->fleet->now);
        usage_add(&in_window, &recorder->usage_at_opening[i], -1);
        usage_add(&usage, &in_window, 1);
        of[METRIC_WAKES] += (double)pool->log.wakes;
        if (pool_host_blocks(pool->config))
            of[METRIC_LOADED_TOKENS] =
                fmax(of[METRIC_LOADED_TOKENS], 0) + (double)pool->log.loaded_tokens;
        of[METRIC_KV_PEAK] =
            fmax(of[METRIC_KV_PEAK], (double)pool->log.peak_pages / (double)pool->config->kv.pages);
    }
    set_usage_metrics(metrics, &usage, pue);
    if (end - first > 1)
        return;
    const Pool *pool = &recorder->fleet->pools[first];
    const double break_even_s = pool_unload_break_even_s(pool);
    of[METRIC_KV_CAPACITY] = (double)(pool->config->kv.pages * pool_ranks(pool->config)) /
                             (double)kv_block_pages(&pool->config->kv) *
                             pool->config->kv.block_tokens;
    of[METRIC_WEIGHTS] = pool_weight_bytes(pool->config) / 1e9;
    of[METRIC_BREAK_EVEN] = isfinite(break_even_s) ? break_even_s : NAN;
}

static void add_source_counts(const Recorder *recorder, size_t first, size_t end, double *of) {
    of[METRIC_SKIPPED] = of[METRIC_CLIPPED] = 0;
    for (size_t i = first; i < end; i++) {
        const SourceCounts counts = source_counts(recorder->traffic->sources[i]);
        of[METRIC_SKIPPED] += (double)counts.skipped;
        of[METRIC_CLIPPED] += (double)counts.clipped;
    }
}

// PART_KIND_COUNT stands for the whole run.
static RequestStats *gather_requests(const Recorder *recorder, PartKind kind, size_t index) {
    RequestStats *stats = request_stats_new();
    for (size_t pool = 0; pool < recorder->fleet->config->pool_count; pool++) {
        for (size_t share = 0; share < recorder->share_count; share++) {
            const size_t belongs_to[] = {share / PRIORITY_COUNT, pool, share % PRIORITY_COUNT,
                                         index};
            const RequestStats *ended = recorder_stats(recorder, pool, share);
            const Histogram *gaps = recorder->fleet->pools[pool].log.gaps[share];
            if (ended && belongs_to[kind] == index)
                request_stats_merge(stats, ended);
            if (gaps && belongs_to[kind] == index)
                histogram_merge(&stats->latencies[LATENCY_ITL], gaps);
        }
    }
    return stats;
}

static void add_part(const Recorder *recorder, PartKind kind, size_t index, const char *name,
                     double pue, Results *results) {
    Part *part = APPEND(results->parts, results->part_count);
    part->kind = kind;
    snprintf(part->name, sizeof part->name, "%s", name);
    RequestStats *stats = gather_requests(recorder, kind, index);
    set_request_metrics(&part->metrics, stats, results->metrics.of[METRIC_DURATION]);
    if (kind == PART_POOL)
        set_pool_metrics(recorder, index, index + 1, pue, &part->metrics);
    else
        set_gpu_energy(part->metrics.of, stats->active_j, (double)stats->output_tokens);
    if (kind == PART_WORKLOAD)
        add_source_counts(recorder, index, index + 1, part->metrics.of);
    request_stats_free(stats);
}

static void add_parts(const Recorder *recorder, double pue, Results *results) {
    const SimConfig *config = recorder->fleet->config;
    for (size_t i = 0; i < config->tenant_count; i++)
        add_part(recorder, PART_WORKLOAD, i, config->tenants[i].name, pue, results);
    for (size_t i = 0; i < config->pool_count; i++)
        add_part(recorder, PART_POOL, i, config->pools[i].name, pue, results);
    add_part(recorder, PART_PRIORITY, PRIORITY_HIGH, "high", pue, results);
    add_part(recorder, PART_PRIORITY, PRIORITY_LOW, "low", pue, results);
}

bool results_collect(const Recorder *recorder, const Agenda *agenda, Results *results,
                     Error *error) {
    const Fleet *fleet = recorder->fleet;
    *results = (Results){.requests = gather_requests(recorder, PART_KIND_COUNT, 0)};
    const double seconds = ticks_to_s(fleet->now - fleet->window.opened_at);
    if (!fleet->window.is_open || !results->requests->ended[FATE_COMPLETED] || seconds <= 0) {
        remarks_explain_nothing_completed(fleet, results->requests, error);
        results_free(results);
        return false;
    }
    const double pue = site_finish(recorder->site, fleet->now);
    if (fleet->has_failed) {
        *error = fleet->error;
        results_free(results);
        return false;
    }
    set_request_metrics(&results->metrics, results->requests, seconds);
    set_pool_metrics(recorder, 0, fleet->config->pool_count, pue, &results->metrics);
    add_source_counts(recorder, 0, fleet->config->tenant_count, results->metrics.of);
    add_parts(recorder, pue, results);
    remarks_add(recorder, agenda, results);
    row_metrics_add(recorder, results);
    if (recorder->site->bill)
        cost_metrics_add(recorder->site->bill, results);
    return true;
}
