#include "base/input/csv_reader.h"

#include "base/hot_path.h"
#include "base/input/csv_survey.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_PASSED_LINES = 2000000 }; // in a row; a spreadsheet has about half as many

typedef struct {
    char *name;
    UnitText unit;
    Spelling spelling;
    bool holds_counts;
} CsvColumn;

struct CsvReader {
    Input *input;
    CsvLayout layout;
    bool allow_short_rows;
    CsvColumn *columns;
    size_t width;
    CsvRow row;
    bool row_is_unread; // opening looks one row ahead
    int64_t line_number, lines_before_data;
    Notes notes;
};

OUT_OF_LINE static bool repeats_header(const CsvReader *reader) {
    for (size_t i = 0; i < reader->width; i++) {
        const char *cell = csv_row_cell(&reader->row, i);
        if (i == 0 && text_starts_with(cell, "\ufeff")) // of a second file, joined with cat
            cell += strlen("\ufeff");
        if (!text_equal(cell, reader->columns[i].name))
            return false;
    }
    return true;
}

static bool is_filler(const CsvReader *reader) {
    const CsvRow *row = &reader->row;
    const char *first = csv_row_cell(row, 0);
    if (is_digit(*first))
        return false;
    const size_t width = csv_row_width(row);
    const bool is_comment = *first == '#' && (first[1] == ' ' || width != reader->width);
    return width == 0 || is_comment || text_starts_with(first, "```") || repeats_header(reader);
}

static ReadStatus read_row(CsvReader *reader, Error *error) {
    for (int passed = 0; passed < MOST_PASSED_LINES; passed++) {
        const ReadStatus status = csv_row_read(&reader->row, reader->input, error);
        if (status != READ_OK || !is_filler(reader))
            return status;
    }
    error_set(error, "%s:%" PRId64 ": millions of lines without data; check the path",
              input_name(reader->input), reader->row.line_number);
    return READ_FAILED;
}

static UnitText unit_in(const char *cell) {
    UnitText unit = column_name_unit(cell);
    if (!*unit.chars)
        snprintf(unit.chars, sizeof unit.chars, "%s", cell);
    return unit;
}

static bool is_unit(const char *cell) {
    static const char *const words[] = {"tokens", "count", "W", "kW", "MHz", "J", "%", "UTC", "-"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(cell, words[i]) == 0)
            return true;
    return time_unit_named(cell);
}

static bool holds_units(const CsvRow *row) {
    bool any = false;
    for (size_t i = 0; i < row->count; i++) {
        const char *cell = csv_row_cell(row, i);
        if (is_digit(*cell))
            return false;
        any = any || is_unit(unit_in(cell).chars);
    }
    return any && !csv_row_has_values(row);
}

static void take_units(CsvReader *reader) {
    for (size_t i = 0; i < reader->width; i++)
        if (!value_is_missing(unit_in(csv_row_cell(&reader->row, i)).chars))
            reader->columns[i].unit = unit_in(csv_row_cell(&reader->row, i));
    notes_add(&reader->notes, "%s:%" PRId64 ": read as a row of units", input_name(reader->input),
              reader->row.line_number);
}

static void name_columns(CsvReader *reader, const Spelling *spelling) {
    const bool named = reader->layout.has_header;
    reader->width = named ? csv_row_width(&reader->row) : reader->row.count;
    reader->columns = NEW(CsvColumn, reader->width + 1);
    for (size_t i = 0; i <= reader->width; i++) { // one more stands for NO_COLUMN
        const char *name = named ? csv_row_cell(&reader->row, i) : "";
        reader->columns[i] =
            (CsvColumn){memory_copy_text(name), column_name_unit(name), *spelling, false};
    }
}

static bool read_header(CsvReader *reader, const CsvOptions *options, Error *error) {
    ReadStatus status = csv_row_read(&reader->row, reader->input, error);
    name_columns(reader, &options->spelling);
    reader->line_number = reader->layout.first_line;
    if (status == READ_OK && reader->layout.has_header)
        status = read_row(reader, error);
    reader->row_is_unread = status == READ_OK && !holds_units(&reader->row);
    if (status == READ_OK && !reader->row_is_unread)
        take_units(reader);
    reader->lines_before_data =
        reader->row_is_unread ? reader->row.line_number - 1 : input_line_number(reader->input);
    if (reader->layout.title_lines)
        notes_add(&reader->notes,
                  "%s: the table starts on line %" PRId64 "; the text above it "
                  "is not read",
                  input_name(reader->input), reader->layout.first_line);
    return status != READ_FAILED;
}

