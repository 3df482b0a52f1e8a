#include "report/document/json.h"

#include "base/memory.h"
#include "base/text.h"
#include "models/catalog.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

NumberText program_version(void) {
    static const char *const release =
#include "version.inc"
        ;
    NumberText text;
    snprintf(text.chars, sizeof text.chars, "%s+%08" PRIx64, release, catalog_hash() >> 32);
    return text;
}

json_t *json_new_report(void) {
    json_t *report = json_object();
    json_put(report, "schema", json_integer(JSON_SCHEMA));
    json_put(report, "version", json_string(program_version().chars));
    return report;
}

json_t *json_from_number(double number) {
    if (!isfinite(number))
        return json_null();
    return number == floor(number) && fabs(number) < 1e16 ? json_integer((json_int_t)number)
                                                          : json_real(number);
}

json_t *json_from_text(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    Text valid = {0};
    text_add_printable(&valid, text);
    string = json_string(text_chars(&valid));
    text_free(&valid);
    return string;
}

json_t *json_from_notes(const Notes *notes) {
    json_t *array = json_array();
    for (size_t i = 0; i < notes->count; i++)
        json_array_append_new(array, json_from_text(notes->items[i]));
    return array;
}

json_t *json_from_table(const Table *table) {
    json_t *rows = json_array();
    for (size_t row = 0; row < table_row_count(table); row++) {
        json_t *object = json_object();
        for (size_t column = 0; column < table->column_count; column++) {
            const Cell *cell = table_cell(table, row, column);
            const bool is_text = cell->text && isnan(cell->number);
            json_put(object, table->columns[column],
                     is_text ? json_from_text(cell->text) : json_from_number(cell->number));
        }
        json_array_append_new(rows, object);
    }
    return rows;
}

void json_put(json_t *object, const char *key, json_t *value) {
    json_t *valid_key = memory_checked(json_from_text(key));
    json_object_set_new(object, json_string_value(valid_key), memory_checked(value));
    json_decref(valid_key);
}

void json_put_path(json_t *object, const char *path, json_t *value) {
    Text valid = {0};
    text_add_printable(&valid, path);
    char *whole = text_take(&valid), *key = whole;
    for (char *dot = NULL; (dot = strchr(key, '.')); key = dot + 1) {
        *dot = '\0';
        if (!json_object_get(object, key))
            json_put(object, key, json_object());
        object = json_object_get(object, key);
    }
    json_put(object, key, value);
    free(whole);
}

bool json_differ_in(const json_t *a, const json_t *b, const char *key) {
    return !json_equal(json_object_get(a, key), json_object_get(b, key));
}
