// What each column of a measurement table is.
#pragma once

#include "base/input/csv_reader.h"
#include "scenarios/scenario.h"
#include "sim/results/metrics.h"

typedef enum {
    COLUMN_IGNORED,
    COLUMN_SETTING,
    COLUMN_METRIC,
    COLUMN_PART_METRIC,
    COLUMN_SCHEDULE
} ColumnKind;

typedef struct {
    ColumnKind kind;
    const Field *field;
    MetricId metric;
    NamedSection section; // its name is empty unless the column is of one workload or pool
} TableColumn;

// For CsvOptions.knows_column.
bool table_knows_column(const char *name, const void *unused);
// Fills a place for each of the reader's columns, and gives `scenario` the workloads and pools
// that they name. Refuses an unknown or a repeated column.
bool table_columns_read(const CsvReader *reader, TableColumn *columns, Scenario *scenario,
                        Notes *notes, Error *error);
