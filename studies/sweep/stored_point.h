// A finished point as one line of a shard file. It reads back exactly.
#pragma once

#include "studies/trials/trial.h"

json_t *json_from_stored_point(const Trial *trial, size_t point);
// False if the record is not a whole one.
bool stored_point_read(const json_t *record, Trial *trial, size_t *point);
// The names of the metrics, in the order that records hold their values.
json_t *json_from_metric_names(void);
