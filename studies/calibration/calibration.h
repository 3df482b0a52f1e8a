// A whole calibration: the fit, its cross-validation, and the evidence that goes into its files.
#pragma once

#include "studies/calibration/fit/cross_validation.h"

enum { FEWEST_ROWS = 5 };

typedef struct {
    bool fits[FIT_PART_COUNT];
    const char *const *paths; // by FitPart: where each will be written, which names it; or NULL
    const char *held;         // coefficients' names, between commas
    bool skips_cross_validation;
} CalibrationOptions;

typedef struct {
    Fit fit;                              // whose `best` carries the basis and the evidence
    double *predicted_before, *predicted; // for each reading: by the priors, and by the fit
    CrossValidation cross_validation;
} Calibration;

// The priors are the card and the engine that the rows name. Call calibration_free whatever it
// returns.
bool calibrate(const Measurements *set, const CalibrationOptions *options, const Watcher *watcher,
               Calibration *calibration, Notes *notes, Error *error);
void calibration_free(Calibration *calibration);

typedef enum { PINNED, PINNED_LOOSELY, NOT_PINNED, AT_BOUND } Pinning;
// How well the data fixes the fit's coefficient of this index.
Pinning calibration_pinning(const Calibration *calibration, size_t index);
extern const char *const pinning_names[];
