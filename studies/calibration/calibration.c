#include "studies/calibration/calibration.h"

#include "base/memory.h"
#include "base/output_file.h"
#include "models/catalog.h"
#include "studies/calibration/errors.h"
#include "studies/calibration/fit_evidence.h"
#include "studies/calibration/tables/metric_roles.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// How far a user's own repeats are expected to differ, as a logarithm. Assumed.
static const double usual_scatter = 0.03;

static bool row_can_be_fitted(const Measurements *set, const Measurement *row) {
    for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++)
        if (metric_role(set->readings[i].metric) != SHOWS_NOTHING)
            return true;
    return false;
}

// A replayed trace passes through many batch sizes, so one such row already says something.
static bool check_enough_rows(const Measurements *set, Notes *notes, Error *error) {
    size_t count = 0;
    bool has_replay = false;
    for (const Measurement *row = set->rows; row < set->rows + set->row_count; row++) {
        if (!row_can_be_fitted(set, row))
            continue;
        count++;
        has_replay |= measurement_is_replay(row);
    }
    if (count < FEWEST_ROWS && !has_replay)
        return FAIL(error,
                    "%s: too few rows to fit: %zu with a latency, a throughput or a GPU's power or "
                    "energy, where at least %d are needed. Measure more loads and caps, or use "
                    "`validate` to compare these",
                    set->tables[0].path, count, FEWEST_ROWS);
    if (count < FEWEST_ROWS)
        notes_add(notes,
                  "With so few rows (%zu), the fit stays near its starting values, and holds only "
                  "for loads like those measured.",
                  count);
    return true;
}

static bool check_one_prior(const Measurements *set, FitPart part, Error *error) {
    const char *setting = part == FIT_GPU ? "gpu" : "engine";
    const PoolConfig *first = set->rows[0].config.pools;
    for (const Measurement *row = set->rows; row < set->rows + set->row_count; row++) {
        const PoolConfig *other = row->config.pools;
        const char *expected = part == FIT_GPU ? first->gpu : first->engine;
        const char *found = part == FIT_GPU ? other->gpu : other->engine;
        if (row->config.pool_count > 1) {
            error_set(error, "this row has several pools, and a fit is for one; measure each by "
                             "itself, or use `validate` to compare these");
            return measurement_fail_at(set, row, error);
        }
        if (text_same_name(expected, found) || paths_same_file(expected, found))
            continue;
        error_set(
            error,
            "%s is %s here but %s above, and a fit is for one; choose its rows with --where %s=%s",
            setting, found, expected, setting, expected);
        return measurement_fail_at(set, row, error);
    }
    return true;
}

const void *calibration_part(const Calibration *calibration, FitPart part) {
    return part == FIT_GPU ? (const void *)&calibration->gpu : (const void *)&calibration->engine;
}

static bool set_up(const CalibrationOptions *options, Calibration *calibration, Notes *notes,
                   Error *error) {
    Fit *fit = &calibration->fit;
    calibration->gpu = measurement_deployment(&fit->set->rows[0])->gpu;
    calibration->engine = measurement_deployment(&fit->set->rows[0])->engine;
    for (FitPart part = 0; part < FIT_LAB; part++) {
        calibration->subjects[part] =
            options->fits[part] ? fit->unknowns.subject_count : NO_SUBJECT;
        if (!options->fits[part])
            continue;
        if (!check_one_prior(fit->set, part, error))
            return false;
        unknowns_add(&fit->unknowns, part, NULL, "", calibration_part(calibration, part));
    }
    // A factor on the engine's times cannot be told from the times themselves.
    char *held =
        text_format("%s%s", options->held,
                    options->fits[FIT_GPU] && options->fits[FIT_ENGINE] ? ",host_slowdown" : "");
    const bool ok =
        check_enough_rows(fit->set, notes, error) &&
        (unknowns_finish(&fit->unknowns, fit->set, held, error) || FAIL_AT(error, "--hold"));
    free(held);
    return ok;
}

// A coefficient that these rows say nothing about keeps the doubts that it came with.
static void take_fitted(const Fit *fit, size_t index, void *object, Doubts *doubts) {
    const Subject *subject = &fit->unknowns.subjects[index];
    values_apply(subject->part, &fit->best.values[index], object);
    for (size_t i = 0; i < subject->knob_count; i++) {
        const size_t place = subject->knobs[i].index;
        if (objective_depends_on(fit->objective, index, i))
            memcpy(doubts->along[place], fit->best.doubts[index].along[place],
                   sizeof doubts->along[place]);
    }
}

