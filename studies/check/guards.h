// Which metrics are held to their earlier values, and how closely.
#pragma once

#include "studies/check/rules.h"

#include <jansson.h>

typedef struct {
    MetricId id;
    bool of_workloads; // and of priorities, where there are several
    bool of_pools;     // where there are several
    bool is_harm;      // more is worse, and null counts as none before
    bool is_quiet;     // reported only if it breaks
    double trifle;     // an amount that noise may add even to zero (assumed)
} Guard;

// NULL unless the metric is guarded by default.
const Guard *guard_of(MetricId id);
// Adds the metrics of a record's run that the rules guard, or would but for an "off".
void guards_list(const Rules *rules, const json_t *record, MetricList *list);
// A part's metric follows the whole run's line under [tolerance], unless it has one of its own.
Tolerance guards_tolerance(const Rules *rules, const MetricPath *metric);
