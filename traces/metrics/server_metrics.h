// What a running service's metrics say: range queries saved from Prometheus, and scrapes of vLLM,
// SGLang and dcgm-exporter. Files stream through once, in any order:
//
//     range_query.c --+                 +--> counter.c --> what each model did in each step
//                     +--> series.c ----+
//     scrapes.c ------+                 +--> gpu_series.c --> traces/power/collector.h
//
// So memory grows with the number of steps and of series, and not with their product.
#pragma once

#include "traces/power/power_log.h"

// What is counted in each step, over all the servers of one model. A histogram gives a sum, and
// next to it a count.
typedef enum {
    PROMPT_SUM,
    PROMPT_COUNT,
    REPLY_SUM,
    REPLY_COUNT,
    TTFT_SUM_S,
    TTFT_COUNT,
    TPOT_SUM_S,
    TPOT_COUNT,
    ITL_SUM_S,
    ITL_COUNT,
    E2E_SUM_S,
    E2E_COUNT,
    QUEUE_SUM_S,
    QUEUE_COUNT,
    FINISHED,
    PROMPT_TOKENS, // these two include requests that are still running
    REPLY_TOKENS,
    CACHE_QUERIES,
    CACHE_HITS,
    CACHED_TOKENS,
    DRAFTS,
    DRAFT_TOKENS,
    ACCEPTED_TOKENS,
    SERVER_SECONDS, // for which servers were up
    GAP_SECONDS,    // those of them without samples
    COUNTED_KINDS,
} Counted;

// A number for each step, which is 0 outside what is stored. Starts zeroed.
typedef struct {
    double *values; // NULL if no source has this
    int64_t first, count;
} Column;

typedef struct {
    double edge;    // inclusive, and infinite in the last
    Column at_most; // requests no longer than that
} Bucket;

typedef struct {
    Bucket *buckets; // by rising edge
    size_t count;
} LengthHistogram;

typedef struct {
    char *name, *value;
} Label;

typedef struct {
    Label *items;
    size_t count;
} Labels;

typedef struct {
    char *model;        // as the servers name it; "" if they do not
    const char *engine; // "vllm" or "sglang"
    Column of[COUNTED_KINDS];
    Counted requests, prompts, replies; // the best that there is of each
    LengthHistogram prompt_lengths, reply_lengths;
    Labels facts;   // of cache_config_info, and the gauges that are facts, such as a cache's size
    int64_t ranks;  // data-parallel engines in a server
    bool is_summed; // over servers, so that their number is unknown
    PowerLog power; // of the GPUs that are known to be this model's; it may have no devices
} ModelTraffic;

typedef struct {
    bool is_snapshot; // one scrape: the only step holds all since the servers started
    double start_s;   // since 1970
    double step_s;
    int64_t steps;
    ModelTraffic **models;
    size_t model_count;
    int64_t restarts;
    Notes cards;          // as DCGM names them
    int64_t gpus;         // that were seen
    double power_limit_w; // NaN unless every GPU reports the same
    Notes notes;
} ServerMetrics;

typedef struct {
    const char *path;
    int spool;
} MetricsFile;

typedef struct {
    double interval_s;   // between scrapes that have no time; 0 if unknown
    const char *devices; // as power_log_keep takes them; NULL for all
} MetricsOptions;

// Whether a file that begins so holds metrics.
bool metrics_begin_with(const char *start);
// Free the metrics even on failure.
bool server_metrics_read(const MetricsFile *files, size_t count, const MetricsOptions *options,
                         ServerMetrics *metrics, Error *error);
void server_metrics_free(ServerMetrics *metrics);

static inline double column_at(const Column *column, int64_t step) {
    step -= column->first;
    return step >= 0 && step < column->count ? column->values[step] : 0;
}

// Over the steps from `from` up to `to`.
double column_sum(const Column *column, int64_t from, int64_t to);
// "" if there is none.
const char *label_value(const Labels *labels, const char *name);
