// A finished point as one line of a shard file. It reads back exactly. The file's header names the
// metrics, and each point holds their values in that order.
#pragma once

#include "studies/trials/trial.h"

// The metrics of a file, which need not be this build's, or in its order.
typedef struct {
    size_t count;
    MetricId *ids; // METRIC_COUNT for one that only a later release knows. The caller frees them
} StoredMetrics;

json_t *json_from_metric_names(void);
StoredMetrics stored_metrics_new(const json_t *names);

json_t *json_from_stored_point(const Trial *trial, size_t point);
// False if the record is not a whole one. A metric that the file lacks is NaN.
bool stored_point_read(const json_t *record, const StoredMetrics *metrics, Trial *trial,
                       size_t *point);
