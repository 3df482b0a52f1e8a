// How badly a set of coordinates explains the measurements, as the surrogate sees it.
#pragma once

#include "studies/calibration/fit/surrogate.h"

typedef struct Objective Objective;

// Its arguments outlive it.
Objective *objective_new(const Measurements *set, const Unknowns *unknowns,
                         const Surrogate *surrogate, const Parallel *parallel);
void objective_free(Objective *objective);

// The problem of fitting all rows but those that `left_out` marks; it may be NULL. It lasts until
// the next call.
LeastSquares objective_problem(Objective *objective, const bool *left_out);
// Judges from the misses at these coordinates how far each table can be trusted.
void objective_weigh_tables(Objective *objective, const double *coordinates);
// Call it when the surrogate has been probed again.
void objective_forget_slopes(Objective *objective);
// Whether any reading followed this knob of this subject, when it was last solved.
bool objective_depends_on(const Objective *objective, size_t subject, size_t knob);
