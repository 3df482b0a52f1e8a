// One value of a setting, as studies order, store and show it.
#pragma once

#include "report/document/json.h"
#include "scenarios/settings.h"

typedef struct {
    char *text;    // as a user would write it: "400W"
    double number; // in the setting's own unit, or in percent for a share; NaN for a word
    bool is_share; // "60%" of a rating
    char *path;    // absolute, if the text names a file; otherwise NULL
} SettingValue;

SettingValue setting_value(const Field *field, const char *text);
// A number where it is a plain one, and otherwise text that leads to the same file from anywhere.
json_t *json_from_value(const SettingValue *value);
void setting_value_free(SettingValue *value);

// The field of "power_cap" or "NAME.power_cap"; NULL if there is none.
const Field *field_of_key(const char *key);
// Whether a plain number may stand in place of what it takes: a distribution, or a time series.
bool field_takes_plain_numbers_too(const Field *field);
