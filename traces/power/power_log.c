#include "traces/power/power_log.h"

#include "base/memory.h"
#include "base/quantity.h"
#include "traces/power/collector.h"
#include "traces/time/text.h"

#include <fnmatch.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void power_device_free(const PowerDevice *device) {
    free(device->name);
    free(device->readings);
}

static int by_time(const void *a, const void *b) {
    const double first = ((const PowerReading *)a)->time_s;
    const double second = ((const PowerReading *)b)->time_s;
    return (first > second) - (first < second);
}

bool power_device_sort(PowerDevice *device) {
    for (size_t i = 1; i < device->count; i++) {
        if (device->readings[i].time_s < device->readings[i - 1].time_s) {
            qsort(device->readings, device->count, sizeof *device->readings, by_time);
            return true;
        }
    }
    return false;
}

double power_device_interval_s(const PowerDevice *device) {
    if (device->count < 2)
        return NAN;
    double *steps = NEW(double, device->count - 1);
    for (size_t i = 0; i + 1 < device->count; i++)
        steps[i] = device->readings[i + 1].time_s - device->readings[i].time_s;
    const double median = gsl_stats_select(steps, 1, device->count - 1, (device->count - 2) / 2);
    free(steps);
    return median;
}

void power_log_free(PowerLog *log) {
    for (size_t i = 0; i < log->device_count; i++)
        power_device_free(&log->devices[i]);
    free(log->devices);
    notes_free(&log->notes);
    *log = (PowerLog){0};
}

static bool mark_devices(const PowerLog *log, const char *wanted, bool *is_kept, Error *error) {
    bool any = false;
    Text names = {0};
    for (size_t i = 0; i < log->device_count; i++) {
        const char *name = log->devices[i].name;
        if (text_equal(wanted, name) || fnmatch(wanted, name, 0) == 0)
            any = is_kept[i] = true;
        if (names.length < 500)
            text_add(&names, "%s%.60s", i ? ", " : "", name);
    }
    if (!any)
        error_set(error, "there is no device '%.60s'; the log has %s", wanted, text_chars(&names));
    text_free(&names);
    return any;
}

bool power_log_keep(PowerLog *log, const char *list, Error *error) {
    bool *is_kept = NEW(bool, log->device_count);
    char *copy = memory_copy_text(list), *rest = NULL, *wanted = strtok_r(copy, ",", &rest);
    bool ok = wanted || FAIL(error, "the list is empty; name a device");
    for (; ok && wanted; wanted = strtok_r(NULL, ",", &rest))
        ok = mark_devices(log, text_trim(wanted), is_kept, error);
    size_t kept = 0;
    for (size_t i = 0; i < log->device_count; i++) {
        if (!ok || is_kept[i])
            log->devices[kept++] = log->devices[i];
        else
            power_device_free(&log->devices[i]);
    }
    log->device_count = kept;
    free(copy);
    free(is_kept);
    return ok;
}

// The first time from the log's start at which a clock shows this, unless that is just before it.
static double seconds_to_time_of_day(const PowerLog *log, Timestamp time) {
    const double into_day_s = timestamp_to_s((Timestamp){
        .ticks = (time.ticks - log->origin.ticks) % ((Int128)TICKS_PER_S * SECONDS_PER_DAY)});
    const double after_s = into_day_s < 0 ? into_day_s + SECONDS_PER_DAY : into_day_s;
    return after_s - log->duration_s > SECONDS_PER_DAY - after_s ? after_s - SECONDS_PER_DAY
                                                                 : after_s;
}

bool power_log_time(const PowerLog *log, const char *text, double *time_s, Error *error) {
    if (quantity_parse(text, UNIT_SECONDS, time_s, error) && isfinite(*time_s)) {
        if (*time_s >= EARLIEST_EPOCH_S)
            *time_s -= timestamp_to_s(log->origin);
        return true;
    }
    Timestamp time;
    if (!time_of_day_scan(text, &time) &&
        value_time(text, &(Spelling){0}, TICKS_PER_S, &time, error) != SCAN_OK)
        return false;
    if (time.has_date && !log->origin.has_date)
        return FAIL(error, "the log has no dates; give a time from its start, such as 90s");
    *time_s = time.has_date ? timestamp_to_s((Timestamp){.ticks = time.ticks - log->origin.ticks})
                            : seconds_to_time_of_day(log, time);
    return true;
}
