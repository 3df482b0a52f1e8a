// The parts of Prometheus' text format, for the readers of server metrics and of power logs.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef void LabelTaker(void *context, const char *name, const char *value);

size_t scrape_name_length(const char *line);
// Reads gpu="0",pod="a"} and gives what follows the brace, or NULL. Unless `take` is NULL, the text
// is cut in place into the names and values that it gets.
char *scrape_labels_scan(char *at, LabelTaker *take, void *context);
// Seconds, milliseconds or nanoseconds since 1970, or a date as file names hold it. Gives its
// length, or 0.
size_t scrape_time_scan(const char *text, double *time_s);
// A line that gives the next scrape's time: "# 1700000000", "=== 2026-03-01T12:00:00+01:00 ===".
bool scrape_marker_scan(const char *line, double *time_s);
