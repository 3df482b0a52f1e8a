// The site's settings: nodes, rows and the building around them.
#pragma once

#include "sim/config/change.h"
#include "sim/config/site/bill_config.h"
#include "sim/config/site/sensor_config.h"
#include "sim/policy.h"

#include <math.h>

enum { MOST_NODES_PER_ROW = 10000000 };

typedef struct {
    Amount rating; // a share is of the budget
    double trip_time_s, cooling_time_s;
} BreakerConfig;

typedef struct {
    double supply_c, leak_rise_c, exhaust_rise_c, inlet_time_s;
    double gpu_rise_c, gpu_spread, gpu_time_s, throttle_c;
} HeatConfig;

typedef struct {
    double pue, pue_fixed_share, pue_square_share;
    int64_t gpus_per_node, nodes_per_row;
    double peak_window_s;

    Amount row_budget, row_cooling; // in watts once resolved
    BreakerConfig breaker;
    PolicyChoice row_policy;
    double telemetry_lag_s, actuation_delay_s;
    HeatConfig heat;
    BillConfig bill;
    SensorConfig sensor;

    // Worked out by site_resolve.
    double row_idle_w;  // the most that any row draws before its first request
    double full_load_w; // of all rows: the node power at which `pue` holds
} SiteConfig;

extern const Field site_fields[];

// Runs last, once the schedule is read and the fleet has its size. An error begins with
// the name of the setting at fault and ": ".
bool site_resolve(SimConfig *config, Notes *notes, Error *error);
bool site_check_change(const SiteConfig *site, const Change *change, Error *error);
void site_config_free(SiteConfig *site);

static inline bool site_has_budget(const SiteConfig *site) {
    return !isnan(site->row_budget.value);
}

static inline bool site_has_heat(const SiteConfig *site) {
    return !isnan(site->row_cooling.value);
}
