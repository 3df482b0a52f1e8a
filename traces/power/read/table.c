#include "traces/power/read/formats.h"
#include "traces/power/read/table_columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    Collector *collector;
    const Input *input;
    CsvReader *table;
    TableColumns columns;
    Ticks time_unit;
    int limit_column;    // of the highest power limit in the first row
    uint64_t last_limit; // a hash of its cell, which is parsed only when it changes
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
    if (power_text_is_blank(csv_cell(reader->table, each->column))) {
        collector_learn_text(reader->collector, csv_cell(reader->table, each->column));
        return true;
    }
    double number = 0;
    const char *unit = "";
    return csv_number(reader->table, each->column, &number, &unit, error) &&
           (collector_value(reader->collector, number, *unit ? unit : each->unit, each->role, value,
                            error) ||
            csv_fail_at(reader->table, each->column, error));
}

// The first of the role's columns that has a reading in this row. `found` is NULL if it has no
// columns.
static bool read_best(PowerTable *reader, PowerRole role, const ValueColumn **found, double *value,
                      Error *error) {
    const TableColumns *columns = &reader->columns;
    *value = NAN;
    for (const ValueColumn *each = columns->values; each < columns->values + columns->value_count;
         each++) {
        double own = NAN;
        if (each->role != role || (!isnan(*value) && !columns->has_rivals))
            continue;
        if (!read_value(reader, each, &own, error))
            return false;
        if (own > 0 && *value > 0 && !power_names_are_variants((*found)->name, each->name)) {
            error_set(error,
                      "each row is one GPU's, but '%.60s' and '%.60s' could both hold its "
                      "readings; choose with %s",
                      (*found)->name, each->name,
                      role == ROLE_POWER ? "--power-column" : "--energy-column");
            return csv_fail_at(reader->table, NO_COLUMN, error);
        }
        if (isnan(*value) || (own > 0 && *value == 0)) {
            *found = each;
            *value = own;
        }
    }
    return true;
}

static bool add(PowerTable *reader, const DeviceLabels *labels, const Timestamp *time,
                PowerRole role, double value, Error *error) {
    return collector_add(reader->collector, labels, time, role, value, error) ||
           csv_fail_at(reader->table, NO_COLUMN, error);
}

static bool read_devices(PowerTable *reader, const DeviceLabels *of_row, const Timestamp *time,
                         Error *error) {
    const TableColumns *columns = &reader->columns;
    for (const ValueColumn *each = columns->values; each < columns->values + columns->value_count;
         each++) {
        DeviceLabels labels = each->labels;
        for (PowerRole role = ROLE_UUID; role < ROLE_POWER; role++)
            labels.of[role] = labels.of[role] ? labels.of[role] : of_row->of[role];
        double value = NAN;
        if (!read_value(reader, each, &value, error) ||
            !add(reader, &labels, time, each->role, value, error))
            return false;
    }
    return true;
}

static double limit_in(const PowerTable *reader, int column) {
    return power_limit_w(csv_column_name(reader->table, column), csv_cell(reader->table, column));
}

static bool read_row(PowerTable *reader, Error *error) {
    const TableColumns *columns = &reader->columns;
    Timestamp own_time;
    const Timestamp *time = columns->of[ROLE_TIME] != NO_COLUMN ? &own_time : NULL;
    if (time && !read_time(reader, &own_time, error))
        return false;
    const uint64_t limit = hash_text(HASH_START, csv_cell(reader->table, reader->limit_column));
    if (limit != reader->last_limit)
        collector_learn_limit(reader->collector, limit_in(reader, reader->limit_column));
    reader->last_limit = limit;
    DeviceLabels labels = {0};
    for (PowerRole role = ROLE_UUID; role < ROLE_POWER; role++)
        labels.of[role] = csv_cell(reader->table, columns->of[role]);
    if (columns->is_wide)
        return read_devices(reader, &labels, time, error);
    for (PowerRole role = ROLE_POWER; role <= ROLE_COUNTER; role++) {
        const ValueColumn *found = NULL;
        double value = NAN;
        if (!read_best(reader, role, &found, &value, error) ||
            (found && !add(reader, &labels, time, role, value, error)))
            return false;
    }
    return true;
}

static CsvReader *open_table(const Collector *collector, const Input *input, Error *error) {
    const CsvOptions options = {.knows_column = knows_column, .spelling = collector->spelling};
    return csv_reader_open(input_twin(input), &options, error);
}

// Each look reads the table anew.
static void look_for_devices(PowerTable *reader) {
    Collector *collector = reader->collector;
    int *of = reader->columns.of;
    if (of[ROLE_TIME] == NO_COLUMN || of[ROLE_UUID] != NO_COLUMN ||
        of[ROLE_PARTITION] != NO_COLUMN || collector->has_runs || collector->options->gpus ||
        collector->options->gpu_column)
        return;
    Error unused;
    CsvReader *twin =
        of[ROLE_INDEX] != NO_COLUMN ? open_table(collector, reader->input, &unused) : NULL;
    if (twin && table_index_is_no_device(twin, &reader->columns, reader->time_unit)) {
        notes_add(
            &collector->log->notes,
            "%s: '%.60s' seems to count the rows or to hold a load, and is not read as naming "
            "devices; --gpu-column says otherwise",
            collector->path, csv_column_name(twin, of[ROLE_INDEX]));
        of[ROLE_INDEX] = NO_COLUMN;
    }
    csv_reader_close(twin);
    twin = of[ROLE_INDEX] == NO_COLUMN && of[ROLE_HOST] == NO_COLUMN && of[ROLE_TILE] == NO_COLUMN
               ? open_table(collector, reader->input, &unused)
               : NULL;
    if (twin && (of[ROLE_INDEX] = table_find_device_column(twin, &reader->columns,
                                                           reader->time_unit)) != NO_COLUMN)
        notes_add(&collector->log->notes,
                  "%s: '%.60s' tells apart the rows of each poll, and is read as naming devices; "
                  "--gpu-column says otherwise",
                  collector->path, csv_column_name(twin, of[ROLE_INDEX]));
    csv_reader_close(twin);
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
    look_for_devices(reader);
    reader->limit_column = NO_COLUMN;
    for (int i = 0; i < csv_column_count(reader->table); i++) {
        reader->limit_column = limit_in(reader, i) > collector->limit_w ? i : reader->limit_column;
        collector_learn_limit(collector, limit_in(reader, i));
    }
    collector->has_cards =
        text_starts_with(csv_cell(reader->table, of[ROLE_UUID]), "GPU-") ||
        column_name_has(csv_column_name(reader->table, of[ROLE_INDEX]), "gpu card");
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
    PowerTable reader = {
        .collector = collector, .input = input, .table = open_table(collector, input, error)};
    if (!reader.table)
        return false;
    const bool ok = read_rows(&reader, error);
    csv_reader_notes(reader.table, &collector->log->notes);
    csv_reader_close(reader.table);
    table_columns_free(&reader.columns);
    return ok;
}
