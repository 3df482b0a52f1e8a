// A table of text and numbers, for any kind of output.
#pragma once

#include "base/quantity.h"

typedef struct {
    char *text;    // for people; NULL if the number is to be formatted
    double number; // NaN in a cell of text, and in an empty one
} Cell;

// Starts zeroed. Add every column, then the cells row by row.
typedef struct {
    char **columns;
    size_t column_count;
    Cell *cells;
    size_t cell_count;
} Table;

PRINTF_LIKE(2) void table_add_column(Table *table, const char *format, ...);
// The list ends with NULL.
__attribute__((sentinel)) void table_add_columns(Table *table, ...);
PRINTF_LIKE(2) void table_add_text(Table *table, const char *format, ...);
// People see about three digits, and CSV and JSON twelve. NaN is an empty cell.
void table_add_number(Table *table, double number);
// A number that people see as the given text, such as "2.41 kW".
PRINTF_LIKE(3) void table_add_shown(Table *table, double number, const char *format, ...);
void table_add_quantity(Table *table, double value, Unit unit);
// Of a whole table. The other columns keep their order.
void table_move_column_last(Table *table, size_t column);

size_t table_row_count(const Table *table);
const Cell *table_cell(const Table *table, size_t row, size_t column);
// Whether a column holds any number, and so stands to the right.
bool table_column_is_numeric(const Table *table, size_t column);
// About three digits, but a whole number in full and a round one, such as 0.5, without padding.
NumberText number_brief(double value);
// What people see. It lasts as long as the cell and `buffer` do.
const char *cell_shown(const Cell *cell, char buffer[static 48]);
void table_free(Table *table);
