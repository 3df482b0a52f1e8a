// All the pools, and the events that their replicas have asked for. Each call here goes down to a
// replica, and then acts on its news. Requests that end are left in `ended`, for the caller.
#pragma once

#include "sim/fleet/pool.h"

// The part of a run that the metrics cover: from the end of the warm-up, or a steady state.
typedef struct {
    bool is_open;
    Ticks opened_at;
} MetricsWindow;

typedef struct {
    const SimConfig *config;
    Ticks now;
    MetricsWindow window;
    GridRates grid; // kept up to date by the bill

    Pool *pools;
    Member *members; // by id
    int32_t replica_count;
    MinTree leap_ends, timers; // by id
    Member **to_plan;
    size_t to_plan_count;

    Heap transfers;     // sequences on their way to a decode pool, or deferred
    Ticks next_arrival; // from there or from a workload
    SequenceList ended;

    bool has_failed;
    Error error;
} Fleet;

void fleet_init(Fleet *fleet, const SimConfig *config);
// Once every member has its segment.
void fleet_start(Fleet *fleet);
void fleet_free(Fleet *fleet);

// Each runs all the events of its kind that are due.
void fleet_end_leaps(Fleet *fleet);
void fleet_autoscale(Fleet *fleet);
void fleet_run_timers(Fleet *fleet);
void fleet_plan(Fleet *fleet);
Ticks fleet_next_autoscale(const Fleet *fleet);
// Whether an autoscaler, a timer or an arrival is due now.
bool fleet_has_late_events(const Fleet *fleet);

// The pool that is to take a request. NULL if it is too long for it, and so has ended.
Pool *fleet_choose_pool(Fleet *fleet, Sequence *sequence);
// Queues it at the member, or ends it if the queue is full.
void fleet_admit(Fleet *fleet, Member *member, Sequence *sequence);

void fleet_apply_change(Fleet *fleet, const Change *change);
void fleet_set_limit(Fleet *fleet, Member *member, Limiter limiter, Limit limit);
// As replica_catch_up, for all.
void fleet_catch_up(Fleet *fleet);
void fleet_fail_out_of_time(Fleet *fleet);
