// Finds a benchmark in a power log that began before it and ended after it.
#pragma once

#include "studies/calibration/bench/bench_result.h"
#include "traces/power/power_log.h"

// Gives the mean power of each of the benchmark's `gpus`. `from` is where it began, as
// power_log_time reads it, or NULL to search. Errors do not name the log.
bool bench_mean_power(const PowerLog *log, const BenchResult *result, const char *from,
                      int64_t gpus, double *watts, Notes *notes, Error *error);
