// The recent past of a running simulation: what the panels draw.
#pragma once

#include "sim/sim.h"

enum { READINGS_KEPT = 2048, OUTCOMES_KEPT = 2048 };

typedef struct {
    Ticks at;
    Usage usage;     // since time zero
    int64_t ended;   // requests, since time zero
    double row_w;    // the highest that any row's meter showed since the reading before; may be NaN
    double budget_w; // of each row; may be NaN
} RowSnapshot;

typedef struct {
    double latency_s[LATENCY_COUNT]; // NaN where it has none
    bool is_rejected, has_slo, met_slo;
} RequestOutcome;

typedef struct {
    const SimConfig *config;
    RowSnapshot readings[READINGS_KEPT];
    RequestOutcome outcomes[OUTCOMES_KEPT];
    int64_t reading_count, ended;
    double peak_row_w, last_row_w; // of the highest row
    double *row_w;                 // the last that each meter showed; NULL before the first
} Monitor;

// The stretch of time that rolling figures cover, which ends now.
typedef struct {
    double seconds;
    Usage usage;
    int64_t outcomes; // of the requests that ended in it, those still kept
} Recent;

Monitor *monitor_new(const SimConfig *config);
void monitor_free(Monitor *monitor);
Observer monitor_observer(Monitor *monitor);
void monitor_read(Monitor *monitor, const Sim *sim);

// NaN until the meters have been read.
double monitor_row_w(const Monitor *monitor, size_t row);
// Each counts back from the latest, at 0. NULL beyond those kept.
const RowSnapshot *monitor_reading(const Monitor *monitor, int64_t age);
const RequestOutcome *monitor_outcome(const Monitor *monitor, int64_t age);
// Long enough to be steady, yet clear of the last change of a setting and its first effects.
Recent monitor_recent(const Monitor *monitor, Ticks last_change);
