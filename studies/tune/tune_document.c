#include "studies/tune/tune_document.h"

#include "models/basis.h"
#include "studies/run/run_document.h"

#include <math.h>
#include <stdlib.h>

static void set_title(const Tuning *tuning, const char *title, Document *document) {
    Text text = {0};
    text_add(&text, "%s%s %s %s", title, title[0] ? ": the" : "The",
             tuning->maximizes ? "highest" : "lowest", metric_name(&tuning->objective).chars);
    for (size_t i = 0; i < tuning->standards.count; i++) {
        text_add(&text, i ? " and " : " with ");
        bound_describe(&tuning->standards.requirements[i].bound, &text);
    }
    document_set_title(document, "%s", text_chars(&text));
    text_free(&text);
}

// Whether an earlier column already shows what a requirement bounds.
static bool is_shown_already(const Tuning *tuning, size_t index) {
    const Bound *bound = &tuning->standards.requirements[index].bound;
    for (size_t i = 0; i < index; i++)
        if (bounds_share_subject(&tuning->standards.requirements[i].bound, bound))
            return true;
    return bounds_share_subject(&(Bound){.metric = tuning->objective}, bound);
}

static void add_figures(const Tuning *tuning, const Trial *trial, Table *table) {
    table_add_metric(table, tuning->objective.id, trial_metric(trial, &tuning->objective));
    for (size_t i = 0; i < tuning->standards.count; i++) {
        const Bound *bound = &tuning->standards.requirements[i].bound;
        const double value = bound_value(bound, &trial->results);
        if (!is_shown_already(tuning, i))
            table_add_shown(table, value, "%s", bound_value_shown(bound, value).chars);
    }
}

static const char *mark_of(const Tuning *tuning, const Candidate *candidate) {
    const bool is_best = candidate == tuning->candidates;
    if (candidate == tuning->safe)
        return is_best ? "best, safe" : "safe";
    return is_best ? "best" : "";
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
    for (size_t i = 0; i < tuning->standards.count; i++) {
        char *subject = bound_subject_text(&tuning->standards.requirements[i].bound);
        if (!is_shown_already(tuning, i))
            table_add_column(table, "%s", subject);
        free(subject);
    }
    table_add_column(table, "notes");
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        const Candidate *candidate = &tuning->candidates[i];
        const Assessment assessment = tuning_judge(tuning, &candidate->trial);
        table_add_point(table, &tuning->grid, candidate->point);
        add_figures(tuning, &candidate->trial, table);
        table_add_text(table, "%s", tuning->is_met ? mark_of(tuning, candidate) : assessment.why);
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
        point_set_range(bar, repeats_range(&candidate->retrials[RETRIAL_DRAWS].runs,
                                           &tuning->objective, bar->y));
        bar->is_marked = candidate == tuning_advice(tuning);
        point_label(bar, "%s", label);
        free(label);
    }
}