CsvReader *csv_reader_open(Input *input, const CsvOptions *options, Error *error) {
    CsvLayout layout;
    if (!input || !csv_layout_find(input, options, &layout, error)) {
        input_close(input);
        return NULL;
    }
    CsvReader *reader = NEW(CsvReader, 1);
    *reader = (CsvReader){
        .input = input, .layout = layout, .allow_short_rows = options->allow_short_rows};
    csv_row_init(&reader->row, layout.separator);
    if (read_header(reader, options, error))
        return reader;
    csv_reader_close(reader);
    return NULL;
}

void csv_reader_close(CsvReader *reader) {
    if (!reader)
        return;
    for (size_t i = 0; i <= reader->width; i++)
        free(reader->columns[i].name);
    free(reader->columns);
    csv_row_free(&reader->row);
    notes_free(&reader->notes);
    input_close(reader->input);
    free(reader);
}

void csv_reader_notes(const CsvReader *reader, Notes *notes) {
    notes_add_all(notes, &reader->notes);
}

static CsvColumn *column_at(const CsvReader *reader, int column) {
    return &reader->columns[LESSER((size_t)column, reader->width)];
}

bool csv_has_header(const CsvReader *reader) {
    return reader->layout.has_header;
}

int csv_column_count(const CsvReader *reader) {
    return (int)reader->width;
}

const char *csv_column_name(const CsvReader *reader, int column) {
    return column_at(reader, column)->name;
}

const char *csv_column_unit(const CsvReader *reader, int column) {
    return column_at(reader, column)->unit.chars;
}

int csv_column(const CsvReader *reader, const char *name) {
    const uint64_t hash = column_name_hash(name);
    int by_stem = NO_COLUMN;
    for (size_t i = 0; i < reader->width; i++) {
        if (column_name_hash(reader->columns[i].name) == hash)
            return (int)i;
        if (by_stem == NO_COLUMN && column_stem_hash(reader->columns[i].name) == hash)
            by_stem = (int)i;
    }
    return by_stem;
}

int64_t csv_line_number(const CsvReader *reader) {
    return reader->line_number;
}

const char *csv_cell(const CsvReader *reader, int column) {
    return csv_row_cell(&reader->row, (size_t)column);
}

OUT_OF_LINE bool csv_fail_at(const CsvReader *reader, int column, Error *error) {
    if (column != NO_COLUMN && *csv_column_name(reader, column))
        error_prefix(error, "%.80s", csv_column_name(reader, column));
    else if (column != NO_COLUMN)
        error_prefix(error, "column %d", column + 1);
    return FAIL_AT(error, "%s:%" PRId64, input_name(reader->input), reader->line_number);
}

static bool is_total(const char *cell) {
    return !is_digit(*cell) && (column_name_is(cell, "total") || column_name_is(cell, "totals") ||
                                column_name_is(cell, "grand total") || column_name_is(cell, "sum"));
}

OUT_OF_LINE static ReadStatus end_at_total(CsvReader *reader, Error *error) {
    const ReadStatus status = read_row(reader, error);
    if (status == READ_END)
        notes_add(&reader->notes, "%s:%" PRId64 ": the row of totals is not read",
                  input_name(reader->input), reader->line_number);
    if (status != READ_OK)
        return status;
    error_set(error, "a row of totals in the middle of the data; remove it");
    csv_fail_at(reader, NO_COLUMN, error);
    return READ_FAILED;
}

OUT_OF_LINE static bool check_width(const CsvReader *reader, Error *error) {
    const CsvRow *row = &reader->row;
    const bool is_short = row->count < reader->width;
    if (is_short ? reader->allow_short_rows : csv_row_width(row) <= reader->width)
        return true;
    error_set(error, "the row has %zu cell%s, but the table has %zu columns; %s", row->count,
              row->count == 1 ? "" : "s", reader->width,
              is_short ? "is the file cut short?"
                       : "put quotes around cells that hold a separator");
    return csv_fail_at(reader, NO_COLUMN, error);
}

ReadStatus csv_next(CsvReader *reader, Error *error) {
    const ReadStatus status = reader->row_is_unread ? READ_OK : read_row(reader, error);
    reader->row_is_unread = false;
    if (status != READ_END)
        reader->line_number = reader->row.line_number;
    if (status != READ_OK)
        return status;
    if (is_total(csv_row_cell(&reader->row, 0)))
        return end_at_total(reader, error);
    return reader->row.count == reader->width || check_width(reader, error) ? READ_OK : READ_FAILED;
}

