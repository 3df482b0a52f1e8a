// Measurement tables: CSV files in which each row is a scenario and what was measured on it.
#pragma once

#include "sim/config/config.h"
#include "sim/results/metrics.h"

typedef struct {
    MetricId metric;
    double measured; // never 0
} Reading;

typedef struct {
    size_t table;
    int64_t line;
    char *label;       // the settings that tell it from its neighbours
    char *lab, *curve; // from the columns note_lab and note_curve; NULL without them
    SimConfig config;
    // Its readings are these, in Measurements.readings. So are its predictions, in any array of
    // them.
    size_t first_reading, reading_count;
} Measurement;

typedef struct {
    char *path;
    bool is_relative; // only its shape is trusted: each metric of each curve may be off by a factor
    double worth;     // a factor on the weight of its rows in a fit
} MeasuredTable;

// Starts zeroed.
typedef struct {
    MeasuredTable *tables;
    Measurement *rows;
    Reading *readings;
    size_t table_count, row_count, reading_count;
} Measurements;

// Of its first pool. A fit's rows have no other.
static inline const Deployment *measurement_deployment(const Measurement *row) {
    return &row->config.pools[0].deployment;
}

static inline bool measurement_is_replay(const Measurement *row) {
    for (size_t i = 0; i < row->config.tenant_count; i++)
        if (row->config.tenants[i].workload.trace[0])
            return true;
    return false;
}

// Puts "table.csv:12" before the message, and gives false.
bool measurement_fail_at(const Measurements *set, const Measurement *row, Error *error);
void measurements_free(Measurements *set);