// Those that the user did not ask to have passed over.
static void add_passed_over(const Tuning *tuning, Text *text) {
    static const char *const causes[FLAW_COUNT] = {
        [FLAW_REFUSAL] = "settings that the engine would refuse to start with",
        [FLAW_WORK] = "rejecting or clipping requests",
        [FLAW_BREAKER] = "overloading a breaker",
        [FLAW_EXPECT] = "breaking the scenario's [expect]",
        [FLAW_SLO] = "missing a workload's SLO",
        [FLAW_OVERLOAD] = "overloading the fleet"};
    for (Flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        const size_t count = tuning->passed_over[flaw];
        if (!count || !causes[flaw])
            continue;
        text_add(text, " %s that score%s better %s passed over for %s",
                 number_count((double)count).chars, count == 1 ? "s" : "",
                 count == 1 ? "was" : "were", causes[flaw]);
        if (flaw_can_be_waived(flaw))
            text_add(text, " (--waive %s)", flaw_names[flaw]);
        text_add(text, ".");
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
        text_add(&text,
                 " %s could not run, or lack a metric; `sweep` "
                 "gives each reason.",
                 number_count((double)tuning->unable).chars);
    add_passed_over(tuning, &text);
    if (ties)
        text_add(&text,
                 " %s more tie%s with the first row; the one with the highest values is shown.",
                 number_count((double)ties).chars, ties == 1 ? "s" : "");
    document_add(document, BLOCK_PARAGRAPH, "%s", text_chars(&text));
    text_free(&text);
}

static void explain_safety(const Tuning *tuning, Document *document) {
    const Retrial *seeds = &tuning->safe->retrials[RETRIAL_SEEDS];
    const Retrial *draws = &tuning->safe->retrials[RETRIAL_DRAWS];
    Text text = {0};
    if (seeds->runs.count)
        text_add(&text, "The safe point meets the requirements on %zu of %zu fresh seeds",
                 seeds->runs.count - seeds->misses, seeds->runs.count);
    else
        text_add(&text, "Nothing here is random, so the safe point holds on any seed");
    if (draws->runs.count)
        text_add(&text, ", and on %zu of %zu plausible cards and engines.",
                 draws->runs.count - draws->misses, draws->runs.count);
    else
        text_add(&text, ". To confirm it against the model's own error too, add --draws 30.");
    document_add(document, BLOCK_PARAGRAPH, "%s", text_chars(&text));
    text_free(&text);
}

static void explain_margin(const Tuning *tuning, const SimConfig *config, Document *document) {
    if (!tuning->beyond_margin.flaw)
        document_add(document, BLOCK_PARAGRAPH,
                     "The answer still meets its requirements if every step of the real cards "
                     "takes %g%% longer.",
                     100 * MOST_SLOWDOWN);
    else
        document_add(document, BLOCK_PARAGRAPH,
                     "The answer fails if the real cards are %g%% slower: then %s.",
                     100 * (tuning->margin + SLOWDOWN_STEP), tuning->beyond_margin.why);
    if (tuning->draws)
        return;
    double median = NAN, p90 = NAN;
    for (size_t i = 0; i < config->pool_count; i++) {
        const Misfit misfit = basis_errors(&config->pools[i].deployment).misfit;
        median = fmax(median, misfit.time_median);
        p90 = fmax(p90, misfit.time_p90);
    }
    const bool is_thin = tuning->margin < median;
    if (is_thin || tuning->margin < p90)
        notes_add(&document->remarks,
                  "That margin is smaller than the model's %s error in time (%.0f%%). Measure the "
                  "answer before relying on it, or tune again with --draws 30.",
                  is_thin ? "median" : "p90", 100 * (is_thin ? median : p90));
}

static void add_canary(const Tuning *tuning, const SimConfig *config, Document *document) {
    const size_t runs = candidate_spread(tuning_advice(tuning))->count;
    document_add(document, BLOCK_TABLE, "To watch in a canary, at this load for each replica")
        ->table = tuning_canary(tuning, config);
    if (tuning->draws)
        document_explain_draws(document, runs, "");
    else if (runs)
        document_add(document, BLOCK_PARAGRAPH,
                     "These ranges hold nine seeds in ten. They leave out the model's own error.");
    if (runs)
        document_add(document, BLOCK_PARAGRAPH,
                     "If the canary misses its SLO, or is slower than these ranges, undo the "
                     "change and calibrate.");
}

static void add_rollout(const Tuning *tuning, const SimConfig *config, const Rollout *rollout,
                        Document *document) {
    document_add(document, BLOCK_PARAGRAPH,
                 "To apply it%s:", tuning->safe ? "" : " all the same, unconfirmed")
        ->stands_apart = true;
    document_add(document, BLOCK_CODE, "%s", text_chars(&rollout->apply));
    document_add(document, BLOCK_PARAGRAPH, "To undo it:");
    document_add(document, BLOCK_CODE, "%s", text_chars(&rollout->undo));
    add_canary(tuning, config, document);
}

static void add_remarks(const Tuning *tuning, const Scenario *scenario, Document *document) {
    const Trial *trial = &tuning_advice(tuning)->trial;
    if (tuning->is_stopped)
        notes_add(&document->remarks, "Interrupted: this is only the best so far.");
    else if (tuning->is_met && !tuning->safe)
        notes_add(&document->remarks,
                  "No point is safe on fresh seeds%s. Widen the grid toward more capacity, or "
                  "lengthen the run so that chance counts for less.",
                  tuning->draws ? " and draws" : "");
    if (!tuning->standards.count && isnan(trial_value(trial, METRIC_ATTAINMENT)))
        notes_add(&document->remarks, "Nothing was required, so latency counted for nothing; set "
                                      "slo_ttft and slo_tpot, or add a --require.");
    if (tuning->start.error)
        notes_add(&document->remarks,
                  "No saving is given, since the starting scenario cannot run: %s",
                  tuning->start.error);
    notes_add_all(&document->remarks, &tuning->idle_settings);
    notes_add_all(&document->remarks, &trial->results.notes);
    grid_note_overrides(&tuning->grid, scenario, &document->warnings);
    notes_add_all(&document->warnings, &trial->warnings);
}

static void describe(const Tuning *tuning, const Scenario *scenario, const SimConfig *config,
                     const Rollout *rollout, Document *document) {
    set_title(tuning, config->run.title, document);
    tuning_set_answer(tuning, scenario, document);
    add_candidates(tuning, document);
    add_bars(tuning, document);
    explain_search(tuning, document);
    if (tuning->safe)
        explain_safety(tuning, document);
    if (!isnan(tuning->margin))
        explain_margin(tuning, config, document);
    if (tuning->is_met)
        add_rollout(tuning, config, rollout, document);
    document_add_basis(document, config);
    document_add_audit(document, config);
    add_remarks(tuning, scenario, document);
    document->json = json_from_tuning(tuning, config, rollout);
    tuning_fill_csv(tuning, &document->csv);
}

bool tuning_describe(const Tuning *tuning, const Scenario *scenario, Document *document,
                     Error *error) {
    const Candidate *advice = tuning_advice(tuning);
    Scenario advised = scenario_copy(scenario);
    SimConfig config;
    const bool ok = (!advice->trial.error || FAIL(error, "%s", advice->trial.error)) &&
                    grid_apply(&tuning->grid, advice->point, &advised, error) &&
                    scenario_resolve(&advised, false, &config, NULL, error);
    if (ok) {
        Rollout rollout = rollout_plan(scenario, &advised, &config);
        describe(tuning, scenario, &config, &rollout, document);
        rollout_free(&rollout);
        config_free(&config);
    }
    scenario_free(&advised);
    return ok;
}
