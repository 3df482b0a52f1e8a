// What a finished run gives.
#pragma once

#include "sim/results/metrics.h"
#include "sim/results/request_stats.h"
#include "sim/site/site_view.h"
#include "sim/site/timeline.h"

// One workload's, pool's or priority's share. A workload or a priority has only the GPU energy
// above idle that its own requests used.
typedef struct {
    PartKind kind;
    char name[NAME_SIZE];
    Metrics metrics;
} Part;

// What the site adds to a run's results, beyond its metrics.
typedef struct {
    size_t row_count;
    Timeline *timeline;
    Timeline *watched;          // second by second; NULL without a budget or heat
    struct Rates *rates;        // NULL without a price or an intensity
    struct SensorTrace *sensor; // NULL without a sensor
} SiteResults;

typedef struct {
    Metrics metrics;
    Part *parts;
    size_t part_count;
    RequestStats *requests; // of the whole run, with its latency distributions
    SiteResults site;
    bool is_overloaded; // the queue kept growing, or requests spent longer in it than being served
    bool falls_behind;  // the same, unless a queue is meant: a batch, or a steady one under an SLO
    Notes notes;
    size_t load_note; // which of them speaks of the load, from 1; or 0
} Results;

// Fails if the run has no such part. The value may be NaN.
bool results_find(const Results *results, const MetricPath *path, double *value, Error *error);
void results_free(Results *results);
