#include "studies/trials/value_list.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Lets 0.1:0.3:0.1 reach its end, though the steps are not exact in binary.
static const double ROUNDING = 1e-9;

typedef struct {
    double from, to, step;
    bool multiplies;
    const char *suffix; // the unit that the values are written in
    double suffix_size;
} Progression;

static bool fail_too_many(Error *error) {
    return FAIL(error, "more than %s values; take larger steps or a narrower range",
                number_count(MOST_VARIED_VALUES).chars);
}

static bool add_value(Variation *variation, const char *text, Error *error) {
    if (variation->count == MOST_VARIED_VALUES)
        return fail_too_many(error);
    if (!setting_check(&variation->setting, text, error))
        return false;
    *APPEND(variation->values, variation->count) = setting_value(variation->setting.field, text);
    return true;
}

static const char *suffix_of(const char *quantity) {
    char *end = NULL;
    (void)strtod(quantity, &end);
    return end + strspn(end, " ");
}

static bool read_range(const Field *field, const char *from, const char *to, const char *step,
                       Progression *range, Error *error) {
    const bool is_share = field->type == FIELD_TYPE_AMOUNT && strchr(from, '%');
    const Unit unit = is_share ? UNIT_FRACTION : field->unit;
    range->multiplies = step[0] == 'x' || step[0] == '*';
    range->suffix = suffix_of(from)[0] ? suffix_of(from) : suffix_of(to);
    if (is_share && (!strchr(to, '%') || !(range->multiplies || strchr(step, '%'))))
        return FAIL(error, "shares and units are mixed; write it like 40%%:100%%:10%%");
    char *one = text_format("1%s", range->suffix);
    const bool ok = quantity_parse(from, unit, &range->from, error) &&
                    quantity_parse(to, unit, &range->to, error) &&
                    quantity_parse(step + range->multiplies, range->multiplies ? UNIT_NONE : unit,
                                   &range->step, error) &&
                    quantity_parse(one, unit, &range->suffix_size, error);
    free(one);
    return ok;
}

static bool check_range(const Progression *range, Error *error) {
    if (!isfinite(range->from) || !isfinite(range->to) || !isfinite(range->step))
        return FAIL(error, "a range must be finite; add inf after a comma instead");
    if (range->to < range->from)
        return FAIL(error, "the range runs backwards; put its lower end first");
    if (range->multiplies && (range->step <= 1 || range->from <= 0))
        return FAIL(error, "the range never ends; start above 0, with a factor above 1");
    if (range->step <= 0)
        return FAIL(error, "the range never ends; give a step above 0");
    return range->to == range->from || range->multiplies ||
           range->step <= (range->to - range->from) * (1 + ROUNDING) ||
           FAIL(error, "the step is longer than the range; shorten it, or give it a unit");
}

static bool add_range_values(const Progression *range, Variation *variation, Error *error) {
    const double steps = range->multiplies ? log(range->to / range->from) / log(range->step)
                                           : (range->to - range->from) / range->step;
    if (steps >= MOST_VARIED_VALUES)
        return fail_too_many(error);
    bool ok = true;
    for (int i = 0; ok && i <= (int)(steps + ROUNDING); i++) {
        const double value =
            range->multiplies ? range->from * pow(range->step, i) : range->from + range->step * i;
        const bool is_zero = i && !range->multiplies && fabs(value) < range->step * ROUNDING;
        char *text =
            text_format("%.13g%s", is_zero ? 0 : value / range->suffix_size, range->suffix);
        ok = add_value(variation, text, error);
        free(text);
    }
    return ok;
}

static bool add_range(char *text, Variation *variation, Error *error) {
    const Field *field = variation->setting.field;
    const char *from = text_trim(strsep(&text, ":")), *to = text_trim(strsep(&text, ":"));
    const char *step = text ? text_trim(text) : field->type == FIELD_TYPE_INTEGER ? "1" : "";
    if (!from[0] || !to[0] || !step[0] || strchr(step, ':'))
        return FAIL(error, "a range has three parts; write FROM:TO:STEP");
    Progression range;
    return read_range(field, from, to, step, &range, error) && check_range(&range, error) &&
           add_range_values(&range, variation, error);
}

static bool is_range(const Field *field, const char *item) {
    if (!strchr(item, ':'))
        return false;
    if (field_takes_plain_numbers_too(field))
        return !item[strspn(item, "0123456789.-:x* ")];
    return field->type != FIELD_TYPE_TEXT && field->type != FIELD_TYPE_PATH;
}

static size_t item_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++)
        depth += (text[length] == '(') - (text[length] == ')');
    return length;
}

static bool add_item(char *item, Variation *variation, Error *error) {
    if (!item[0])
        return FAIL(error, "a value is missing; write A,B,C or FROM:TO:STEP");
    return is_range(variation->setting.field, item) ? add_range(item, variation, error)
                                                    : add_value(variation, item, error);
}

bool value_list_parse(const char *text, Variation *variation, Error *error) {
    for (;; text++) {
        const size_t length = item_length(text);
        char *item = text_format("%.*s", (int)length, text);
        const bool ok = add_item(text_trim(item), variation, error);
        free(item);
        text += length;
        if (!ok || !*text)
            return ok;
    }
}
