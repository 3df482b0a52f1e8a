// A tuning as JSON and as CSV.
#include "studies/trials/later_columns.h"
#include "studies/trials/run_data.h"
#include "studies/tune/tune_document.h"

#include <math.h>
#include <stdlib.h>

static json_t *json_from_outcome(const Tuning *tuning, const Trial *trial) {
    const Assessment assessment = tuning_judge(tuning, trial);
    json_t *object = json_object();
    json_put(object, "meets_requirements", json_boolean(!assessment.flaw));
    json_put(object, "why", assessment.why[0] ? json_from_text(assessment.why) : json_null());
    json_put(object, "metrics", json_from_trial(trial));
    return object;
}

static json_t *json_from_candidate(const Tuning *tuning, const Candidate *candidate) {
    json_t *object = json_object();
    json_put(object, "settings", json_from_point(&tuning->grid, candidate->point));
    json_object_update_new(object, json_from_outcome(tuning, &candidate->trial));
    return object;
}

static json_t *json_from_draws(const Candidate *candidate) {
    return json_from_repeats(&candidate->retrials[RETRIAL_DRAWS].runs, &candidate->trial.results);
}

// The best or the safe one.
static json_t *json_from_choice(const Tuning *tuning, const Candidate *candidate) {
    static const char *const keys[] = {"fresh_seeds", "draws"};
    if (!candidate)
        return json_null();
    json_t *object = json_from_candidate(tuning, candidate);
    json_put(object, "saving", json_from_number(tuning_saving(tuning, candidate)));
    json_put(object, "saving_range", json_from_range(tuning_saving_range(tuning, candidate)));
    for (int kind = 0; kind < RETRIAL_KIND_COUNT; kind++) {
        const Retrial *retrial = &candidate->retrials[kind];
        json_put(object, keys[kind],
                 json_pack("{sIsI}", "count", (json_int_t)retrial->runs.count, "misses",
                           (json_int_t)retrial->misses));
    }
    if (tuning->draws)
        json_put(object, "ranges", json_from_draws(candidate));
    return object;
}

static json_t *json_from_requirements(const Tuning *tuning) {
    json_t *requirements = json_array();
    for (size_t i = 0; i < tuning->standards.count; i++) {
        const Bound *bound = &tuning->standards.requirements[i].bound;
        const double value = bound_value(bound, &tuning->candidates->trial.results);
        json_t *object = json_object();
        char *subject = bound_subject_text(bound);
        json_put(object, "metric", json_from_text(subject));
        json_put(object, "low", json_from_number(bound->low));
        json_put(object, "high", json_from_number(bound->high));
        json_put(object, "value", json_from_number(value));
        json_put(object, "passed", json_boolean(bound_holds(bound, value)));
        json_array_append_new(requirements, object);
        free(subject);
    }
    return requirements;
}

static void put_advice(json_t *report, const Tuning *tuning, const SimConfig *config,
                       const Rollout *rollout) {
    const bool is_met = tuning->is_met;
    Table canary = tuning_canary(tuning, config);
    json_put(report, "saving",
             json_from_number(is_met ? tuning_saving(tuning, tuning->candidates) : NAN));
    json_put(report, "margin_cost", json_from_number(tuning_margin_cost(tuning)));
    json_put(report, "slowdown_margin", json_from_number(tuning->margin));
    json_put(report, "commands",
             is_met ? json_from_text(text_chars(&rollout->apply)) : json_null());
    json_put(report, "undo", is_met ? json_from_text(text_chars(&rollout->undo)) : json_null());
    json_put(report, "canary", is_met ? json_from_table(&canary) : json_null());
    if (tuning->draws)
        json_put(report, "ranges", json_from_draws(tuning_advice(tuning)));
    table_free(&canary);
}

json_t *json_from_tuning(const Tuning *tuning, const SimConfig *config, const Rollout *rollout) {
    json_t *report = json_new_report(), *others = json_array();
    for (size_t i = 1; i < tuning->candidate_count; i++)
        json_array_append_new(others, json_from_candidate(tuning, &tuning->candidates[i]));
    json_put(report, tuning->maximizes ? "maximize" : "minimize",
             json_from_text(metric_name(&tuning->objective).chars));
    json_put(report, "safe", json_from_choice(tuning, tuning->safe));
    json_put(report, "best", json_from_choice(tuning, tuning->is_met ? tuning->candidates : NULL));
    json_put(report, "nearest_miss",
             tuning->is_met ? json_null() : json_from_candidate(tuning, tuning->candidates));
    json_put(report, "requirements", json_from_requirements(tuning));
    put_advice(report, tuning, config, rollout);
    json_put_path(report, "search.points", json_integer((json_int_t)grid_size(&tuning->grid)));
    json_put_path(report, "search.visited", json_integer((json_int_t)tuning->visited));
    json_put_path(report, "search.complete", json_boolean(!tuning->is_stopped));
    json_put(report, "runners_up", others);
    json_put(report, "start",
             trial_has_results(&tuning->start) ? json_from_outcome(tuning, &tuning->start)
                                               : json_null());
    json_put(report, "settings", json_from_settings(config));
    json_put(report, "basis", json_from_basis(config));
    return report;
}

void tuning_fill_csv(const Tuning *tuning, Table *table) {
    MetricList metrics = {0};
    metric_list_add_results(&metrics, &tuning->candidates->trial.results);
    for (size_t i = 0; i < tuning->grid.count; i++)
        table_add_column(table, "%s", tuning->grid.variations[i].key);
    for (size_t i = 0; i < metrics.count; i++)
        table_add_column(table, "%s", metric_name(&metrics.items[i]).chars);
    table_add_columns(table, "note_meets_requirements", "note_safe", NULL);
    if (tuning->draws)
        table_add_range_columns(table, &metrics);
    for (size_t row = 0; row < tuning->candidate_count; row++) {
        const Candidate *candidate = &tuning->candidates[row];
        json_t *settings = json_from_point(&tuning->grid, candidate->point);
        table_add_settings(table, settings);
        json_decref(settings);
        for (size_t i = 0; i < metrics.count; i++)
            table_add_number(table, trial_metric(&candidate->trial, &metrics.items[i]));
        table_add_text(table, "%s", toggle_names[tuning->is_met]);
        table_add_text(table, "%s", toggle_names[candidate == tuning->safe]);
        if (tuning->draws)
            table_add_ranges(table, &metrics, &candidate->retrials[RETRIAL_DRAWS].runs,
                             &candidate->trial.results);
    }
    later_columns_put_last(table, tuning->grid.count);
    metric_list_free(&metrics);
}
