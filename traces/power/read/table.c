#include "traces/power/read/formats.h"
#include "traces/power/read/table_columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    Collector *collector;
    CsvReader *table;
    TableColumns columns;
    Ticks time_unit;
} PowerTable;

static bool knows_column(const char *name, const void *context) {
    (void)context;
    return power_name_find(name) != NULL;
}

static bool read_time(PowerTable *reader, Timestamp *time, Error *error) {
    const int *of = reader->columns.of;
    if (of[ROLE_DATE] == NO_COLUMN)
        return csv_time(reader->table, of[ROLE_TIME], reader->time_unit, time, error);
    char both[96];
    snprintf(both, sizeof both, "%.40s %.40s", csv_cell(reader->table, of[ROLE_DATE]),
             csv_cell(reader->table, of[ROLE_TIME]));
    return csv_time_in(reader->table, of[ROLE_DATE], both, reader->time_unit, time, error);
}

static bool read_value(PowerTable *reader, const ValueColumn *each, double *value, Error *error) {
    *value = NAN;
    if (value_is_missing(csv_cell(reader->table, each->column)))
        return true;
    double number = 0;
    const char *unit = "";
    return csv_number(reader->table, each->column, &number, &unit, error) &&
           (collector_value(reader->collector, number, *unit ? unit : each->unit, each->role, value,
                            error) ||
            csv_fail_at(reader->table, each->column, error));
}

static bool read_row(PowerTable *reader, Error *error) {
    const TableColumns *columns = &reader->columns;
    const bool has_time = columns->of[ROLE_TIME] != NO_COLUMN;
    Timestamp time;
    if (has_time && !read_time(reader, &time, error))
        return false;
    DeviceLabels labels = {0};
    for (PowerRole role = ROLE_UUID; role < ROLE_POWER; role++)
        labels.of[role] = csv_cell(reader->table, columns->of[role]);
    for (size_t i = 0; i < columns->value_count; i++) {
        const ValueColumn *each = &columns->values[i];
        labels.column = columns->is_wide ? each->name : NULL;
        double value = NAN;
        if (!read_value(reader, each, &value, error))
            return false;
        if (!collector_add(reader->collector, &labels, has_time ? &time : NULL, each->role, value,
                           error))
            return csv_fail_at(reader->table, NO_COLUMN, error);
    }
    return true;
}

static bool start(PowerTable *reader, Error *error) {
    Collector *collector = reader->collector;
    if (!table_columns_find(collector, reader->table, &reader->columns, error))
        return false;
    const int *of = reader->columns.of;
    const char *first_time = csv_cell(reader->table, of[ROLE_TIME]);
    reader->time_unit = TICKS_PER_S;
    if (of[ROLE_DATE] == NO_COLUMN &&
        !collector_time_unit(collector, csv_column_name(reader->table, of[ROLE_TIME]),
                             csv_column_unit(reader->table, of[ROLE_TIME]), first_time,
                             &reader->time_unit, error))
        return csv_fail_at(reader->table, of[ROLE_TIME], error);
    if (!csv_has_header(reader->table) && strlen(first_time) > 4 && first_time[4] == '/')
        collector_learn(collector, power_name_find("power.draw"));
    collector->has_columns = reader->columns.is_wide;
    collector->may_hide_gpus = collector->log->is_of_gpus && of[ROLE_INDEX] == NO_COLUMN;
    return true;
}

// A logger that is stopped leaves half a row.
static bool ends_cut_short(PowerTable *reader) {
    const int64_t line = csv_line_number(reader->table);
    Error later;
    if (!csv_row_is_cut(reader->table) || csv_next(reader->table, &later) != READ_END)
        return false;
    notes_add(&reader->collector->log->notes,
              "%s:%" PRId64 ": the last row is cut short, and is not read", reader->collector->path,
              line);
    return true;
}

static bool read_rows(PowerTable *reader, Error *error) {
    ReadStatus status = csv_next(reader->table, error);
    if (status == READ_OK && !start(reader, error))
        return false;
    for (; status == READ_OK; status = csv_next(reader->table, error))
        if (!read_row(reader, error))
            return false;
    return status == READ_END || ends_cut_short(reader);
}

bool power_read_table(Collector *collector, Input *input, Error *error) {
    collector->log->format = "table";
    const CsvOptions options = {.knows_column = knows_column, .spelling = collector->spelling};
    PowerTable reader = {.collector = collector,
                         .table = csv_reader_open(input_twin(input), &options, error)};
    if (!reader.table)
        return false;
    const bool ok = read_rows(&reader, error);
    csv_reader_notes(reader.table, &collector->log->notes);
    csv_reader_close(reader.table);
    table_columns_free(&reader.columns);
    return ok;
}
