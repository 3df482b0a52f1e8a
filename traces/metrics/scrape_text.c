#include "traces/metrics/scrape_text.h"

#include "base/input/timestamp.h"
#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t scrape_name_length(const char *line) {
    return strspn(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:");
}

char *scrape_labels_scan(char *at, LabelTaker *take, void *context) {
    for (at += strspn(at, ", "); *at != '}'; at += strspn(at, ", ")) {
        char *equals = strchr(at, '='), *end = equals ? equals + 1 + strspn(equals + 1, " ") : NULL;
        if (!end || *end != '"')
            return NULL;
        const char *value = ++end;
        for (end += strcspn(end, "\"\\"); *end == '\\' && end[1]; end += strcspn(end, "\"\\"))
            end += 2;
        if (*end != '"')
            return NULL;
        if (take) {
            *equals = *end = '\0';
            take(context, text_trim(at), value);
        }
        at = end + 1;
    }
    return at + 1;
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

size_t scrape_time_scan(const char *text, double *time_s) {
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

static bool scan_date(const char *text, double *time_s) {
    Timestamp time;
    const char *rest = NULL, *colon = strchr(text, ':');
    const bool is_date = timestamp_scan(text, DATE_ORDER_AUTO, &time, &rest) == SCAN_OK &&
                         time.has_date && colon && colon < rest && has_year(text, rest);
    *time_s = is_date ? timestamp_to_s(time) : *time_s;
    return is_date;
}

bool scrape_marker_scan(const char *line, double *time_s) {
    enum { LONGEST_MARKER = 200 };
    if (text_starts_with(line, "# HELP") || text_starts_with(line, "# TYPE") ||
        strlen(line) > LONGEST_MARKER)
        return false;
    for (const char *at = line; *at; at++)
        if ((at == line || strchr(" \t#=[\"", at[-1])) &&
            (scan_date(at, time_s) || scrape_time_scan(at, time_s)))
            return true;
    return false;
}
