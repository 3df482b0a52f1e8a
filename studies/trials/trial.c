#include "studies/trials/trial.h"

#include "base/memory.h"
#include "models/draw.h"
#include "sim/policies/script/script.h"
#include "studies/trials/longer_run.h"
#include "studies/trials/run_data.h"

#include <math.h>
#include <stdlib.h>

// JSON has neither infinity nor a signed zero, and a stored trial must equal a fresh one.
static void make_storable(Metrics *metrics) {
    for (int id = 0; id < METRIC_COUNT; id++)
        metrics->of[id] = isfinite(metrics->of[id]) ? metrics->of[id] + 0.0 : NAN;
}

static void take_results(Results *kept, Results *whole) {
    *kept = (Results){.metrics = whole->metrics,
                      .parts = whole->parts,
                      .part_count = whole->part_count,
                      .is_overloaded = whole->is_overloaded,
                      .falls_behind = whole->falls_behind,
                      .notes = whole->notes};
    whole->parts = NULL;
    whole->notes = (Notes){0};
    make_storable(&kept->metrics);
    for (size_t i = 0; i < kept->part_count; i++)
        make_storable(&kept->parts[i].metrics);
}

static int64_t default_prompts(const Scenario *scenario, const SimConfig *config) {
    const int64_t prompts = config->tenants[0].workload.num_prompts;
    const Assignment *given = scenario_find(scenario, SECTION_WORKLOAD, NULL, "num_prompts");
    for (size_t i = 0; i < config->tenant_count; i++)
        if (config->tenants[i].workload.num_prompts != prompts)
            return 0;
    return given || prompts == FIELD_UNSET ? 0 : prompts;
}

static void condition_deployment(Deployment *deployment, Conditions conditions) {
    if (conditions.draws)
        deployment_draw(deployment, (int32_t)conditions.draw, (int32_t)conditions.draws);
    deployment->prompt_stretch += conditions.slowdown * (1 + deployment->prompt_stretch);
    deployment->decode_stretch += conditions.slowdown * (1 + deployment->decode_stretch);
}

// The cache keeps the size that it has on the card as it was fitted.
static void apply_conditions(SimConfig *config, Conditions conditions) {
    config->run.seed += conditions.seed_shift;
    for (PoolConfig *pool = config->pools; pool < config->pools + config->pool_count; pool++) {
        condition_deployment(&pool->deployment, conditions);
        if (pool_has_drafter(pool))
            condition_deployment(&pool->draft, conditions);
    }
}

char *first_refusal(const SimConfig *config) {
    for (size_t i = 0; i < config->pool_count; i++)
        if (config->pools[i].refusal[0])
            return text_format("the engine would refuse to start: %s", config->pools[i].refusal);
    return NULL;
}

static void fail(Trial *trial, const Error *error) {
    static const char origin[] = GRID_ORIGIN ": ";
    // The point's own row says where the value came from.
    const size_t skipped = text_starts_with(error->message, origin) ? sizeof origin - 1 : 0;
    *trial = (Trial){.is_done = true, .error = memory_copy_text(error->message + skipped)};
}

static void run_under(Trial *trial, const Scenario *scenario, Conditions conditions,
                      const Parallel *parallel) {
    const Observer observer = {.user = parallel ? parallel->context : NULL,
                               .should_stop = parallel ? parallel->should_stop : NULL};
    Run run = {0};
    Error error;
    *trial = (Trial){0};
    bool ok = scenario_resolve(scenario, false, &run.config, &run.warnings, &error);
    if (ok) {
        apply_conditions(&run.config, conditions);
        ok = simulate(&run.config, &observer, &run.results, &error) &&
             (conditions.is_for_figures ||
              confirm_load(&run.config, &observer, &run.results, &error));
    }
    if (ok) {
        trial->is_done = true;
        trial->default_prompts = default_prompts(scenario, &run.config);
        trial->refusal = first_refusal(&run.config);
        trial->is_random = config_is_random(&run.config);
        take_results(&trial->results, &run.results);
        notes_add_basis(&trial->basis, &run.config);
        notes_add_all(&trial->warnings, &run.warnings);
    } else if (!parallel_is_stopped(parallel)) {
        fail(trial, &error);
    }
    run_free(&run);
}

void trial_run(Trial *trial, const Scenario *scenario, const Parallel *parallel) {
    run_under(trial, scenario, (Conditions){0}, parallel);
}

void trial_run_point(Trial *trial, const Scenario *scenario, const Grid *grid, size_t point,
                     Conditions conditions, const Parallel *parallel) {
    Scenario copy = scenario_copy(scenario);
    Error error;
    if (grid_apply(grid, point, &copy, &error))
        run_under(trial, &copy, conditions, parallel);
    else
        fail(trial, &error);
    scenario_free(&copy);
}

bool trial_check_script(const Trial *trial, const Grid *grid, size_t point, Error *error) {
    if (!script_caused(trial->error))
        return true;
    char *label = grid_label(grid, point);
    error_set(error, "%s: %s", label, trial->error);
    free(label);
    return false;
}

void trial_drop_unlisted_parts(Trial *trial) {
    Results *results = &trial->results;
    for (size_t i = 0; i < results->part_count; i++)
        if (part_is_listed(results, &results->parts[i]))
            return;
    free(results->parts);
    results->parts = NULL;
    results->part_count = 0;
}

void trial_free(Trial *trial) {
    free(trial->error);
    free(trial->refusal);
    results_free(&trial->results);
    notes_free(&trial->warnings);
    notes_free(&trial->basis);
    *trial = (Trial){0};
}

double trial_metric(const Trial *trial, const MetricPath *path) {
    double value = NAN;
    Error unused;
    return trial_has_results(trial) && results_find(&trial->results, path, &value, &unused) ? value
                                                                                            : NAN;
}

double trial_value(const Trial *trial, MetricId id) {
    return trial_has_results(trial) ? trial->results.metrics.of[id] : NAN;
}

json_t *json_from_trial(const Trial *trial) {
    if (!trial_has_results(trial))
        return json_null();
    json_t *metrics = json_object();
    json_put_metrics(metrics, &trial->results);
    return metrics;
}
