// The flags that sweep, compare, tune and capacity share.
#pragma once

#include "cli/command.h"
#include "studies/trials/bound.h"
#include "studies/trials/grid.h"

// For a command's table of options.
// clang-format off
#define OPTION_VARY {"vary", "KEY=VALUES", .repeats = true, \
    .help = "A,B,C or FROM:TO:STEP or FROM:TO:xFACTOR; repeat it for a grid"}
#define OPTION_METRIC {"metric", "METRIC", .repeats = true, \
    .help = "Show this one in place of the usual; may repeat"}
// clang-format on

// Adds each --vary to the grid.
bool invocation_grid(Invocation *invocation, const Scenario *scenario, size_t most_points,
                     Grid *grid, Error *error);
// Adds each --metric to the list.
bool invocation_metrics(const Invocation *invocation, MetricList *metrics, Error *error);
// Leaves `path` alone if the option was not given.
bool invocation_metric(const Invocation *invocation, const char *option, MetricPath *path,
                       Error *error);
// Appends each --require. The caller frees the bounds, even on failure.
bool invocation_requirements(const Invocation *invocation, Bound **bounds, size_t *count,
                             Error *error);
// As invocation_check_output, but for the files that the grid names too.
bool invocation_check_study_output(const Invocation *invocation, const char *option,
                                   const Scenario *scenario, const Grid *grid, Error *error);