void csv_rewind(CsvReader *reader) {
    input_rewind(reader->input);
    Slice line;
    Error unused; // the next row meets it again
    while (input_line_number(reader->input) < reader->lines_before_data &&
           input_line(reader->input, &line, &unused) == READ_OK)
        continue;
    csv_row_free(&reader->row);
    csv_row_init(&reader->row, reader->layout.separator);
    reader->row_is_unread = false;
}

bool csv_row_is_cut(const CsvReader *reader) {
    const CsvRow *row = &reader->row;
    return row->lacks_end || (row->complete && row->count < reader->width);
}

static CsvSurvey survey_of(const CsvReader *reader, int column) {
    return (CsvSurvey){reader->input, &reader->layout, (size_t)column};
}

// With no evidence at all, a point is a decimal point, as it is to every program that logs. Not so
// between semicolons, which spreadsheets use where a point separates thousands.
OUT_OF_LINE static void settle_mark(CsvReader *reader, int column, bool counts) {
    DecimalMark mark = csv_survey_decimal_mark(survey_of(reader, column), counts);
    for (int other = 0; !mark && other < csv_column_count(reader); other++)
        if (other != column && reader->columns[other].holds_counts)
            mark = csv_survey_decimal_mark(survey_of(reader, other), true);
    const bool has_comma = strchr(csv_cell(reader, column), ',');
    const char separator = reader->layout.separator;
    if (!mark && (counts ? has_comma && separator == ',' : !has_comma && separator != ';'))
        mark = DECIMAL_POINT;
    column_at(reader, column)->spelling.decimal_mark = mark;
}

OUT_OF_LINE static void settle_date_order(CsvReader *reader, int column) {
    bool one_day = false;
    DateOrder order = csv_survey_date_order(survey_of(reader, column), &one_day);
    if (!order && one_day) {
        order = DATE_ORDER_DAY_FIRST;
        notes_add(&reader->notes, "%s: every row has the date of '%.40s', which is read day first",
                  input_name(reader->input), csv_cell(reader, column));
    }
    column_at(reader, column)->spelling.date_order = order;
}

OUT_OF_LINE static bool read_any_count(CsvReader *reader, int column, int64_t *count,
                                       Error *error) {
    const Spelling *spelling = &column_at(reader, column)->spelling;
    ScanStatus status = value_count(csv_cell(reader, column), spelling, count, error);
    if (status == SCAN_AMBIGUOUS) {
        settle_mark(reader, column, true);
        status = value_count(csv_cell(reader, column), spelling, count, error);
    }
    return status == SCAN_OK || csv_fail_at(reader, column, error);
}

bool csv_count(CsvReader *reader, int column, int64_t *count, Error *error) {
    column_at(reader, column)->holds_counts = true;
    return csv_row_short_count(&reader->row, (size_t)column, count) ||
           read_any_count(reader, column, count, error);
}

bool csv_number(CsvReader *reader, int column, double *number, const char **unit, Error *error) {
    const Spelling *spelling = &column_at(reader, column)->spelling;
    ScanStatus status = value_number(csv_cell(reader, column), spelling, number, unit, error);
    if (status == SCAN_AMBIGUOUS) {
        settle_mark(reader, column, false);
        status = value_number(csv_cell(reader, column), spelling, number, unit, error);
    }
    return status == SCAN_OK || csv_fail_at(reader, column, error);
}

bool csv_time_in(CsvReader *reader, int column, const char *text, Ticks unit, Timestamp *time,
                 Error *error) {
    const Spelling *spelling = &column_at(reader, column)->spelling;
    ScanStatus status = value_time(text, spelling, unit, time, error);
    if (status == SCAN_AMBIGUOUS) {
        const char *rest = NULL;
        if (timestamp_scan(text, DATE_ORDER_AUTO, time, &rest) == SCAN_AMBIGUOUS)
            settle_date_order(reader, column);
        else
            settle_mark(reader, column, false);
        status = value_time(text, spelling, unit, time, error);
    }
    return status == SCAN_OK || csv_fail_at(reader, column, error);
}

bool csv_time(CsvReader *reader, int column, Ticks unit, Timestamp *time, Error *error) {
    return csv_time_in(reader, column, csv_cell(reader, column), unit, time, error);
}
