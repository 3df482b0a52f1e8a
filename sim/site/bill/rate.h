// A price or a carbon intensity on the run's clock.
#pragma once

#include "sim/config/site/bill_config.h"

typedef struct {
    const GridSeries *series; // NULL if none is given
    Int128 zero;              // the series' time at the run's time zero
    bool repeats;
} Rate;

// A stretch of the run over which a rate holds.
typedef struct {
    Ticks start, end; // the end may be TICKS_NEVER
    double value;     // NaN where the series has none
} Slot;

typedef enum { ANCHOR_SETTING, ANCHOR_TRACE, ANCHOR_SERIES } Anchor;

typedef struct Rates {
    Rate of[GRID_KIND_COUNT];
    Timestamp zero;
    Anchor anchor; // what fixed it
} Rates;

// `trace_start` is NULL unless the run replays a trace with dates.
Rates rates_place(const BillConfig *bill, const Timestamp *trace_start);
Slot rate_at(const Rate *rate, Ticks time);
// Over the times from `from` up to `to` that have a value; 0 if none has.
double rate_mean(const Rate *rate, Ticks from, Ticks to);
// Says why a series has no value at this time, and what to do.
void rates_explain_hole(const Rates *rates, const BillConfig *bill, GridKind kind, Ticks time,
                        Error *error);
