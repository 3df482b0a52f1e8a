// Turns a finished simulation into its metrics.
#pragma once

#include "sim/results/recorder.h"
#include "sim/results/results.h"

// Fails, and says why, if no request completed inside the window.
bool results_collect(const Recorder *recorder, const Agenda *agenda, Results *results,
                     Error *error);
