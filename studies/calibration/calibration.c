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

const char *const pinning_names[] = {"pinned", "loosely pinned", "not pinned", "at its bound"};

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
                  "With so few rows (%zu), the fit mostly keeps its priors, and holds only for "
                  "loads like theirs.",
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

static bool set_up(const CalibrationOptions *options, Fit *fit, Notes *notes, Error *error) {
    const Deployment *first = measurement_deployment(&fit->set->rows[0]);
    fit->prior = (Candidate){.gpu = first->gpu, .engine = first->engine};
    for (FitPart part = 0; part < FIT_PART_COUNT; part++) {
        fit->prior.is_fitted[part] = options->fits[part];
        if (options->fits[part] && !check_one_prior(fit->set, part, error))
            return false;
    }
    return check_enough_rows(fit->set, notes, error) &&
           (coefficients_list(&fit->prior, options->held, &fit->coefficients, error) ||
            FAIL_AT(error, "--hold"));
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

static void announce(const Watcher *watcher, const char *stage) {
    if (watcher->on_stage)
        watcher->on_stage(watcher->user, stage);
}

bool calibrate(const Measurements *set, const CalibrationOptions *options, const Watcher *watcher,
               Calibration *calibration, Notes *notes, Error *error) {
    *calibration = (Calibration){.fit = {.set = set, .watcher = watcher},
                                 .predicted_before = NEW(double, set->reading_count),
                                 .predicted = NEW(double, set->reading_count)};
    Fit *fit = &calibration->fit;
    if (!set_up(options, fit, notes, error))
        return false;
    announce(watcher, "fitting");
    if (!predict_all(set, NULL, watcher, calibration->predicted_before, error) ||
        !fit_run(fit, error))
        return false;
    for (size_t row = 0; row < set->row_count; row++)
        keep_predictions(set, row, surrogate_metrics(fit->surrogate, row), calibration->predicted);
    scale_relative_tables(set, calibration->predicted_before, NULL);
    scale_relative_tables(set, calibration->predicted, notes);
    note_outliers(calibration, notes);
    if (!options->skips_cross_validation) {
        announce(watcher, "cross-validating");
        if (!cross_validate(fit, &calibration->cross_validation, error))
            return false;
    }
    if (options->paths[FIT_GPU])
        catalog_name_of_file(options->paths[FIT_GPU], fit->best.gpu.name);
    if (options->paths[FIT_ENGINE])
        catalog_name_of_file(options->paths[FIT_ENGINE], fit->best.engine.name);
    fit_record_evidence(calibration);
    return true;
}

void calibration_free(Calibration *calibration) {
    fit_free(&calibration->fit);
    cross_validation_free(&calibration->cross_validation);
    free(calibration->predicted_before);
    free(calibration->predicted);
}

// By how much of the prior's standard deviation is left.
Pinning calibration_pinning(const Calibration *calibration, size_t index) {
    const Fit *fit = &calibration->fit;
    if (fit->deviations[index] < 0.9 || fabs(fit->coordinates[index]) > 0.5)
        if (coefficient_is_at_bound(&fit->coefficients.items[index], fit->coordinates[index]))
            return AT_BOUND;
    return fit->deviations[index] < 0.5   ? PINNED
           : fit->deviations[index] < 0.9 ? PINNED_LOOSELY
                                          : NOT_PINNED;
}
