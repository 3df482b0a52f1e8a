#include "report/document/table.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void table_add_column(Table *table, const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    *APPEND(table->columns, table->column_count) = text_take(&text);
}

void table_add_columns(Table *table, ...) {
    va_list names;
    va_start(names, table);
    for (const char *name = NULL; (name = va_arg(names, const char *));)
        table_add_column(table, "%s", name);
    va_end(names);
}

void table_add_text(Table *table, const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    *APPEND(table->cells, table->cell_count) = (Cell){text_take(&text), NAN};
}

void table_add_number(Table *table, double number) {
    *APPEND(table->cells, table->cell_count) = (Cell){NULL, number};
}

void table_add_shown(Table *table, double number, const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    *APPEND(table->cells, table->cell_count) =
        (Cell){isnan(number) ? NULL : text_take(&text), number};
    text_free(&text);
}

void table_add_quantity(Table *table, double value, Unit unit) {
    table_add_shown(table, value, "%s", SHOW(value, unit));
}

static void move_last(void *items, size_t count, size_t index, size_t size) {
    char moved[sizeof(Cell)], *at = (char *)items + index * size;
    const size_t after = (count - 1 - index) * size;
    memcpy(moved, at, size);
    memmove(at, at + size, after);
    memcpy(at + after, moved, size);
}

void table_move_column_last(Table *table, size_t column) {
    const size_t count = table->column_count;
    move_last((void *)table->columns, count, column, sizeof *table->columns);
    for (size_t row = 0; row < table_row_count(table); row++)
        move_last(&table->cells[row * count], count, column, sizeof *table->cells);
}

size_t table_row_count(const Table *table) {
    return table->column_count ? table->cell_count / table->column_count : 0;
}

const Cell *table_cell(const Table *table, size_t row, size_t column) {
    return &table->cells[row * table->column_count + column];
}

bool table_column_is_numeric(const Table *table, size_t column) {
    for (size_t row = 0; row < table_row_count(table); row++)
        if (!table_cell(table, row, column)->text || !isnan(table_cell(table, row, column)->number))
            return true;
    return false;
}

NumberText number_brief(double value) {
    if (value == floor(value))
        return number_count(value);
    const NumberText exact = number_exact(value), rounded = number_rounded(value, 3);
    return isfinite(value) && strlen(exact.chars) < strlen(rounded.chars) ? exact : rounded;
}

const char *cell_shown(const Cell *cell, char buffer[static 48]) {
    if (cell->text)
        return cell->text;
    const NumberText text = cell->number == floor(cell->number) ? number_count(cell->number)
                                                                : number_rounded(cell->number, 3);
    return memcpy(buffer, text.chars, sizeof text.chars);
}

void table_free(Table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        free(table->columns[i]);
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i].text);
    free(table->columns);
    free(table->cells);
    *table = (Table){0};
}
