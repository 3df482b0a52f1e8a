// A cheap stand-in for the simulator, exact at the coefficients where it was recorded and close
// near them. A row's recorded steps are priced again, which gives a few levels: the time, power and
// clock of its prompt steps and of its decode steps, and idle power. The logarithm of each reading
// is taken as linear in theirs. How it follows the two times is measured, by simulating with those
// steps stretched, so that queues and open loops need no formula.
#pragma once

#include "studies/calibration/fit/prediction.h"

typedef struct Surrogate Surrogate;

// `set` and `watcher` outlive it.
Surrogate *surrogate_new(const Measurements *set, const Watcher *watcher);
void surrogate_free(Surrogate *surrogate);

// Simulates every row once.
bool surrogate_record(Surrogate *surrogate, const Candidate *candidate, Error *error);
// Simulates every row twice more, for the same candidate. What it learns outlasts later recordings.
bool surrogate_probe(Surrogate *surrogate, const Candidate *candidate, Error *error);

// Sets the logarithm of predicted over measured for the readings of the rows that are not left out
// (`left_out` may be NULL); NaN where the simulator gives no such figure.
void surrogate_misses(const Surrogate *surrogate, const Candidate *candidate, const bool *left_out,
                      double *misses);
// What the last recording's simulation gave.
const Metrics *surrogate_metrics(const Surrogate *surrogate, size_t row);
Extent surrogate_extent(const Surrogate *surrogate, size_t row);
