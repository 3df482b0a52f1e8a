// Scenarios run on the same seeds, each set against the first.
#pragma once

#include "studies/compare/paired.h"
#include "studies/trials/repeats.h"
#include "studies/trials/work.h"

enum { MOST_SIDES = 64, MOST_SEEDS = 1000, USUAL_SEEDS = 10 };

typedef struct {
    char *name;
    Scenario scenario;
    SimConfig config;
    json_t *settings;
    Trial *trials; // by seed; only one if the side is not random
    size_t trial_count;
    Repeats draws; // they take the seeds in turn
} Side;

// Starts zeroed, but for draw_count.
typedef struct {
    size_t draw_count;
    Side *sides;
    size_t count;
    bool is_random;
    size_t seed_count; // they count up from the first side's seed
    Notes warnings;
} Comparison;

typedef enum {
    OUTCOME_NULL, // the metric does not apply to both
    OUTCOME_SAME,
    OUTCOME_NOISE,    // the interval holds zero
    OUTCOME_UNTESTED, // one seed cannot tell
    OUTCOME_BETTER,
    OUTCOME_WORSE,
    OUTCOME_HIGHER, // where neither direction is worse
    OUTCOME_LOWER,
} ChangeOutcome;
extern const char *const outcome_names[];

typedef struct {
    Paired paired; // where nothing is random, the interval is the difference itself
    ChangeOutcome outcome;
    Range range, relative_range; // of the change over the draws; NaN without any
} MetricChange;

// Adds a copy of the scenario, at a point of the grid.
bool comparison_add(Comparison *comparison, const char *name, const Scenario *scenario,
                    const Grid *grid, size_t point, Error *error);
// `seeds` is 0 for the usual number. Fails if any run does, or if it is stopped.
bool comparison_run(Comparison *comparison, size_t seeds, const Parallel *parallel, Error *error);
MetricChange comparison_change(const Comparison *comparison, size_t side, const MetricPath *path);
// The means over its seeds.
Work side_work(const Side *side);
// Whether it rejects or clips more requests than another side does.
bool comparison_does_less_work(const Comparison *comparison, size_t side);
void comparison_free(Comparison *comparison);
