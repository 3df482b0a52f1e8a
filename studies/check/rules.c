#include "studies/check/rules.h"

#include "base/memory.h"
#include "studies/check/guards.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_off(const char *value) {
    return text_same_name(value, "off") || text_same_name(value, "none");
}

static size_t file_length(const char *origin) {
    const char *colon = strrchr(origin, ':');
    return colon ? (size_t)(colon - origin) : strlen(origin);
}

static bool in_same_file(const char *a, const char *b) {
    return file_length(a) == file_length(b) && strncmp(a, b, file_length(a)) == 0;
}

// One file may bound a metric twice, as "x >= 1" and "x <= 2".
static void drop_inherited(Rules *rules, const Bound *bound, const char *origin) {
    size_t kept = 0;
    for (size_t i = 0; i < rules->expectation_count; i++)
        if (!bounds_share_subject(&rules->expectations[i].bound, bound) ||
            in_same_file(rules->expectations[i].origin, origin))
            rules->expectations[kept++] = rules->expectations[i];
    rules->expectation_count = kept;
}

// INI splits "x >= 1" at its '=', so joining the halves again reads both ways of writing it.
static bool add_expectation(Rules *rules, const Assignment *line, Error *error) {
    char *text = text_format("%s=%s", line->key, line->value);
    Bound bound;
    const bool ok = (is_off(line->value) ? bound_parse_subject : bound_parse)(text, &bound, error);
    free(text);
    if (!ok)
        return false;
    drop_inherited(rules, &bound, line->origin);
    if (!is_off(line->value))
        *APPEND(rules->expectations, rules->expectation_count) =
            (Expectation){bound, line->origin, line};
    return true;
}

static bool parse_amount(const char *text, Tolerance *tolerance, Error *error) {
    tolerance->is_share = text_ends_with(text, "%");
    tolerance->amount = NAN;
    if (is_off(text))
        return true;
    if (!(tolerance->is_share
              ? quantity_parse(text, UNIT_FRACTION, &tolerance->amount, error)
              : metric_value_parse(tolerance->metric.id, text, &tolerance->amount, error)))
        return false;
    if (!tolerance->is_share && tolerance->amount >= 1 &&
        text_equal(metric_table[tolerance->metric.id].unit, "share"))
        return FAIL(error, "%s runs from 0 to 1, so a tolerance of %s guards nothing; write %s%%",
                    metric_table[tolerance->metric.id].name, text, text);
    return (tolerance->amount >= 0 && isfinite(tolerance->amount)) ||
           FAIL(error, "%s is no tolerance; write how much worse it may get, as in 5%%, or off",
                text);
}

static bool set_usual_tolerance(Rules *rules, const char *text, Error *error) {
    Tolerance usual = {0};
    if (!text_ends_with(text, "%") && !is_off(text))
        return FAIL(error, "default covers metrics of several units; write a share such as 5%%");
    if (!parse_amount(text, &usual, error))
        return false;
    rules->usual_tolerance = usual.amount;
    return true;
}

static bool add_tolerance(Rules *rules, const Assignment *line, Error *error) {
    if (text_same_name(line->key, "default"))
        return set_usual_tolerance(rules, line->value, error);
    Tolerance tolerance = {.origin = line->origin};
    if (!metric_path_parse(line->key, &tolerance.metric, error) ||
        !parse_amount(line->value, &tolerance, error))
        return false;
    for (size_t i = 0; i < rules->tolerance_count; i++) {
        if (metric_paths_equal(&rules->tolerances[i].metric, &tolerance.metric)) {
            rules->tolerances[i] = tolerance;
            return true;
        }
    }
    *APPEND(rules->tolerances, rules->tolerance_count) = tolerance;
    return true;
}

bool rules_read(const Scenario *scenario, Rules *rules, Error *error) {
    *rules = (Rules){.usual_tolerance = USUAL_TOLERANCE};
    for (size_t i = 0; i < scenario->count; i++) {
        const Assignment *line = &scenario->assignments[i];
        if ((line->kind == SECTION_EXPECT && !add_expectation(rules, line, error)) ||
            (line->kind == SECTION_TOLERANCE && !add_tolerance(rules, line, error)))
            return FAIL_AT(error, "%s", line->origin);
    }
    return true;
}

void rules_free(Rules *rules) {
    free(rules->expectations);
    free(rules->tolerances);
    *rules = (Rules){0};
}

static Worse worse_of(const Tolerance *tolerance) {
    const Guard *guard = guard_of(tolerance->metric.id);
    return guard && guard->is_harm ? WORSE_HIGHER : metric_table[tolerance->metric.id].worse;
}

Bound tolerance_bound(const Tolerance *tolerance, double before) {
    const Worse worse = worse_of(tolerance);
    const double slack = tolerance->amount * (tolerance->is_share ? fabs(before) : 1);
    return (Bound){.metric = tolerance->metric,
                   .low = worse == WORSE_HIGHER ? -INFINITY : before - slack,
                   .high = worse == WORSE_LOWER ? INFINITY : before + slack};
}

char *tolerance_text(const Tolerance *tolerance) {
    static const char *const signs[] = {
        [WORSE_NEITHER] = "+/-", [WORSE_HIGHER] = "+", [WORSE_LOWER] = "-"};
    const char *sign = signs[worse_of(tolerance)];
    if (isnan(tolerance->amount))
        return memory_copy_text("off");
    if (tolerance->is_share)
        return text_format("%s%g%%", sign, 100 * tolerance->amount);
    return text_format("%s%s", sign,
                       metric_shown(tolerance->metric.id, tolerance->amount, 3).chars);
}
