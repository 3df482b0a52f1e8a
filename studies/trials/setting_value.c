#include "studies/trials/setting_value.h"

#include "base/memory.h"
#include "models/catalog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const Field *field_of_key(const char *key) {
    const char *dot = strchr(key, '.');
    Setting setting;
    Error unused;
    return settings_find(dot ? dot + 1 : key, &setting, &unused) ? setting.field : NULL;
}

bool field_takes_plain_numbers_too(const Field *field) {
    for (int kind = 0; kind < GRID_KIND_COUNT; kind++)
        if (text_equal(field->name, grid_setting_names[kind]))
            return true;
    return field->type == FIELD_TYPE_CUSTOM;
}

static double plain_number(const char *text) {
    char *end = NULL;
    const double number = strtod(text, &end);
    return end > text && !*end && !text[strspn(text, "0123456789.e+-")] ? number : NAN;
}

static double parsed_number(const Field *field, const char *text) {
    void *object = memory_new(1, field->offset + field->size);
    Error unused;
    const double number =
        field_parse(field, text, object, &unused) ? field_number(field, object) : NAN;
    free(object);
    return number;
}

SettingValue setting_value(const Field *field, const char *text) {
    SettingValue value = {
        .text = memory_copy_text(text),
        .number =
            field_takes_plain_numbers_too(field) ? plain_number(text) : parsed_number(field, text),
        .is_share = field->type == FIELD_TYPE_AMOUNT && strchr(text, '%'),
    };
    if (value.is_share)
        value.number *= 100;
    // A number or a name in the catalog wins, whatever the working folder holds.
    if (field->type == FIELD_TYPE_PATH && isnan(value.number) &&
        (!catalog_has(text) || text_equal(field->name, "trace")))
        value.path = realpath(text, NULL);
    return value;
}

void setting_value_free(SettingValue *value) {
    free(value->text);
    free(value->path);
}

json_t *json_from_value(const SettingValue *value) {
    if (isfinite(value->number) && !value->is_share)
        return json_from_number(value->number);
    return json_from_text(value->path ? value->path : value->text);
}
