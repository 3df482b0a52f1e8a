#include "traces/power/collector.h"

#include "base/input/column_name.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Collector collector_new(PowerLog *log, const PowerLogOptions *options, const char *path) {
    return (Collector){
        .log = log,
        .options = options,
        .path = path,
        .spelling = {options->decimal_mark, options->date_order, "--decimal-mark", "--date-order"},
        .interval_s = options->interval_s};
}

void collector_free(Collector *collector) {
    for (size_t i = 0; i < collector->count; i++) {
        power_device_free(&collector->channels[i].device);
        free(collector->channels[i].uuid);
    }
    free(collector->channels);
    id_map_free(&collector->by_labels);
    id_map_free(&collector->by_card);
}

void collector_learn(Collector *collector, const PowerName *name) {
    if (!name || !name->tool)
        return;
    PowerLog *log = collector->log;
    log->format = log->is_of_gpus ? log->format : name->tool;
    log->is_of_gpus = true;
    log->is_averaged |= name->is_averaged;
}

void collector_learn_text(Collector *collector, const char *text) {
    collector->has_packages |= column_name_has(text, "package socket die gcd");
}

void collector_learn_limit(Collector *collector, double limit_w) {
    collector->limit_w = fmax(collector->limit_w, limit_w);
}

void device_labels_take(void *device_labels, const char *name, const char *value) {
    DeviceLabels *labels = device_labels;
    const PowerName *known = power_name_find(name);
    const PowerRole role = known ? known->role : power_label_guess(name);
    if (role < ROLE_POWER &&
        (!labels->of[role] || (known && (!labels->named[role] || known < labels->named[role])))) {
        labels->named[role] = known;
        labels->of[role] = value;
    }
}

Timestamp timestamp_of_sample(double time_s) {
    return (Timestamp){(Int128)llround(time_s * 1e3) * (TICKS_PER_S / 1000), .has_date = true,
                       .has_zone = true};
}

static const char *label(const DeviceLabels *labels, PowerRole role) {
    return labels->of[role] && !value_is_missing(labels->of[role]) ? labels->of[role] : "";
}

static char *device_name(const DeviceLabels *labels) {
    const char *parts[] = {
        label(labels, *label(labels, ROLE_HOST) ? ROLE_HOST : ROLE_EXPORTER),
        label(labels, *label(labels, ROLE_INDEX) ? ROLE_INDEX : ROLE_UUID),
        label(labels, ROLE_TILE),
        labels->column ? labels->column : "",
    };
    Text name = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            text_add(&name, "%s%.200s", name.length ? "/" : "", parts[i]);
    return name.length ? text_take(&name) : memory_copy_text("0");
}

static uint64_t join_key(uint64_t hash, const char *text) {
    return hash_text(hash, text) | 1;
}

typedef struct {
    char chars[128];
} CardName;

// A MIG instance's UUID beside its card's index names a part of that card, as "gpu0/mig1" does.
static DeviceLabels by_card(const DeviceLabels *given, CardName *card) {
    DeviceLabels labels = *given;
    const size_t length = power_card_length(label(given, ROLE_INDEX));
    if (length) {
        snprintf(card->chars, sizeof card->chars, "%.*s", (int)length, given->of[ROLE_INDEX]);
        labels.of[ROLE_PARTITION] = given->of[ROLE_INDEX];
        labels.of[ROLE_INDEX] = card->chars;
    }
    if (text_starts_with(label(given, ROLE_UUID), "MIG-") && *label(given, ROLE_INDEX)) {
        labels.of[ROLE_PARTITION] = given->of[ROLE_UUID];
        labels.of[ROLE_UUID] = NULL;
    }
    return labels;
}

