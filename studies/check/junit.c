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

static bool has_own_tests(const Case *each) {
    return each->assertion_count && !each->reason;
}

static bool is_failure(const Case *each, const Assertion *assertion) {
    return !assertion->holds && each->verdict == VERDICT_FAILED;
}

static void add_to_counts(const Case *each, Counts *counts) {
    counts->tests += has_own_tests(each) ? each->assertion_count : 1;
    counts->errors += each->verdict == VERDICT_ERROR;
    counts->skipped += each->reason && each->verdict != VERDICT_ERROR;
    for (size_t i = 0; i < each->assertion_count; i++)
        counts->failures += is_failure(each, &each->assertions[i]);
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
    write_test(each, name, is_failure(each, assertion) ? "failure" : NULL, message, stream);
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
    if (!has_own_tests(each))
        write_test(each, "scenario",
                   counts.errors    ? "error"
                   : counts.skipped ? "skipped"
                                    : NULL,
                   each->reason, stream);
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
