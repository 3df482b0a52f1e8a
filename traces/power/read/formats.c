// Tells which family a power log is of, and reads it.
#include "traces/power/read/formats.h"

#include <string.h>

typedef bool FormatReader(Collector *collector, Input *input, Error *error);

// Blank lines and titles may come first, so several lines have a say.
static bool choose_reader(Input *input, FormatReader **reader, Error *error) {
    enum { LINES_SEEN = 20 };
    Slice text;
    if (!input_peek(input, 4096, &text, error))
        return false;
    *reader = power_read_table;
    const char *line = text.chars + strspn(text.chars, " \t\r\n");
    if (text_starts_with(line, "//") || text_starts_with(line, "```json") || *line == '{' ||
        (*line == '[' && line[strspn(line, "[ \t\r\n")] == '{'))
        *reader = power_read_json;
    for (int seen = 0; seen < LINES_SEEN && *line && *reader == power_read_table; seen++) {
        if (power_is_dmon_header(line))
            *reader = power_read_dmon;
        else if (power_is_scrape_line(line))
            *reader = power_read_scrape;
        line += strcspn(line, "\r\n");
        line += strspn(line, " \t\r\n");
    }
    return true;
}

bool power_log_read(const char *path, const PowerLogOptions *options, PowerLog *log, Error *error) {
    *log = (PowerLog){0};
    Input *input = input_open(path, NO_SPOOL, error);
    FormatReader *reader = NULL;
    bool ok = input && choose_reader(input, &reader, error);
    const bool names_columns = options->time_column || options->gpu_column ||
                               options->power_columns || options->energy_columns;
    if (ok && names_columns && reader != power_read_table)
        ok = FAIL(error,
                  "%s: only a table's columns can be chosen; leave out the --...-column flags",
                  input_name(input));
    if (ok) {
        Collector collector = collector_new(log, options, input_name(input));
        ok = reader(&collector, input, error) && collector_finish(&collector, error);
        collector_free(&collector);
    }
    input_close(input);
    return ok;
}
