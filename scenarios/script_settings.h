// A script's parameters as settings. Which there are is known only once the script is read, so any
// name that begins with SCRIPT_PREFIX is taken at first, and resolving the scenario checks it.
#pragma once

#include "scenarios/scenario.h"

// Reads each pool's script, and gives its parameters their values.
bool script_settings_bind(const Scenario *scenario, SimConfig *config, Notes *warnings,
                          Error *error);
