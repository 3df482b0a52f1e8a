#include "base/hot_path.h"
#include "base/memory.h"
#include "traces/read/records.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Records base;
    CsvReader *reader;
} CsvRecords;

static CsvReader *reader_of(const Records *records) {
    return ((const CsvRecords *)records)->reader;
}

HOT_PATH static ReadStatus next(Records *records, Error *error) {
    return csv_next(reader_of(records), error);
}

static const char *cell(const Records *records, int column) {
    return csv_cell(reader_of(records), column);
}

HOT_PATH static bool read_count(Records *records, int column, int64_t *count, Error *error) {
    return csv_count(reader_of(records), column, count, error);
}

HOT_PATH static bool read_time(Records *records, int column, Ticks unit, Timestamp *time,
                               Error *error) {
    return csv_time(reader_of(records), column, unit, time, error);
}

static bool fail_at(const Records *records, int column, Error *error) {
    return csv_fail_at(reader_of(records), column, error);
}

static void add_notes(const Records *records, Notes *notes) {
    csv_reader_notes(reader_of(records), notes);
}

static void rewind_records(Records *records) {
    csv_rewind(reader_of(records));
}

static const char *cell_name(const Records *records, int column) {
    return csv_column_name(reader_of(records), column);
}

static void close_records(Records *records) {
    csv_reader_close(reader_of(records));
    free(records->columns);
    free(records);
}

static const RecordsType csv_type = {next,      cell,           read_count, read_time,     fail_at,
                                     add_notes, rewind_records, cell_name,  close_records, NULL};

Records *csv_records_open(Input *input, const CsvOptions *options, Error *error) {
    CsvReader *reader = csv_reader_open(input, options, error);
    if (!reader)
        return NULL;
    const int count = csv_column_count(reader);
    CsvRecords *records = NEW(CsvRecords, 1);
    *records = (CsvRecords){{&csv_type, input_name(input), NEW(RecordColumn, (size_t)count),
                             (size_t)count, csv_has_header(reader)},
                            reader};
    Error later;
    const bool has_row = csv_next(reader, &later) == READ_OK;
    for (int i = 0; i < count; i++) {
        RecordColumn *column = &records->base.columns[i];
        *column =
            (RecordColumn){.name = csv_column_name(reader, i), .unit = csv_column_unit(reader, i)};
        if (has_row && !value_is_missing(csv_cell(reader, i)))
            snprintf(column->sample, sizeof column->sample, "%s", csv_cell(reader, i));
    }
    csv_rewind(reader);
    return &records->base;
}
