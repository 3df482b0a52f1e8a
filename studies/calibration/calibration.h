// A whole calibration: the fit, its cross-validation, and the evidence that goes into its files.
#pragma once

#include "studies/calibration/fit/cross_validation.h"

enum { FEWEST_ROWS = 5 };

typedef struct {
    bool fits[FIT_FILE_COUNT];
    const char *const *paths; // by FitPart: where each will be written, which names it; or NULL
    const char *held;         // coefficients' names, between commas
    bool skips_cross_validation;
    void (*on_stage)(const char *stage); // may be NULL
} CalibrationOptions;

typedef struct {
    Fit fit;
    size_t subjects[FIT_FILE_COUNT]; // NO_SUBJECT for a part that is not fitted
    Gpu gpu;                         // as fitted, with its doubts and evidence
    Engine engine;
    double *predicted_before, *predicted; // for each reading: by the priors, and by the fit
    CrossValidation cross_validation;
} Calibration;

// The priors are the card and the engine that the rows name. Call calibration_free whatever it
// returns.
bool calibrate(const Measurements *set, const CalibrationOptions *options, const Parallel *parallel,
               Calibration *calibration, Notes *notes, Error *error);
void calibration_free(Calibration *calibration);

// The fitted card or engine, as the object of its fields.
const void *calibration_part(const Calibration *calibration, FitPart part);
