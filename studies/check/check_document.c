#include "studies/check/check_document.h"

#include "base/memory.h"
#include "studies/check/judge.h"

#include <math.h>
#include <stdlib.h>

static bool is_judged(const Case *each) {
    return each->verdict == VERDICT_PASSED || each->verdict == VERDICT_FAILED;
}

static const char *result_of(const Case *each, const Assertion *assertion) {
    if (assertion->holds)
        return assertion->is_noise ? "noise" : "ok";
    return assertion_fails(each, assertion) ? "FAILED" : "moved";
}

// The caller frees it.
static char *first_failure(const Case *each) {
    for (size_t i = 0; i < each->assertion_count; i++)
        if (assertion_fails(each, &each->assertions[i]))
            return assertion_text(&each->assertions[i]);
    return memory_copy_text(each->objections.count ? each->objections.items[0] : each->reason);
}

static const Assertion *first_broken(const Case *each) {
    for (size_t i = 0; i < each->assertion_count; i++)
        if (!each->assertions[i].holds)
            return &each->assertions[i];
    return NULL;
}

static void add_tally(const Suite *suite, Text *text) {
    static const char *const phrases[VERDICT_COUNT] = {"passed", "failed",  "could not be checked",
                                                       "added",  "skipped", "removed"};
    size_t checks = 0;
    for (size_t i = 0; i < suite->count; i++)
        checks += is_judged(&suite->cases[i]) ? suite->cases[i].assertion_count : 0;
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        const size_t count = suite_count(suite, (Verdict)verdict);
        if (count && text->length)
            text_add(text, ", %zu %s", count, phrases[verdict]);
        else if (count)
            text_add(text, "%zu scenario%s %s", count, count == 1 ? "" : "s", phrases[verdict]);
    }
    text_add(text, " (%zu check%s).", checks, checks == 1 ? "" : "s");
}

static void set_answer(const Suite *suite, const char *updated, Document *document) {
    Text text = {0};
    add_tally(suite, &text);
    if (updated)
        text_add(&text, " %s now holds these figures.", updated);
    for (const Case *each = suite->cases; each < suite->cases + suite->count; each++) {
        if (!case_fails(each))
            continue;
        char *failure = first_failure(each);
        text_add(&text, " In %s, %s.", each->name, failure);
        free(failure);
        break;
    }
    document_set_answer(document, "%s", text_chars(&text));
    text_free(&text);
}

// Whether accepting its change would be enough.
static bool awaits_acceptance(const Case *each) {
    for (size_t i = 0; i < each->assertion_count; i++)
        if (!each->assertions[i].holds && !each->assertions[i].is_of_baseline)
            return false;
    return case_fails(each);
}

static bool has_accepted_change(const Case *each) {
    return each->is_accepted &&
           (each->verdict == VERDICT_REMOVED ||
            (each->verdict == VERDICT_PASSED && (each->objections.count || first_broken(each))));
}

static void add_how_to_accept(const Suite *suite, ReferenceKind kind, Document *document) {
    Text flags = {0};
    for (const Case *each = suite->cases; each < suite->cases + suite->count; each++)
        if (awaits_acceptance(each))
            text_add_shell_word(&flags, flags.length ? " --accept " : "--accept ", each->name);
    if (flags.length) {
        document_add(document, BLOCK_PARAGRAPH, "If the change is meant, accept it by adding:")
            ->stands_apart = true;
        document_add(document, BLOCK_CODE, "%s",
                     kind == REFERENCE_BASELINE ? "--update" : flags.chars);
    }
    text_free(&flags);
}

static void add_summary(const Suite *suite, Document *document) {
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_columns(table, "Scenario", "checks", "result", NULL);
    for (const Case *each = suite->cases; each < suite->cases + suite->count; each++) {
        const bool is_new = each->is_added && each->verdict != VERDICT_SKIPPED;
        table_add_text(table, "%s", each->name);
        table_add_number(table, is_judged(each) ? (double)each->assertion_count : NAN);
        table_add_text(table, "%s%s%s%s%s", is_new ? "added, " : "",
                       has_accepted_change(each)          ? "accepted, "
                       : each->verdict == VERDICT_REMOVED ? "FAILED, "
                                                          : "",
                       each->verdict == VERDICT_FAILED ? "FAILED" : verdict_names[each->verdict],
                       each->reason ? ": " : "", each->reason ? each->reason : "");
    }
}

