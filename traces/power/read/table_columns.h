// Which columns of a table hold what.
#pragma once

#include "base/input/csv_reader.h"
#include "traces/power/collector.h"

typedef struct {
    int column;
    char *name; // unlike any other's
    PowerRole role;
    const char *unit;    // unless a cell has its own
    char *series;        // Grafana's labels from its name, which `labels` points into; or NULL
    DeviceLabels labels; // those, or the card that its name gives
} ValueColumn;

typedef struct {
    int of[ROLE_POWER]; // NO_COLUMN where there is none
    // One device's power and counter, or if `is_wide` one of the two for each of several.
    ValueColumn *values;
    size_t value_count;
    bool is_wide;
    // Otherwise columns of one role are alternatives, best first, and a row gives the first that it
    // has.
    bool has_rivals; // and only one of them may have a value, since none is known to be the best
} TableColumns;

// Goes by the options, the header and the present row, which is the first.
bool table_columns_find(Collector *collector, const CsvReader *table, TableColumns *columns,
                        Error *error);
void table_columns_free(TableColumns *columns);

// device_column.c: reads the table again, for a column that tells apart the rows of each poll
// whatever its name. NO_COLUMN if there is none.
int table_find_device_column(CsvReader *twin, const TableColumns *columns, Ticks time_unit);
// Whether the column that seems to name devices only counts the rows, as pandas' index does, or
// holds one GPU's load in percent.
bool table_index_is_no_device(CsvReader *twin, const TableColumns *columns, Ticks time_unit);
