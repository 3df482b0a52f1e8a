#include "studies/lessons/template.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "report/document/table.h"

#include <math.h>
#include <stdio.h>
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

// A round figure, such as a setting, needs no zeros after its point: "72 W", and not "72.0 W".
static void write_quantity(const Style *style, double value, Text *text) {
    const NumberText full = quantity_rounded(value * style->times, style->unit);
    const char *unit = full.chars + strcspn(full.chars, " "), *end = unit;
    char short_form[32];
    snprintf(short_form, sizeof short_form, "%.3g", value);
    if (strchr(full.chars, '.') && !strchr(full.chars, 'e') && strtod(short_form, NULL) == value) {
        while (end[-1] == '0')
            end--;
        end -= end[-1] == '.';
    }
    text_add(text, "%.*s%s", (int)(end - full.chars), full.chars, unit);
}

static void write_megahertz(const Style *style, double value, Text *text) {
    (void)style;
    text_add(text, "%s MHz", number_count(round(value)).chars);
}

static void write_dollars(const Style *style, double value, Text *text) {
    (void)style;
    if (fabs(value) >= 0.1 && fabs(value) < 100)
        text_add(text, "$%.2f", value);
    else
        text_add(text, "$%s", number_brief(value).chars);
}

// A share below this rounds to 0.0%.
#define UNSEEN_SHARE 5e-4

// One decimal near 0% and 100%, where it matters. Nearly all is never shown as all.
static void write_percent(const Style *style, double share, Text *text) {
    (void)style;
    const double size = fabs(share);
    if (size < UNSEEN_SHARE)
        text_add(text, "0%%");
    else if (size >= 0.975 && size < 1)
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
    if (fabs(ratio - 1) < UNSEEN_SHARE) {
        text_add(text, "no %s", style->more);
        return;
    }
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
    {"MHz", .write = write_megahertz},
    {"$", .write = write_dollars},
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

// The words that do not hold are filled in too, and then dropped, so that a mistake in them shows
// on every card.
typedef struct {
    int depth;      // of {if}
    int mute_depth; // the outermost whose words are being dropped, or 0
} Branches;

static bool is_branch(const char *tag) {
    return text_starts_with(tag, "if ") || text_equal(tag, "else") || text_equal(tag, "end");
}

static bool take_branch(const Scope *scope, const char *tag, Branches *branches, Error *error) {
    double holds = 0;
    if (text_starts_with(tag, "if ")) {
        branches->depth++;
        if (!formula_value(scope, tag + strlen("if "), &holds, error))
            return false;
        if (!branches->mute_depth && !(holds > 0))
            branches->mute_depth = branches->depth;
        return true;
    }
    if (!branches->depth)
        return FAIL(error, "{%s} has no {if ...} before it; add one", tag);
    if (branches->mute_depth == branches->depth)
        branches->mute_depth = 0;
    else if (!branches->mute_depth && text_equal(tag, "else"))
        branches->mute_depth = branches->depth;
    branches->depth -= text_equal(tag, "end");
    return true;
}

bool template_fill(const Scope *scope, const char *template, Text *text, double *number,
                   Error *error) {
    double value = NAN;
    Branches branches = {0};
    Text dropped = {0};
    const char *at = template;
    bool ok = true;
    for (const char *open = NULL; ok && (open = strchr(at, '{'));) {
        const char *close = strchr(open, '}');
        if (!close) {
            ok = FAIL(error, "'%.40s' is never closed; add '}'", open);
            break;
        }
        Text *into = branches.mute_depth ? &dropped : text;
        text_add_bytes(into, at, (size_t)(open - at));
        char *copy = text_format("%.*s", (int)(close - open - 1), open + 1), *tag = text_trim(copy);
        ok = is_branch(tag) ? take_branch(scope, tag, &branches, error)
                            : fill_one(scope, tag, into, &value, error);
        free(copy);
        at = close + 1;
    }
    text_free(&dropped);
    text_add(text, "%s", at);
    if (number)
        *number = strrchr(template, '{') == template && !at[0] ? value : NAN;
    return ok && (!branches.depth || FAIL(error, "an {if ...} is never closed; add {end}"));
}
