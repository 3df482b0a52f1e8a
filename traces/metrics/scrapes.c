// Prometheus' text format, as a server's /metrics gives it, once or many times to a file:
//
//     # 1700000000
//     vllm:prompt_tokens_total{engine="0",model_name="m"} 1.9e+07
//
// A sample's time is on its line, on a line before its scrape, or in the file's name. Failing
// those, scrapes are --interval apart.
#include "base/memory.h"
#include "traces/metrics/gathering.h"
#include "traces/metrics/scrape_text.h"

#include <inttypes.h>
#include <math.h>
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

bool scrapes_begin(const char *start) {
    for (const char *line = start; *line; line += strspn(line, " \t\r\n")) {
        const char *after = line + scrape_name_length(line);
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

// With --interval, a number in the name counts scrapes too.
static void read_path(Scrapes *scrapes, const char *path) {
    const char *cut = NULL;
    size_t length = 0;
    for (const char *at = path_base_name(path); *at && isnan(scrapes->time_s); at++) {
        if (!is_digit(*at) || (at > path && is_digit(at[-1])))
            continue;
        const size_t of_time = scrape_time_scan(at, &scrapes->time_s);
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

static void keep_label(void *labels, const char *name, const char *value) {
    if (((Labels *)labels)->count < MOST_LABELS)
        labels_add(labels, name, value);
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
    const size_t length = scrape_name_length(line);
    if (line[length] == '{')
        scrape_labels_scan(line + length + 1, keep_label, &labels);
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
    char *rest = line + scrape_name_length(line);
    const bool has_labels = rest > line && *rest == '{';
    const bool is_named =
        rest > line && !is_digit(*line) && memchr(line, '_', (size_t)(rest - line));
    rest = has_labels ? scrape_labels_scan(rest + 1, NULL, NULL) : rest;
    Sample sample;
    if (!(has_labels || is_named) || !rest || !scan_sample(rest, &sample)) {
        if (!has_labels)
            scrapes->has_fresh_time |= scrape_marker_scan(line, &scrapes->time_s);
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
