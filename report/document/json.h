// Building JSON, around jansson's refusal of NaN and of invalid UTF-8.
#pragma once

#include "base/quantity.h"
#include "report/document/table.h"

#include <jansson.h>

enum { JSON_SCHEMA = 1 };

// "0.1.0+1a2b3c4d": the program's, and a hash of its catalog.
NumberText program_version(void);
// An object that holds `schema` and `version`.
json_t *json_new_report(void);

// Null for NaN or infinity, and an integer for a whole number.
json_t *json_from_number(double number);
json_t *json_from_text(const char *text);
json_t *json_from_notes(const Notes *notes);
// An array with an object for each row, keyed by the columns.
json_t *json_from_table(const Table *table);

// Takes over `value`. The key is text as it is, dots and all.
void json_put(json_t *object, const char *key, json_t *value);
// The same, making an object for each dot: "energy.gpu.j".
void json_put_path(json_t *object, const char *path, json_t *value);

bool json_differ_in(const json_t *a, const json_t *b, const char *key);