static Channel *find_channel(Collector *collector, const DeviceLabels *labels) {
    uint64_t card_key = join_key(HASH_START, labels->column ? labels->column : "");
    for (PowerRole role = ROLE_UUID; role <= ROLE_EXPORTER; role++)
        card_key = join_key(card_key, label(labels, role));
    const char *tile = label(labels, ROLE_TILE);
    const uint64_t whole_key = *tile ? card_key : 0;
    card_key = *tile ? join_key(card_key, tile) : card_key;
    uint64_t key = join_key(card_key, label(labels, ROLE_PARTITION));
    if (collector->has_runs)
        key = join_key(key + (uint64_t)collector->runs * 2, label(labels, ROLE_RUN));
    int64_t *number = id_map_at(&collector->by_labels, key);
    if (!*number) {
        Channel *channel = APPEND(collector->channels, collector->count);
        channel->device.name = device_name(labels);
        channel->is_later_partition = time_bare_number(label(labels, ROLE_PARTITION)) > 0;
        channel->whole_key = whole_key;
        channel->is_named = *label(labels, ROLE_INDEX) || *label(labels, ROLE_UUID);
        if (*label(labels, ROLE_UUID))
            channel->uuid = text_format("%s%s%s", label(labels, ROLE_UUID), tile,
                                        labels->column ? labels->column : "");
        *number = (int64_t)collector->count;
        int64_t *card = id_map_at(&collector->by_card, card_key);
        *card = *card ? *card : *number;
        channel->card = (size_t)*card - 1;
    }
    return &collector->channels[*number - 1];
}

// A card's next poll begins where one of its channels comes again.
static double seconds_by_polls(Collector *collector, Channel *channel, bool is_counter) {
    Channel *card = &collector->channels[channel->card];
    card->card_poll[is_counter] += channel->poll[is_counter] == card->card_poll[is_counter] ||
                                   card->card_scrape[is_counter] != collector->scrape;
    card->card_scrape[is_counter] = collector->scrape;
    channel->poll[is_counter] = card->card_poll[is_counter];
    const int64_t poll = (channel->poll[is_counter] - 1) / GREATER(collector->options->gpus, 1);
    return (double)poll * collector->interval_s;
}

// A time of day starts again at midnight, and a local clock goes back an hour in autumn.
static void follow_clock(Collector *collector, Channel *channel, const Timestamp *time) {
    enum { HOUR_S = 3600, LONGEST_POLL_S = 300 };
    const PowerDevice *device = &channel->device;
    const double back_s = (double)(channel->last_ticks - time->ticks) / (double)TICKS_PER_S;
    const bool was_rising = device->count >= 2 &&
                            device->readings[device->count - 1].time_s > device->readings[0].time_s;
    channel->last_ticks = time->ticks;
    if (!device->count || time->has_zone)
        return;
    if (!time->has_date && back_s > SECONDS_PER_DAY * 0.9 && back_s < SECONDS_PER_DAY) {
        channel->clock_shift += (Int128)TICKS_PER_S * SECONDS_PER_DAY;
    } else if (time->has_date && was_rising && back_s > HOUR_S - LONGEST_POLL_S &&
               back_s < HOUR_S) {
        channel->clock_shift += (Int128)TICKS_PER_S * HOUR_S;
        notes_add(&collector->log->notes,
                  "%s: the clock goes back an hour, which is read as the end of summer time",
                  collector->path);
    }
}

static double seconds_into_log(Collector *collector, Channel *channel, const Timestamp *time) {
    PowerLog *log = collector->log;
    if (!collector->has_origin) {
        log->origin = *time;
        log->origin.has_date |= timestamp_to_s(*time) >= EARLIEST_EPOCH_S;
        collector->has_origin = true;
    }
    follow_clock(collector, channel, time);
    return (double)(time->ticks + channel->clock_shift - log->origin.ticks) / (double)TICKS_PER_S;
}

bool collector_time_unit(Collector *collector, const char *name, const char *stated,
                         const char *first, Ticks *unit, Error *error) {
    if (!time_unit_find(name, stated, first, unit, error))
        return false;
    if (time_unit_is_assumed(name, stated, first))
        notes_add(&collector->log->notes,
                  "%s: its times are read as seconds; for another unit, name their column as in "
                  "'time (ms)'",
                  collector->path);
    return true;
}

