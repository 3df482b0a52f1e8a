#include "studies/check/judge.h"

#include "base/memory.h"
#include "studies/check/record.h"
#include "studies/check/rules.h"
#include "studies/trials/settings_diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED_SETTINGS = 8 };

char *assertion_text(const Assertion *assertion) {
    const Bound *bound = &assertion->bound;
    char *subject = bound_subject_text(bound);
    Text text = {0};
    if (assertion->is_of_baseline) {
        const MetricId id = bound->metric.id;
        const int digits = digits_to_tell_apart(assertion->value, assertion->before);
        const NumberText change = change_shown(assertion->before, assertion->value);
        text_add(&text, "%s is %s, against %s before", subject,
                 metric_shown(id, assertion->value, digits).chars,
                 metric_shown(id, assertion->before, digits).chars);
        if (!text_equal(change.chars, "-"))
            text_add(&text, " (%s)", change.chars);
    } else {
        text_add(&text, "%s is %s", subject, bound_value_shown(bound, assertion->value).chars);
    }
    text_add(&text, "; the limit is %s", assertion->limit);
    free(subject);
    return text_take(&text);
}

static bool check_expectation(Case *each, const Expectation *expectation, Error *error) {
    Assertion assertion = {.bound = expectation->bound, .before = NAN};
    if (!bound_measure(&assertion.bound, &each->trial.results, &assertion.value, error))
        return FAIL_AT(error, "%s", expectation->origin);
    assertion.holds = bound_holds(&assertion.bound, assertion.value);
    assertion.limit = bound_limit_text(&assertion.bound);
    *APPEND(each->assertions, each->assertion_count) = assertion;
    return true;
}

// A guarded metric that has turned null fails: removing the SLO must not make attainment pass.
static bool check_tolerance(Case *each, const Tolerance *tolerance, const json_t *record,
                            Error *error) {
    const double before = record_metric(record, &tolerance->metric);
    Assertion assertion = {
        .bound = tolerance_bound(tolerance, before), .is_of_baseline = true, .before = before};
    if (isnan(tolerance->amount))
        return true;
    if (!bound_measure(&assertion.bound, &each->trial.results, &assertion.value, error) &&
        tolerance->origin)
        return FAIL_AT(error, "%s", tolerance->origin);
    if (isnan(before)) {
        if (record && !isnan(assertion.value))
            notes_add(&each->remarks, "%s has no earlier value, so it is not guarded yet.",
                      metric_name(&tolerance->metric).chars);
        return true;
    }
    assertion.holds = bound_holds(&assertion.bound, assertion.value);
    assertion.limit = tolerance_text(tolerance);
    *APPEND(each->assertions, each->assertion_count) = assertion;
    return true;
}

static bool apply_rules(Case *each, const json_t *record, Error *error) {
    Rules rules;
    bool ok = rules_read(&each->scenario, &rules, error);
    for (size_t i = 0; ok && i < rules.expectation_count; i++)
        ok = check_expectation(each, &rules.expectations[i], error);
    for (size_t i = 0; ok && i < rules.tolerance_count; i++)
        ok = check_tolerance(each, &rules.tolerances[i], record, error);
    rules_free(&rules);
    return ok;
}

static size_t count_broken(const Case *each, bool of_baseline) {
    size_t count = 0;
    for (size_t i = 0; i < each->assertion_count; i++)
        count += !each->assertions[i].holds && each->assertions[i].is_of_baseline == of_baseline;
    return count;
}

static void remark_on_settings(Case *each, const json_t *record) {
    const json_t *before = json_object_get(record, "settings");
    const json_t *now = json_object_get(each->record, "settings");
    Notes keys = {0};
    Text text = {0};
    settings_diff(before, now, &keys);
    for (size_t i = 0; i < LESSER(keys.count, MOST_NAMED_SETTINGS); i++) {
        char *from = setting_shown(before, keys.items[i]), *to = setting_shown(now, keys.items[i]);
        text_add(&text, "%s%s from %s to %s", i ? ", " : "", keys.items[i], from, to);
        free(from);
        free(to);
    }
    if (keys.count > MOST_NAMED_SETTINGS)
        text_add(&text, ", and %zu more", keys.count - MOST_NAMED_SETTINGS);
    if (keys.count)
        notes_add(&each->remarks, "Settings changed: %s.", text_chars(&text));
    text_free(&text);
    notes_free(&keys);
}

