// Tables as people save them, a row at a time. The reader finds the separator (comma, semicolon,
// tab, bar or a `sep=` line) and the header below any title. It passes over blank rows, comments,
// repeats of the header, a row of units and a last row of totals.
//
//     CsvReader *table = csv_reader_open(input, &(CsvOptions){0}, error);
//     const int watts = csv_column(table, "power.draw");
//     while ((status = csv_next(table, error)) == READ_OK)
//         if (!csv_number(table, watts, &value, &unit, error)) ...
#pragma once

#include "base/input.h"
#include "base/input/column_name.h"
#include "base/input/value.h"

enum { NO_COLUMN = -1 };

// All zeros will do.
typedef struct {
    // Makes the header certain: it is the line with the most names that this accepts.
    bool (*knows_column)(const char *name, const void *context);
    const void *context;
    bool allow_short_rows; // otherwise a row with fewer cells than the header is an error
    Spelling spelling;
} CsvOptions;

typedef struct CsvReader CsvReader;

// Reads `input` from its start, and closes it in the end, even on failure, which gives NULL. So
// does a NULL `input`, with the error left as it is.
CsvReader *csv_reader_open(Input *input, const CsvOptions *options, Error *error);
void csv_reader_close(CsvReader *reader);
// Adds what was passed over or assumed so far.
void csv_reader_notes(const CsvReader *reader, Notes *notes);

// False if the table begins with data. Its columns' names are then empty.
bool csv_has_header(const CsvReader *reader);
int csv_column_count(const CsvReader *reader);
const char *csv_column_name(const CsvReader *reader, int column);
// From a row of units, or from the brackets that end the name; "" if there is neither.
const char *csv_column_unit(const CsvReader *reader, int column);
// The first column of this name, by column_name_is; NO_COLUMN if there is none.
int csv_column(const CsvReader *reader, const char *name);

ReadStatus csv_next(CsvReader *reader, Error *error);
// Goes back to before the first row.
void csv_rewind(CsvReader *reader);
// Whether csv_next has just failed on a row that lacks cells, or its closing quote.
bool csv_row_is_cut(const CsvReader *reader);
// Where the present row begins; before the first, the header's line.
int64_t csv_line_number(const CsvReader *reader);
// Trimmed, and "" for NO_COLUMN. It lasts until the next row.
const char *csv_cell(const CsvReader *reader, int column);
// Puts "path:line: column" before the message, and gives false. NO_COLUMN leaves the column out.
bool csv_fail_at(const CsvReader *reader, int column, Error *error);

// A cell, read as in base/input/value.h, with the place in any error. What is ambiguous, such as
// 1,234 or 01/02/2024, is settled by the rest of the column or the file, or else refused.
bool csv_count(CsvReader *reader, int column, int64_t *count, Error *error);
bool csv_number(CsvReader *reader, int column, double *number, const char **unit, Error *error);
bool csv_time(CsvReader *reader, int column, Ticks unit, Timestamp *time, Error *error);
// The same for `text`, a part of the cell, such as one end of a range.
bool csv_time_in(CsvReader *reader, int column, const char *text, Ticks unit, Timestamp *time,
                 Error *error);
