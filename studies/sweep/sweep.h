// A sweep: one run at each point of a grid.
//
//     Sweep sweep = {0};
//     if (grid_add(&sweep.grid, &scenario, "power_cap=200W:700W:25W", MOST_SWEEP_POINTS, error))
//         sweep_run(&sweep, &scenario, NULL);
//     ... grid_value(&sweep.grid, i, 0)->number, trial_value(&sweep.points[i], METRIC_GPU_W) ...
//     sweep_free(&sweep);
#pragma once

#include "studies/trials/repeats.h"

enum { MOST_SWEEP_POINTS = 100000, MOST_SWEEP_DRAWS = 1000000 /* over all points */ };

// Every count-th point, from point index - 1, so that shards are alike in cost. {0} is all points.
typedef struct {
    size_t index, count;
} Shard;

typedef struct Sweep Sweep;

// Starts zeroed.
struct Sweep {
    Grid grid;
    Trial *points; // by their number in the grid
    size_t count;
    Shard shard;
    size_t draw_count; // for each point; give it before the sweep is prepared
    Repeats *draws;    // by point
    // What a report says of the scenario, kept as data so that a merge needs only the shards:
    // title, settings, schedule, basis, audit and warnings.
    json_t *subject;
    // Optional. Hears of each point as it finishes, on the thread that ran it.
    void (*on_point)(void *user, const Sweep *sweep, size_t point);
    void *user;
};

// Once the grid is whole, makes room for its points and describes the scenario, unless that is
// NULL. sweep_run does this if it has not been done.
void sweep_prepare(Sweep *sweep, const Scenario *scenario);
// Runs the shard's points that are not yet done. Returns false if it was stopped.
bool sweep_run(Sweep *sweep, const Scenario *scenario, const Parallel *parallel);
void sweep_free(Sweep *sweep);

bool shard_holds(Shard shard, size_t point);
// Reads "3/8".
bool shard_parse(const char *text, Shard *shard, Error *error);
