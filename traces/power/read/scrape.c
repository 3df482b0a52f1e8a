// Prometheus' text format, where the time in milliseconds is optional:
//
//     DCGM_FI_DEV_POWER_USAGE{gpu="0",UUID="GPU-1a2b",Hostname="a"} 63.1 1762551797419
#include "traces/metrics/scrape_text.h"
#include "traces/power/read/formats.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The metric that is read for power, or for the counter.
typedef struct {
    char name[128];
    const PowerName *known;
} Choice;

bool power_is_scrape_line(const char *line) {
    const size_t name = scrape_name_length(line);
    const size_t length = strcspn(line, "\r\n");
    const char *brace = memchr(line, '}', length);
    return text_starts_with(line, "# HELP ") || text_starts_with(line, "# TYPE ") ||
           (name && line[name] == '{' && (!brace || brace[1] == ' '));
}

// A known name is best; failing one, the first of a GPU's that has a reading.
static void offer_metric(Choice choices[static 2], char *line) {
    const char *labels_end = strrchr(line, '}');
    const bool has_reading =
        strtod(labels_end ? labels_end + 1 : line + strcspn(line, " "), NULL) > 0;
    line[strcspn(line, "{ ")] = '\0';
    const PowerName *known = power_name_find(line);
    const PowerRole role = known ? known->role : power_series_guess(line);
    if (role != ROLE_POWER && role != ROLE_COUNTER)
        return;
    Choice *choice = &choices[role == ROLE_COUNTER];
    if (known ? !choice->known || known < choice->known : !*choice->name && has_reading) {
        snprintf(choice->name, sizeof choice->name, "%s", line);
        choice->known = known;
    }
}

static bool read_sample(Collector *collector, const Choice *choice, PowerRole role, char *at,
                        double marked_s, Error *error) {
    collector_learn(collector, choice->known);
    DeviceLabels labels = {0};
    char series[24], *rest = NULL;
    const char *labels_end = strrchr(at, '}');
    snprintf(series, sizeof series, "%" PRIx64,
             hash_bytes(HASH_START, at, labels_end ? (size_t)(labels_end - at) : 0));
    at = *at == '{' ? scrape_labels_scan(at + 1, device_labels_take, &labels) : at;
    // Whatever else tells a card's series apart, an instance or a pod, each shows all its power.
    labels.of[ROLE_PARTITION] = labels.of[ROLE_INDEX] || labels.of[ROLE_UUID] ? series : NULL;
    const char *value = at ? strtok_r(at, " \t", &rest) : NULL;
    if (!value)
        return FAIL(error, "the line has no value; is the file cut short?");
    const char *stamp = strtok_r(NULL, " \t", &rest);
    // OpenMetrics has seconds, where Prometheus' own format has milliseconds.
    const double number = stamp ? time_bare_number(stamp) : 0;
    const Ticks unit = time_is_like_epoch(number) ? time_unit_by_size(number) : TICKS_PER_S / 1000;
    Timestamp time = timestamp_of_sample(isnan(marked_s) ? 0 : marked_s);
    return (!stamp || value_time(stamp, &collector->spelling, unit, &time, error) == SCAN_OK) &&
           collector_add_text(collector, &labels, stamp || !isnan(marked_s) ? &time : NULL, role,
                              value, power_name_unit(choice->name, role), error);
}

// Gives what follows the metric's name, or NULL if the text does not begin with it.
static char *after_name(char *text, const Choice *choice) {
    const size_t length = strcspn(text, "{ \t");
    return length && strlen(choice->name) == length && text_starts_with(text, choice->name)
               ? text + length
               : NULL;
}

static void learn_limit(Collector *collector, char *line, size_t name_length) {
    char *labels_end = strrchr(line, '}'), *rest = NULL;
    const char *value = strtok_r(labels_end ? labels_end + 1 : line + name_length, " \t", &rest);
    line[name_length] = '\0';
    if (value)
        collector_learn_limit(collector, power_limit_w(line, value));
}

// `marked_s` is the time that the last line between scrapes gave, which --interval overrules.
static bool read_line(Collector *collector, const Choice choices[static 2], char *line,
                      double *marked_s, Error *error) {
    static const char type[] = "# TYPE ";
    for (PowerRole role = ROLE_POWER; role <= ROLE_COUNTER; role++) {
        const Choice *choice = &choices[role == ROLE_COUNTER];
        collector->scrape +=
            text_starts_with(line, type) && after_name(line + strlen(type), choice);
        char *rest = after_name(line, choice);
        if (rest)
            return read_sample(collector, choice, role, rest, *marked_s, error);
    }
    const size_t name = scrape_name_length(line);
    const bool is_sample = !is_digit(*line) && (line[name] == '{' || memchr(line, '_', name) ||
                                                (name && time_bare_number(line + name) >= 0));
    if (!is_sample && !(collector->interval_s > 0))
        scrape_marker_scan(line, marked_s);
    if (is_sample && name)
        learn_limit(collector, line, name);
    return true;
}

bool power_read_scrape(Collector *collector, Input *input, Error *error) {
    enum { LINES_SURVEYED = 20000 }; // more than any one scrape has
    Choice choices[2] = {0};
    Slice line;
    ReadStatus status = READ_OK;
    while ((status = input_line(input, &line, error)) == READ_OK &&
           (input_line_number(input) < LINES_SURVEYED || !(*choices[0].name || *choices[1].name)))
        offer_metric(choices, text_trim(line.chars));
    if (status == READ_FAILED)
        return false;
    collector->log->format = "Prometheus";
    collector_learn_text(collector, choices[0].name);
    double marked_s = NAN;
    for (input_rewind(input); (status = input_line(input, &line, error)) == READ_OK;)
        if (!read_line(collector, choices, text_trim(line.chars), &marked_s, error))
            return FAIL_AT(error, "%s:%" PRId64, collector->path, input_line_number(input));
    return status == READ_END;
}
