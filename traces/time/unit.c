#include "traces/time/unit.h"

#include "base/input/column_name.h"
#include "base/input/value.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

double time_bare_number(const char *text) {
    for (DecimalMark mark = DECIMAL_POINT; mark <= DECIMAL_COMMA; mark++) {
        Decimal decimal;
        const char *rest = NULL;
        if (decimal_scan(text, mark, &decimal, &rest) == SCAN_OK && !*rest)
            return decimal_to_double(decimal);
    }
    return NAN;
}

Ticks time_unit_by_size(double number) {
    Ticks unit = TICKS_PER_S;
    while (number >= 100 * EARLIEST_EPOCH_S && unit > 1000) {
        number /= 1000;
        unit /= 1000;
    }
    return unit;
}

bool time_is_like_epoch(double number) {
    const double start_of_2015 = 1420070400, start_of_2040 = 2208988800;
    const double seconds = number * ticks_to_s(time_unit_by_size(number));
    return seconds >= start_of_2015 && seconds < start_of_2040;
}

bool time_is_plain(const char *text) {
    Timestamp time;
    const char *rest = NULL;
    return time_is_like_epoch(time_bare_number(text)) ||
           (timestamp_scan(text, DATE_ORDER_AUTO, &time, &rest) == SCAN_OK && !*rest) ||
           timestamp_scan(text, DATE_ORDER_AUTO, &time, &rest) == SCAN_AMBIGUOUS;
}

bool time_is_like_spreadsheet_date(double number) {
    const double start_of_2020 = 43831, start_of_2040 = 51136;
    return number >= start_of_2020 && number < start_of_2040;
}

bool time_is_like_compact_date(double number) {
    const double digits = floor(number / (number >= 1e13 ? 1e6 : number >= 1e11 ? 1e4 : 1));
    const double month = fmod(floor(digits / 100), 100), day = fmod(digits, 100);
    return number == floor(number) && digits >= 20200101 && digits < 20400101 && month >= 1 &&
           month <= 12 && day >= 1 && day <= 31;
}

static Ticks unit_given(const char *name, const char *stated) {
    const Ticks unit = time_unit_named(*stated || strlen(name) < 2 ? stated : name);
    const bool is_minutes = column_name_has(name, "time elapsed") && text_ends_with(name, "_min");
    return unit ? unit : is_minutes ? 60 * TICKS_PER_S : column_name_time_unit(name);
}

bool time_unit_find(const char *name, const char *stated, const char *first, Ticks *unit,
                    Error *error) {
    if ((*unit = unit_given(name, stated)))
        return true;
    const double number = time_bare_number(first);
    *unit = time_unit_by_size(number);
    const bool is_compact = time_is_like_compact_date(number);
    return !(is_compact || time_is_like_spreadsheet_date(number)) ||
           FAIL(error,
                "'%.40s' could be seconds, or %s; save the dates as YYYY-MM-DD hh:mm:ss, or name "
                "the column 'time (s)'",
                first, is_compact ? "a date without separators" : "a spreadsheet's date in days");
}

bool time_unit_is_assumed(const char *name, const char *stated, const char *first) {
    return !unit_given(name, stated) && !column_name_is(name, "seconds") &&
           time_bare_number(first) < EARLIEST_EPOCH_S;
}
