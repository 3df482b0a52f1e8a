// The best settings of a grid under requirements, and the best that can be relied on.
#pragma once

#include "studies/trials/repeats.h"
#include "studies/trials/standards.h"

enum {
    MOST_TUNED_POINTS = 100000000,
    MOST_EXHAUSTIVE_POINTS = 100000,
    SMALL_GRID_POINTS = 200, // up to here, every point is run
    MOST_CANDIDATES = 6,
    USUAL_FRESH_SEEDS = 40,
    MOST_FRESH_SEEDS = 1000,
};
// Of the cards, as a share of each step's time: the most that is tried, and the answer's precision.
#define MOST_SLOWDOWN 1.0
#define SLOWDOWN_STEP 0.005

// A point's runs on fresh seeds, or on draws, and how many of them miss the standards.
typedef struct {
    Repeats runs;
    size_t misses;
    Assessment first_miss;
} Retrial;

typedef enum { RETRIAL_SEEDS, RETRIAL_DRAWS, RETRIAL_KIND_COUNT } RetrialKind;

typedef struct {
    size_t point;
    Trial trial;
    size_t ties;                          // other points tried that score exactly the same
    Retrial retrials[RETRIAL_KIND_COUNT]; // only of the best and of the safe one
} Candidate;

// Give the members down to `draws`, and leave the rest zeroed.
typedef struct {
    Grid grid;
    MetricPath objective;
    bool maximizes;
    Standards standards;
    bool is_exhaustive;
    size_t seeds, draws; // that `safe` is confirmed on

    Trial start;           // the scenario as it was given
    Repeats start_repeats; // under the first conditions of candidate_spread's runs
    // The most work that any run did, and its point; SIZE_MAX for the start.
    Work fullest;
    size_t fullest_point;
    // The best, or the nearest misses, first. The safe one follows them if it is not among them.
    Candidate candidates[MOST_CANDIDATES + 1];
    size_t candidate_count;
    const Candidate *safe;          // or NULL
    size_t visited, unable;         // points tried, and those of them that cannot run
    size_t passed_over[FLAW_COUNT]; // points that would beat the best, by their first flaw
    Notes idle_settings;            // a sentence for each variation that has next to no effect
    bool is_met;                    // by the first candidate
    bool is_stopped;
    Error script_error; // the first, of any point's run; or empty
    // The slowdown up to which the advised point still meets the standards, and what it then
    // misses: nothing, if it bears MOST_SLOWDOWN. NaN where it was not looked for.
    double margin;
    Assessment beyond_margin;
} Tuning;

// Fails if no point has the metrics that are asked about, or if a script fails at any. If stopped,
// it keeps the best so far.
bool tuning_run(Tuning *tuning, const Scenario *scenario, const Parallel *parallel, Error *error);
// Of a run on the scenario's own seed. One that cannot be judged has an infinite shortfall.
Assessment tuning_judge(const Tuning *tuning, const Trial *trial);
// The safe point, or else the first candidate.
const Candidate *tuning_advice(const Tuning *tuning);
// The runs that a candidate's ranges come from: its draws, or without any its fresh seeds.
const Repeats *candidate_spread(const Candidate *candidate);
// How much better a candidate's objective is than the start's, as a share of it; or NaN.
double tuning_saving(const Tuning *tuning, const Candidate *candidate);
Range tuning_saving_range(const Tuning *tuning, const Candidate *candidate);
// How much worse the safe point's objective is than the best's, as a share of it; or NaN.
double tuning_margin_cost(const Tuning *tuning);
void tuning_free(Tuning *tuning);
