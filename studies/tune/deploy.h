// The shell commands that put a scenario's settings on real machines, and take them off again.
#pragma once

#include "scenarios/scenario.h"

typedef struct {
    Text apply, undo;
} Rollout;

// `config` is `advised`, resolved. Undoing leads back to `start`, or to the cards' defaults if that
// cannot run. A setting that no program has a flag for becomes a comment.
Rollout rollout_plan(const Scenario *start, const Scenario *advised, const SimConfig *config);
void rollout_free(Rollout *rollout);
