// Predicts each row from a fit that did not see it.
#pragma once

#include "studies/calibration/fit/fit.h"

typedef enum {
    FOLDS_NONE,
    FOLDS_BY_MODEL, // each model is left out in turn
    FOLDS_BY_ROW,   // with one model, every fifth row is
} Folds;

// Both arrays have a place for each reading, and NaN in those that belong to the other.
typedef struct {
    Folds folds;
    double *predicted;
    // Of rows in a weight format that no other model carries: without them it rests on its prior.
    double *predicted_apart;
} CrossValidation;

// Relative tables are left out along with their model, but not predicted. Call
// cross_validation_free whatever it returns.
bool cross_validate(const Fit *fit, CrossValidation *result, Error *error);
void cross_validation_free(CrossValidation *result);
