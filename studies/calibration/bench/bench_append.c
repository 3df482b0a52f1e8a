// Adds a row to a table's file, leaving what it holds as it is.
#include "studies/calibration/bench/bench_row.h"

#include "base/csv_writer.h"
#include "base/output_file.h"
#include "studies/calibration/tables/table_columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_TABLE_BYTES = 64 << 20 };

static void put_cell(CsvWriter *writer, const Cell *cell) {
    if (cell && cell->text)
        csv_put_text(writer, cell->text);
    else
        csv_put_number(writer, cell ? cell->number : NAN);
}

static void write_with_header(const Table *row, FILE *stream) {
    CsvWriter writer = {.stream = stream};
    for (size_t i = 0; i < row->column_count; i++)
        csv_put_text(&writer, row->columns[i]);
    csv_end_row(&writer);
    for (size_t i = 0; i < row->column_count; i++)
        put_cell(&writer, &row->cells[i]);
    csv_end_row(&writer);
}

static const Cell *cell_named(const Table *row, const char *name) {
    for (size_t i = 0; i < row->column_count; i++)
        if (column_name_is(name, row->columns[i]))
            return &row->cells[i];
    return NULL;
}

static bool check_header(const Table *row, const CsvReader *table, const char *content,
                         Error *error) {
    for (size_t i = 0; i < row->column_count; i++) {
        const Cell *cell = &row->cells[i];
        const bool is_empty = cell->text ? !cell->text[0] : isnan(cell->number);
        if (!is_empty && !text_starts_with(row->columns[i], "note") &&
            csv_column(table, row->columns[i]) == NO_COLUMN)
            return FAIL(error, "it has no column %s; add one, or start another table",
                        row->columns[i]);
    }
    const char *name = strstr(content, csv_column_name(table, 0));
    const char *after = name ? name + strlen(csv_column_name(table, 0)) : "";
    return after[strspn(after, "\" ")] == ',' ||
           FAIL(error, "its cells are not separated by commas; save it so, or start another table");
}

static bool check_is_new(const Table *row, CsvReader *table, Error *error) {
    const int column = csv_column(table, "trace"), date = csv_column(table, "note_date");
    ReadStatus status = READ_OK;
    while ((status = csv_next(table, error)) == READ_OK) {
        if (!text_equal(csv_cell(table, column), cell_named(row, "trace")->text))
            continue;
        const bool is_same_run =
            text_equal(csv_cell(table, date), cell_named(row, "note_date")->text);
        error_set(error,
                  is_same_run ? "this row is already of %s; remove it first"
                              : "this row replays %s, which a later run has overwritten; remove "
                                "the row, and give each run its own file",
                  csv_cell(table, column));
        return csv_fail_at(table, NO_COLUMN, error);
    }
    return status == READ_END;
}

static bool write_below(const Table *row, const char *path, const Text *content, FILE *stream,
                        Error *error) {
    CsvReader *table = csv_reader_open(input_open(path, NO_SPOOL, error),
                                       &(CsvOptions){.knows_column = table_knows_column}, error);
    if (!table)
        return false;
    const bool ok =
        (check_header(row, table, text_chars(content), error) || FAIL_AT(error, "%s", path)) &&
        check_is_new(row, table, error);
    fprintf(stream, "%s%s", text_chars(content),
            text_ends_with(text_chars(content), "\n") ? "" : "\n");
    CsvWriter writer = {.stream = stream};
    for (int i = 0; i < csv_column_count(table); i++)
        put_cell(&writer, cell_named(row, csv_column_name(table, i)));
    csv_end_row(&writer);
    csv_reader_close(table);
    return ok;
}

bool bench_row_append(const Table *row, const char *path, Error *error) {
    if (text_ends_with(path, ".gz"))
        return FAIL(error, "%s: cannot add to a compressed table; unpack it first", path);
    Text content = {0};
    OutputFile file = {0};
    bool ok =
        output_file_check(path, error) &&
        (access(path, F_OK) != 0 || input_read_all(path, LARGEST_TABLE_BYTES, &content, error)) &&
        output_file_open_to_update(&file, path, error);
    if (ok && !content.length)
        write_with_header(row, file.stream);
    ok = ok && (!content.length || write_below(row, path, &content, file.stream, error)) &&
         output_file_commit(&file, error);
    output_file_discard(&file);
    text_free(&content);
    return ok;
}
