// Refuses measurements that no card could have given.
#pragma once

#include "studies/calibration/tables/measurements.h"

// `measured` is NaN where a metric was not. The error begins with the metric's name.
bool check_plausible(const Metrics *measured, const SimConfig *config, Error *error);
