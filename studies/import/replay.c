#include "studies/import/replay.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool simulate_row(const Importing *importing, const MeasuredRow *row, bool is_bursty,
                         Metrics *metrics, Error *error) {
    char *table = output_path(importing, MEASURED_FILE);
    struct Spool bursty = {.path = (char[]){"bursty.csv"}, .file = importing->bursty_trace};
    const Spools spools = {.items = &bursty, .count = 1};
    Scenario scenario = {.spools = is_bursty ? &spools : NULL};
    bool ok = true;
    FOR_ENTRIES(each, &row->settings) {
        char *section = text_format("%.*s", (int)strcspn(each->name, "."), each->name);
        if (strchr(each->name, '.'))
            scenario_declare(&scenario, SECTION_POOL, section);
        free(section);
        ok = ok && scenario_set(&scenario, each->name, each->value, table, table, error);
    }
    if (is_bursty) {
        scenario_assign(&scenario, SECTION_WORKLOAD, NULL, "trace", bursty.path, table);
        scenario_assign(&scenario, SECTION_WORKLOAD, NULL, "window", "", table);
    }
    Run run = {0};
    ok = ok && scenario_run(&scenario, NULL, &run, error);
    *metrics = run.results.metrics;
    run_free(&run);
    scenario_free(&scenario);
    free(table);
    return ok;
}

// Power is a mean over time, and the others over requests.
static void add_row(const MeasuredRow *row, const Metrics *simulated, Metrics *weights,
                    Replayed *sums) {
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        const double weight =
            id == METRIC_GPU_W ? (double)(row->stretch.to - row->stretch.from) : row->requests;
        if (isnan(row->observed.of[id] + simulated->of[id]))
            continue;
        weights->of[id] += weight;
        sums->observed.of[id] += weight * row->observed.of[id];
        sums->simulated.of[id] += weight * simulated->of[id];
    }
    sums->rejected += simulated->of[METRIC_REJECTED];
}

bool load_replay(const Importing *importing, const Load *load, Replayed *replayed, Error *error) {
    Metrics weights = {0}, simulated;
    *replayed = (Replayed){0};
    metrics_clear(&replayed->even);
    metrics_clear(&replayed->bursty);
    for (const MeasuredRow *row = importing->rows; row != importing->rows + importing->row_count;
         row++) {
        if (row->load != load)
            continue;
        const bool is_busiest = row->stretch.from == importing->busiest.from;
        if (!simulate_row(importing, row, false, &simulated, error) ||
            (is_busiest && !simulate_row(importing, row, true, &replayed->bursty, error)))
            return false;
        replayed->even = is_busiest ? simulated : replayed->even;
        add_row(row, &simulated, &weights, replayed);
    }
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        replayed->observed.of[id] /= weights.of[id] > 0 ? weights.of[id] : NAN;
        replayed->simulated.of[id] /= weights.of[id] > 0 ? weights.of[id] : NAN;
    }
    return true;
}
