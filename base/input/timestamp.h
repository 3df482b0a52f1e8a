// Dates and times in files, exact to the tick: ISO 8601, 2026/07/18 17:58:03.222,
// 13.11.2023 00:00, 11/13/23 6:15 PM, 16 Nov 2023 18:15:46 +0100, 18:15:46 and their like.
// The machine's time zone plays no part.
#pragma once

#include "base/input/decimal.h"

typedef enum { DATE_ORDER_AUTO, DATE_ORDER_DAY_FIRST, DATE_ORDER_MONTH_FIRST } DateOrder;
extern const char *const date_order_names[];

typedef struct {
    Int128 ticks; // from 1970 in UTC; a time without a zone is taken as UTC
    bool has_date, has_zone;
    DateOrder shown; // what the spelling itself proves: 13/11/2023 does, 01/02/2024 does not
} Timestamp;

typedef struct {
    const char *name;
    int hours;                   // east of UTC
    const char *european_summer; // its name while Europe's summer time adds an hour, or NULL
    bool is_ambiguous;           // outside Europe; so are CST and IST, which are not listed
} ZoneName;

// Ends with a NULL name.
extern const ZoneName zone_names[];

// Reads the time at the start of `text`, and points `rest` past it and any spaces. `order` settles
// 01/02/2024, which is ambiguous without it.
ScanStatus timestamp_scan(const char *text, DateOrder order, Timestamp *time, const char **rest);
// Days from 1 January 1970, a Thursday. Months and days count from 1.
int64_t days_from_date(int year, int month, int day);

static inline double timestamp_to_s(Timestamp time) {
    return (double)time.ticks / (double)TICKS_PER_S;
}
