// The metrics and remarks that come from the site. Each needs the energy metrics to be there.
#pragma once

#include "sim/results/recorder.h"
#include "sim/results/results.h"

// Rows, their watch and the sensor. The results take over the timelines.
void row_metrics_add(const Recorder *recorder, Results *results);
// Cost, carbon and deferral, for the run and for its parts.
void cost_metrics_add(const Bill *bill, Results *results);
