// The cards, engines and labs of a fit, at one of its solutions.
#pragma once

#include "studies/calibration/fit/lab.h"
#include "studies/calibration/fit/unknowns.h"

// The coefficients that one row runs with. The lab's are NULL if it has none.
typedef struct {
    const CoefficientValues *of[FIT_PART_COUNT];
} RowValues;

typedef struct {
    const Unknowns *unknowns;
    CoefficientValues *values; // by subject
    Doubts *doubts;            // by subject; NULL until fit_candidate_finish
} FitCandidate;

FitCandidate fit_candidate_at(const Unknowns *unknowns, const double *coordinates);
// Rounds it to the four digits that a file keeps, and finds its doubts. From then on it runs as its
// files would, without the labs' unknowns.
void fit_candidate_finish(FitCandidate *candidate, const Solution *solution);
void fit_candidate_free(FitCandidate *candidate);

RowValues row_values(const FitCandidate *candidate, size_t row);
// Puts the values into a row's deployment, and gives its lab's: NULL, or `lab` filled in.
const Lab *row_values_deploy(const RowValues *values, Deployment *deployment, Lab *lab);
// The same for a whole candidate, doubts included.
void fit_candidate_deploy(const FitCandidate *candidate, size_t row, Deployment *deployment);
