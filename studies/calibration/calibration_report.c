#include "studies/calibration/calibration_report.h"

#include "report/document/json.h"
#include "studies/calibration/error_report.h"
#include "studies/calibration/tables/metric_roles.h"

#include <math.h>

static const char *const fold_names[] = {"none", "row", "model", "lab"};

static bool has_any(const Predictions *predictions) {
    return predictions->predicted && errors_summarise(predictions, &(Selection){0}).count > 0;
}

// One fitted coefficient of the card or the engine. Start with all zeros, and call next_fitted.
typedef struct {
    FitPart part;
    size_t visited;
    const Knob *knob;
    const char *name;
    double value;
    bool is_touched;
    Pinning pinning;
} Fitted;

static bool next_fitted(const Calibration *calibration, Fitted *each) {
    const Fit *fit = &calibration->fit;
    for (; each->part < FIT_LAB; each->part++, each->visited = 0) {
        const size_t subject = calibration->subjects[each->part];
        if (subject == NO_SUBJECT || each->visited == fit->unknowns.subjects[subject].knob_count)
            continue;
        each->knob = &fit->unknowns.subjects[subject].knobs[each->visited];
        each->name = each->knob->coefficient->field.name;
        each->value = fit->best.values[subject].of[each->knob->index];
        each->is_touched = objective_depends_on(fit->objective, subject, each->visited++);
        each->pinning = fit_pinning(fit, each->knob);
        return true;
    }
    return false;
}

static void add_before_and_after(const Calibration *calibration, Document *document) {
    const Measurements *set = calibration->fit.set;
    const Predictions stages[] = {{set, calibration->predicted_before, NULL},
                                  {set, calibration->predicted, NULL},
                                  {set, calibration->cross_validation.predicted, NULL}};
    const size_t stage_count = has_any(&stages[2]) ? 3 : 2;
    Table *table = &document_add(document, BLOCK_TABLE, "Median error and its p90")->table;
    table_add_columns(table, "Metric", "Rows", "Before", "p90", "Fitted", "p90", NULL);
    if (stage_count == 3)
        table_add_columns(table, "Left out", "p90", NULL);
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        const size_t count = errors_of_metric(&stages[1], id, GROUP_TABLE, NULL).count;
        if (!count || metric_weight(id) < 0.5)
            continue;
        table_add_text(table, "%s", metric_table[id].name);
        table_add_number(table, (double)count);
        for (size_t stage = 0; stage < stage_count; stage++) {
            const ErrorSummary summary = errors_of_metric(&stages[stage], id, GROUP_TABLE, NULL);
            table_add_percent(table, summary.median, false);
            table_add_percent(table, summary.p90, false);
        }
    }
}

static void add_value(Table *table, const Field *field, double value) {
    if (field->unit == UNIT_SECONDS)
        table_add_shown(table, value, "%s us", number_rounded(1e6 * value, 3).chars);
    else
        table_add_shown(table, value, "%s", quantity_rounded(value, field->unit).chars);
}

static void add_coefficients(const Calibration *calibration, Document *document) {
    Table *table = NULL;
    for (Fitted each = {0}; next_fitted(calibration, &each);) {
        if (each.pinning == NOT_PINNED)
            continue;
        if (!table) {
            table = &document_add(document, BLOCK_TABLE, "Coefficients that the data moved")->table;
            table_add_columns(table, "Coefficient", "Prior", "Fitted", "", NULL);
        }
        table_add_text(table, "%s%s", each.part == FIT_ENGINE ? "engine: " : "", each.name);
        add_value(table, &each.knob->coefficient->field, each.knob->prior);
        add_value(table, &each.knob->coefficient->field, each.value);
        table_add_text(table, "%s", pinning_names[each.pinning]);
    }
}

static void add_unpinned(const Calibration *calibration, Document *document) {
    Text loose = {0}, bounded = {0}, untouched = {0};
    for (Fitted each = {0}; next_fitted(calibration, &each);) {
        Text *names = each.pinning == AT_BOUND ? &bounded : each.is_touched ? &loose : &untouched;
        if (each.pinning >= NOT_PINNED)
            text_add(names, "%s%s%s", names->length ? ", " : "", each.name,
                     each.part == FIT_ENGINE ? " (engine)" : "");
    }
    if (loose.length)
        document_add(
            document, BLOCK_PARAGRAPH,
            "The data could not pin these down, so they stay near their starting values: %s.",
            text_chars(&loose));
    if (untouched.length)
        document_add(document, BLOCK_PARAGRAPH,
                     "No row depends on these, so they keep their starting values: %s.",
                     text_chars(&untouched));
    if (bounded.length)
        notes_add(&document->remarks,
                  "These ended on a bound, which points to a wrong datasheet figure or to a "
                  "missing term: %s.",
                  text_chars(&bounded));
    text_free(&loose);
    text_free(&bounded);
    text_free(&untouched);
}