const char *collector_bare_energy_unit(Collector *collector, const char *name) {
    notes_add(
        &collector->log->notes, "%s: '%.60s' has no unit, and %s its name in one, as in energy_J",
        collector->path, name,
        collector->has_runs
            ? "is read as each run's total in kWh, as CodeCarbon writes it; for another unit, end"
            : "is not read; if it is a counter, end");
    return collector->has_runs ? "kWh" : "";
}

bool collector_value(Collector *collector, double number, const char *unit, PowerRole role,
                     double *value, Error *error) {
    if (!power_value(number, unit, role, value, error))
        return false;
    if (!*unit)
        collector->most_bare_w = fmax(collector->most_bare_w, *value);
    return true;
}

// Without a name, a run is known by its start. The log begins where its first run does.
static bool follow_runs(Collector *collector, const DeviceLabels *labels, const Timestamp *time,
                        double *run_s, Error *error) {
    const double most_drift_s =
        5; // times are whole seconds, and written after the duration is taken
    *run_s = time_bare_number(label(labels, ROLE_DURATION));
    if (!(*run_s >= 0 && *run_s <= LONGEST_RUN_S))
        return FAIL(error, "cannot read the run's duration, '%.40s'; write seconds",
                    label(labels, ROLE_DURATION));
    const double start_s = time ? timestamp_to_s(*time) - *run_s : NAN;
    collector->runs +=
        !*label(labels, ROLE_RUN) && !(fabs(start_s - collector->run_start_s) <= most_drift_s);
    collector->run_start_s = start_s;
    if (time && !collector->has_origin) {
        collector->log->origin = *time;
        collector->log->origin.ticks -= ticks_from_s(*run_s);
        collector->has_origin = true;
    }
    return true;
}

bool collector_add(Collector *collector, const DeviceLabels *labels, const Timestamp *time,
                   PowerRole role, double value, Error *error) {
    double time_s = 0;
    if (collector->has_runs && !follow_runs(collector, labels, time, &time_s, error))
        return false;
    if (!time && !collector->has_runs && !(collector->interval_s > 0))
        return FAIL(error, "the log has no times; give the time between polls with --interval, "
                           "or in a table name their column with --time-column");
    CardName card;
    const DeviceLabels of_card = by_card(labels, &card);
    Channel *channel = find_channel(collector, &of_card);
    if (collector->count > MOST_POWER_DEVICES)
        return FAIL(error, "more than %d devices; name the right column with --gpu-column",
                    MOST_POWER_DEVICES);
    const bool is_counter = role == ROLE_COUNTER;
    if (!collector->has_runs)
        time_s = time ? seconds_into_log(collector, channel, time)
                      : seconds_by_polls(collector, channel, is_counter);
    collector->blanks += isnan(value) ? 1 : 0;
    PowerDevice *device = &channel->device;
    // A row's counter joins its power.
    if (!is_counter || !device->count || device->readings[device->count - 1].time_s != time_s ||
        !isnan(device->readings[device->count - 1].counter_j))
        *APPEND(device->readings, device->count) = (PowerReading){time_s, NAN, NAN, NAN};
    PowerReading *reading = &device->readings[device->count - 1];
    if (is_counter)
        reading->counter_j = value;
    else
        reading->watts = reading->peak_w = value;
    return true;
}

bool collector_add_text(Collector *collector, const DeviceLabels *labels, const Timestamp *time,
                        PowerRole role, const char *text, const char *unit, Error *error) {
    double number = 0, value = NAN;
    const char *own_unit = "";
    const Spelling spelling = {.decimal_mark = DECIMAL_POINT};
    if (!is_digit(*text))
        collector_learn_text(collector, text);
    if (!power_text_is_blank(text) &&
        (value_number(text, &spelling, &number, &own_unit, error) != SCAN_OK ||
         !collector_value(collector, number, *own_unit ? own_unit : unit, role, &value, error)))
        return false;
    return collector_add(collector, labels, time, role, value, error);
}
