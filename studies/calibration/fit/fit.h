// Finds the coefficients that best explain the measurements. A user's `calibrate` and the fit of
// the whole catalog both come here.
//
// Simulating every row for every trial value would take hours, so the fit goes round a loop:
//
//   simulate the rows, and record their steps          (surrogate.h)
//   find the best coefficients for those same steps    (objective.h, least_squares.h)
//   simulate again with them, since a faster card forms other batches
//
// It ends when a round gains nothing. Coefficients stay within their bounds, and are pulled toward
// their priors and toward those of related cards (unknowns.h).
#pragma once

#include "studies/calibration/fit/objective.h"

typedef struct {
    const Measurements *set;
    const Parallel *parallel;
    Unknowns unknowns;

    // Set by fit_run.
    Surrogate *surrogate;
    Objective *objective;
    Solution solution;
    FitCandidate best; // finished
} Fit;

// Call fit_free whatever it returns. The fit must not move afterwards.
bool fit_run(Fit *fit, Error *error);
// The finished candidate that the fit reaches without the marked rows.
FitCandidate fit_without(const Fit *fit, const bool *left_out);
void fit_free(Fit *fit);

// Worst last. The first three go by how much of the prior's standard deviation is left.
typedef enum { PINNED, PINNED_LOOSELY, NOT_PINNED, AT_BOUND } Pinning;
extern const char *const pinning_names[];

// The share of its prior's standard deviation that the fit left.
double fit_doubt_left(const Fit *fit, const Knob *knob);
Pinning fit_pinning(const Fit *fit, const Knob *knob);
