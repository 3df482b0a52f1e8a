// Turns a `vllm bench serve` result and the power log of the same run into a measurement table's
// row.
#pragma once

#include "report/document/table.h"
#include "scenarios/scenario.h"
#include "traces/power/power_log.h"

typedef struct {
    const char *result_path;
    const PowerLog *log; // NULL for a row of times alone
    const char *log_path;
    const char *from;       // as power_log_time reads it; or NULL
    const Scenario *server; // the settings that the result does not hold; they win over its own
    const char *table_path; // that the row's paths lead from; NULL for the working folder
} BenchRowSources;

// Gives a table of one row. Free it even on failure.
bool bench_row_make(const BenchRowSources *sources, Table *row, Notes *notes, Error *error);
// Adds the row to a table's file, whole or not at all, and creates the file if there is none.
bool bench_row_append(const Table *row, const char *path, Error *error);