static void add_assertion(const Case *each, const Assertion *assertion, bool has_before,
                          Table *table) {
    const Bound *bound = &assertion->bound;
    char *subject = bound_subject_text(bound);
    table_add_text(table, "%s", subject);
    free(subject);
    if (has_before)
        table_add_metric(table, bound->metric.id, assertion->before);
    if (assertion->is_of_baseline)
        table_add_metric(table, bound->metric.id, assertion->value);
    else
        table_add_shown(table, assertion->value, "%s",
                        bound_value_shown(bound, assertion->value).chars);
    if (has_before)
        table_add_change(table, assertion->before, assertion->value);
    table_add_text(table, "%s", assertion->limit);
    table_add_text(table, "%s", result_of(each, assertion));
}

static bool has_moved(const Case *each) {
    for (size_t i = 0; i < each->assertion_count; i++)
        if (each->assertions[i].is_of_baseline &&
            each->assertions[i].value != each->assertions[i].before)
            return true;
    return false;
}

// Among many scenarios, a terminal and a pull request see only those that moved or failed.
static void add_details(const Case *each, bool is_alone, Document *document) {
    if (!each->assertion_count || each->verdict == VERDICT_SKIPPED ||
        !(is_alone || first_broken(each) || has_moved(each)))
        return;
    const bool has_before = each->assertions[each->assertion_count - 1].is_of_baseline;
    Table *table =
        each->paired_seeds > 1
            ? &document_add(document, BLOCK_TABLE, "%s (before and now are means of %zu seeds)",
                            each->name, each->paired_seeds)
                   ->table
            : &document_add(document, BLOCK_TABLE, "%s", each->name)->table;
    if (has_before)
        table_add_columns(table, "Metric", "before", "now", "change", "limit", "", NULL);
    else
        table_add_columns(table, "Metric", "value", "limit", "", NULL);
    for (size_t i = 0; i < each->assertion_count; i++)
        add_assertion(each, &each->assertions[i], has_before, table);
}

static void add_notes(const Case *each, Document *document) {
    for (size_t i = 0; i < each->objections.count; i++)
        notes_add(&document->remarks, "%s: %s: %s.", each->name,
                  each->is_accepted ? "Accepted" : "Not accepted", each->objections.items[i]);
    for (size_t i = 0; i < each->remarks.count; i++)
        notes_add(&document->remarks, "%s: %s", each->name, each->remarks.items[i]);
    if (each->verdict == VERDICT_FAILED)
        for (size_t i = 0; i < each->trial.results.notes.count; i++)
            notes_add(&document->remarks, "%s: %s", each->name, each->trial.results.notes.items[i]);
    for (size_t i = 0; each->verdict != VERDICT_SKIPPED && i < each->trial.warnings.count; i++)
        notes_add(&document->warnings, "%s: %s", each->name, each->trial.warnings.items[i]);
}

static json_t *json_from_assertion(const Assertion *assertion) {
    json_t *object = json_object();
    char *subject = bound_subject_text(&assertion->bound), *message = assertion_text(assertion);
    json_put(object, "metric", json_from_text(subject));
    json_put(object, "kind", json_string(assertion->is_of_baseline ? "baseline" : "expect"));
    json_put(object, "value", json_from_number(assertion->value));
    json_put(object, "baseline", json_from_number(assertion->before));
    json_put(object, "low", json_from_number(assertion->bound.low));
    json_put(object, "high", json_from_number(assertion->bound.high));
    json_put(object, "passed", json_boolean(assertion->holds));
    json_put(object, "within_noise", json_boolean(assertion->is_noise));
    json_put(object, "seeds", json_integer((json_int_t)GREATER(assertion->seeds, 1)));
    json_put(object, "message", json_from_text(message));
    free(subject);
    free(message);
    return object;
}

