#include "studies/tune/tune_document.h"

#include "models/basis.h"
#include "studies/run/run_document.h"
#include "studies/tune/deploy.h"

#include <math.h>
#include <stdlib.h>

static void set_title(const Tuning *tuning, const char *title, Document *document) {
    Text text = {0};
    text_add(&text, "%s%s %s %s", title, title[0] ? ": the" : "The",
             tuning->maximizes ? "highest" : "lowest", metric_name(&tuning->objective).chars);
    for (size_t i = 0; i < tuning->requirement_count; i++) {
        text_add(&text, i ? " and " : " with ");
        bound_describe(&tuning->requirements[i], &text);
    }
    document_set_title(document, "%s", text_chars(&text));
    text_free(&text);
}

static NumberText objective_shown(const Tuning *tuning, const Trial *trial) {
    return metric_shown(tuning->objective.id, trial_metric(trial, &tuning->objective), 3);
}

static void add_saving(const Tuning *tuning, Text *text) {
    const double saving = tuning_saving(tuning);
    if (isnan(saving))
        return;
    if (saving == 0)
        text_add(text, ", the same as the starting scenario");
    else
        text_add(text, ", %s %s than the starting scenario's %s",
                 quantity_rounded(fabs(saving), UNIT_FRACTION).chars,
                 (saving > 0) == tuning->maximizes ? "more" : "less",
                 objective_shown(tuning, &tuning->start).chars);
    if (tuning_broken(tuning, &tuning->start))
        text_add(text, ", which misses the requirements");
}

// Turning requests away flatters both energy and latency.
static void add_caveat(const Trial *trial, Text *text) {
    const double rejected = trial_value(trial, METRIC_REJECTED);
    if (rejected > 0)
        text_add(text, ". But it rejects %s of the requests",
                 SHOW(rejected / trial_value(trial, METRIC_OFFERED), UNIT_FRACTION));
    else if (trial->results.is_overloaded)
        text_add(text, ". But there the fleet is overloaded");
}

static void set_answer(const Tuning *tuning, Document *document) {
    const Trial *trial = &tuning->candidates->trial;
    const Bound *broken = tuning_broken(tuning, trial);
    char *label = grid_label(&tuning->grid, tuning->candidates->point);
    const bool is_partial = tuning->visited < grid_size(&tuning->grid);
    Text text = {0};
    if (broken) {
        char *subject = bound_subject_text(broken);
        text_add(&text, "Nothing %smeets the requirements. The nearest miss is %s, where %s is %s",
                 is_partial ? "that was tried " : "", label, subject,
                 bound_value_shown(broken, trial_bounded_value(trial, broken)).chars);
        free(subject);
    } else {
        text_add(&text, "The best %sis %s: %s", is_partial ? "found " : "", label,
                 objective_shown(tuning, trial).chars);
        add_saving(tuning, &text);
        add_caveat(trial, &text);
    }
    document_set_answer(document, "%s.", text_chars(&text));
    text_free(&text);
    free(label);
}

// Whether an earlier column already shows what a requirement bounds.
static bool is_shown_already(const Tuning *tuning, size_t index) {
    const Bound *bound = &tuning->requirements[index];
    for (size_t i = 0; i < index; i++)
        if (bounds_share_subject(&tuning->requirements[i], bound))
            return true;
    return bounds_share_subject(&(Bound){.metric = tuning->objective}, bound);
}

static void add_figures(const Tuning *tuning, const Trial *trial, Table *table) {
    table_add_metric(table, tuning->objective.id, trial_metric(trial, &tuning->objective));
    for (size_t i = 0; i < tuning->requirement_count; i++) {
        const Bound *bound = &tuning->requirements[i];
        const double value = trial_bounded_value(trial, bound);
        if (!is_shown_already(tuning, i))
            table_add_shown(table, value, "%s", bound_value_shown(bound, value).chars);
    }
}

static void add_candidates(const Tuning *tuning, Document *document) {
    Table *table =
        &document_add(document, BLOCK_TABLE, "%s",
                      tuning->is_met ? "The best, and the runners-up" : "The nearest misses")
             ->table;
    for (size_t i = 0; i < tuning->grid.count; i++)
        table_add_column(table, "%s", tuning->grid.variations[i].key);
    table_add_column(table, "%s",
                     text_equal(metric_table[tuning->objective.id].unit, "J/token")
                         ? "J/token"
                         : metric_name(&tuning->objective).chars);
    for (size_t i = 0; i < tuning->requirement_count; i++) {
        char *subject = bound_subject_text(&tuning->requirements[i]);
        if (!is_shown_already(tuning, i))
            table_add_column(table, "%s", subject);
        free(subject);
    }
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        table_add_point(table, &tuning->grid, tuning->candidates[i].point);
        add_figures(tuning, &tuning->candidates[i].trial, table);
    }
}

