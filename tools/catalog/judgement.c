#include "tools/catalog/judgement.h"

#include "base/memory.h"
#include "models/basis.h"
#include "studies/calibration/errors.h"
#include "studies/calibration/fit/cross_validation.h"
#include "studies/calibration/fit_evidence.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DRAWS = 20 };

// How far a whole lab lies from others that run the same thing, as a logarithm. A case's own labs
// show only part of it, since the fit leans toward them. Assumed: about a sensor's tolerance.
static const double lab_scatter = 0.06;

bool judgement_begin(Judgement *judgement, const Fit *fit, Error *error) {
    const Measurements *set = fit->set;
    *judgement = (Judgement){fit,
                             no_predictions(set),
                             no_predictions(set),
                             no_predictions(set),
                             no_predictions(set),
                             NEW(Range, set->reading_count)};
    return forecast_run(&(Forecast){set, fit->parallel, &fit->best, .predicted = judgement->fitted},
                        error);
}

void judgement_free(Judgement *judgement) {
    free(judgement->fitted);
    free(judgement->without_model);
    free(judgement->without_lab);
    free(judgement->without_sweeps);
    free(judgement->ranges);
}

bool *rows_of_card(const Fit *fit, size_t card) {
    bool *rows = NEW(bool, fit->set->row_count);
    for (size_t row = 0; row < fit->set->row_count; row++) {
        const size_t *subjects = fit->unknowns.rows[row].of;
        rows[row] =
            subjects[FIT_GPU] == card && fit->unknowns.subjects[subjects[FIT_ENGINE]].is_fitted;
    }
    return rows;
}

static bool is_of_case(const Measurement *row, const ErrorCase *of) {
    const Deployment *deployment = measurement_deployment(row);
    return basis_model_kind(deployment) == of->kind &&
           text_equal(deployment->engine.name, of->engine);
}

// A case with few models is fitted too well to show its scatter. Leaving each model out shows it,
// but counts the coefficients' doubts again, which draws add anyway. So the scatter is taken
// halfway.
static double *halfway_to_new_model(const Judgement *judgement) {
    double *halfway = no_predictions(judgement->fit->set);
    for (size_t i = 0; i < judgement->fit->set->reading_count; i++) {
        const double fitted = judgement->fitted[i], left_out = judgement->without_model[i];
        halfway[i] = isnan(left_out) ? fitted : sqrt(fitted * left_out);
    }
    return halfway;
}

// Takes the case's rows out of `left`.
static ErrorCase take_case(const Judgement *judgement, size_t first, bool *left) {
    const Measurements *set = judgement->fit->set;
    const Deployment *deployment = measurement_deployment(&set->rows[first]);
    ErrorCase found = {.kind = basis_model_kind(deployment)};
    snprintf(found.engine, sizeof found.engine, "%s", deployment->engine.name);
    bool *rows = NEW(bool, set->row_count);
    Notes labs = {0};
    for (size_t row = first; row < set->row_count; row++) {
        rows[row] = left[row] && is_of_case(&set->rows[row], &found);
        left[row] &= !rows[row];
        found.rows += rows[row];
        if (rows[row])
            notes_add(&labs, "%s", group_of(set, row, GROUP_LAB));
    }
    found.labs = (int64_t)labs.count;
    const double *judged = labs.count > 1 ? judgement->without_lab : judgement->without_model;
    found.left_out = labs.count > 1 ? LEFT_OUT_LAB : LEFT_OUT_MODEL;
    if (isnan(judged[set->rows[first].first_reading])) {
        judged = judgement->fitted;
        found.left_out = LEFT_OUT_NOTHING;
    }
    double *halfway = halfway_to_new_model(judgement);
    found.misfit = misfit_of(&(Testimony){judgement->fit, rows, halfway, judged},
                             USUAL_CASE_SCATTER, lab_scatter / sqrt((double)labs.count));
    free(halfway);
    notes_free(&labs);
    free(rows);
    return found;
}

void judgement_cases(const Judgement *judgement, const bool *rows, Evidence *evidence) {
    const Measurements *set = judgement->fit->set;
    bool *left = NEW(bool, set->row_count);
    for (size_t row = 0; row < set->row_count; row++)
        left[row] = rows[row] && !set->tables[set->rows[row].table].is_relative;
    for (size_t row = 0; row < set->row_count; row++)
        if (left[row] && evidence->case_count < MOST_ERROR_CASES)
            evidence->cases[evidence->case_count++] = take_case(judgement, row, left);
    free(left);
}

// Gives each left-out row the scatter that its card's file would hold without those rows.
static void find_scatters(const Judgement *judgement, const bool *left_out, Misfit *misfits) {
    const Fit *fit = judgement->fit;
    for (size_t card = 0; card < fit->unknowns.subject_count; card++) {
        bool *rows = rows_of_card(fit, card);
        for (size_t row = 0; row < fit->set->row_count; row++)
            rows[row] &= !left_out[row];
        Evidence evidence = {0};
        judgement_cases(judgement, rows, &evidence);
        for (size_t row = 0; row < fit->set->row_count; row++) {
            const Deployment *deployment = measurement_deployment(&fit->set->rows[row]);
            if (fit->unknowns.rows[row].of[FIT_GPU] == card)
                misfits[row] = cases_scatter(evidence.cases, evidence.case_count,
                                             basis_model_kind(deployment), deployment->engine.name);
        }
        free(rows);
    }
}

// Marks the rows of the group that `first` opens, and says whether any of them should be judged.
static bool mark_group(const Measurements *set, size_t first, Grouping grouping, bool *left_out) {
    const char *group = group_of(set, first, grouping);
    bool has_level = false, has_curve = false;
    for (size_t index = 0; index < set->row_count; index++) {
        const Measurement *row = &set->rows[index];
        const PoolConfig *pool = row->config.pools;
        const bool is_swept = row->curve || !isnan(pool->clock.value);
        left_out[index] = text_equal(group, group_of(set, index, grouping)) &&
                          (grouping != GROUP_GPU || is_swept);
        has_level |= left_out[index] && !set->tables[row->table].is_relative;
        has_curve |= left_out[index] && row->curve && !isnan(pool->power_cap.value);
    }
    return grouping == GROUP_GPU ? has_curve : has_level;
}

static bool leave_out_each(const Judgement *judgement, Grouping grouping, Forecast forecast,
                           Error *error) {
    const Measurements *set = judgement->fit->set;
    bool *left_out = NEW(bool, set->row_count), ok = true;
    Misfit *misfits = NEW(Misfit, set->row_count);
    forecast.misfits = misfits;
    for (size_t row = 0; ok && row < set->row_count; row++) {
        if (!opens_group(set, row, grouping) || !mark_group(set, row, grouping, left_out))
            continue;
        fprintf(stderr, "Leaving out the %s %s\n", grouping_names[grouping],
                group_of(set, row, grouping));
        if (forecast.draws)
            find_scatters(judgement, left_out, misfits);
        ok = forecast_left_out(judgement->fit, left_out, forecast, error);
    }
    free(left_out);
    free(misfits);
    return ok;
}

bool judgement_leave_out(Judgement *judgement, Error *error) {
    const Forecast by_lab = {
        .draws = DRAWS, .predicted = judgement->without_lab, .ranges = judgement->ranges};
    return leave_out_each(judgement, GROUP_GPU, (Forecast){.predicted = judgement->without_sweeps},
                          error) &&
           leave_out_each(judgement, GROUP_MODEL, (Forecast){.predicted = judgement->without_model},
                          error) &&
           leave_out_each(judgement, GROUP_LAB, by_lab, error);
}
