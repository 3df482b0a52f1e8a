// Detects a table's format, and finds the column for each role.
#pragma once

#include "traces/read/records.h"
#include "traces/workload.h"

typedef struct {
    int column; // NO_COLUMN if there is none
    bool seen;  // false for a JSON key that only later records might hold
    const char *name;
    Ticks unit;          // 0 if nothing tells
    bool unit_is_stated; // by the user or the file, and not just usual in the format
} BoundColumn;

typedef struct {
    TraceFormatId format;
    bool is_service_log; // by its format, or by the usage that it holds
    BoundColumn roles[ROLE_COUNT];
} ColumnBinding;

// For CsvOptions, with the Workload as the context.
bool binding_knows_column(const char *name, const void *workload);
bool binding_find(ColumnBinding *binding, Records *records, const Workload *workload, Error *error);

// For a message: " 'NAME' holds a prompt as text...", or nothing if no column does.
void binding_explain_text(const Records *records, Text *text);
