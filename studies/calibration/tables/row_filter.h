// Chooses rows of a table by their cells: "gpu=h100-sxm", "model!=qwen3-8b,qwen3-14b".
#pragma once

#include "base/input/csv_reader.h"

typedef struct {
    char *column, *values; // the values between commas
    bool is_negated;
    bool was_applied; // some table has the column
    bool has_matched; // some row has one of the values
} RowFilter;

// Call row_filter_free whatever it returns.
bool row_filter_parse(const char *text, RowFilter *filter, Error *error);
// A table without the column keeps all its rows.
bool row_filter_keeps(RowFilter *filter, const CsvReader *reader);
void row_filter_free(RowFilter *filter);
