// How `validate` and `calibrate` are given their tables.
#pragma once

#include "cli/command.h"
#include "studies/calibration/tables/measurements.h"

extern const Option measurement_options[];

// Reads the operands and the relative tables, with the settings' flags over their cells. Call
// measurements_free whatever it returns.
bool invocation_measurements(Invocation *invocation, Measurements *set, Notes *warnings,
                             Error *error);
