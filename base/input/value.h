// One cell or JSON value, read whole as a count, a number or a time. Errors quote the value but
// name no place.
#pragma once

#include "base/error.h"
#include "base/input/timestamp.h"

// How to read what is ambiguous. All zeros leaves it to the file.
typedef struct {
    DecimalMark decimal_mark;
    DateOrder date_order;
    // The settings that give the two above, for messages; NULL where the user has none.
    const char *decimal_setting, *date_setting;
} Spelling;

// Empty, or a word for nothing: N/A, N/A (and why), [Not Supported], null, NaN, -.
bool value_is_missing(const char *text);
// 512, 512.0, 5.12e2 or 1,024; never negative.
ScanStatus value_count(const char *text, const Spelling *spelling, int64_t *count, Error *error);
// Finite. Points `unit` at what follows the number, such as "W" or ""; if `unit` is NULL, nothing
// may follow.
ScanStatus value_number(const char *text, const Spelling *spelling, double *number,
                        const char **unit, Error *error);
// A date and time, or a number: of `unit`s, unless it has its own, as 250ms does.
ScanStatus value_time(const char *text, const Spelling *spelling, Ticks unit, Timestamp *time,
                      Error *error);

// The ticks in "ms", "seconds" and the like; 0 for any other word.
Ticks time_unit_named(const char *word);
