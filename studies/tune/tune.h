// The best settings of a grid under requirements.
#pragma once

#include "studies/trials/bound.h"
#include "studies/trials/trial.h"

enum {
    MOST_TUNED_POINTS = 100000000,
    MOST_EXHAUSTIVE_POINTS = 100000,
    SMALL_GRID_POINTS = 200, // up to here, every point is run
    MOST_CANDIDATES = 6,
};
// Of the cards, as a share of each step's time: the most that is tried, and the answer's precision.
#define MOST_SLOWDOWN 1.0
#define SLOWDOWN_STEP 0.005

typedef struct {
    size_t point;
    Trial trial;
    size_t ties; // other points tried that score exactly the same
} Candidate;

// Give the members down to is_exhaustive, and leave the rest zeroed.
typedef struct {
    Grid grid;
    MetricPath objective;
    bool maximizes;
    Bound *requirements;
    size_t requirement_count;
    bool is_exhaustive;

    Trial start;                           // the scenario as it was given
    Candidate candidates[MOST_CANDIDATES]; // the best, or the nearest misses, first
    size_t candidate_count;
    size_t visited, unable; // points tried, and those of them that cannot run
    bool is_met;            // by the first candidate
    bool is_stopped;
    // The slowdown up to which the best still meets the requirements, and the one that it breaks
    // first: NULL if none does within MOST_SLOWDOWN. NaN where it was not looked for.
    double margin;
    const Bound *first_to_break;
} Tuning;

// Fails if no point has the metrics that are asked about. If stopped, it keeps the best so far.
bool tuning_run(Tuning *tuning, const Scenario *scenario, const Parallel *parallel, Error *error);
// The first requirement that a trial with results breaks, or NULL.
const Bound *tuning_broken(const Tuning *tuning, const Trial *trial);
// NaN if it is null.
double trial_bounded_value(const Trial *trial, const Bound *bound);
void tuning_free(Tuning *tuning);
