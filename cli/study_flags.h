// The flags that run, sweep, compare, tune and capacity share.
#pragma once

#include "cli/command.h"
#include "studies/trials/grid.h"
#include "studies/trials/standards.h"

// For a command's table of options.
// clang-format off
#define OPTION_VARY {"vary", "KEY=VALUES", .repeats = true, \
    .help = "A,B,C or FROM:TO:STEP or FROM:TO:xFACTOR; repeat it for a grid"}
#define OPTION_METRIC {"metric", "METRIC", .repeats = true, \
    .help = "Show this metric in place of the usual ones; may repeat"}
#define OPTION_DRAWS {"draws", "N", \
    .help = "Give ranges, from N plausible cards and engines; 30 is enough"}
#define OPTION_WAIVE {"waive", "WHAT", .repeats = true, \
    .help = "Drop a built-in requirement: slo, expect, work, overload, breaker or all"}
// clang-format on

// Adds each --vary to the grid.
bool invocation_grid(Invocation *invocation, const Scenario *scenario, size_t most_points,
                     Grid *grid, Error *error);
// Adds each --metric to the list.
bool invocation_metrics(const Invocation *invocation, MetricList *metrics, Error *error);
// Leaves `path` alone if the option was not given.
bool invocation_metric(const Invocation *invocation, const char *option, MetricPath *path,
                       Error *error);
// Reads --draws; 0 if it was not given.
bool invocation_draws(const Invocation *invocation, size_t *draws, Error *error);
// Reads --waive, --require and the scenario's [expect]. Free the standards even on failure.
bool invocation_standards(const Invocation *invocation, const Scenario *scenario,
                          Standards *standards, Error *error);
