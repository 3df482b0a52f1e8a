// Counts requests as they end, and decides which part of the run the metrics cover.
#pragma once

#include "sim/fleet/traffic.h"
#include "sim/results/backlog.h"
#include "sim/results/request_stats.h"
#include "sim/site/site.h"

typedef struct {
    Fleet *fleet;
    const Traffic *traffic;
    Site *site;

    bool is_closed;
    Ticks next_edge; // when the fleet's window next opens or closes
    Ticks counts_arrivals_from;
    int64_t ended, turnover; // requests since the last edge, and in one turnover of the batch
    Usage *usage_at_opening; // by pool
    size_t share_count;
    RequestStats **stats; // by pool and share; NULL until one is needed
    Backlog backlog;
} Recorder;

void recorder_init(Recorder *recorder, Fleet *fleet, const Traffic *traffic, Site *site);
void recorder_free(Recorder *recorder);
// Before the request goes back to its source. A steady state may set next_edge to now.
void recorder_count(Recorder *recorder, const RequestEnd *end);
// Opens or closes the window, at next_edge.
void recorder_pass_edge(Recorder *recorder);
// NULL if no request of that share has ended in that pool.
const RequestStats *recorder_stats(const Recorder *recorder, size_t pool, size_t share);
