#include "base/input/value.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>
#include <strings.h>

bool value_is_missing(const char *text) {
    static const char *const words[] = {"-", "--", "n/a", "na", "#n/a", "null", "none", "nan"};
    if (is_digit(*text) || !*text)
        return !*text;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return strncasecmp(text, "n/a (", 5) == 0 ||
           (text[0] == '[' && !is_digit(text[1]) && text[strlen(text) - 1] == ']');
}

Ticks time_unit_named(const char *word) {
    static const struct {
        Ticks ticks;
        const char *words[5];
    } units[] = {
        {TICKS_PER_S / 1000000000, {"ns", "nsec", "nanos", "nanoseconds"}},
        {TICKS_PER_S / 1000000, {"us", "\u00b5s", "usec", "micros", "microseconds"}},
        {TICKS_PER_S / 1000, {"ms", "msec", "millis", "milliseconds"}},
        {TICKS_PER_S, {"s", "sec", "secs", "seconds"}},
        {TICKS_PER_S * 60, {"min", "minutes"}},
        {TICKS_PER_S * 3600, {"h", "hours"}},
        {TICKS_PER_S * 86400, {"d", "days"}},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (size_t k = 0; k < COUNT_OF(units[i].words) && units[i].words[k]; k++)
            if (strcasecmp(word, units[i].words[k]) == 0)
                return units[i].ticks;
    return 0;
}

static ScanStatus unreadable(const char *text, const char *wanted, Error *error) {
    if (*text)
        error_set(error, "cannot read '%.60s'; write %s", text, wanted);
    else
        error_set(error, "the value is empty; write %s", wanted);
    return SCAN_UNREADABLE;
}

static ScanStatus ambiguous_number(const char *text, const Spelling *spelling, Error *error) {
    const char *setting = spelling->decimal_setting;
    error_set(error, "the %s in '%.60s' could mark decimals or thousands; %s%s%s",
              strchr(text, ',') ? "comma" : "point", text,
              setting ? "set " : "save the file with decimal points and no thousands separators",
              setting ? setting : "", setting ? " to point or comma" : "");
    return SCAN_AMBIGUOUS;
}

static ScanStatus ambiguous_date(const char *text, const Spelling *spelling, Error *error) {
    const char *setting = spelling->date_setting;
    error_set(error, "the date in '%.60s' could begin with the day or the month; %s%s%s", text,
              setting ? "set " : "save the dates as YYYY-MM-DD", setting ? setting : "",
              setting ? " to day-first or month-first" : "");
    return SCAN_AMBIGUOUS;
}

ScanStatus value_count(const char *text, const Spelling *spelling, int64_t *count, Error *error) {
    Decimal number;
    const char *rest = NULL;
    const ScanStatus status = decimal_scan(text, spelling->decimal_mark, &number, &rest);
    if (status == SCAN_AMBIGUOUS)
        return ambiguous_number(text, spelling, error);
    if (status != SCAN_OK || *rest || !decimal_to_integer(number, count) || *count < 0)
        return unreadable(text, "a whole number, 0 or more", error);
    return SCAN_OK;
}

ScanStatus value_number(const char *text, const Spelling *spelling, double *number,
                        const char **unit, Error *error) {
    Decimal decimal;
    const char *rest = NULL;
    const ScanStatus status = decimal_scan(text, spelling->decimal_mark, &decimal, &rest);
    if (status == SCAN_AMBIGUOUS)
        return ambiguous_number(text, spelling, error);
    if (status != SCAN_OK || (*rest && (!unit || is_digit(*rest) || strchr(".,:-/", *rest))))
        return unreadable(text, "a number", error);
    if (unit)
        *unit = rest;
    *number = decimal_to_double(decimal);
    return isfinite(*number) ? SCAN_OK : unreadable(text, "a smaller number", error);
}

static bool starts_like_iso_date(const char *text) {
    return is_digit(text[0]) && is_digit(text[1]) && is_digit(text[2]) && is_digit(text[3]) &&
           text[4] == '-';
}

ScanStatus value_time(const char *text, const Spelling *spelling, Ticks unit, Timestamp *time,
                      Error *error) {
    const char *rest = NULL;
    if (!starts_like_iso_date(text)) {
        Decimal number;
        const ScanStatus status = decimal_scan(text, spelling->decimal_mark, &number, &rest);
        unit = *rest ? time_unit_named(rest) : unit;
        if (status == SCAN_AMBIGUOUS && unit)
            return ambiguous_number(text, spelling, error);
        *time = (Timestamp){0};
        if (status == SCAN_OK && unit && decimal_to_ticks(&number, unit, &time->ticks))
            return SCAN_OK;
    }
    const ScanStatus status = timestamp_scan(text, spelling->date_order, time, &rest);
    if (status == SCAN_AMBIGUOUS)
        return ambiguous_date(text, spelling, error);
    if (status != SCAN_OK || *rest)
        return unreadable(text, "a number, or a time such as 2024-05-10 14:30:00.25+02:00", error);
    return SCAN_OK;
}
