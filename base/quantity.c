#include "base/quantity.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    Unit unit;
    const char *symbol;
    double times, over; // kept apart so that 50ms is exactly 0.05
    double shown_from;  // the least value written in this unit; negative if it is only read
} Suffix;

// For each unit, those that are written come in rising order. Two real units that differ only in
// letter case must both be here, or one would be read as the other.
static const Suffix suffixes[] = {
    {UNIT_FRACTION, "%", 1, 100, 0},
    {UNIT_WATTS, "W", 1, 1, 0},
    {UNIT_WATTS, "kW", 1e3, 1, 999.5},
    {UNIT_WATTS, "MW", 1e6, 1, 999.5e3},
    {UNIT_WATTS, "mW", 1, 1e3, -1},
    {UNIT_MHZ, "MHz", 1, 1, 0},
    {UNIT_MHZ, "GHz", 1e3, 1, -1},
    {UNIT_SECONDS, "ns", 1, 1e9, -1},
    {UNIT_SECONDS, "us", 1, 1e6, -1},
    {UNIT_SECONDS, "ms", 1, 1e3, 0},
    {UNIT_SECONDS, "s", 1, 1, 0.9995},
    {UNIT_SECONDS, "min", 60, 1, 120},
    {UNIT_SECONDS, "m", 60, 1, -1},
    {UNIT_SECONDS, "h", 3600, 1, 7200},
    {UNIT_SECONDS, "d", 86400, 1, 172800},
    {UNIT_JOULES, "pJ", 1, 1e12, -1},
    {UNIT_JOULES, "mJ", 1, 1e3, -1},
    {UNIT_JOULES, "J", 1, 1, 0},
    {UNIT_JOULES, "kJ", 1e3, 1, 999.5},
    {UNIT_JOULES, "MJ", 1e6, 1, 999.5e3},
    {UNIT_JOULES, "GJ", 1e9, 1, 999.5e6},
    {UNIT_JOULES, "Wh", 3600, 1, -1},
    {UNIT_JOULES, "kWh", 3.6e6, 1, -1},
    {UNIT_BYTES, "B", 1, 1, 0},
    {UNIT_BYTES, "kB", 1e3, 1, 999.5},
    {UNIT_BYTES, "MB", 1e6, 1, 999.5e3},
    {UNIT_BYTES, "GB", 1e9, 1, 999.5e6},
    {UNIT_BYTES, "MiB", 1048576, 1, -1},
    {UNIT_BYTES, "GiB", 1073741824, 1, -1},
    {UNIT_GIB, "GiB", 1, 1, 0},
    {UNIT_GIB, "MiB", 1, 1024, -1},
    {UNIT_GIB, "TiB", 1024, 1, -1},
    {UNIT_GIB, "GB", 1e9, 1073741824, -1},
    {UNIT_GIB, "TB", 1e12, 1073741824, -1},
    {UNIT_BYTES_PER_S, "B/s", 1, 1, 0},
    {UNIT_BYTES_PER_S, "MB/s", 1e6, 1, 1e6},
    {UNIT_BYTES_PER_S, "GB/s", 1e9, 1, 999.5e6},
    {UNIT_BYTES_PER_S, "TB/s", 1e12, 1, 999.5e9},
    {UNIT_BYTES_PER_S, "b/s", 1, 8, -1},
    {UNIT_BYTES_PER_S, "Mb/s", 1e6, 8, -1},
    {UNIT_BYTES_PER_S, "Gb/s", 1e9, 8, -1},
    {UNIT_BYTES_PER_S, "Tb/s", 1e12, 8, -1},
    {UNIT_BYTES_PER_S, "Gbit/s", 1e9, 8, -1},
    {UNIT_CELSIUS, "C", 1, 1, 0},
};

const char *unit_symbol(Unit unit) {
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (suffixes[i].unit == unit && suffixes[i].times == 1 && suffixes[i].over == 1)
            return suffixes[i].symbol;
    return "";
}

