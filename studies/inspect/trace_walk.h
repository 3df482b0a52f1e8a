// A scenario's requests, as its run would be offered them, without the run.
#pragma once

#include "scenarios/resolve.h"
#include "traces/inspect/walk.h"

typedef struct {
    SimConfig config;
    Walk *walk;
    Notes warnings;
} ScenarioWalk;

// Call scenario_walk_free whatever it returns.
bool scenario_walk_open(const Scenario *scenario, ScenarioWalk *requests, Error *error);
void scenario_walk_free(ScenarioWalk *requests);
