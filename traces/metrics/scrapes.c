// Prometheus' text format, as a server's /metrics gives it, once or many times to a file:
//
//     # 1700000000
//     vllm:prompt_tokens_total{engine="0",model_name="m"} 1.9e+07
//
// A sample's time is on its line, on a line before its scrape, or in the file's name. Failing
// those, scrapes are --interval apart.
#include "base/input/timestamp.h"
#include "base/memory.h"
#include "traces/metrics/gathering.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DISTINCT_LINES = 4000000 };

typedef struct {
    Gathering *gathering;
    char *source;       // the path without its time, which stands for the server
    uint64_t source_id; // its hash
    double time_s;      // of the scrape in hand; NaN if unknown
    bool has_fresh_time;
    uint64_t first_line; // each scrape begins with it
} Scrapes;

static size_t name_length(const char *line) {
    return strspn(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:");
}

bool scrapes_begin(const char *start) {
    for (const char *line = start; *line; line += strspn(line, " \t\r\n")) {
        const char *after = line + name_length(line);
        const bool is_ours = text_starts_with(line, "vllm") || text_starts_with(line, "sglang") ||
                             text_starts_with(line, "DCGM_FI_");
        if (text_starts_with(line, "# HELP ") || text_starts_with(line, "# TYPE ") ||
            (is_ours && after[-1] != ':' &&
             (*after == '{' || (*after == ' ' && is_digit(after[1])))))
            return true;
        line += strcspn(line, "\r\n");
    }
    return false;
}

// 20260301T120000, 2026-03-01_12-00-00 and the like, which is how names hold a date.
static size_t scan_compact_date(const char *text, double *time_s) {
    static const int widths[] = {4, 2, 2, 2, 2, 2}, most[] = {2200, 12, 31, 23, 59, 60};
    int parts[COUNT_OF(widths)] = {0};
    const char *at = text;
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        at += i && *at && strchr("-_:T. ", *at);
        for (int digit = 0; digit < widths[i]; digit++, at++) {
            if (!is_digit(*at))
                return 0;
            parts[i] = 10 * parts[i] + (*at - '0');
        }
        if (parts[i] > most[i] || (i < 3 && parts[i] < (i ? 1 : 2000)))
            return 0;
    }
    *time_s = (double)days_from_date(parts[0], parts[1], parts[2]) * 86400 + parts[3] * 3600 +
              parts[4] * 60 + parts[5];
    return (size_t)(at - text);
}

// Seconds, milliseconds or nanoseconds since 1970, or a date. Gives its length, or 0.
static size_t scan_time(const char *text, double *time_s) {
    const size_t digits = strspn(text, "0123456789");
    if (digits != 10 && digits != 13 && digits != 19)
        return scan_compact_date(text, time_s);
    const size_t fraction = text[digits] == '.' ? strspn(text + digits + 1, "0123456789") : 0;
    const size_t length = digits + (fraction ? fraction + 1 : 0);
    char *number = text_format("%.*s", (int)LESSER(length, 30), text);
    *time_s = strtod(number, NULL) / pow(10, (double)digits - 10);
    free(number);
    return length;
}

static bool has_year(const char *text, const char *end) {
    while (text < end && strspn(text, "0123456789") < 4)
        text++;
    return text < end;
}

// A date and a time. `date` writes the year last, as in Sun Mar 1 12:00:00 UTC 2026, where
// the hour would pass for a year.
static bool scan_date(const char *text, double *time_s) {
    char month[4], day[3], clock[9], zone[8], year[5], reordered[40];
    if (sscanf(text, "%*3[A-Za-z] %3[A-Za-z] %2[0-9] %8[0-9:] %7[A-Z] %4[0-9]", month, day, clock,
               zone, year) == 5) {
        snprintf(reordered, sizeof reordered, "%s %s %s %s %s", day, month, year, clock, zone);
        text = reordered;
    }
    Timestamp time;
    const char *rest = NULL, *colon = strchr(text, ':');
    const bool is_date = timestamp_scan(text, DATE_ORDER_AUTO, &time, &rest) == SCAN_OK &&
                         time.has_date && colon && colon < rest && has_year(text, colon);
    *time_s = is_date ? timestamp_to_s(time) : *time_s;
    return is_date;
}

// Such as "# 1700000000", or "=== 2026-03-01T12:00:00+01:00 ===".
static void read_marker(Scrapes *scrapes, const char *line) {
    enum { LONGEST_MARKER = 200 };
    if (text_starts_with(line, "# HELP") || text_starts_with(line, "# TYPE") ||
        strlen(line) > LONGEST_MARKER)
        return;
    for (const char *at = line; *at; at++) {
        if (at > line && !strchr(" \t#=[\"", at[-1]))
            continue;
        if (scan_date(at, &scrapes->time_s) || scan_time(at, &scrapes->time_s)) {
            scrapes->has_fresh_time = true;
            return;
        }
    }
}

// With --interval, a number in the name counts scrapes too.
static void read_path(Scrapes *scrapes, const char *path) {
    const char *cut = NULL;
    size_t length = 0;
    for (const char *at = path_base_name(path); *at && isnan(scrapes->time_s); at++) {
        if (!is_digit(*at) || (at > path && is_digit(at[-1])))
            continue;
        const size_t of_time = scan_time(at, &scrapes->time_s);
        if (of_time || scrapes->gathering->options->interval_s > 0) {
            cut = at;
            length = of_time ? of_time : strspn(at, "0123456789");
        }
    }
    scrapes->source =
        cut ? text_format("%.*s%s", (int)(cut - path), path, cut + length) : memory_copy_text(path);
    scrapes->source_id = hash_bytes(HASH_START, scrapes->source, strlen(scrapes->source)) | 1;
    scrapes->has_fresh_time = !isnan(scrapes->time_s);
}

