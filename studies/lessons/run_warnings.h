// What a lesson's runs warned of, in a few lines.
#pragma once

#include "studies/lessons/experiment.h"

// Adds a note for each kind of warning, with one example and how many runs gave it. Probes are
// left out.
void experiments_add_warnings(const Experiments *experiments, Notes *notes);
