#include "studies/lessons/template.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "report/document/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Style Style;
struct Style {
    const char *name;
    void (*write)(const Style *style, double value, Text *text);
    Unit unit;
    double times;            // into `unit`
    const char *less, *more; // for a ratio in words
};

static void write_plain(const Style *style, double value, Text *text) {
    (void)style;
    text_add(text, "%s", number_brief(value).chars);
}

static void write_exact(const Style *style, double value, Text *text) {
    (void)style;
    text_add(text, "%s", number_exact(value).chars);
}

static void write_quantity(const Style *style, double value, Text *text) {
    text_add(text, "%s", quantity_rounded(value * style->times, style->unit).chars);
}

// A share below this rounds to 0.0%.
#define UNSEEN_SHARE 5e-4

// One decimal near 0% and 100%, where it matters. Nearly all is never shown as all.
static void write_percent(const Style *style, double share, Text *text) {
    (void)style;
    const double size = fabs(share);
    if (size < UNSEEN_SHARE)
        text_add(text, "0%%");
    else if (size > 0.98 && size < 1)
        text_add(text, "%.1f%%", trunc(1000 * share) / 10);
    else
        text_add(text, "%.*f%%", size < 0.0995, 100 * share);
}

static void write_times(const Style *style, double ratio, Text *text) {
    (void)style;
    text_add(text, "%sx", number_rounded(ratio, 2).chars);
}

static void write_change(const Style *style, double ratio, Text *text) {
    text_add(text, "%s", ratio - 1 >= UNSEEN_SHARE ? "+" : "");
    write_percent(style, ratio - 1, text);
}

// The words follow the figure, so that a sentence stays true on any card.
static void write_comparison(const Style *style, double ratio, Text *text) {
    write_percent(style, fabs(ratio - 1), text);
    text_add(text, " %s", ratio < 1 ? style->less : style->more);
}

static const Style styles[] = {
    {"number", .write = write_plain},
    {"exact", .write = write_exact},
    {"W", write_quantity, UNIT_WATTS, .times = 1},
    {"J", write_quantity, UNIT_JOULES, .times = 1},
    {"s", write_quantity, UNIT_SECONDS, .times = 1},
    {"ms", write_quantity, UNIT_SECONDS, .times = 1e-3},
    {"%", .write = write_percent},
    {"times", .write = write_times},
    {"change", .write = write_change},
    {"more", write_comparison, .less = "less", .more = "more"},
    {"longer", write_comparison, .less = "shorter", .more = "longer"},
};

static const Style *find_style(const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(styles); i++) {
        if (text_equal(styles[i].name, name))
            return &styles[i];
        suggestion_offer(&suggestion, styles[i].name);
    }
    suggestion_explain(&suggestion, "style", "docs/teach.md lists them", error);
    return NULL;
}

static bool fill_one(const Scope *scope, char *formula, Text *text, double *value, Error *error) {
    const char *words = formula_text(scope, formula);
    if (words) {
        text_add(text, "%s", words);
        return true;
    }
    char *as = strstr(formula, " as ");
    if (as)
        *as = '\0';
    const Style *style = as ? find_style(text_trim(as + strlen(" as ")), error) : styles;
    if (!style || !formula_value(scope, formula, value, error))
        return false;
    if (isnan(*value))
        text_add(text, "n/a");
    else
        style->write(style, *value, text);
    return true;
}

bool template_fill(const Scope *scope, const char *template, Text *text, double *number,
                   Error *error) {
    double value = NAN;
    const char *at = template;
    for (const char *open = NULL, *close = NULL; (open = strchr(at, '{')); at = close + 1) {
        close = strchr(open, '}');
        if (!close)
            return FAIL(error, "'%.40s' is never closed; add '}'", open);
        text_add_bytes(text, at, (size_t)(open - at));
        char *formula = text_format("%.*s", (int)(close - open - 1), open + 1);
        const bool ok = fill_one(scope, text_trim(formula), text, &value, error);
        free(formula);
        if (!ok)
            return false;
    }
    text_add(text, "%s", at);
    if (number)
        *number = strrchr(template, '{') == template && !at[0] ? value : NAN;
    return true;
}
