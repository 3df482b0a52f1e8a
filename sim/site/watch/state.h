// The watch's insides, for its own parts and for the results.
#pragma once

#include "sim/site/row_meter.h"
#include "sim/site/timeline.h"
#include "sim/site/watch/breaker.h"
#include "sim/site/watch/controller.h"
#include "sim/site/watch/profile.h"
#include "sim/site/watch/steering.h"
#include "sim/site/watch/watch.h"

typedef enum { THROTTLE_ROW, THROTTLE_HEAT, THROTTLE_COUNT } Throttle;

typedef struct {
    Energy energy; // per GPU, at the last reading
    double rise_c, heat_clock_share;
    bool is_throttled[THROTTLE_COUNT];
} WatchedReplica;

typedef struct {
    const Row *row;
    double fixed_w; // as in RowReading
    double power_w, inlet_c, hottest_c;
    double resting_w;
    int64_t steady_s; // for how long it has rested at one power
    int64_t throttled_gpus[THROTTLE_COUNT], trips, brakes;
    Breaker breaker;
    Profile profile;
    Controller controller; // only under a policy
} WatchedRow;

typedef struct {
    Priority priority;
    bool has_had_high;
    Steering steering;
    int64_t throttled_gpus[THROTTLE_COUNT];
    double throttled_gpu_s[THROTTLE_COUNT];
} WatchedPool;

// What the rows may draw. Either may be NaN.
typedef struct {
    double budget_w, cooling_w;
} Allowance;

// Over the metrics' window.
typedef struct {
    double over_budget_s, over_cooling_s;
    double breaker_heat, inlet_c, gpu_c; // the highest
    int64_t trips, brakes, rerouted;
    double first_trip_s;
} WatchTotals;

struct Watch {
    Fleet *fleet;
    const SiteConfig *site;
    const RowControl *control; // or NULL
    RowMeter meter;
    bool has_begun, is_asleep;
    Allowance allowance, next_allowance; // a change counts from the next whole second
    double rating_share;                 // the breaker's rating over the budget

    WatchedRow *rows;
    WatchedPool *pools;
    // By replica id.
    WatchedReplica *replicas;
    RowMember *members;
    MemberReading *readings;
    bool *avoided;

    WatchTotals totals;
    int64_t warmup_trips;
    Timeline *timeline;
};
