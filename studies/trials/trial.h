// One of a study's many runs, cut down to what studies keep of it.
#pragma once

#include "scenarios/resolve.h"
#include "studies/trials/grid.h"
#include "studies/trials/parallel.h"

// Starts zeroed.
typedef struct {
    bool is_done;    // it ran, or was found unable to; false if it was stopped or never started
    char *error;     // why it cannot run, or NULL
    char *refusal;   // why the real engine would not start, though this ran; or NULL
    Results results; // only the metrics, parts, notes and signs of overload
    Notes warnings;  // on its settings
    Notes basis;     // what its figures rest on
    int64_t default_prompts; // num_prompts, where only its default ended the run; otherwise 0
    bool is_random;          // another seed would give other results
} Trial;

// How a run departs from its scenario. All zeros is not at all.
typedef struct {
    int64_t seed_shift;  // added to its seed
    size_t draw, draws;  // the plausible card and engine to run on, unless `draws` is 0
    double slowdown;     // every step lasts this share longer: 0.1 for a tenth
    bool is_for_figures; // nobody reads its signs of overload, so no longer run confirms them
} Conditions;

// Ends early, leaving the trial zeroed, once `parallel` is stopped. `parallel` may be NULL.
void trial_run(Trial *trial, const Scenario *scenario, const Parallel *parallel);
// The same at a point of a grid, which may be empty, and under other conditions.
void trial_run_point(Trial *trial, const Scenario *scenario, const Grid *grid, size_t point,
                     Conditions conditions, const Parallel *parallel);
// Fails, naming the point, if a script's error is why the trial has no results.
bool trial_check_script(const Trial *trial, const Grid *grid, size_t point, Error *error);
// As a trial's `refusal`. The caller frees it.
char *first_refusal(const SimConfig *config);
// Saves memory: with one workload and one pool, the parts only repeat the whole.
void trial_drop_unlisted_parts(Trial *trial);
void trial_free(Trial *trial);

static inline bool trial_has_results(const Trial *trial) {
    return trial->is_done && !trial->error;
}

// NaN if the trial has no results, or no such part.
double trial_metric(const Trial *trial, const MetricPath *path);
double trial_value(const Trial *trial, MetricId id);
// An object with the metrics nested by their dots, or null.
json_t *json_from_trial(const Trial *trial);
