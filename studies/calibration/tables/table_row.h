// The cells of one row of a measurement table, as settings and metrics.
#pragma once

#include "studies/calibration/tables/table_columns.h"

typedef struct {
    CsvReader *csv; // at the row
    const TableColumn *columns;
    const char *path;   // of the table, from which its paths lead
    const char *origin; // "table.csv:12"
    Error *error;
} TableRow;

// Adds to `scenario`, which has the table's sections. `measured` is NaN where a cell is empty.
bool table_row_read(const TableRow *row, Scenario *scenario, Metrics *measured);
