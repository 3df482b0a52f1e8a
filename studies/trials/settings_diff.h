// The settings in which two resolved scenarios differ.
#pragma once

#include "base/text.h"

#include <jansson.h>

// Adds the keys whose values differ between two results of json_from_settings, bar the title.
void settings_diff(const json_t *a, const json_t *b, Notes *keys);
// A setting's value for people: "400W", or "unset". The caller frees it.
char *setting_shown(const json_t *settings, const char *key);
// The same from the value itself, which may be NULL.
char *setting_value_shown(const json_t *value, const char *key);
