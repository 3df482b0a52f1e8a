// The collector's last step: each device once, with its readings in order and each time once.
#include "base/memory.h"
#include "base/quantity.h"
#include "traces/power/collector.h"

#include <math.h>

// Gives whether different readings of power shared a time.
static bool merge_ties(PowerDevice *device) {
    size_t kept = 0;
    bool any = false;
    for (size_t i = 0; i < device->count;) {
        PowerReading merged = {device->readings[i].time_s, 0, NAN, NAN};
        double readings = 0;
        for (; i < device->count && device->readings[i].time_s == merged.time_s; i++) {
            const PowerReading *each = &device->readings[i];
            readings += !isnan(each->watts);
            merged.watts += isnan(each->watts) ? 0 : each->watts;
            merged.peak_w = fmax(merged.peak_w, each->peak_w);
            merged.counter_j = fmax(merged.counter_j, each->counter_j);
        }
        any |= readings > 1;
        merged.watts = readings > 0 ? merged.watts / readings : NAN;
        device->readings[kept++] = merged;
    }
    device->count = kept;
    return any;
}

static void order_readings(Collector *collector, PowerDevice *device) {
    if (power_device_sort(device) && collector->has_origin)
        notes_add(&collector->log->notes, "%s: the rows are out of order, and are sorted by time",
                  collector->path);
    if (merge_ties(device))
        notes_add(&collector->log->notes,
                  "%s: readings that share a time are averaged; if they are of different devices, "
                  "say so with --gpu-column or --gpus",
                  collector->path);
}

static bool has_reading(const PowerDevice *device) {
    for (size_t i = 0; i < device->count; i++)
        if (!isnan(device->readings[i].watts) || device->readings[i].counter_j > 0)
            return true;
    return false;
}

// A device without readings is not taken for zero, unless the log shows that it has none to give.
static void drop_silent(Collector *collector) {
    for (size_t i = 0; i < collector->count; i++) {
        PowerDevice *device = &collector->channels[i].device;
        const bool may_be_silent = collector->has_packages || collector->has_columns ||
                                   collector->channels[i].is_later_partition;
        if (!may_be_silent || !device->count || has_reading(device))
            continue;
        notes_add(&collector->log->notes, "%s: '%.60s' has no readings, and is left out%s",
                  collector->path, device->name,
                  collector->has_packages
                      ? ", as is right for a second die, whose power is in its package's"
                      : "");
        collector->blanks -= LESSER((int64_t)device->count, collector->blanks);
        device->count = 0;
    }
}

static void start_at_zero(PowerLog *log) {
    double first_s = INFINITY;
    for (const PowerDevice *each = log->devices; each < log->devices + log->device_count; each++)
        first_s = fmin(first_s, each->readings[0].time_s);
    log->origin.ticks += (Int128)round(first_s * (double)TICKS_PER_S);
    for (const PowerDevice *each = log->devices; each < log->devices + log->device_count; each++) {
        for (size_t i = 0; i < each->count; i++)
            each->readings[i].time_s -= first_s;
        log->duration_s = fmax(log->duration_s, each->readings[each->count - 1].time_s);
    }
}

// NVML gives milliwatts, and no card idles below a few watts.
static void doubt_bare_watts(const Collector *collector) {
    const double most_w = 15000; // assumed: above the largest servers
    const PowerLog *log = collector->log;
    double peak_w = 0;
    for (const PowerDevice *each = log->devices; each < log->devices + log->device_count; each++)
        for (size_t i = 0; i < each->count; i++)
            peak_w = fmax(peak_w, fmin(fmax(each->readings[i].peak_w, 0), collector->most_bare_w));
    if (peak_w > most_w)
        notes_add(&collector->log->notes,
                  "%s: power without a unit is read as watts, and reaches %s; for another unit, "
                  "end the name in it, as in power_mW",
                  collector->path, SHOW(peak_w, UNIT_WATTS));
}

bool collector_finish(Collector *collector, Error *error) {
    PowerLog *log = collector->log;
    if (!collector_find_hidden_gpus(collector, error))
        return false;
    for (size_t i = 0; i < collector->count; i++)
        order_readings(collector, &collector->channels[i].device);
    drop_silent(collector);
    collector_drop_faults(collector);
    if (collector->has_runs)
        collector_join_runs(collector);
    collector_drop_repeats(collector);
    bool any = false;
    for (size_t i = 0; i < collector->count; i++) {
        PowerDevice *device = &collector->channels[i].device;
        any |= has_reading(device);
        if (device->count) {
            *APPEND(log->devices, log->device_count) = *device;
            *device = (PowerDevice){0};
        }
    }
    if (!any)
        return FAIL(error, "%s: the log has no readings of power or energy; %s", collector->path,
                    collector->count ? "every one is missing, so check that the card reports power"
                                     : "check what wrote it");
    if (collector->has_origin && collector->options->interval_s > 0)
        notes_add(&log->notes, "%s: --interval has no effect on a log with times", collector->path);
    doubt_bare_watts(collector);
    start_at_zero(log);
    return true;
}
