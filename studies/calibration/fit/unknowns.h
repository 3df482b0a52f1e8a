// What a fit solves for.
//
// A subject is a card, an engine or a lab. Each of its coefficients lies some distance from its
// prior, and that distance is a sum of coordinates:
//
//   an H200's byte_pj = prior x exp(a x [all cards] + b x [its family] + c x [the H200 alone])
//
// Every coordinate is expected to be 0, give or take 1. So a card with few rows moves with its
// family, and one with none takes its family's values and keeps all of its own doubt.
#pragma once

#include "studies/calibration/fit/least_squares.h"
#include "studies/calibration/tables/measurements.h"

// Files are written for the first FIT_FILE_COUNT.
typedef enum { FIT_GPU, FIT_ENGINE, FIT_LAB, FIT_PART_COUNT } FitPart;
enum { FIT_FILE_COUNT = FIT_LAB, MOST_TERMS = 3 };
extern const Coefficient *const coefficients_of_part[FIT_PART_COUNT];

// A coefficient of one subject that the fit may move.
typedef struct {
    const Coefficient *coefficient;
    size_t index; // in its part's table
    double prior;
    Term terms[MOST_TERMS]; // whose sum is its distance from the prior
    size_t term_count;
} Knob;

// By place in the part's table.
typedef struct {
    double of[MOST_COEFFICIENTS];
} CoefficientValues;

typedef struct {
    FitPart part;
    char *name;
    char family[NAME_SIZE];
    bool is_fitted;
    CoefficientValues priors;
    Knob knobs[MOST_COEFFICIENTS];
    size_t knob_count;
} Subject;

typedef struct {
    const Coefficient *coefficient; // NULL for the level of a series
    char *owner;
} Coordinate;

#define NO_SUBJECT SIZE_MAX
typedef struct {
    size_t of[FIT_PART_COUNT]; // only the lab may be NO_SUBJECT
} RowSubjects;

// Starts zeroed.
typedef struct {
    Subject *subjects;
    Coordinate *coordinates;
    size_t subject_count, coordinate_count;
    RowSubjects *rows;
    // By reading. The rows of a series share a factor on each metric, so that they are judged
    // mostly by their ratios. Its slope is 0 for other rows.
    Term *levels;
} Unknowns;

// Makes a card or an engine a subject of the fit. `name` is as the rows' setting gives it, or NULL
// to stand for whatever they give.
void unknowns_add(Unknowns *unknowns, FitPart part, const char *name, const char *family,
                  const void *prior);
// Then adds the rows' labs, if they name several, and their other cards and engines, which stay as
// they are. Gives knobs to all but the `held` coefficients (names between commas) and those that a
// prior turns off with a 0.
bool unknowns_finish(Unknowns *unknowns, const Measurements *set, const char *held, Error *error);
void unknowns_free(Unknowns *unknowns);

double knob_distance(const Knob *knob, const double *coordinates);
// Within its bounds at any distance.
double knob_value(const Knob *knob, double distance);
bool knob_is_at_bound(const Knob *knob, double distance);
CoefficientValues subject_values(const Subject *subject, const double *coordinates);
// Writes them into a Gpu, an Engine or a Lab.
void values_apply(FitPart part, const CoefficientValues *values, void *object);
