// What the parts of traces/metrics/ share while the files are read.
#pragma once

#include "base/containers/id_map.h"
#include "base/input.h"
#include "traces/metrics/server_metrics.h"

enum {
    MOST_SERIES = 500000,
    MOST_LABELS = 200,
    MOST_STEPS = 1000000,
    MOST_CELLS = 40000000, // steps of all columns together
    MOST_RUNS = 4000000,
    MOST_MODELS = 64,
    MOST_BUCKETS = 200,
};

typedef struct {
    double time_s, value;
} Sample;

// Samples with no gap and no fall between them, whose increases have been counted.
typedef struct {
    Sample first, last;
    bool has_fallen; // it holds only the value after a fall, until we know what that was
} SampleRun;

// One engine of one server.
typedef struct {
    ModelTraffic *traffic;
    uint64_t server_id;
    char *pod;
    size_t lead;         // the series that counts most of its requests, from 1
    int reply_series[2]; // how many count its output tokens: not streamed, and streamed
    bool is_new;         // it started within the export, from zero
} Target;

typedef enum { SERIES_COUNTER, SERIES_FACT, SERIES_GPU } SeriesKind;

typedef struct {
    SeriesKind kind;
    const char *name; // as the tables of names have it
    size_t target;
    Counted counted;
    double edge;     // NaN unless it is a bucket
    bool may_repeat; // another exporter or rank may give it too, a little differently
    SampleRun *runs; // by time
    size_t run_count, open_run;
    double peak_per_s;
    int64_t samples, falls;
    bool has_fractions; // of something that is counted in ones

    // A GPU's series keeps its samples, at a spacing that doubles whenever they are too many.
    Labels labels;
    Sample *kept, latest;
    size_t kept_count;
    double spacing_s;
} MetricSeries;

typedef struct {
    ServerMetrics *metrics;
    const MetricsOptions *options;
    // A first look at the files, which only finds the usual step and stops soon.
    bool is_survey;
    double *steps_seen;
    size_t steps_seen_count;

    double origin_s; // of step 0; NaN before the first sample
    MetricSeries *series;
    Target *targets;
    size_t series_count, target_count;
    IdMap series_by_id, targets_by_id, series_by_line, scrapes_by_source, jobs_by_pod;
    int64_t cells, runs;
    bool has_range_query;
    Notes unknown_names; // a few, for the message when none is known
    Error *error;
} Gathering;

bool range_query_read(Gathering *gathering, Input *input);
bool scrapes_read(Gathering *gathering, Input *input);
bool range_query_begins(const char *start);
bool scrapes_begin(const char *start);
bool survey_is_done(const Gathering *gathering);

// series.c. Errors name no place. `source` tells servers apart where no label does, and is NULL
// for a query. Gives the series' number from 1, or 0 for one that is of no use.
bool series_find(Gathering *gathering, const char *name, const Labels *labels, const char *source,
                 size_t *number);
bool series_take(Gathering *gathering, size_t number, const Sample *samples, size_t count);
Column *series_column(const Gathering *gathering, const MetricSeries *series);
void labels_add(Labels *labels, const char *name, const char *value);
void labels_free(Labels *labels);

// column.c: spreads an amount evenly over a time.
bool column_add(Gathering *gathering, Column *column, double from_s, double to_s, double amount);
// Where a time lies among the steps. One that is near a step's edge is moved onto it.
double step_position(const Gathering *gathering, double time_s);

// counter.c
bool counter_add(Gathering *gathering, MetricSeries *series, const Sample *samples, size_t count);
// After the last file: counts what happened between the runs, and before the first.
bool counters_finish(Gathering *gathering);

// gpu_series.c
bool gpu_series_is_wanted(const char *name, const char **known);
void gpu_series_add(MetricSeries *series, const Sample *samples, size_t count);
bool gpu_series_finish(Gathering *gathering);
