#include "base/field.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const toggle_names[] = {"false", "true", NULL};

const Field *fields_find(const Field *fields, const char *name) {
    for (; fields && fields->name; fields++)
        if (text_same_name(fields->name, name))
            return fields;
    return NULL;
}

static bool parse_bounded(const Field *field, const char *text, double *value, Error *error) {
    if (!quantity_parse(text, field->unit, value, error))
        return false;
    if (*value >= field->min && *value <= field->max)
        return true;
    const char *symbol = unit_symbol(field->unit);
    return FAIL(error, "%s is out of range; give %s%s to %s%s", text,
                number_exact(field->min).chars, symbol, number_exact(field->max).chars,
                isinf(field->max) ? "" : symbol);
}

// In a whole number, a comma or an underscore before three digits can only separate thousands.
static char *without_separators(const char *text) {
    char *plain = memory_copy_text(text), *end = plain;
    for (const char *at = text; *at; at++)
        if (at == text || !strchr(",_", *at) || strspn(at + 1, "0123456789") != 3)
            *end++ = *at;
    *end = '\0';
    return plain;
}

static bool parse_integer(const Field *field, const char *text, int64_t *member, Error *error) {
    char *plain = without_separators(text);
    double value = 0;
    const bool ok = parse_bounded(field, plain, &value, error);
    free(plain);
    if (!ok)
        return false;
    if (value != floor(value))
        return FAIL(error, "%s is not a whole number; round it", text);
    *member = (int64_t)value;
    return true;
}

static bool parse_amount(const Field *field, const char *text, Amount *member, Error *error) {
    member->is_share = strchr(text, '%') != NULL;
    if (!member->is_share)
        return parse_bounded(field, text, &member->value, error);
    if (!quantity_parse(text, UNIT_FRACTION, &member->value, error))
        return false;
    return (member->value > 0 && member->value <= 10) ||
           FAIL(error, "%s is out of range; give a share above 0%%, such as 60%%", text);
}

static bool parse_bool(const char *text, bool *member, Error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_same_name(words[i], text)) {
            *member = i % 2;
            return true;
        }
    }
    return FAIL(error, "cannot read '%s'; write true or false", text);
}

static bool parse_choice(const Field *field, const char *text, int *member, Error *error) {
    if (field->choices == toggle_names) {
        bool is_on = false;
        const bool ok = parse_bool(text, &is_on, error);
        *member = is_on;
        return ok;
    }
    Suggestion suggestion = {.typed = text};
    Text advice = {0};
    for (int i = 0; field->choices[i]; i++) {
        if (text_same_name(field->choices[i], text)) {
            *member = i;
            text_free(&advice);
            return true;
        }
        suggestion_offer(&suggestion, field->choices[i]);
        text_add(&advice, "%s%s", i ? ", " : "Choose from: ", field->choices[i]);
    }
    suggestion_explain(&suggestion, "value", text_chars(&advice), error);
    text_free(&advice);
    return false;
}

static bool parse_value(const Field *field, const char *text, void *member, Error *error) {
    switch (field->type) {
    case FIELD_TYPE_TEXT:
    case FIELD_TYPE_PATH:
        return (size_t)snprintf(member, field->size, "%s", text) < field->size ||
               FAIL(error, "the value is too long; keep it under %zu bytes", field->size);
    case FIELD_TYPE_BOOL:
        return parse_bool(text, member, error);
    case FIELD_TYPE_INTEGER:
        return parse_integer(field, text, member, error);
    case FIELD_TYPE_NUMBER:
        return parse_bounded(field, text, member, error);
    case FIELD_TYPE_AMOUNT:
        return parse_amount(field, text, member, error);
    case FIELD_TYPE_CHOICE:
        return parse_choice(field, text, member, error);
    case FIELD_TYPE_CUSTOM:
        memset(member, 0, field->size);
        return field->codec->parse(text, member, error);
    }
    return false;
}

static void reset(const Field *field, void *member) {
    memset(member, 0, field->type <= FIELD_TYPE_PATH ? 1 : field->size);
    if (field->fallback) {
        Error error;
        const bool fallback_is_valid = parse_value(field, field->fallback, member, &error);
        assert(fallback_is_valid);
        (void)fallback_is_valid;
    } else if (field->type == FIELD_TYPE_INTEGER) {
        *(int64_t *)member = FIELD_UNSET;
    } else if (field->type == FIELD_TYPE_CHOICE) {
        *(int *)member = FIELD_UNSET;
    } else if (field->type == FIELD_TYPE_NUMBER || field->type == FIELD_TYPE_AMOUNT) {
        *(double *)member = NAN;
    }
}

