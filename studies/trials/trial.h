// One of a study's many runs, cut down to what studies keep of it.
#pragma once

#include "scenarios/resolve.h"
#include "studies/trials/grid.h"
#include "studies/trials/parallel.h"

// Starts zeroed.
typedef struct {
    bool is_done;    // it ran, or was found unable to; false if it was stopped or never started
    char *error;     // why it cannot run, or NULL
    Results results; // only the metrics, parts, is_overloaded and notes
    Notes warnings;  // on its settings
    Notes basis;     // the paragraphs of document_add_basis
    int64_t default_prompts; // num_prompts, where only its default ended the run; otherwise 0
} Trial;

// Ends early, leaving the trial zeroed, once `parallel` is stopped. `parallel` may be NULL.
void trial_run(Trial *trial, const Scenario *scenario, const Parallel *parallel);
// The same at a point of a grid, with every step lasting `slowdown` longer: 0.1 for a tenth.
void trial_run_point(Trial *trial, const Scenario *scenario, const Grid *grid, size_t point,
                     double slowdown, const Parallel *parallel);
void trial_free(Trial *trial);

static inline bool trial_has_results(const Trial *trial) {
    return trial->is_done && !trial->error;
}

// NaN if the trial has no results, or no such part.
double trial_metric(const Trial *trial, const MetricPath *path);
double trial_value(const Trial *trial, MetricId id);
// An object with the metrics nested by their dots, or null.
json_t *json_from_trial(const Trial *trial);