static void add_bars(const Tuning *tuning, Document *document) {
    Block *block = document_add_chart(document, CHART_BARS, metric_name(&tuning->objective).chars,
                                      "", metric_table[tuning->objective.id].unit);
    Series *series = chart_add_series(&block->chart, metric_name(&tuning->objective).chars);
    const double start = trial_metric(&tuning->start, &tuning->objective);
    block->is_page_only = true;
    if (!isnan(start))
        point_label(series_add(series, 0, start), "starting scenario");
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        const Candidate *candidate = &tuning->candidates[i];
        char *label = grid_label(&tuning->grid, candidate->point);
        Point *bar = series_add(series, (double)series->count,
                                trial_metric(&candidate->trial, &tuning->objective));
        bar->is_marked = i == 0;
        point_label(bar, "%s", label);
        free(label);
    }
}

static void explain_search(const Tuning *tuning, Document *document) {
    const size_t size = grid_size(&tuning->grid), ties = tuning->candidates->ties;
    Text text = {0};
    if (size == 1)
        text_add(&text, "There was only one point to try.");
    else if (tuning->visited == size)
        text_add(&text, "Every one of the %s points was tried.", number_count((double)size).chars);
    else
        text_add(&text, "%s of the %s points were tried; %s.",
                 number_count((double)tuning->visited).chars, number_count((double)size).chars,
                 size <= MOST_EXHAUSTIVE_POINTS ? "--exhaustive tries them all"
                                                : "a better one may remain");
    if (tuning->unable)
        text_add(&text, " %s could not run, or lack a metric; `sweep` gives each reason.",
                 number_count((double)tuning->unable).chars);
    if (ties)
        text_add(&text,
                 " %s more tie%s with the first row; the one with the highest values is shown.",
                 number_count((double)ties).chars, ties == 1 ? "s" : "");
    document_add(document, BLOCK_PARAGRAPH, "%s", text_chars(&text));
    text_free(&text);
}

static void explain_margin(const Tuning *tuning, const SimConfig *config, Document *document) {
    Text text = {0};
    if (!tuning->first_to_break)
        text_add(&text,
                 "The answer still meets its requirements if every step of the real cards "
                 "takes %g%% longer",
                 100 * MOST_SLOWDOWN);
    else if (tuning->margin == 0)
        text_add(&text, "If the real cards are even %g%% slower, the answer fails ",
                 100 * SLOWDOWN_STEP);
    else
        text_add(&text, "The real cards could be %g%% slower before the answer fails ",
                 100 * tuning->margin);
    if (tuning->first_to_break)
        bound_describe(tuning->first_to_break, &text);
    document_add(document, BLOCK_PARAGRAPH, "%s.", text_chars(&text));
    text_free(&text);
    double median = NAN, p90 = NAN;
    for (size_t i = 0; i < config->pool_count; i++) {
        const Evidence *evidence = basis_evidence(&config->pools[i].deployment);
        median = fmax(median, evidence ? evidence->time_median : NAN);
        p90 = fmax(p90, evidence ? evidence->time_p90 : NAN);
    }
    const bool is_thin = tuning->margin < median;
    if (is_thin || tuning->margin < p90)
        notes_add(&document->remarks,
                  "That margin is inside the model's %s error in time (%.0f%%). Measure the "
                  "answer before relying on it, or tune again with tighter requirements.",
                  is_thin ? "median" : "p90", 100 * (is_thin ? median : p90));
}

static void add_remarks(const Tuning *tuning, Document *document) {
    const Trial *trial = &tuning->candidates->trial;
    if (tuning->is_stopped)
        notes_add(&document->remarks, "Interrupted: this is only the best so far.");
    if (!tuning->requirement_count)
        notes_add(&document->remarks, "Nothing was required, so latency counted for nothing; add "
                                      "--require 'slo.attainment >= 0.99' or the like.");
    if (tuning->start.error)
        notes_add(&document->remarks,
                  "No saving is given, since the starting scenario cannot run: %s",
                  tuning->start.error);
    notes_add_all(&document->remarks, &trial->results.notes);
    notes_add_all(&document->warnings, &trial->warnings);
}

static void describe(const Tuning *tuning, const Scenario *best, const SimConfig *config,
                     Document *document) {
    Text commands = {0};
    deploy_commands(best, config, &commands);
    set_title(tuning, config->run.title, document);
    set_answer(tuning, document);
    add_candidates(tuning, document);
    add_bars(tuning, document);
    explain_search(tuning, document);
    if (!isnan(tuning->margin))
        explain_margin(tuning, config, document);
    if (tuning->is_met) {
        document_add(document, BLOCK_PARAGRAPH, "To apply it:");
        document_add(document, BLOCK_CODE, "%s", text_chars(&commands));
    }
    document_add_basis(document, config);
    document_add_audit(document, config);
    add_remarks(tuning, document);
    document->json = json_from_tuning(tuning, config, text_chars(&commands));
    tuning_fill_csv(tuning, &document->csv);
    text_free(&commands);
}

bool tuning_describe(const Tuning *tuning, const Scenario *scenario, Document *document,
                     Error *error) {
    Scenario best = scenario_copy(scenario);
    SimConfig config;
    const char *failure = tuning->candidates->trial.error;
    const bool ok = (!failure || FAIL(error, "%s", failure)) &&
                    grid_apply(&tuning->grid, tuning->candidates->point, &best, error) &&
                    scenario_resolve(&best, false, &config, NULL, error);
    if (ok) {
        describe(tuning, &best, &config, document);
        config_free(&config);
    }
    scenario_free(&best);
    return ok;
}