void fields_reset(const Field *fields, void *object) {
    for (; fields && fields->name; fields++)
        reset(fields, (char *)object + fields->offset);
}

static bool is_numeric(const Field *field) {
    return field->type >= FIELD_TYPE_INTEGER && field->type <= FIELD_TYPE_AMOUNT;
}

bool field_parse(const Field *field, const char *text, void *object, Error *error) {
    void *member = (char *)object + field->offset;
    if (*text && !(is_numeric(field) && !field->fallback && text_same_name(text, "none")))
        return parse_value(field, text, member, error);
    reset(field, member);
    return true;
}

double field_number(const Field *field, const void *object) {
    const void *member = (const char *)object + field->offset;
    if (field->type != FIELD_TYPE_INTEGER)
        return is_numeric(field) ? *(const double *)member : NAN;
    const int64_t value = *(const int64_t *)member;
    return value == FIELD_UNSET ? NAN : (double)value;
}

bool field_is_set(const Field *field, const void *object) {
    const char *member = (const char *)object + field->offset;
    if (is_numeric(field))
        return !isnan(field_number(field, object));
    if (field->type == FIELD_TYPE_CHOICE)
        return *(const int *)(const void *)member != FIELD_UNSET;
    if (field->type != FIELD_TYPE_CUSTOM)
        return field->type == FIELD_TYPE_BOOL || *member;
    for (size_t i = 0; i < field->size; i++)
        if (member[i])
            return true;
    return false;
}

void field_format(const Field *field, const void *object, Text *text) {
    if (!field_is_set(field, object))
        return;
    const void *member = (const char *)object + field->offset;
    const double number = field_number(field, object);
    if (field->type == FIELD_TYPE_AMOUNT && ((const Amount *)member)->is_share)
        text_add(text, "%.15g%%", 100 * number);
    else if (is_numeric(field))
        text_add(text, "%s%s", number_exact(number).chars,
                 isinf(number) ? "" : unit_symbol(field->unit));
    else if (field->type == FIELD_TYPE_BOOL)
        text_add(text, "%s", *(const bool *)member ? "true" : "false");
    else if (field->type == FIELD_TYPE_CHOICE)
        text_add(text, "%s", field->choices[*(const int *)member]);
    else if (field->type == FIELD_TYPE_CUSTOM)
        field->codec->format(member, text);
    else
        text_add(text, "%s", (const char *)member);
}

void field_syntax(const Field *field, Text *text) {
    static const char *const by_type[] = {[FIELD_TYPE_TEXT] = "TEXT",
                                          [FIELD_TYPE_PATH] = "NAME|FILE",
                                          [FIELD_TYPE_BOOL] = "true|false",
                                          [FIELD_TYPE_INTEGER] = "N"};
    static const char *const by_unit[] = {
        [UNIT_NONE] = "X",      [UNIT_FRACTION] = "SHARE",      [UNIT_WATTS] = "POWER",
        [UNIT_MHZ] = "CLOCK",   [UNIT_SECONDS] = "TIME",        [UNIT_JOULES] = "ENERGY",
        [UNIT_BYTES] = "BYTES", [UNIT_BYTES_PER_S] = "BYTES/s", [UNIT_CELSIUS] = "CELSIUS",
        [UNIT_GIB] = "GiB"};
    if (field->type <= FIELD_TYPE_INTEGER)
        text_add(text, "%s", by_type[field->type]);
    else if (is_numeric(field))
        text_add(text, "%s%s", by_unit[field->unit], field->type == FIELD_TYPE_AMOUNT ? "|%" : "");
    else if (field->type == FIELD_TYPE_CUSTOM)
        text_add(text, "%s", field->codec->syntax);
    else
        for (size_t i = 0; field->choices[i]; i++)
            text_add(text, "%s%s", i ? "|" : "", field->choices[i]);
}

const char *field_default(const Field *field) {
    return field->fallback ? field->fallback : field->unset_means ? field->unset_means : "";
}