static json_t *json_from_case(const Case *each) {
    json_t *object = json_object(), *checks = json_array();
    for (size_t i = 0; i < each->assertion_count; i++)
        json_array_append_new(checks, json_from_assertion(&each->assertions[i]));
    json_put(object, "name", json_from_text(each->name));
    json_put(object, "result", json_string(verdict_names[each->verdict]));
    json_put(object, "added", json_boolean(each->is_added && each->verdict != VERDICT_SKIPPED));
    json_put(object, "reason", each->reason ? json_from_text(each->reason) : json_null());
    json_put(object, "accepted", json_boolean(has_accepted_change(each)));
    json_put(object, "loosened", json_from_notes(&each->objections));
    json_put(object, "checks", checks);
    return object;
}

static json_t *json_from_suite(const Suite *suite) {
    json_t *report = json_new_report(), *cases = json_array();
    for (size_t i = 0; i < suite->count; i++)
        json_array_append_new(cases, json_from_case(&suite->cases[i]));
    json_put(report, "passed",
             json_boolean(suite_count(suite, VERDICT_PASSED) && !suite_count_failures(suite) &&
                          !suite_count(suite, VERDICT_ERROR)));
    json_put(report, "scenarios", cases);
    return report;
}

static void add_csv_row(const Case *each, const Assertion *assertion, Table *table) {
    char *subject = assertion ? bound_subject_text(&assertion->bound) : NULL;
    table_add_text(table, "%s", each->name);
    table_add_text(table, "%s", subject ? subject : "");
    table_add_text(table, "%s",
                   !assertion                  ? ""
                   : assertion->is_of_baseline ? "baseline"
                                               : "expect");
    table_add_number(table, assertion ? assertion->value : NAN);
    table_add_number(table, assertion ? assertion->before : NAN);
    table_add_number(table,
                     assertion && isfinite(assertion->bound.low) ? assertion->bound.low : NAN);
    table_add_number(table,
                     assertion && isfinite(assertion->bound.high) ? assertion->bound.high : NAN);
    table_add_text(table, "%s",
                   verdict_names[assertion && assertion->holds ? VERDICT_PASSED : each->verdict]);
    table_add_text(table, "%s", each->reason ? each->reason : "");
    free(subject);
}

static void add_csv_objection(const Case *each, const char *objection, Table *table) {
    table_add_text(table, "%s", each->name);
    table_add_text(table, "%s", "");
    table_add_text(table, "loosened");
    for (int i = 0; i < 4; i++)
        table_add_number(table, NAN);
    table_add_text(table, "%s", verdict_names[each->verdict]);
    table_add_text(table, "%s", objection);
}

static void fill_csv(const Suite *suite, Table *table) {
    table_add_columns(table, "scenario", "metric", "kind", "value", "baseline", "low", "high",
                      "result", "note", NULL);
    for (const Case *each = suite->cases; each < suite->cases + suite->count; each++) {
        if (!is_judged(each) || !each->assertion_count)
            add_csv_row(each, NULL, table);
        for (size_t i = 0; is_judged(each) && i < each->assertion_count; i++)
            add_csv_row(each, &each->assertions[i], table);
        for (size_t i = 0; i < each->objections.count; i++)
            add_csv_objection(each, each->objections.items[i], table);
    }
}

void check_describe(const Suite *suite, ReferenceKind kind, const char *updated,
                    Document *document) {
    document_set_title(document, "fleetwatt check");
    set_answer(suite, updated, document);
    if (suite->count > 1 || suite->cases->reason)
        add_summary(suite, document);
    for (size_t i = 0; i < suite->count; i++) {
        add_details(&suite->cases[i], suite->count == 1, document);
        add_notes(&suite->cases[i], document);
    }
    add_how_to_accept(suite, kind, document);
    document->json = json_from_suite(suite);
    fill_csv(suite, &document->csv);
}