static json_t *json_of_coefficients(const Calibration *calibration, FitPart part) {
    json_t *all = json_object();
    for (Fitted each = {.part = part}; next_fitted(calibration, &each) && each.part == part;) {
        json_t *object = json_object();
        json_put(object, "prior", json_from_number(each.knob->prior));
        json_put(object, "value", json_from_number(each.value));
        json_put(object, "status", json_from_text(pinning_names[each.pinning]));
        json_put(object, "uncertainty_left",
                 json_from_number(fit_doubt_left(&calibration->fit, each.knob)));
        json_put(all, each.name, object);
    }
    return all;
}

static json_t *json_of_comparison(const Measurements *set, const double *predicted) {
    const Predictions predictions = {set, predicted, NULL};
    if (!has_any(&predictions))
        return json_null();
    json_t *object = json_object();
    json_put_comparison(object, &predictions);
    return object;
}

static json_t *json_of_calibration(const Calibration *calibration) {
    const Measurements *set = calibration->fit.set;
    const CrossValidation *cross = &calibration->cross_validation;
    json_t *report = json_new_report();
    json_put_comparison(report, &(Predictions){set, calibration->predicted, NULL});
    json_put(report, "left_out_by", json_from_text(fold_names[cross->left_out]));
    json_put(report, "cross_validated", json_of_comparison(set, cross->predicted));
    json_put(report, "cross_validated_apart", json_of_comparison(set, cross->predicted_apart));
    json_put_path(report, "coefficients.gpu", json_of_coefficients(calibration, FIT_GPU));
    json_put_path(report, "coefficients.engine", json_of_coefficients(calibration, FIT_ENGINE));
    return report;
}

static void set_heading(const Calibration *calibration, const Predictions *judged,
                        Document *document) {
    const Fit *fit = &calibration->fit;
    const Deployment *prior = measurement_deployment(&fit->set->rows[0]);
    const bool fits[] = {calibration->subjects[FIT_GPU] != NO_SUBJECT,
                         calibration->subjects[FIT_ENGINE] != NO_SUBJECT};
    document_set_title(document, "%s%s%s fitted to %zu row%s", fits[FIT_GPU] ? prior->gpu.name : "",
                       fits[FIT_GPU] && fits[FIT_ENGINE] ? " and " : "",
                       fits[FIT_ENGINE] ? prior->engine.name : "", fit->set->row_count,
                       fit->set->row_count == 1 ? "" : "s");
    const char *where =
        judged->predicted == calibration->predicted ? "On the fitted rows, which flatters it,"
        : calibration->cross_validation.left_out == LEFT_OUT_MODEL
            ? "With each model left out of the fit in turn,"
            : "With every fifth row left out in turn, since there is only one model,";
    Text headline = {0};
    describe_headline_errors(judged, &headline);
    document_set_answer(document, "%s the median error is %s.", where, text_chars(&headline));
    text_free(&headline);
}

static void add_usage(const char *const paths[FIT_FILE_COUNT], Document *document) {
    Text flags = {0};
    for (FitPart part = 0; part < FIT_LAB; part++)
        if (paths[part])
            text_add_shell_word(&flags, part == FIT_GPU ? " --gpu " : " --engine ", paths[part]);
    if (flags.length)
        document_add(document, BLOCK_PARAGRAPH, "Use it with%s", flags.chars);
    text_free(&flags);
}

void calibration_describe(const Calibration *calibration, const char *const paths[FIT_FILE_COUNT],
                          Document *document) {
    const Measurements *set = calibration->fit.set;
    const Predictions fitted = {set, calibration->predicted, NULL},
                      left_out = {set, calibration->cross_validation.predicted, NULL};
    const Predictions apart = {set, calibration->cross_validation.predicted_apart, NULL};
    const Predictions *judged = has_any(&left_out) ? &left_out : &fitted;
    const char *suffix = judged == &left_out ? ", left out" : "";
    set_heading(calibration, judged, document);
    add_before_and_after(calibration, document);
    if (has_any(&apart))
        add_metric_errors(
            &apart, "Counted separately: left-out models whose weight format no other row has",
            document);
    add_scatter_charts(judged, suffix, document);
    add_group_errors(judged, suffix, document);
    add_worst_rows(judged, document);
    add_coefficients(calibration, document);
    add_unpinned(calibration, document);
    add_comparison_facts(set, document);
    add_usage(paths, document);
    document->json = json_of_calibration(calibration);
    comparison_to_csv(&fitted, left_out.predicted, &document->csv);
}
