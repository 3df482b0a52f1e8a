// Energy that a log holds twice: a card behind each of its MIG instances or two exporters, or a
// total beside its parts.
#include "base/input/column_name.h"
#include "base/memory.h"
#include "base/quantity.h"
#include "traces/power/collector.h"

#include <math.h>
#include <string.h>

// A partition that does not report its card's power shows N/A or 0.
static bool tells_something(const PowerReading *reading) {
    return reading->watts > 0 || reading->counter_j > 0;
}

static size_t telling_readings(const PowerDevice *device) {
    size_t count = 0;
    for (size_t i = 0; i < device->count; i++)
        count += tells_something(&device->readings[i]);
    return count;
}

// Two copies' counters lag differently, so interleaving them would show false resets. The lesser is
// used only for times that the fuller does not cover. Gives whether they overlapped.
static bool absorb(PowerDevice *device, PowerDevice *copy) {
    if (telling_readings(copy) > telling_readings(device)) {
        const PowerDevice lesser = {copy->name, device->readings, device->count};
        *device = (PowerDevice){device->name, copy->readings, copy->count};
        *copy = lesser;
    }
    const size_t count = device->count;
    const double reach_s = 0.9 * fmax(power_device_interval_s(device), 0);
    size_t near = 0;
    for (const PowerReading *each = copy->readings; each < copy->readings + copy->count; each++) {
        while (near < count && device->readings[near].time_s < each->time_s - reach_s)
            near++;
        if (near == count || device->readings[near].time_s > each->time_s + reach_s)
            *APPEND(device->readings, device->count) = *each;
    }
    const bool overlapped = device->count - count < copy->count;
    power_device_sort(device);
    copy->count = 0;
    return overlapped;
}

static void merge_partitions(Collector *collector) {
    size_t repeats = 0;
    for (size_t i = 0; i < collector->count; i++) {
        Channel *channel = &collector->channels[i];
        if (channel->card != i && channel->device.count)
            repeats += absorb(&collector->channels[channel->card].device, &channel->device);
    }
    if (repeats)
        notes_add(
            &collector->log->notes,
            "%s: each MIG instance, or other share of a card, shows the whole card's power, so "
            "each card is counted once and %s series %s left out",
            collector->path, number_count((double)repeats).chars, repeats == 1 ? "is" : "are");
}

static void drop_tiles_of_cards(Collector *collector) {
    for (Channel *each = collector->channels; each < collector->channels + collector->count;
         each++) {
        const int64_t *card =
            each->whole_key ? id_map_find(&collector->by_card, each->whole_key) : NULL;
        if (card && telling_readings(&collector->channels[*card - 1].device)) {
            each->device.count = 0;
            notes_add(&collector->log->notes,
                      "%s: tiles are not added to a card that has a reading of its own",
                      collector->path);
        }
    }
}

static bool is_anonymous(const char *uuid) {
    return !uuid || text_starts_with(uuid, "GPU-00000000-0000");
}

static void merge_copies(Collector *collector) {
    IdMap by_uuid = {0};
    for (size_t i = 0; i < collector->count; i++) {
        Channel *channel = &collector->channels[i];
        if (is_anonymous(channel->uuid) || !channel->device.count)
            continue;
        int64_t *first =
            id_map_at(&by_uuid, hash_bytes(HASH_START, channel->uuid, strlen(channel->uuid)) | 1);
        if (*first) {
            absorb(&collector->channels[*first - 1].device, &channel->device);
            notes_add(&collector->log->notes,
                      "%s: %.60s is logged by more than one exporter, and is counted once",
                      collector->path, channel->uuid);
        } else {
            *first = (int64_t)i + 1;
        }
    }
    id_map_free(&by_uuid);
}

// Every column of a table has a reading for every row, so indexes line up.
static bool is_sum_of_others(const Collector *collector, size_t total) {
    const PowerDevice *device = &collector->channels[total].device;
    size_t compared = 0;
    bool varies = false;
    for (size_t row = 0; row < device->count; row++) {
        double others_w = 0;
        for (size_t i = 0; i < collector->count; i++) {
            const PowerDevice *other = &collector->channels[i].device;
            if (!other->count)
                continue;
            if (other->count != device->count)
                return false;
            others_w += i == total ? 0 : other->readings[row].watts;
        }
        if (fabs(others_w - device->readings[row].watts) > 0.002 * others_w)
            return false;
        compared += isnan(others_w - device->readings[row].watts) ? 0 : 1;
        varies |= device->readings[row].watts != device->readings[0].watts;
    }
    return varies && compared >= 3;
}

static void drop_unnamed_total(Collector *collector) {
    size_t devices = 0;
    for (size_t i = 0; i < collector->count; i++)
        devices += collector->channels[i].device.count > 0;
    for (size_t i = 0; devices > 2 && i < collector->count; i++) {
        if (is_sum_of_others(collector, i)) {
            notes_add(&collector->log->notes,
                      "%s: '%.60s' is the sum of the other columns, and is not added to them",
                      collector->path, collector->channels[i].device.name);
            collector->channels[i].device.count = 0;
            return;
        }
    }
}

static void drop_rows_of_totals(Collector *collector) {
    for (size_t i = 0; collector->count > 1 && i < collector->count; i++) {
        PowerDevice *device = &collector->channels[i].device;
        const char *own_name = path_base_name(device->name);
        if (!column_name_is(own_name, "total") && !column_name_is(own_name, "sum") &&
            !column_name_is(own_name, "all"))
            continue;
        notes_add(&collector->log->notes, "%s: '%.60s' is a total, and is not added to its parts",
                  collector->path, device->name);
        device->count = 0;
    }
}

// Two real devices never agree through many changes, unless both are rounded and all but idle.
static void doubt_twins(Collector *collector) {
    enum { LEAST_CHANGES = 5 };
    IdMap by_readings = {0};
    for (size_t i = 0; i < collector->count; i++) {
        const PowerDevice *device = &collector->channels[i].device;
        uint64_t hash = HASH_START;
        size_t changes = 0;
        for (size_t row = 1; row < device->count; row++) {
            hash = hash_bytes(hash, &device->readings[row].watts, sizeof(double));
            changes += fabs(device->readings[row].watts - device->readings[row - 1].watts) > 1;
        }
        int64_t *first = changes >= LEAST_CHANGES ? id_map_at(&by_readings, hash | 1) : NULL;
        if (first && *first) {
            notes_add(
                &collector->log->notes,
                "%s: '%.60s' and '%.60s' have the very same readings, and are added up; if they "
                "are parts of one card, such as MIG instances, choose with --device",
                collector->path, collector->channels[*first - 1].device.name, device->name);
            break;
        }
        if (first)
            *first = (int64_t)i + 1;
    }
    id_map_free(&by_readings);
}

void collector_drop_repeats(Collector *collector) {
    merge_partitions(collector);
    drop_tiles_of_cards(collector);
    merge_copies(collector);
    if (!collector->has_columns)
        drop_rows_of_totals(collector);
    else if (!collector->options->power_columns)
        drop_unnamed_total(collector);
    doubt_twins(collector);
}