static bool begin_scrape(Scrapes *scrapes, bool is_first) {
    Gathering *gathering = scrapes->gathering;
    const double interval_s = gathering->options->interval_s;
    const int64_t earlier = (*id_map_at(&gathering->scrapes_by_source, scrapes->source_id))++;
    const bool has_time = scrapes->has_fresh_time;
    if (!has_time && interval_s > 0)
        scrapes->time_s = is_first ? (double)earlier * interval_s : scrapes->time_s + interval_s;
    scrapes->has_fresh_time = false;
    return has_time || is_first || interval_s > 0 ||
           FAIL(gathering->error,
                "a second scrape begins here, with no time of its own; give the time between "
                "scrapes with --interval, or write a line such as '# 1700000000' before each");
}

// What follows the labels; NULL if they do not end. Fills in `labels` unless it is NULL.
static char *scan_labels(char *at, Labels *labels) {
    for (at += strspn(at, ", "); *at != '}'; at += strspn(at, ", ")) {
        char *equals = strchr(at, '='), *end = equals ? equals + 1 + strspn(equals + 1, " ") : NULL;
        if (!end || *end != '"')
            return NULL;
        const char *value = ++end;
        for (end += strcspn(end, "\"\\"); *end == '\\' && end[1]; end += strcspn(end, "\"\\"))
            end += 2;
        if (*end != '"')
            return NULL;
        if (labels && labels->count < MOST_LABELS) {
            *equals = *end = '\0';
            labels_add(labels, text_trim(at), value);
        }
        at = end + 1;
    }
    return at + 1;
}

// Each distinct line is taken apart once.
static bool find_series(Scrapes *scrapes, char *line, uint64_t id, size_t *number) {
    Gathering *gathering = scrapes->gathering;
    const int64_t *seen = id_map_find(&gathering->series_by_line, id);
    if (seen) {
        *number = (size_t)*seen;
        return true;
    }
    Labels labels = {0};
    const size_t length = name_length(line);
    if (line[length] == '{')
        scan_labels(line + length + 1, &labels);
    line[length] = '\0';
    const bool ok = series_find(gathering, line, &labels, scrapes->source, number);
    labels_free(&labels);
    *id_map_at(&gathering->series_by_line, id) = (int64_t)*number;
    return ok && (gathering->series_by_line.count <= MOST_DISTINCT_LINES ||
                  FAIL(gathering->error, "over %d different series; keep only one service's",
                       MOST_DISTINCT_LINES));
}

// The text format stamps in milliseconds, and OpenMetrics in seconds.
static bool scan_sample(const char *text, Sample *sample) {
    char *end = NULL, *after_time = NULL;
    sample->value = strtod(text, &end);
    const double stamp = strtod(end, &after_time);
    sample->time_s = after_time == end ? NAN : stamp / (stamp >= 1e9 && stamp < 1e11 ? 1 : 1e3);
    after_time += strspn(after_time, " \t");
    return end > text && (*text == ' ' || *text == '\t') && (!*after_time || *after_time == '#') &&
           !(sample->time_s < 0 || sample->time_s > 1e11);
}

static bool read_line(Scrapes *scrapes, char *line) {
    char *rest = line + name_length(line);
    const bool has_labels = rest > line && *rest == '{';
    const bool is_named =
        rest > line && !is_digit(*line) && memchr(line, '_', (size_t)(rest - line));
    rest = has_labels ? scan_labels(rest + 1, NULL) : rest;
    Sample sample;
    if (!(has_labels || is_named) || !rest || !scan_sample(rest, &sample)) {
        if (!has_labels)
            read_marker(scrapes, line);
        return !has_labels ||
               FAIL(scrapes->gathering->error, "cannot read this sample; is the file cut short?");
    }
    const uint64_t id = hash_bytes(scrapes->source_id, line, (size_t)(rest - line)) | 1;
    const bool is_first = !scrapes->first_line;
    if (isnan(sample.time_s)) {
        const bool begins = is_first || scrapes->has_fresh_time || id == scrapes->first_line;
        scrapes->first_line = is_first || scrapes->has_fresh_time ? id : scrapes->first_line;
        if (begins && !begin_scrape(scrapes, is_first))
            return false;
        sample.time_s = scrapes->time_s;
    }
    size_t number = 0;
    return find_series(scrapes, line, id, &number) &&
           series_take(scrapes->gathering, number, &sample, 1);
}

bool scrapes_read(Gathering *gathering, Input *input) {
    Scrapes scrapes = {.gathering = gathering, .time_s = NAN};
    read_path(&scrapes, input_name(input));
    Slice line;
    ReadStatus status = READ_OK;
    bool ok = true;
    while (ok && !survey_is_done(gathering) &&
           (status = input_line(input, &line, gathering->error)) == READ_OK)
        ok = read_line(&scrapes, text_trim(line.chars)) ||
             FAIL_AT(gathering->error, "%s:%" PRId64, input_name(input), input_line_number(input));
    free(scrapes.source);
    return ok && status != READ_FAILED;
}
