// A tuning as JSON and as CSV.
#include "studies/run/run_data.h"
#include "studies/tune/tune_document.h"

#include <math.h>
#include <stdlib.h>

double tuning_saving(const Tuning *tuning) {
    const double start = trial_metric(&tuning->start, &tuning->objective);
    const double best = trial_metric(&tuning->candidates->trial, &tuning->objective);
    return start == 0 ? NAN : (tuning->maximizes ? best - start : start - best) / fabs(start);
}

static json_t *json_from_outcome(const Tuning *tuning, const Trial *trial) {
    json_t *object = json_object();
    json_put(object, "meets_requirements", json_boolean(!tuning_broken(tuning, trial)));
    json_put(object, "metrics", json_from_trial(trial));
    return object;
}

static json_t *json_from_candidate(const Tuning *tuning, const Candidate *candidate) {
    json_t *object = json_object();
    json_put(object, "settings", json_from_point(&tuning->grid, candidate->point));
    json_object_update_new(object, json_from_outcome(tuning, &candidate->trial));
    return object;
}

static json_t *json_from_requirements(const Tuning *tuning) {
    json_t *requirements = json_array();
    for (size_t i = 0; i < tuning->requirement_count; i++) {
        const Bound *bound = &tuning->requirements[i];
        const double value = trial_bounded_value(&tuning->candidates->trial, bound);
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

json_t *json_from_tuning(const Tuning *tuning, const SimConfig *best, const char *commands) {
    json_t *report = json_new_report(), *others = json_array();
    json_t *first = json_from_candidate(tuning, tuning->candidates);
    for (size_t i = 1; i < tuning->candidate_count; i++)
        json_array_append_new(others, json_from_candidate(tuning, &tuning->candidates[i]));
    json_put(report, tuning->maximizes ? "maximize" : "minimize",
             json_from_text(metric_name(&tuning->objective).chars));
    json_put(report, "best", tuning->is_met ? first : json_null());
    json_put(report, "nearest_miss", tuning->is_met ? json_null() : first);
    json_put(report, "requirements", json_from_requirements(tuning));
    json_put(report, "saving", json_from_number(tuning->is_met ? tuning_saving(tuning) : NAN));
    json_put(report, "slowdown_margin", json_from_number(tuning->margin));
    json_put(report, "commands", tuning->is_met ? json_from_text(commands) : json_null());
    json_put_path(report, "search.points", json_integer((json_int_t)grid_size(&tuning->grid)));
    json_put_path(report, "search.visited", json_integer((json_int_t)tuning->visited));
    json_put_path(report, "search.complete", json_boolean(!tuning->is_stopped));
    json_put(report, "runners_up", others);
    json_put(report, "start",
             trial_has_results(&tuning->start) ? json_from_outcome(tuning, &tuning->start)
                                               : json_null());
    json_put(report, "settings", json_from_settings(best));
    json_put(report, "basis", json_from_basis(best));
    return report;
}

void tuning_fill_csv(const Tuning *tuning, Table *table) {
    MetricList metrics = {0};
    metric_list_add_results(&metrics, &tuning->candidates->trial.results);
    for (size_t i = 0; i < tuning->grid.count; i++)
        table_add_column(table, "%s", tuning->grid.variations[i].key);
    for (size_t i = 0; i < metrics.count; i++)
        table_add_column(table, "%s", metric_name(&metrics.items[i]).chars);
    table_add_column(table, "note_meets_requirements");
    for (size_t row = 0; row < tuning->candidate_count; row++) {
        const Candidate *candidate = &tuning->candidates[row];
        json_t *settings = json_from_point(&tuning->grid, candidate->point);
        table_add_settings(table, settings);
        json_decref(settings);
        for (size_t i = 0; i < metrics.count; i++)
            table_add_number(table, trial_metric(&candidate->trial, &metrics.items[i]));
        table_add_text(table, "%s", toggle_names[tuning->is_met]);
    }
    metric_list_free(&metrics);
}
