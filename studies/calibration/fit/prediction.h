// Runs measured rows through the simulator.
#pragma once

#include "studies/calibration/fit/candidate.h"
#include "studies/calibration/fit/step_profile.h"
#include "studies/trials/parallel.h"
#include "studies/trials/range.h"

// How to run a row, beyond its own settings. All zeros runs it as it stands.
typedef struct {
    const FitCandidate *candidate; // whose coefficients replace those of the row's one pool
    const Misfit *misfit;          // which the draw takes in place of the card's own
    int32_t draw, draws;
    double stretch[STEP_KIND_COUNT];
    StepProfile *profile; // to record the steps in
} RowRun;

// Calls `task` for each row that `taken` marks, or for all if it is NULL, on the threads of
// `parallel`. Fails with the error of the first row that fails, or if it is stopped.
bool for_each_row(const Measurements *set, const bool *taken, const Parallel *parallel,
                  bool task(void *context, size_t row, Error *error), void *context, Error *error);

// The error names the row.
bool predict_row(const Measurements *set, size_t row, const RowRun *run, const Parallel *parallel,
                 Metrics *metrics, Error *error);

// What to predict, and where to put it. The arrays have a place for each reading of the set.
typedef struct {
    const Measurements *set;
    const Parallel *parallel;
    const FitCandidate *candidate; // NULL for the rows' own cards and engines
    const Misfit *misfits;         // by row; NULL for the cards' own
    const bool *taken;             // by row; NULL for all
    int32_t draws;
    double *predicted;
    Range *ranges; // only with draws
} Forecast;

bool forecast_run(const Forecast *forecast, Error *error);
// An array of predictions that are all NaN.
double *no_predictions(const Measurements *set);
