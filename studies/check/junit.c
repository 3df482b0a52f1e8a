#include "studies/check/junit.h"

#include "studies/check/judge.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t tests, failures, errors, skipped;
} Counts;

static void write_escaped(const char *raw, FILE *stream) {
    static const char special[] = "<>&\"'";
    static const char *const entities[] = {"lt", "gt", "amp", "quot", "apos"};
    Text text = {0};
    text_add_printable(&text, raw);
    for (const char *at = text_chars(&text); *at; at++) {
        // U+FFFE and U+FFFF are valid UTF-8, but not allowed in XML.
        if (text_starts_with(at, "\xef\xbf\xbe") || text_starts_with(at, "\xef\xbf\xbf")) {
            fputs("&#xFFFD;", stream);
            at += 2;
        } else if (strchr(special, *at)) {
            fprintf(stream, "&%s;", entities[strchr(special, *at) - special]);
        } else {
            putc(*at, stream);
        }
    }
    text_free(&text);
}

static void write_attribute(const char *name, const char *value, FILE *stream) {
    fprintf(stream, " %s=\"", name);
    write_escaped(value, stream);
    putc('"', stream);
}

// Otherwise the scenario is one test.
static bool has_own_tests(const Case *each) {
    return (each->assertion_count || each->objections.count) && !each->reason;
}

// NULL for a scenario that passed.
static const char *outcome_of(const Case *each) {
    if (each->verdict == VERDICT_ERROR)
        return "error";
    return case_fails(each) ? "failure" : each->reason ? "skipped" : NULL;
}

static void add_to_counts(const Case *each, Counts *counts) {
    if (!has_own_tests(each)) {
        counts->tests++;
        counts->errors += each->verdict == VERDICT_ERROR;
        counts->failures += case_fails(each);
        counts->skipped += each->reason && each->verdict != VERDICT_ERROR && !case_fails(each);
        return;
    }
    counts->tests += each->assertion_count + each->objections.count;
    counts->failures += each->is_accepted ? 0 : each->objections.count;
    for (size_t i = 0; i < each->assertion_count; i++)
        counts->failures += assertion_fails(each, &each->assertions[i]);
}

static void open_element(const char *tag, const char *name, const Counts *counts, FILE *stream) {
    fputs(tag, stream);
    write_attribute("name", name, stream);
    fprintf(stream, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            counts->tests, counts->failures, counts->errors, counts->skipped);
}

// `outcome` is NULL for a test that passed.
static void write_test(const Case *each, const char *name, const char *outcome, const char *message,
                       FILE *stream) {
    fputs("    <testcase", stream);
    write_attribute("classname", each->name, stream);
    write_attribute("name", name, stream);
    if (!outcome) {
        fputs("/>\n", stream);
        return;
    }
    fprintf(stream, ">\n      <%s", outcome);
    write_attribute("message", message, stream);
    putc('>', stream);
    write_escaped(message, stream);
    fprintf(stream, "</%s>\n    </testcase>\n", outcome);
}

static void write_assertion(const Case *each, const Assertion *assertion, FILE *stream) {
    char *subject = bound_subject_text(&assertion->bound), *message = assertion_text(assertion);
    char *name = text_format("%s %s", subject,
                             assertion->is_of_baseline ? "against the baseline" : assertion->limit);
    write_test(each, name, assertion_fails(each, assertion) ? "failure" : NULL, message, stream);
    free(subject);
    free(message);
    free(name);
}

static void write_case(const Case *each, FILE *stream) {
    Counts counts = {0};
    add_to_counts(each, &counts);
    open_element("  <testsuite", each->name, &counts, stream);
    for (size_t i = 0; has_own_tests(each) && i < each->assertion_count; i++)
        write_assertion(each, &each->assertions[i], stream);
    for (size_t i = 0; has_own_tests(each) && i < each->objections.count; i++)
        write_test(each, each->objections.items[i], each->is_accepted ? NULL : "failure",
                   each->objections.items[i], stream);
    if (!has_own_tests(each))
        write_test(each, "scenario", outcome_of(each), each->reason, stream);
    fputs("  </testsuite>\n", stream);
}

void junit_write(const Suite *suite, FILE *stream) {
    Counts counts = {0};
    for (size_t i = 0; i < suite->count; i++)
        add_to_counts(&suite->cases[i], &counts);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", stream);
    open_element("<testsuites", "fleetwatt check", &counts, stream);
    for (size_t i = 0; i < suite->count; i++)
        write_case(&suite->cases[i], stream);
    fputs("</testsuites>\n", stream);
}

void junit_write_error(const char *message, FILE *stream) {
    Case check = {.name = "fleetwatt check", .verdict = VERDICT_ERROR, .reason = (char *)message};
    junit_write(&(Suite){.cases = &check, .count = 1}, stream);
}
