// Baselines. The file is JSON: `format`, `schema`, and `scenarios`, which holds a record (record.h)
// for each by its name.
#pragma once

#include "studies/check/suite.h"

#define BASELINE_FORMAT "fleetwatt-baseline"

// Each gives an object of records by name, or NULL on failure.
json_t *baseline_read(const char *path, Error *error);
// Of the cases that ran and were not skipped.
json_t *baseline_of_suite(const Suite *suite);

// Whether writing there would replace nothing but a baseline, even a damaged one, but not a later
// release's.
bool baseline_may_replace(const char *path, Error *error);
// Writes the records of a judged suite over the reference's. Leaves the old file if it fails.
bool baseline_update(const Suite *suite, const Reference *reference, Error *error);
