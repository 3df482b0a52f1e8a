// Prometheus' answers to /api/v1/query_range and /api/v1/query, one or many to a file:
//
//     {"status": "success", "data": {"result": [
//         {"metric": {"__name__": "...", "pod": "a"}, "values": [[1700000000, "312"], ...]}]}}
#include "base/input/decimal.h"
#include "base/input/json_scanner.h"
#include "base/memory.h"
#include "traces/metrics/gathering.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SAMPLES_IN_A_SERIES = 4000000 };

typedef struct {
    Gathering *gathering;
    JsonScanner scanner;
    Text text;
    Sample *samples; // of the series in hand
    size_t count, capacity;
} Query;

#define QUERY_FAIL(query, ...)                                                                     \
    ((query)->scanner.failed                                                                       \
         ? false                                                                                   \
         : (error_set(&(query)->scanner.error, __VA_ARGS__), json_scan_fail(&(query)->scanner)))

bool range_query_begins(const char *start) {
    start += strspn(start, " \t\r\n");
    return *start && strchr("{[/`", *start) &&
           (strstr(start, "\"resultType\"") || strstr(start, "\"errorType\"") ||
            strstr(start, "\"__name__\"") ||
            (strstr(start, "\"metric\"") && strstr(start, "\"values\"")));
}

static const char *read_text(Query *query) {
    text_clear(&query->text);
    json_scan_value(&query->scanner, &query->text);
    return text_chars(&query->text);
}

static double read_number(Query *query) {
    const char *text = json_scan_item(&query->scanner) ? read_text(query) : "";
    char *end = NULL;
    const double number = text_equal(text, "null") ? NAN : strtod(text, &end);
    if (!*text || (end && *end))
        (void)QUERY_FAIL(query, "expected a time and a value, but found '%.40s'; mend the JSON",
                         text);
    return number;
}

// Up to 18 digits, with or without a point. Gives NULL for anything else.
static inline char *scan_plain(char *at, double *number) {
    const char *start = at, *point = NULL;
    int64_t digits = 0;
    for (; is_digit(*at) && at - start < 18; at++)
        digits = 10 * digits + (*at - '0');
    if (*at == '.')
        for (point = ++at; is_digit(*at) && at - start < 19; at++)
            digits = 10 * digits + (*at - '0');
    *number = point ? (double)digits / (double)powers_of_ten[at - point] : (double)digits;
    return at > start && !is_digit(*at) ? at : NULL;
}

// Nearly all of a large file is [1700000000,"312"], which this reads straight from the buffer.
static bool read_plain_sample(JsonScanner *scanner, Sample *sample) {
    char *at = scanner->at;
    if (scanner->after_value && *at++ != ',')
        return false;
    at += *at == ' ';
    if (*at != '[' || !(at = scan_plain(at + 1, &sample->time_s)) || *at++ != ',')
        return false;
    at += *at == ' ';
    if (*at != '"' || !(at = scan_plain(at + 1, &sample->value)) || at[0] != '"' || at[1] != ']')
        return false;
    scanner->at = at + 2;
    scanner->after_value = true;
    return true;
}

static bool read_sample(Query *query, Sample *sample) {
    if (!json_scan_enter(&query->scanner, '['))
        return false;
    sample->time_s = read_number(query);
    sample->value = read_number(query);
    return !json_scan_item(&query->scanner)
               ? !query->scanner.failed
               : QUERY_FAIL(query, "expected only a time and a value; mend the JSON");
}

static bool keep_sample(Query *query, Sample sample) {
    const double latest_s = 1e11; // beyond it, a time can only be in milliseconds
    if (!(sample.time_s >= 0 && sample.time_s < latest_s))
        return QUERY_FAIL(query,
                          "%g is no time in seconds since 1970; save Prometheus' answer as it is",
                          sample.time_s);
    if (query->count == MOST_SAMPLES_IN_A_SERIES)
        return QUERY_FAIL(query, "a series has over %d samples; query it in pieces",
                          MOST_SAMPLES_IN_A_SERIES);
    if (query->count == query->capacity) {
        query->capacity = 2 * query->capacity + 1024;
        query->samples = memory_resize(query->samples, query->capacity, sizeof sample);
    }
    query->samples[query->count++] = sample;
    return true;
}