static void weigh_origins(Case *each, ReferenceKind kind, const json_t *record) {
    Text origins = {0};
    record_describe_origins(record, each->record, &origins);
    if (origins.length && kind == REFERENCE_BASELINE && count_broken(each, true))
        case_close(each, VERDICT_ERROR,
                   "the baseline was made with %s, so what moved need not be a regression; run "
                   "--update on the old scenarios first, or use --against OLD_FOLDER",
                   origins.chars);
    else if (origins.length)
        notes_add(&each->remarks, "The earlier figures were made with %s.", origins.chars);
    text_free(&origins);
}

static bool has_expectations(const Scenario *scenario) {
    for (size_t i = 0; i < scenario->count; i++)
        if (scenario->assignments[i].kind == SECTION_EXPECT)
            return true;
    return false;
}

static void skip_if_base(Case *each) {
    if (each->is_extended && !has_expectations(&each->scenario))
        case_close(each, VERDICT_SKIPPED, "only a base for others");
    else if (each->is_extended && each->verdict == VERDICT_ERROR)
        case_close(each, VERDICT_SKIPPED, "only a base for others; alone, %s", each->reason);
}

void suite_skip_bases(Suite *suite) {
    for (size_t i = 0; i < suite->count; i++)
        skip_if_base(&suite->cases[i]);
}

static void judge_run(Case *each, ReferenceKind kind, const json_t *record) {
    Error error;
    each->is_added = kind != REFERENCE_NONE && !record;
    if (!apply_rules(each, record, &error)) {
        case_close(each, VERDICT_ERROR, "%s", error.message);
        return;
    }
    if (count_broken(each, false) || (count_broken(each, true) && kind != REFERENCE_OUTGOING))
        each->verdict = VERDICT_FAILED;
    else if (!each->assertion_count && each->is_added && kind != REFERENCE_OUTGOING)
        case_close(each, VERDICT_UNCHECKED, "no earlier figures, and no [expect]");
    else if (!each->assertion_count && kind != REFERENCE_OUTGOING)
        case_close(each, VERDICT_ERROR, "nothing to check: add bounds under [expect], or %s",
                   record ? "guard a metric under [tolerance]" : "give --baseline FILE");
    if (record) {
        remark_on_settings(each, record);
        weigh_origins(each, kind, record);
    }
}

// Whether one name is the other, seen from a folder further up.
static bool is_tail_of(const char *tail, const char *name) {
    const size_t length = strlen(name), own = strlen(tail);
    return length > own && text_ends_with(name, tail) && name[length - own - 1] == '/';
}

static bool suite_has(const Suite *suite, const char *name) {
    for (size_t i = 0; i < suite->count; i++)
        if (text_equal(suite->cases[i].name, name))
            return true;
    return false;
}

// The name of the case's record among those not yet claimed, or NULL.
static const char *find_record(const Suite *suite, const Case *each, json_t *unclaimed,
                               bool is_only_pair) {
    if (json_object_get(unclaimed, each->name))
        return each->name;
    const char *name = NULL, *found = NULL;
    const json_t *record = NULL;
    size_t count = 0;
    json_object_foreach(unclaimed, name, record) {
        const bool is_alike = is_tail_of(each->name, name) || is_tail_of(name, each->name);
        if (is_only_pair || (is_alike && !suite_has(suite, name))) {
            found = name;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static void add_removed(Suite *suite, json_t *unclaimed) {
    const char *name = NULL;
    const json_t *record = NULL;
    json_object_foreach(unclaimed, name, record) {
        Case *removed = APPEND(suite->cases, suite->count);
        removed->name = memory_copy_text(name);
        case_close(removed, VERDICT_REMOVED, "was there before, and is not among these");
    }
}

void suite_judge(Suite *suite, ReferenceKind kind, const json_t *records) {
    json_t *unclaimed = records ? json_copy((json_t *)records) : json_object();
    const bool is_only_pair =
        suite->count == 1 && !suite->has_folder && json_object_size(unclaimed) == 1;
    for (size_t i = 0; i < suite->count; i++) {
        Case *each = &suite->cases[i];
        const char *name = find_record(suite, each, unclaimed, is_only_pair);
        const json_t *record = name ? json_object_get(unclaimed, name) : NULL;
        if (case_is_open(each))
            judge_run(each, kind, record);
        // One that was guarded before stays guarded when another comes to extend it.
        if (!record)
            skip_if_base(each);
        if (name && !text_equal(name, each->name))
            notes_add(&each->remarks, "The earlier figures are those of '%s'.", name);
        if (name)
            json_object_del(unclaimed, name);
    }
    add_removed(suite, unclaimed);
    json_decref(unclaimed);
}
