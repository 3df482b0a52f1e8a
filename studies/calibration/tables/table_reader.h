// Reads measurement tables.
#pragma once

#include "scenarios/scenario.h"
#include "studies/calibration/tables/measurements.h"
#include "studies/calibration/tables/row_filter.h"

typedef struct {
    const Scenario *overrides; // settings that win over the tables' own
    RowFilter *filters;        // a row is kept if all keep it
    size_t filter_count;
} TableOptions;

// Adds a table's rows to `set`. Fails if that is none.
bool measurements_read(Measurements *set, const char *path, bool is_relative,
                       const TableOptions *options, Notes *notes, Error *error);
