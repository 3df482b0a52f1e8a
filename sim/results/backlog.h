// How the number of requests in each pool changes while they keep arriving.
//
// It is sampled at every so many arrivals. When the samples run out, every second one is dropped
// and the stride doubles, so they always span the whole run.
#pragma once

#include "sim/fleet/fleet.h"

enum { BACKLOG_SAMPLES = 64 };

typedef struct {
    double at_s;
    double request_s; // the integral of the requests queued or running
    double routed;
    int64_t fewest; // that any arrival found there, from this sample to the next
} BacklogSample;

// Starts zeroed.
typedef struct {
    int64_t arrivals, stride_mask;
    Ticks last_arrival;
    size_t count;
    BacklogSample (*samples)[BACKLOG_SAMPLES]; // by pool
} Backlog;

void backlog_sample(Backlog *backlog, const Fleet *fleet);
void backlog_free(Backlog *backlog);

// Before the pool takes a request, which `is_new` unless it comes from a prefill pool.
static inline void backlog_note_arrival(Backlog *backlog, const Fleet *fleet, const Pool *pool,
                                        bool is_new) {
    if (is_new) {
        backlog->last_arrival = fleet->now;
        if (!(backlog->arrivals++ & backlog->stride_mask))
            backlog_sample(backlog, fleet);
    }
    BacklogSample *sample = &backlog->samples[pool->index][backlog->count - 1];
    if (pool->requests < sample->fewest)
        sample->fewest = pool->requests;
}

// A stretch of the run, in one pool.
typedef struct {
    double requests; // queued or running, on average
    double fewest;
    double arrivals, seconds;
} BacklogStretch;

// Between two shares of the way through the arrivals. `requests` is NaN if no time passes.
BacklogStretch backlog_between(const Backlog *backlog, size_t pool, double from, double to);
