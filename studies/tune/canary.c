// What the first machines to get a change should show.
#include "studies/tune/tune_document.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>

static void add_row(const Candidate *candidate, const MetricPath *path, Table *table) {
    const double expected = trial_metric(&candidate->trial, path);
    if (isnan(expected))
        return;
    const Range range = repeats_range(candidate_spread(candidate), path, expected);
    table_add_text(table, "%s", metric_name(path).chars);
    table_add_metric(table, path->id, expected);
    table_add_metric(table, path->id, range.low);
    table_add_metric(table, path->id, range.high);
}

// A dashboard shows each pool's servers apart.
Table tuning_canary(const Tuning *tuning, const SimConfig *config) {
    static const MetricId watched[] = {METRIC_GPU_W,    METRIC_TTFT_P50, METRIC_TTFT_P99,
                                       METRIC_TPOT_P50, METRIC_TPOT_P99, METRIC_ATTAINMENT};
    Table table = {0};
    table_add_columns(&table, "metric", "expected", "low", "high", NULL);
    for (size_t pool = 0; pool < config->pool_count; pool++) {
        MetricPath path = {.kind = PART_POOL};
        if (config->pool_count > 1)
            snprintf(path.part, sizeof path.part, "%s", config->pools[pool].name);
        for (size_t i = 0; i < COUNT_OF(watched); i++) {
            path.id = watched[i];
            add_row(tuning_advice(tuning), &path, &table);
        }
    }
    return table;
}
