// A cheap stand-in for the simulator, exact at the coefficients where it was recorded and close
// near them.
//
// Pricing a row's recorded steps again gives a few levels: the time, power and clock of its prompt
// steps and of its decode steps, and idle power. The logarithm of each reading is taken as linear
// in theirs. How it follows the two times is measured, by simulating with those steps stretched, so
// that queues and open loops need no formula.
#pragma once

#include "studies/calibration/fit/prediction.h"

typedef struct Surrogate Surrogate;

// `set` and `parallel` outlive it.
Surrogate *surrogate_new(const Measurements *set, const Parallel *parallel);
void surrogate_free(Surrogate *surrogate);

// Simulates every row once.
bool surrogate_record(Surrogate *surrogate, const FitCandidate *candidate, Error *error);
// Simulates every row twice more, for the same candidate. What it learns outlasts later recordings.
bool surrogate_probe(Surrogate *surrogate, const FitCandidate *candidate, Error *error);

// Sets the logarithm of predicted over measured for each of the row's readings, from `misses[0]`;
// NaN where the simulator gives no such figure. `scratch` is a copy of the row's deployment.
void surrogate_misses(const Surrogate *surrogate, size_t row, const RowValues *values,
                      Deployment *scratch, double *misses);
// What the last recording's simulation gave.
const Metrics *surrogate_metrics(const Surrogate *surrogate, size_t row);
Extent surrogate_extent(const Surrogate *surrogate, size_t row);
