// Finds the coefficients that best explain the measurements: bounded, pulled toward the priors, and
// robust to outliers. It solves on the surrogate, simulates again at the answer, and repeats.
#pragma once

#include "studies/calibration/fit/surrogate.h"

typedef struct {
    const Measurements *set;
    const Watcher *watcher;
    Candidate prior;
    Coefficients coefficients; // fit_run drops those that no reading responds to

    // Set by fit_run.
    Candidate best;
    double coordinates[MOST_COEFFICIENTS], deviations[MOST_COEFFICIENTS];
    Coefficients untouched; // those dropped
    Surrogate *surrogate;   // recorded at `best`
    double *scatter;        // of each table's readings about the fit, as a logarithm
} Fit;

// Call fit_free whatever it returns.
bool fit_run(Fit *fit, Error *error);
// The fit without some rows, begun afresh from the priors.
Candidate fit_without(const Fit *fit, const bool *left_out);
void fit_free(Fit *fit);
