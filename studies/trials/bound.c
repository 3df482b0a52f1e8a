#include "studies/trials/bound.h"

#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COMPARISONS "<>="

bool bound_parse_subject(const char *text, Bound *bound, Error *error) {
    char *subject = text_format("%.*s", (int)strcspn(text, COMPARISONS), text), *divisor = subject;
    const char *metric = text_trim(strsep(&divisor, "/"));
    *bound = (Bound){.is_ratio = divisor != NULL, .low = -INFINITY, .high = INFINITY};
    const bool ok = metric_path_parse(metric, &bound->metric, error) &&
                    (!divisor || metric_path_parse(text_trim(divisor), &bound->divisor, error));
    free(subject);
    return ok;
}

bool bounds_share_subject(const Bound *a, const Bound *b) {
    return metric_paths_equal(&a->metric, &b->metric) && a->is_ratio == b->is_ratio &&
           (!a->is_ratio || metric_paths_equal(&a->divisor, &b->divisor));
}

static bool parse_limit(const Bound *bound, char *text, double *limit, Error *error) {
    text = text_trim(text);
    if (!(bound->is_ratio ? quantity_parse(text, UNIT_FRACTION, limit, error)
                          : metric_value_parse(bound->metric.id, text, limit, error)))
        return false;
    if (!bound->is_ratio && text_equal(metric_table[bound->metric.id].unit, "share") && *limit > 1)
        return FAIL(error, "%s runs from 0 to 1; write a share such as 0.99 or 99%%",
                    metric_table[bound->metric.id].name);
    return isfinite(*limit) || FAIL(error, "%s bounds nothing; give a finite limit", text);
}

static bool parse_range(Bound *bound, char *text, Error *error) {
    char *dots = strstr(text, "..");
    if (dots)
        *dots = '\0';
    return parse_limit(bound, text, &bound->low, error) &&
           parse_limit(bound, dots ? dots + 2 : text, &bound->high, error) &&
           (bound->low <= bound->high ||
            FAIL(error, "the range runs backwards; put its lower end first"));
}

static bool parse_comparison(Bound *bound, char *text, Error *error) {
    if (!text[0])
        return FAIL(error, "there is no limit; write it like 'slo.attainment >= 0.99'");
    text += strspn(text, "= \t");
    if (text[0] != '<' && text[0] != '>')
        return parse_range(bound, text, error);
    bound->is_strict = text[1] != '=';
    return parse_limit(bound, text + (bound->is_strict ? 1 : 2),
                       text[0] == '<' ? &bound->high : &bound->low, error);
}

bool bound_parse(const char *text, Bound *bound, Error *error) {
    char *comparison = memory_copy_text(text + strcspn(text, COMPARISONS));
    const bool ok =
        bound_parse_subject(text, bound, error) && parse_comparison(bound, comparison, error);
    free(comparison);
    return ok;
}

static bool measure(const MetricPath *path, const Results *results, double *value, Error *error) {
    return results_find(results, path, value, error) &&
           (!isnan(*value) ||
            FAIL(error,
                 "%s is null in this scenario, so nothing would be checked; set what it needs (see "
                 "`fleetwatt list metrics`), or remove this",
                 metric_name(path).chars));
}

bool bound_measure(const Bound *bound, const Results *results, double *value, Error *error) {
    double divisor = 1;
    if (!measure(&bound->metric, results, value, error) ||
        (bound->is_ratio && !measure(&bound->divisor, results, &divisor, error)))
        return false;
    if (divisor == 0)
        return FAIL(error, "%s is 0, so the ratio has no value; bound the two metrics apart",
                    metric_name(&bound->divisor).chars);
    *value /= divisor;
    return true;
}

double bound_value(const Bound *bound, const Results *results) {
    double value = NAN;
    Error unused;
    return bound_measure(bound, results, &value, &unused) ? value : NAN;
}

bool bound_holds(const Bound *bound, double value) {
    return bound->is_strict ? value > bound->low && value < bound->high
                            : value >= bound->low && value <= bound->high;
}

double bound_shortfall(const Bound *bound, double value) {
    if (bound_holds(bound, value))
        return 0;
    const double limit = value <= bound->low ? bound->low : bound->high;
    return fmax(fabs(value - limit) / (limit == 0 ? 1 : fabs(limit)), DBL_EPSILON);
}

char *bound_subject_text(const Bound *bound) {
    return text_format("%s%s%s", metric_name(&bound->metric).chars, bound->is_ratio ? " / " : "",
                       bound->is_ratio ? metric_name(&bound->divisor).chars : "");
}

static NumberText shown(const Bound *bound, double value, int digits) {
    return bound->is_ratio ? number_rounded(value, digits)
                           : metric_shown(bound->metric.id, value, digits);
}

// With every digit that the user wrote.
static NumberText limit_shown(const Bound *bound, double limit) {
    int digits = 3;
    for (; digits < 12 && limit != 0; digits++) {
        const double scale = pow(10, digits - 1 - floor(log10(fabs(limit))));
        if (fabs(limit * scale - round(limit * scale)) < 1e-6)
            break;
    }
    return shown(bound, limit, digits);
}

char *bound_limit_text(const Bound *bound) {
    const char *or_equal = bound->is_strict ? "" : "=";
    if (isinf(bound->low))
        return text_format("<%s %s", or_equal, limit_shown(bound, bound->high).chars);
    if (isinf(bound->high))
        return text_format(">%s %s", or_equal, limit_shown(bound, bound->low).chars);
    if (bound->low == bound->high)
        return text_format("exactly %s", limit_shown(bound, bound->low).chars);
    return text_format("%s .. %s", limit_shown(bound, bound->low).chars,
                       limit_shown(bound, bound->high).chars);
}

NumberText bound_value_shown(const Bound *bound, double value) {
    return shown(
        bound, value,
        GREATER(digits_to_tell_apart(value, bound->low), digits_to_tell_apart(value, bound->high)));
}

void bound_describe(const Bound *bound, Text *text) {
    char *subject = bound_subject_text(bound), *limit = bound_limit_text(bound);
    text_add(text, "%s %s", subject, limit);
    free(subject);
    free(limit);
}
