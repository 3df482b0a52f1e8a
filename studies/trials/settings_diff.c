#include "studies/trials/settings_diff.h"

#include "base/memory.h"
#include "studies/trials/setting_value.h"

#include <stdlib.h>

static const json_t *value_of(const json_t *settings, const char *key) {
    const json_t *value = json_object_get(settings, key);
    return value ? value : json_null();
}

static void add_unlike(const json_t *a, const json_t *b, Notes *keys) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)a, key, value) {
        if (!json_equal(value, value_of(b, key)) && !text_equal(key, "title"))
            notes_add(keys, "%s", key);
    }
}

void settings_diff(const json_t *a, const json_t *b, Notes *keys) {
    add_unlike(a, b, keys);
    add_unlike(b, a, keys);
}

static const char *symbol_of(const char *key) {
    const Field *field = field_of_key(key);
    return field ? unit_symbol(field->unit) : "";
}

char *setting_shown(const json_t *settings, const char *key) {
    return setting_value_shown(json_object_get(settings, key), key);
}

char *setting_value_shown(const json_t *value, const char *key) {
    if (!value || json_is_null(value))
        return memory_copy_text("unset");
    if (json_is_string(value))
        return memory_copy_text(json_string_value(value));
    if (json_is_number(value))
        return text_format("%s%s", number_exact(json_number_value(value)).chars, symbol_of(key));
    Text lines = {0};
    for (size_t i = 0; json_is_string(json_array_get(value, i)); i++)
        text_add(&lines, "%s%s", i ? "; " : "", json_string_value(json_array_get(value, i)));
    if (lines.chars)
        return text_take(&lines);
    return memory_checked(json_dumps(value, JSON_ENCODE_ANY));
}
