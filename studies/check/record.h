// What `check` keeps of one run, as JSON: `version`, `catalog`, `settings`, `metrics`, and hashes
// of its inputs: `traces` by workload, and other `files` by setting.
#pragma once

#include "studies/trials/metric_text.h"
#include "studies/trials/trial.h"

// NULL on failure. It reads the scenario's inputs, to hash them.
json_t *record_new(const Scenario *scenario, const Trial *trial, Error *error);
// NaN if the record lacks it.
double record_metric(const json_t *record, const MetricPath *path);
// Says how the program, the catalog or the inputs differ between two records; nothing if not.
void record_describe_origins(const json_t *before, const json_t *now, Text *text);
// Whether one that was read from a file has every part.
bool record_is_whole(const json_t *record);
