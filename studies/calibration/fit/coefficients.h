// The values that a fit may move. Each moves along a coordinate whose 0 is the prior and whose
// unit is the prior's standard deviation, and stays within its bounds at any coordinate.
#pragma once

#include "models/engine.h"

enum { MOST_COEFFICIENTS = 96 };

typedef enum { FIT_GPU, FIT_ENGINE, FIT_PART_COUNT } FitPart;

// A card and an engine, of which a fit moves one or both.
typedef struct {
    Gpu gpu;
    Engine engine;
    bool is_fitted[FIT_PART_COUNT];
} Candidate;

typedef struct {
    const Field *field;
    FitPart part;
    bool is_linear; // otherwise the coordinate is logarithmic
    double prior, spread;
    double lowest, highest; // as coordinates
} Coefficient;

typedef struct {
    Coefficient items[MOST_COEFFICIENTS];
    size_t count;
} Coefficients;

// Those of the fitted parts, less the `held` ones (names between commas) and those that the prior
// turns off with a 0.
bool coefficients_list(const Candidate *prior, const char *held, Coefficients *list, Error *error);
bool coefficient_is_at_bound(const Coefficient *coefficient, double coordinate);
void coefficients_apply(const Coefficients *list, const double *coordinates, Candidate *candidate);
// To the four digits that a file keeps.
void coefficients_round(const Coefficients *list, Candidate *candidate);
// The card or the engine, as the object of its fields.
const void *candidate_part(const Candidate *candidate, FitPart part);
