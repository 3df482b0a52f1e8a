// What a row policy sees, once a second, and what it may order. sim/site/watch/ ages the readings
// and delays the orders.
#pragma once

#include "models/gpu.h"
#include "sim/policy.h"

#include <math.h>

// A policy must ignore temperatures further than this below the throttling point, so that an idle
// fleet that is cooler need not be watched.
enum { WARM_BAND_C = 10 };

// One replica of the row.
typedef struct {
    const Gpu *gpu;
    double gpus;
    Priority priority;   // low if its pool serves nothing else
    double rise_c_per_w; // above the inlet, once settled; NaN without heat
} RowMember;

// Per GPU. The temperature is NaN without heat.
typedef struct {
    double gpu_w, gpu_c;
} MemberReading;

typedef struct {
    double budget_w, cooling_w, throttle_c; // as they stand now; each may be NaN
    double fixed_w;                         // node power, if the members drew nothing
    double power_w, inlet_c;                // `lag_s` old
    int32_t lag_s, delay_s;
    size_t count;
    const RowMember *members;
    const MemberReading *readings; // as old; only for a policy that reads_replicas
} RowReading;

typedef struct {
    double cap_w;       // per GPU
    double clock_share; // of the top clock
} RowLimit;

#define NO_ROW_LIMIT ((RowLimit){.cap_w = INFINITY, .clock_share = 1})

// Holds the last orders, for the policy to change.
typedef struct {
    RowLimit *limits; // by member
    bool *avoided;    // by member: new requests go elsewhere if they can, from now
    // The brake slows the whole row, over a line of its own.
    double brake_clock_share; // 1 when it is off
    int32_t brake_delay_s;
} RowOrders;

typedef struct RowControl {
    double telemetry_lag_s, actuation_delay_s; // unless the scenario gives its own
    double published_gain; // in nodes over nameplate, as its paper reports; 0 if it has none
    bool reads_replicas;
    bool ranks_priorities; // and so does less where no pool is of low priority
    // Optional. The error begins with the name of the setting at fault and ": ".
    bool (*check)(const void *settings, Error *error);
    // `state` is the policy's `state_size` bytes for this row, zeroed at the start. Waiting must
    // change it each second: while an idle row's reading and state stand still, it is not asked.
    void (*decide)(const void *settings, void *state, const RowReading *reading, RowOrders *orders);
} RowControl;

// From an order to the first reading that shows its effect.
static inline int32_t row_round_trip_s(const RowReading *reading, int32_t delay_s) {
    return delay_s + 1 + reading->lag_s;
}

// A cap at this share of the card's rating, as far as the card accepts one.
static inline double row_cap_w(const RowMember *member, double share) {
    const double cap_w = share * member->gpu->rated_w;
    return cap_w > member->gpu->min_cap_w ? cap_w : member->gpu->min_cap_w;
}

// Node watts for each watt that all of the member's GPUs draw.
static inline double row_member_weight(const RowMember *member) {
    return member->gpus * member->gpu->node_gpu_factor;
}

static inline bool row_check_seconds(const char *name, double seconds, Error *error) {
    return seconds == floor(seconds) ||
           FAIL(error, "%s: rows are read once a second; give whole seconds, such as %gs", name,
                ceil(seconds));
}