static void record_evidence(const CalibrationOptions *options, Calibration *calibration) {
    const Predictions left_out = {calibration->fit.set, calibration->cross_validation.predicted,
                                  NULL};
    const bool has_left_out =
        left_out.predicted && errors_summarise(&left_out, &(Selection){0}).count;
    const Testimony testimony = {&calibration->fit, NULL, calibration->predicted,
                                 has_left_out ? left_out.predicted : calibration->predicted};
    Evidence evidence = evidence_of(&testimony, usual_scatter);
    record_bases(&testimony, &calibration->gpu);
    // So few rows can be matched exactly, which says nothing about any other.
    if (evidence.rows < FEWEST_ROWS)
        evidence.misfit = (Misfit){NAN, NAN, NAN, NAN, NAN, NAN};
    if (options->paths[FIT_GPU]) {
        catalog_name_of_file(options->paths[FIT_GPU], calibration->gpu.name);
        snprintf(evidence.cards, sizeof evidence.cards, "%s", calibration->gpu.name);
    }
    if (options->paths[FIT_ENGINE]) {
        catalog_name_of_file(options->paths[FIT_ENGINE], calibration->engine.name);
        snprintf(evidence.engines, sizeof evidence.engines, "%s", calibration->engine.name);
    }
    calibration->gpu.evidence = calibration->engine.evidence = evidence;
}

static void note_outliers(const Calibration *calibration, Notes *notes) {
    const Measurements *set = calibration->fit.set;
    const Measurement *first = NULL;
    size_t count = 0;
    for (const Measurement *row = set->rows; row < set->rows + set->row_count; row++) {
        bool is_outlier = false;
        for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++)
            is_outlier |= metric_weight(set->readings[i].metric) == 1 &&
                          fabs(log2(calibration->predicted[i] / set->readings[i].measured)) > 1;
        if (is_outlier && count++ == 0)
            first = row;
    }
    if (first)
        notes_add(notes,
                  "The fit misses %zu of %zu rows by more than a factor of two, first %s:%" PRId64
                  "; check their settings and units.",
                  count, set->row_count, set->tables[first->table].path, first->line);
}

static void announce(const CalibrationOptions *options, const char *stage) {
    if (options->on_stage)
        options->on_stage(stage);
}

bool calibrate(const Measurements *set, const CalibrationOptions *options, const Parallel *parallel,
               Calibration *calibration, Notes *notes, Error *error) {
    *calibration = (Calibration){.fit = {.set = set, .parallel = parallel},
                                 .predicted_before = no_predictions(set),
                                 .predicted = no_predictions(set)};
    Fit *fit = &calibration->fit;
    if (!set_up(options, calibration, notes, error))
        return false;
    announce(options, "fitting");
    if (!forecast_run(&(Forecast){set, parallel, .predicted = calibration->predicted_before},
                      error) ||
        !fit_run(fit, error) ||
        !forecast_run(&(Forecast){set, parallel, &fit->best, .predicted = calibration->predicted},
                      error))
        return false;
    if (options->fits[FIT_GPU])
        take_fitted(fit, calibration->subjects[FIT_GPU], &calibration->gpu,
                    &calibration->gpu.doubts);
    if (options->fits[FIT_ENGINE])
        take_fitted(fit, calibration->subjects[FIT_ENGINE], &calibration->engine,
                    &calibration->engine.doubts);
    scale_relative_tables(set, calibration->predicted_before, NULL, NULL);
    scale_relative_tables(set, calibration->predicted, NULL, notes);
    note_outliers(calibration, notes);
    if (!options->skips_cross_validation) {
        announce(options, "cross-validating");
        if (!cross_validate(fit, &calibration->cross_validation, error))
            return false;
    }
    record_evidence(options, calibration);
    return true;
}

void calibration_free(Calibration *calibration) {
    fit_free(&calibration->fit);
    cross_validation_free(&calibration->cross_validation);
    free(calibration->predicted_before);
    free(calibration->predicted);
}
