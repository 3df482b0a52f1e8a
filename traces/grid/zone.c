#include "traces/grid/zone.h"

#include "traces/time/text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { HOUR_S = 3600, DAY_S = 86400 };

bool zone_abbreviated(const char *name, Zone *zone) {
    for (const ZoneName *known = zone_names; known->name; known++) {
        if (strcasecmp(name, known->name) == 0) {
            *zone = (Zone){60 * known->hours, false};
            return true;
        }
    }
    char text[64];
    snprintf(text, sizeof text, "1970-01-01 00:00 %.20s", name);
    Timestamp midnight;
    const char *rest = NULL;
    if (timestamp_scan(text, DATE_ORDER_AUTO, &midnight, &rest) != SCAN_OK || *rest ||
        !midnight.has_zone)
        return false;
    *zone = (Zone){(int)(-midnight.ticks / TICKS_PER_S / 60), false};
    return true;
}

// ENTSO-E's older exports say "CET" and follow summer time all the same.
bool zone_named(const char *name, Zone *zone) {
    for (const ZoneName *known = zone_names; known->name; known++) {
        if (!known->european_summer)
            continue;
        char both[16];
        snprintf(both, sizeof both, "%s/%s", known->name, known->european_summer);
        if (strcasecmp(name, both) == 0 ||
            (strcasecmp(name, known->name) == 0 && strcasecmp(name, "GMT") != 0)) {
            *zone = (Zone){60 * known->hours, true};
            return true;
        }
    }
    return zone_abbreviated(name, zone);
}

// At 01:00 UTC on the last Sunday of a month of 31 days.
static Int128 clock_change(int year, int month) {
    const int64_t last_day = days_from_date(year, month, 31);
    const int64_t sunday = last_day - (last_day + 4) % 7;
    return (Int128)(sunday * DAY_S + HOUR_S) * TICKS_PER_S;
}

static bool is_summer(Int128 utc) {
    const int year = time_calendar(utc).tm_year + 1900;
    return utc >= clock_change(year, 3) && utc < clock_change(year, 10);
}

int zone_to_utc(Zone zone, Int128 local, Int128 utc[static 2]) {
    const Int128 in_winter = local - (Int128)zone.offset_minutes * 60 * TICKS_PER_S;
    const Int128 in_summer = in_winter - (Int128)HOUR_S * TICKS_PER_S;
    int count = 0;
    if (zone.has_summer_time && is_summer(in_summer))
        utc[count++] = in_summer;
    if (!zone.has_summer_time || !is_summer(in_winter))
        utc[count++] = in_winter;
    return count;
}
