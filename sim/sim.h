// A simulation: one object, which can be advanced, inspected and changed.
#pragma once

#include "sim/config/config.h"
#include "sim/fleet/usage.h"
#include "sim/observer.h"
#include "sim/results/results.h"

// Runs to the end. `observer` may be NULL. Call results_free if it succeeds.
bool simulate(const SimConfig *config, const Observer *observer, Results *results, Error *error);

typedef struct Sim Sim;

typedef enum {
    SIM_RUNNING,
    SIM_DONE,
    SIM_UNSORTED, // start again with `sort_first`
    SIM_FAILED,
} SimStatus;

// Makes a simulation for `drive` to advance, and frees it. If a trace turns out to be out of order,
// does so once more with the trace sorted. Gives what `drive` last gave.
typedef SimStatus SimDriver(Sim *sim, void *user, Error *error);
SimStatus sim_drive(const SimConfig *config, const Observer *observer, SimDriver *drive, void *user,
                    Error *error);

// NULL on failure. `config` outlives the simulation.
Sim *sim_new(const SimConfig *config, const Observer *observer, bool sort_first, Error *error);
void sim_free(Sim *sim);

// Runs every event before `until`.
SimStatus sim_advance(Sim *sim, Ticks until, Error *error);
Ticks sim_now(const Sim *sim);
// Queues a change that change_check has passed, for a time no earlier than sim_now.
void sim_change(Sim *sim, const Change *change);
// Ends the run where it stands, leaving out the requests in flight. Fails if none completed.
bool sim_finish(Sim *sim, Results *results, Error *error);

// For sim/view.h, at sim_now.
const Pool *sim_pool(const Sim *sim, size_t index);
// Queued plus running, in all pools.
int64_t sim_requests(const Sim *sim);
const Site *sim_site(const Sim *sim);
// The whole fleet's, since time zero.
Usage sim_usage(const Sim *sim);
