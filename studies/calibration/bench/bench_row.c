#include "studies/calibration/bench/bench_row.h"

#include "base/memory.h"
#include "models/catalog.h"
#include "scenarios/paths.h"
#include "scenarios/resolve.h"
#include "studies/calibration/bench/bench_power.h"
#include "studies/calibration/tables/plausibility.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Every row has these columns, set or not, so that the rows of a series fit one header.
static const char *const usual_settings[] = {"trace",
                                             "gpu",
                                             "model",
                                             "engine",
                                             "quantization",
                                             "kv_cache_dtype",
                                             "tensor_parallel_size",
                                             "replicas",
                                             "max_num_seqs",
                                             "max_num_batched_tokens",
                                             "max_model_len",
                                             "gpu_memory_utilization",
                                             "kv_cache_tokens",
                                             "power_cap",
                                             "clock",
                                             "request_rate",
                                             "burstiness",
                                             "max_concurrency"};
static const MetricId row_metrics[] = {METRIC_TOKEN_RATE, METRIC_TTFT_MEAN, METRIC_TPOT_MEAN,
                                       METRIC_ITL_P50,    METRIC_GPU_W,     METRIC_GPU_J_PER_TOKEN};

static bool set_number(Scenario *scenario, const char *key, double value, const char *origin,
                       Error *error) {
    return isnan(value) ||
           scenario_set(scenario, key, number_exact(value).chars, origin, NULL, error);
}

// A run with a rate is replayed at its own send times, which already show any limit on concurrency.
// One without a rate is a closed loop, whose times depend on the server.
static bool set_load(Scenario *scenario, const BenchResult *result, const char *origin,
                     Notes *notes, Error *error) {
    const bool has_rate = isfinite(result->request_rate);
    if (has_rate && result->has_start_times)
        return true;
    if (has_rate)
        notes_add(notes, "%s has no start_times, so its arrivals are drawn afresh at its rate.",
                  origin);
    return set_number(scenario, "request_rate", has_rate ? result->request_rate : INFINITY, origin,
                      error) &&
           set_number(scenario, "burstiness", has_rate ? result->burstiness : NAN, origin, error) &&
           set_number(scenario, "max_concurrency", result->max_concurrency, origin, error);
}

static bool check_server(const BenchRowSources *sources, const BenchResult *result, Error *error) {
    if (!scenario_find(sources->server, SECTION_POOL, NULL, "gpu"))
        return FAIL(error, "a result does not say which card it ran on; add --gpu NAME (see "
                           "`fleetwatt list gpus`)");
    Llm llm;
    return scenario_find(sources->server, SECTION_POOL, NULL, "model") ||
           catalog_load_llm(result->model, &llm, error) ||
           FAIL(error,
                "%s: its model, '%s', is not in the catalog; add --model with a name from "
                "`fleetwatt list models` or the path of its config.json",
                sources->result_path, result->model);
}

static bool build_scenario(const BenchRowSources *sources, const BenchResult *result,
                           Scenario *scenario, Notes *notes, Error *error) {
    const char *origin = sources->result_path;
    if (!check_server(sources, result, error) || !set_load(scenario, result, origin, notes, error))
        return false;
    scenario_assign(scenario, SECTION_WORKLOAD, NULL, "trace", sources->result_path, origin);
    scenario_assign(scenario, SECTION_POOL, NULL, "model", result->model, origin);
    scenario_override(scenario, sources->server);
    if (result->completed < result->offered)
        notes_add(notes,
                  "%s: only %.0f of %.0f requests completed. The row leaves out the rest, though "
                  "they may have cost time and energy.",
                  origin, result->completed, result->offered);
    return true;
}

static bool add_power(const BenchRowSources *sources, BenchResult *result, int64_t gpus,
                      Notes *notes, Error *error) {
    double *metrics = result->metrics.of;
    if (!bench_mean_power(sources->log, result, sources->from, gpus, &metrics[METRIC_GPU_W], notes,
                          error))
        return FAIL_AT(error, "%s", sources->log_path);
    metrics[METRIC_GPU_J_PER_TOKEN] =
        metrics[METRIC_GPU_W] * (double)gpus * result->duration_s / result->output_tokens;
    return true;
}

static bool measure(const BenchRowSources *sources, const Scenario *scenario, BenchResult *result,
                    Notes *notes, Error *error) {
    SimConfig config;
    if (!scenario_resolve(scenario, false, &config, NULL, error))
        return false;
    const bool ok =
        (!sources->log || add_power(sources, result, pool_gpus(&config.pools[0]), notes, error)) &&
        check_plausible(&result->metrics, &config, error);
    config_free(&config);
    return ok;
}

// Relative if the file lies in the table's folder or below it, so that the folder can be moved.
static char *path_from_table(const char *path, const char *table_path) {
    char *beside = path_beside(table_path, "."), *folder = realpath(beside, NULL),
         *whole = realpath(path, NULL);
    const size_t length = folder ? strlen(folder) : 0;
    const bool is_inside =
        folder && whole && text_starts_with(whole, folder) && whole[length] == '/';
    char *result = memory_copy_text(is_inside ? whole + length + 1 : whole ? whole : path);
    free(beside);
    free(folder);
    free(whole);
    return result;
}

static bool has_column(const Table *row, const char *name) {
    for (size_t i = 0; i < row->column_count; i++)
        if (text_equal(row->columns[i], name))
            return true;
    return false;
}

static void add_setting(Table *row, const Scenario *scenario, const char *key,
                        const char *table_path) {
    Setting setting;
    Error ignored;
    if (has_column(row, key) || !settings_find(key, &setting, &ignored))
        return;
    const Assignment *given = scenario_find(scenario, setting.section, NULL, key);
    const char *value = given ? given->value : "";
    const bool is_file = setting.field->type == FIELD_TYPE_PATH && access(value, F_OK) == 0;
    char *text = is_file ? path_from_table(value, table_path) : memory_copy_text(value);
    table_add_column(row, "%s", key);
    table_add_text(row, "%s", text);
    free(text);
}

static void fill_row(Table *row, const Scenario *scenario, const BenchResult *result,
                     const char *table_path) {
    table_add_column(row, "note_date");
    table_add_text(row, "%s", result->date);
    for (size_t i = 0; i < COUNT_OF(usual_settings); i++)
        add_setting(row, scenario, usual_settings[i], table_path);
    for (size_t i = 0; i < scenario->count; i++)
        add_setting(row, scenario, scenario->assignments[i].key, table_path);
    for (size_t i = 0; i < COUNT_OF(row_metrics); i++) {
        table_add_column(row, "%s", metric_table[row_metrics[i]].name);
        table_add_number(row, result->metrics.of[row_metrics[i]]);
    }
}

bool bench_row_make(const BenchRowSources *sources, Table *row, Notes *notes, Error *error) {
    *row = (Table){0};
    if (text_equal(sources->result_path, "-"))
        return FAIL(error, "the row names the result as its trace, so the result must be a file");
    for (size_t i = 0; i < sources->server->count; i++)
        if (sources->server->assignments[i].kind == SECTION_SCHEDULE)
            return FAIL(error, "--at: a row cannot hold a change during the run; leave it out");
    BenchResult result;
    Scenario scenario = {0};
    const bool ok = bench_result_read(sources->result_path, &result, error) &&
                    build_scenario(sources, &result, &scenario, notes, error) &&
                    measure(sources, &scenario, &result, notes, error);
    if (ok)
        fill_row(row, &scenario, &result, sources->table_path);
    scenario_free(&scenario);
    return ok;
}
