// What the stages of an import share. They run in the order in which they are declared here.
#pragma once

#include "base/output_file.h"
#include "scenarios/deployment/service.h"
#include "scenarios/resolve.h"
#include "studies/import/import.h"

#define SERVICE_FILE "service.ini"
#define REQUESTS_FILE "requests.csv"
#define MEASURED_FILE "measured.csv"
#define STRETCHES_FILE "stretches.csv"
// How an entry's place begins where no source gives the value.
#define ASSUMED "assumed"

// To show what bursts within a step would do, its requests are bunched into this part of it.
enum { BURST_FACTOR = 4 };

// One model's requests, and the pools that serve them.
typedef struct {
    Server *server;              // the first of those, which names the workload
    const ModelTraffic *traffic; // NULL without metrics
    size_t model;                // its index among the metrics' models
    Entries settings;
    int32_t longest;                                             // request that its pools take
    int64_t gpus, gpus_in_a_replica;                             // of all its pools; of the first
    double requests, input_tokens, output_tokens, cached_tokens; // as rebuilt
} Load;

// Steps from `from` up to `to`.
typedef struct {
    int64_t from, to;
} Stretch;

typedef struct {
    const Load *load;
    Stretch stretch;
    double requests;
    Entries settings; // of pools that have names, as "NAME.KEY"
    Metrics observed;
} MeasuredRow;

typedef struct {
    const ImportRequest *request;
    Document *document;
    Error *error;
    Notes paths; // of all that was read
    DeployedService service;
    bool has_deployment;
    ServerMetrics metrics;

    Load *loads;
    size_t load_count;
    Entries run, site;
    Text service_text;
    char *problem; // why the scenario does not run yet, or NULL

    Stretch *stretches, busiest;
    size_t stretch_count;
    bool has_sample;        // the stretches are only part of the time, and have their own trace
    double first_arrival_s; // in the trace that the table names
    int bursty_trace; // a temporary file: the busiest stretch, with each step's requests bunched
    MeasuredRow *rows;
    size_t row_count;
} Importing;

static inline bool has_timeline(const Importing *importing) {
    return importing->load_count && importing->loads->traffic && !importing->metrics.is_snapshot;
}

static inline double stretch_seconds(const Importing *importing, Stretch stretch) {
    return (double)(stretch.to - stretch.from) * importing->metrics.step_s;
}

static inline double counted_in(const Load *load, Counted counted, Stretch stretch) {
    return column_sum(&load->traffic->of[counted], stretch.from, stretch.to);
}

static inline bool serves(const Server *server, const Load *load) {
    return text_equal(entries_value(&server->settings, "model"),
                      entries_value(&load->server->settings, "model"));
}

// sources.c
bool sources_read(Importing *importing);
// loads.c: gives each model its load, from the servers, the metrics and the flags.
bool loads_match(Importing *importing);
// stretches.c
void stretches_choose(Importing *importing);
// The GPUs of a load's log in a stretch: how many reported, on average, and their mean watts.
typedef struct {
    double gpus, busy_gpus, mean_w;
} StretchPower;
StretchPower stretch_power(const Importing *importing, const Load *load, Stretch stretch);
// How many servers were up, on average; NaN if the metrics do not tell.
double stretch_servers(const Importing *importing, const Load *load, Stretch stretch);
// gaps.c: fills what is still unset, from the metrics or by assumption.
void gaps_fill(Importing *importing);
// service_file.c: words the scenario, and tries it.
void service_file_compose(Importing *importing);
// The path of an output, to be freed by the caller.
char *output_path(const Importing *importing, const char *name);
// Whether the text is a service.ini as an import wrote it.
bool service_file_is_unedited(const char *text);
// requests_file.c: `sample` is open only if has_sample.
bool requests_write(Importing *importing, FILE *all, FILE *sample);
// measured_table.c
void measured_rows_make(Importing *importing);
void measured_rows_write(const Importing *importing, FILE *stream);
// account.c
void account_give(const Importing *importing);
