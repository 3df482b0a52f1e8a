// The settings of cost and carbon. None has a default: no price or intensity is ever assumed.
#pragma once

#include "base/field.h"
#include "traces/grid/series.h"

typedef struct SimConfig SimConfig;

typedef enum {
    START_UNSET,
    START_ON_DATE,
    START_AT_TIME_OF_DAY,
    START_INTO_SERIES,
} GridStartKind;

// Where the run's time zero lies in the series.
typedef struct {
    GridStartKind kind;
    Int128 ticks;
} GridStart;

typedef struct {
    char source[GRID_KIND_COUNT][PATH_SIZE]; // a number or a file; empty for none
    char column[GRID_KIND_COUNT][128];
    char start_text[NAME_SIZE];
    bool repeats;
    DecimalMark decimal_mark;
    DateOrder date_order;
    double capacity_price;

    // Set by bill_resolve. A series that is not given has no values.
    GridSeries series[GRID_KIND_COUNT];
    GridStart start;
    bool is_kept; // something has a price or an intensity; clear it for a run without a bill
} BillConfig;

typedef enum { DEFER_NONE, DEFER_CHEAP, DEFER_CLEAN } DeferTo;

typedef struct {
    DeferTo to;
    double deadline_s;
    Amount margin;
    double share;
} DeferralConfig;

extern const Field bill_fields[];      // of a BillConfig
extern const Field gpu_price_fields[]; // of a PoolConfig
extern const Field deferral_fields[];  // of a DeferralConfig

// The setting that gives each kind of series.
extern const char *const grid_setting_names[GRID_KIND_COUNT];

// Reads the series, and checks the pools' prices and the workloads' deferrals. An error begins with
// the name of the setting at fault and ": ".
bool bill_resolve(SimConfig *config, Notes *notes, Error *error);
void bill_config_free(BillConfig *bill);
// For one of the pool's GPUs; NaN if they have no price.
double gpu_price_per_s(const SimConfig *config, size_t pool);

static inline GridKind deferral_kind(const DeferralConfig *deferral) {
    return deferral->to == DEFER_CHEAP ? GRID_PRICE : GRID_CARBON;
}
