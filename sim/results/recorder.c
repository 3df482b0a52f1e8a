#include "sim/results/recorder.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

// The least numbers of requests keep the sampling noise of a small batch to a few percent.
enum {
    TURNOVERS_DISCARDED = 2,
    LEAST_DISCARDED = 50,
    TURNOVERS_MEASURED = 10,
    LEAST_MEASURED = 1000
};

void recorder_init(Recorder *recorder, Fleet *fleet, const Traffic *traffic, Site *site) {
    const SimConfig *config = fleet->config;
    const Ticks warmup = ticks_from_s(config->run.warmup_s);
    const size_t share_count = config->tenant_count * PRIORITY_COUNT;
    fleet->window.is_open = !config->run.steady_state && !warmup;
    *recorder = (Recorder){
        .fleet = fleet,
        .traffic = traffic,
        .site = site,
        .next_edge = warmup ? warmup : TICKS_NEVER,
        .counts_arrivals_from = warmup,
        .usage_at_opening = NEW(Usage, config->pool_count),
        .share_count = share_count,
        .stats = NEW(RequestStats *, config->pool_count * share_count),
    };
}

static void forget_requests(Recorder *recorder) {
    const size_t pool_count = recorder->fleet->config->pool_count;
    for (size_t i = 0; i < pool_count * recorder->share_count; i++) {
        request_stats_free(recorder->stats[i]);
        recorder->stats[i] = NULL;
    }
    for (size_t i = 0; i < pool_count; i++)
        logbook_forget_gaps(&recorder->fleet->pools[i].log);
}

void recorder_free(Recorder *recorder) {
    forget_requests(recorder);
    backlog_free(&recorder->backlog);
    free(recorder->stats);
    free(recorder->usage_at_opening);
}

const RequestStats *recorder_stats(const Recorder *recorder, size_t pool, size_t share) {
    return recorder->stats[pool * recorder->share_count + share];
}

// The requests that a closed loop sends at once, whose replies are cut to stagger their ends.
static int64_t first_wave(const SimConfig *config) {
    int64_t requests = 0;
    for (size_t i = 0; i < config->tenant_count; i++) {
        const Workload *workload = &config->tenants[i].workload;
        if (isinf(workload->request_rate) && workload->max_concurrency != FIELD_UNSET)
            requests += workload->max_concurrency;
    }
    return requests;
}

static void count_turnovers(Recorder *recorder) {
    const Fleet *fleet = recorder->fleet;
    int64_t seats = 0;
    for (size_t i = 0; i < fleet->config->pool_count; i++)
        seats += pool_seats(&fleet->pools[i]) * fleet->pools[i].in_service;
    recorder->turnover = GREATER(recorder->turnover, LESSER(recorder->traffic->in_flight, seats));
    const int64_t enough = fleet->window.is_open
                               ? GREATER(TURNOVERS_MEASURED * recorder->turnover, LEAST_MEASURED)
                               : GREATER(TURNOVERS_DISCARDED * recorder->turnover, LEAST_DISCARDED);
    if (++recorder->ended >= enough &&
        (fleet->window.is_open || recorder->ended >= first_wave(fleet->config)))
        recorder->next_edge = fleet->now;
}

void recorder_count(Recorder *recorder, const RequestEnd *end) {
    const SimConfig *config = recorder->fleet->config;
    const Sequence *sequence = end->sequence;
    if (sequence->share >= 0) {
        RequestStats **stats =
            &recorder->stats[(size_t)end->pool * recorder->share_count + (size_t)sequence->share];
        if (!*stats)
            *stats = request_stats_new();
        request_stats_add(*stats, end, slo_is_set(&config->tenants[sequence->tenant].slo));
    }
    if (config->run.steady_state)
        count_turnovers(recorder);
}

void recorder_pass_edge(Recorder *recorder) {
    Fleet *fleet = recorder->fleet;
    recorder->next_edge = TICKS_NEVER;
    recorder->is_closed = fleet->window.is_open;
    if (recorder->is_closed)
        return;
    fleet_catch_up(fleet);
    for (size_t i = 0; i < fleet->config->pool_count; i++) {
        recorder->usage_at_opening[i] = pool_usage(&fleet->pools[i], fleet->now);
        Logbook *log = &fleet->pools[i].log;
        log->peak_pages = log->wakes = log->loaded_tokens = 0;
    }
    // A steady state counts the requests that end inside it, so that the drain is never run.
    if (fleet->config->run.steady_state)
        forget_requests(recorder);
    fleet->window = (MetricsWindow){true, fleet->now};
    recorder->ended = 0;
    site_open_window(recorder->site, fleet->now);
}
