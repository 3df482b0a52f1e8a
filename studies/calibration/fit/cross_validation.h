// Predicts each row from a fit that did not see it.
#pragma once

#include "studies/calibration/fit/fit.h"

// Fits without the marked rows, and runs the forecast on them with that fit. Its `set`, `parallel`,
// `candidate` and `taken` are filled in here.
bool forecast_left_out(const Fit *fit, const bool *left_out, Forecast forecast, Error *error);

// Both arrays have a place for each reading, and NaN in those that belong to the other.
typedef struct {
    LeftOut left_out; // each model in turn; with only one, every fifth row
    double *predicted;
    // Of rows in a weight format that no other model carries: without them it rests on its prior.
    double *predicted_apart;
} CrossValidation;

// Relative tables are left out along with their model, but not predicted. Call
// cross_validation_free whatever it returns.
bool cross_validate(const Fit *fit, CrossValidation *result, Error *error);
void cross_validation_free(CrossValidation *result);
