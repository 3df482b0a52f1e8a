#include "studies/calibration/fit/cross_validation.h"

#include "base/memory.h"
#include "studies/calibration/errors.h"

#include <math.h>
#include <stdlib.h>

enum { ROW_FOLDS = 5 };

static bool is_absolute(const Measurements *set, size_t row) {
    return !set->tables[set->rows[row].table].is_relative;
}

static bool same_model(const Measurements *set, size_t a, size_t b) {
    return text_equal(group_of(set, a, GROUP_MODEL), group_of(set, b, GROUP_MODEL));
}

static LeftOut choose_folds(const Measurements *set) {
    size_t count = 0, first = 0;
    for (size_t row = 0; row < set->row_count; row++) {
        if (!is_absolute(set, row))
            continue;
        if (count++ == 0)
            first = row;
        if (!same_model(set, first, row))
            return LEFT_OUT_MODEL;
    }
    return count >= ROW_FOLDS ? LEFT_OUT_ROWS : LEFT_OUT_NOTHING;
}

static bool format_is_shared(const Measurements *set, size_t row) {
    const WeightFormat format = measurement_deployment(&set->rows[row])->weight_format;
    for (size_t other = 0; other < set->row_count; other++)
        if (measurement_deployment(&set->rows[other])->weight_format == format &&
            !same_model(set, row, other))
            return true;
    return false;
}

// Marks the fold that begins at this row; false if it holds nothing to predict.
static bool mark_fold(const Measurements *set, LeftOut folds, size_t first, bool *left_out) {
    if (folds == LEFT_OUT_MODEL ? !opens_group(set, first, GROUP_MODEL) : first >= ROW_FOLDS)
        return false;
    bool has_absolute = false;
    for (size_t row = 0; row < set->row_count; row++) {
        left_out[row] =
            folds == LEFT_OUT_MODEL ? same_model(set, first, row) : row % ROW_FOLDS == first;
        has_absolute |= left_out[row] && is_absolute(set, row);
    }
    return has_absolute;
}

bool forecast_left_out(const Fit *fit, const bool *left_out, Forecast forecast, Error *error) {
    FitCandidate candidate = fit_without(fit, left_out);
    forecast.set = fit->set;
    forecast.parallel = fit->parallel;
    forecast.candidate = &candidate;
    forecast.taken = left_out;
    const bool ok = forecast_run(&forecast, error);
    fit_candidate_free(&candidate);
    return ok;
}

static void set_apart(const Measurements *set, CrossValidation *result) {
    for (size_t index = 0; index < set->row_count; index++) {
        const Measurement *row = &set->rows[index];
        if (is_absolute(set, index) &&
            (result->left_out != LEFT_OUT_MODEL || format_is_shared(set, index)))
            continue;
        for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
            result->predicted_apart[i] = is_absolute(set, index) ? result->predicted[i] : NAN;
            result->predicted[i] = NAN;
        }
    }
}

bool cross_validate(const Fit *fit, CrossValidation *result, Error *error) {
    const Measurements *set = fit->set;
    *result = (CrossValidation){choose_folds(set), no_predictions(set), no_predictions(set)};
    bool *left_out = NEW(bool, set->row_count), ok = true;
    for (size_t row = 0; ok && result->left_out != LEFT_OUT_NOTHING && row < set->row_count; row++)
        if (mark_fold(set, result->left_out, row, left_out))
            ok =
                forecast_left_out(fit, left_out, (Forecast){.predicted = result->predicted}, error);
    set_apart(set, result);
    free(left_out);
    return ok;
}

void cross_validation_free(CrossValidation *result) {
    free(result->predicted);
    free(result->predicted_apart);
}