// Letter case is free unless it matters, as it does between mW and MW.
static const Suffix *find_suffix(Unit unit, const char *symbol) {
    const Suffix *alike = NULL;
    size_t alike_count = 0;
    for (const Suffix *suffix = suffixes; suffix < suffixes + COUNT_OF(suffixes); suffix++) {
        if (suffix->unit != unit || strcasecmp(suffix->symbol, symbol) != 0)
            continue;
        if (text_equal(suffix->symbol, symbol))
            return suffix;
        alike = suffix;
        alike_count++;
    }
    return alike_count == 1 ? alike : NULL;
}

static bool fail_unreadable(const char *text, Unit unit, Error *error) {
    Text symbols = {0};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (suffixes[i].unit == unit)
            text_add(&symbols, "%s%s",
                     symbols.length ? ", " : ", alone or with one of: ", suffixes[i].symbol);
    error_set(error, "cannot read '%s'; write a number%s", text, text_chars(&symbols));
    text_free(&symbols);
    return false;
}

static bool mend_decimal_comma(char *number, Error *error) {
    char *comma = strchr(number, ',');
    if (!comma || strchr(number, '.') || strchr(comma + 1, ','))
        return true;
    if (strspn(comma + 1, "0123456789") == 3 && !text_starts_with(number, "0,"))
        return FAIL(error,
                    "the comma in '%s' could mark decimals or thousands; write a decimal point, "
                    "or leave it out",
                    number);
    *comma = '.';
    return true;
}

bool quantity_parse(const char *text, Unit unit, double *value, Error *error) {
    char copy[96];
    if (!memccpy(copy, text, '\0', sizeof copy) || strpbrk(text, "xX"))
        return fail_unreadable(text, unit, error);
    char *number = text_trim(copy), *symbol = NULL;
    if (!mend_decimal_comma(number, error))
        return false;
    const double bare = strtod(number, &symbol);
    if (symbol == number || isnan(bare))
        return fail_unreadable(text, unit, error);
    symbol = text_trim(symbol);
    const Suffix *suffix = *symbol ? find_suffix(unit, symbol) : NULL;
    if (*symbol && !suffix)
        return fail_unreadable(text, unit, error);
    *value = suffix ? bare * suffix->times / suffix->over : bare;
    return true;
}

NumberText number_exact(double value) {
    NumberText text;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text.chars, sizeof text.chars, "%.*g", digits, value);
        if (strtod(text.chars, NULL) == value)
            break;
    }
    return text;
}

static NumberText with_separators(double value, int decimals) {
    char plain[32];
    snprintf(plain, sizeof plain, "%.*f", decimals, value);
    const size_t sign = plain[0] == '-', whole_end = strcspn(plain, ".");
    NumberText text = {{0}};
    size_t length = 0;
    for (size_t i = 0; plain[i]; i++) {
        if (i > sign && i < whole_end && (whole_end - i) % 3 == 0)
            text.chars[length++] = ',';
        text.chars[length++] = plain[i];
    }
    return text;
}

NumberText number_rounded(double value, int digits) {
    if (isnan(value))
        return (NumberText){"-"};
    if (value == 0)
        return (NumberText){"0"};
    NumberText text;
    snprintf(text.chars, sizeof text.chars, "%.*g", digits, value);
    if (fabs(value) >= 1e15 || fabs(value) < 1e-6)
        return text;
    const int magnitude = (int)floor(log10(fabs(strtod(text.chars, NULL))));
    return with_separators(value, GREATER(digits - 1 - magnitude, 0));
}

NumberText number_count(double value) {
    return fabs(value) < 1e15 ? with_separators(value, 0) : number_rounded(value, 3);
}

NumberText quantity_rounded(double value, Unit unit) {
    const Suffix *best = NULL;
    for (const Suffix *suffix = suffixes; suffix < suffixes + COUNT_OF(suffixes); suffix++)
        if (suffix->unit == unit && suffix->shown_from >= 0 && fabs(value) >= suffix->shown_from)
            best = suffix;
    if (!best)
        return number_rounded(value, 3);
    NumberText text;
    snprintf(text.chars, sizeof text.chars, "%.32s%s%s",
             number_rounded(value * best->over / best->times, 3).chars,
             unit == UNIT_FRACTION ? "" : " ", best->symbol);
    return text;
}
