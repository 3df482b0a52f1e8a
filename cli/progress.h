// How a command runs many simulations: --jobs, Ctrl-C, and a progress bar on a terminal.
#pragma once

#include "cli/command.h"
#include "studies/trials/parallel.h"

// For a command's table of options.
#define OPTION_JOBS                                                                                \
    { "jobs", "N", .help = "Simulations to run at once (one on each core)" }

// Starts zeroed, and stays where it is once started.
typedef struct {
    Parallel parallel; // for parallel_for
    const char *noun;
    double started_s, drawn_s;
    bool is_drawn;
} Progress;

// Reads --jobs and catches Ctrl-C. `noun` names what is counted: "points".
bool progress_start(Progress *progress, const Invocation *invocation, const char *noun,
                    Error *error);
// Wipes the bar. Call it before printing anything.
void progress_end(Progress *progress);