static void read_samples(Query *query, bool is_single) {
    JsonScanner *scanner = &query->scanner;
    Sample sample;
    if (is_single && read_sample(query, &sample))
        keep_sample(query, sample);
    for (bool goes_on = !is_single && json_scan_enter(scanner, '['); goes_on;)
        goes_on = (read_plain_sample(scanner, &sample) ||
                   (json_scan_item(scanner) && read_sample(query, &sample))) &&
                  keep_sample(query, sample);
}

static void read_labels(Query *query, Labels *labels, Text *name) {
    JsonScanner *scanner = &query->scanner;
    for (json_scan_enter(scanner, '{'); json_scan_member(scanner);) {
        char *key = memory_copy_text(text_chars(&scanner->key));
        if (text_equal(key, "__name__"))
            json_scan_value(scanner, name);
        else if (labels->count < MOST_LABELS)
            labels_add(labels, key, read_text(query));
        else
            (void)QUERY_FAIL(query, "a series has over %d labels; check the file", MOST_LABELS);
        free(key);
    }
}

static void add_series(Query *query, const char *name, const Labels *labels) {
    Gathering *gathering = query->gathering;
    size_t number = 0;
    if (!*name) {
        (void)QUERY_FAIL(query,
                         "a series has no name, as after rate(), increase() or sum(); query the "
                         "counters as they are, as in {__name__=~\"vllm:.*\"}");
    } else if (!series_find(gathering, name, labels, NULL, &number) ||
               !series_take(gathering, number, query->samples, query->count)) {
        (void)QUERY_FAIL(query, "%s", gathering->error->message);
    }
}

static void read_value(Query *query);

static void read_member(Query *query, const char *key) {
    const bool is_error = text_equal(key, "error");
    if (!is_error && !text_equal(key, "warnings")) {
        read_value(query);
        return;
    }
    const char *text = read_text(query);
    if (is_error)
        (void)QUERY_FAIL(query, "Prometheus refused this query: %.200s; mend it and save it again",
                         text);
    else if (*text)
        notes_add(&query->gathering->metrics->notes, "%s: Prometheus warns: %.200s",
                  input_name(query->scanner.input), text);
}

static void read_object(Query *query) {
    JsonScanner *scanner = &query->scanner;
    Labels labels = {0};
    Text name = {0};
    bool is_series = false;
    query->count = 0;
    json_scan_enter(scanner, '{');
    while (!survey_is_done(query->gathering) && json_scan_member(scanner)) {
        const char *key = text_chars(&scanner->key), next = json_scan_peek(scanner);
        is_series |= next == '{' && text_equal(key, "metric");
        if (next == '{' && text_equal(key, "metric"))
            read_labels(query, &labels, &name);
        else if (next == '[' && (text_equal(key, "values") || text_equal(key, "value")))
            read_samples(query, text_equal(key, "value"));
        else
            read_member(query, key);
    }
    if (is_series && !scanner->failed)
        add_series(query, text_chars(&name), &labels);
    labels_free(&labels);
    text_free(&name);
}

static void read_value(Query *query) {
    JsonScanner *scanner = &query->scanner;
    const char next = json_scan_peek(scanner);
    if (next == '{')
        read_object(query);
    else if (next != '[')
        json_scan_value(scanner, NULL);
    else if (json_scan_enter(scanner, '['))
        while (!survey_is_done(query->gathering) && json_scan_item(scanner))
            read_value(query);
}

bool range_query_read(Gathering *gathering, Input *input) {
    Query query = {.gathering = gathering};
    gathering->has_range_query = true;
    json_scan_start(&query.scanner, input);
    while (!survey_is_done(gathering) && json_scan_peek(&query.scanner))
        read_value(&query);
    const bool ok = !query.scanner.failed;
    if (!ok)
        *gathering->error = query.scanner.error;
    json_scan_free(&query.scanner);
    text_free(&query.text);
    free(query.samples);
    return ok;
}
