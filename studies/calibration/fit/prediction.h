// Runs a measured row through the simulator.
#pragma once

#include "studies/calibration/fit/coefficients.h"
#include "studies/calibration/fit/step_profile.h"
#include "studies/calibration/tables/measurements.h"

// How to run a row, beyond its own settings. All zeros runs it as it stands.
typedef struct {
    const Candidate *candidate;      // whose fitted parts replace those of the row's one pool
    double stretch[STEP_KIND_COUNT]; // only with a candidate
    StepProfile *profile;            // to record the steps in
} Trial;

// Lets a caller follow, and stop, a long study. All zeros will do.
typedef struct {
    void *user;
    bool (*should_stop)(void *user);
    void (*on_stage)(void *user, const char *stage);
} Watcher;

void candidate_deploy(const Candidate *candidate, Deployment *deployment);
// The error names the row.
bool predict_row(const Measurements *set, size_t row, const Trial *trial, const Watcher *watcher,
                 Metrics *metrics, Error *error);
// Sets the row's places in `predicted`, which has one for each reading of the set.
void keep_predictions(const Measurements *set, size_t row, const Metrics *metrics,
                      double *predicted);
// Every row. `candidate` may be NULL.
bool predict_all(const Measurements *set, const Candidate *candidate, const Watcher *watcher,
                 double *predicted, Error *error);
