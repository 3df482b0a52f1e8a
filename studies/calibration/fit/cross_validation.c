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

static Folds choose_folds(const Measurements *set) {
    size_t count = 0, first = 0;
    for (size_t row = 0; row < set->row_count; row++) {
        if (!is_absolute(set, row))
            continue;
        if (count++ == 0)
            first = row;
        if (!same_model(set, first, row))
            return FOLDS_BY_MODEL;
    }
    return count >= ROW_FOLDS ? FOLDS_BY_ROW : FOLDS_NONE;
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
static bool mark_fold(const Measurements *set, Folds folds, size_t first, bool *left_out) {
    if (folds == FOLDS_BY_MODEL ? !opens_group(set, first, GROUP_MODEL) : first >= ROW_FOLDS)
        return false;
    bool has_absolute = false;
    for (size_t row = 0; row < set->row_count; row++) {
        left_out[row] =
            folds == FOLDS_BY_MODEL ? same_model(set, first, row) : row % ROW_FOLDS == first;
        has_absolute |= left_out[row] && is_absolute(set, row);
    }
    return has_absolute;
}

static bool predict_fold(const Fit *fit, const bool *left_out, CrossValidation *result,
                         Error *error) {
    const Measurements *set = fit->set;
    const Candidate candidate = fit_without(fit, left_out);
    for (size_t row = 0; row < set->row_count; row++) {
        if (!left_out[row] || !is_absolute(set, row))
            continue;
        Metrics metrics;
        if (!predict_row(set, row, &(Trial){.candidate = &candidate}, fit->watcher, &metrics,
                         error))
            return false;
        const bool is_apart = result->folds == FOLDS_BY_MODEL && !format_is_shared(set, row);
        keep_predictions(set, row, &metrics,
                         is_apart ? result->predicted_apart : result->predicted);
    }
    return true;
}

static double *no_predictions(size_t count) {
    double *predicted = NEW(double, count);
    for (size_t i = 0; i < count; i++)
        predicted[i] = NAN;
    return predicted;
}

bool cross_validate(const Fit *fit, CrossValidation *result, Error *error) {
    const Measurements *set = fit->set;
    *result = (CrossValidation){choose_folds(set), no_predictions(set->reading_count),
                                no_predictions(set->reading_count)};
    bool *left_out = NEW(bool, set->row_count), ok = true;
    for (size_t row = 0; ok && result->folds != FOLDS_NONE && row < set->row_count; row++)
        if (mark_fold(set, result->folds, row, left_out))
            ok = predict_fold(fit, left_out, result, error);
    free(left_out);
    return ok;
}

void cross_validation_free(CrossValidation *result) {
    free(result->predicted);
    free(result->predicted_apart);
}
