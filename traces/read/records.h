// A table of named values, whether it is stored as CSV or as JSON objects.
#pragma once

#include "base/input/csv_reader.h"
#include "traces/read/format.h"

typedef struct Records Records;

// The functions mirror base/input/csv_reader.h.
typedef struct {
    ReadStatus (*next)(Records *records, Error *error);
    const char *(*cell)(const Records *records, int column);
    bool (*count)(Records *records, int column, int64_t *count, Error *error);
    bool (*time)(Records *records, int column, Ticks unit, Timestamp *time, Error *error);
    bool (*fail_at)(const Records *records, int column, Error *error);
    void (*notes)(const Records *records, Notes *notes); // may be NULL
    void (*rewind)(Records *records);
    // The name under which the present record has the column's value.
    const char *(*cell_name)(const Records *records, int column);
    void (*close)(Records *records);
    // Asks for a value by name, which later records may hold though the first do not, and gives
    // its column. NULL where the columns are fixed, and all are always read.
    // With a `guessed` role other than ROLE_COUNT, any key that seems to have that role stands in
    // for it, in a record that lacks it.
    int (*select)(Records *records, const char *name, Role guessed);
} RecordsType;

typedef struct {
    const char *name, *unit;
    char sample[48]; // the start of an early value; "" if there is none
} RecordColumn;

struct Records {
    const RecordsType *type;
    const char *path;
    RecordColumn *columns; // for JSON, the keys met so far
    size_t column_count;
    bool has_header;
};

// Both close `input` in the end, and give NULL on failure.
Records *csv_records_open(Input *input, const CsvOptions *options, Error *error);
// The records stand one after another, in a list, or in a list under the key `wrapper`, if that
// is not NULL.
Records *json_records_open(Input *input, const char *wrapper, const Spelling *spelling,
                           Error *error);
