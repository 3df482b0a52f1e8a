// A record is an object in an array or at the top, with the objects inside it. One in another's
// array has that one's time and host, as in gpustat's {"query_time": ..., "gpus": [...]}.
// So has an object under a key that names a device, as in rocm-smi's {"card0": {...}}.
// Prometheus gives a record for each series:
//
//     {"metric": {"__name__": ..., "gpu": "0"}, "values": [[time, "63.1"], ...]}
#include "base/input/column_name.h"
#include "base/input/json_scanner.h"
#include "base/memory.h"
#include "traces/power/read/formats.h"

#include <stdlib.h>
#include <string.h>

typedef struct Record {
    Text value[ROLE_NONE], key[ROLE_NONE];
    int rank[ROLE_NONE];                    // of the key; lower is better
    Text rival[ROLE_NONE];                  // a second key that is as good as the first
    Text series_name, series, series_times; // the last only in VictoriaMetrics' export
    const struct Record *outer;
    struct Record *devices; // those under keys of their own, kept until this one's time is known
    size_t device_count;
} Record;

typedef struct {
    Collector *collector;
    JsonScanner scanner;
    Ticks time_unit; // 0 before the first time
    Text value;
    char *guessed_series[2]; // the one name that is read, of power and of a counter
} JsonReader;

static void read_records(JsonReader *reader, const Record *outer);
static void read_members(JsonReader *reader, Record *record, const char *parent);

// NOLINTNEXTLINE(misc-no-recursion): the scanner bounds the depth
static void record_free(Record *record) {
    for (size_t i = 0; i < record->device_count; i++)
        record_free(&record->devices[i]);
    free(record->devices);
    for (PowerRole role = 0; role < ROLE_NONE; role++) {
        text_free(&record->value[role]);
        text_free(&record->key[role]);
        text_free(&record->rival[role]);
    }
    text_free(&record->series_name);
    text_free(&record->series);
    text_free(&record->series_times);
}

static PowerRole role_of(const JsonReader *reader, const char *key, const PowerName *known) {
    if (known)
        return known->role;
    const PowerRole reading = power_name_is_energy(key) && !column_name_has(key, "power")
                                  ? ROLE_COUNTER
                                  : power_name_guess(key);
    const PowerRole role = reading != ROLE_NONE ? reading : power_label_guess(key);
    return role == ROLE_TIME && reader->collector->options->interval_s > 0 ? ROLE_NONE : role;
}

// A reading beats a blank, a known name a guessed one, and a GPU's any other's.
static int rank_of(const char *key, const PowerName *known, PowerRole role, const char *value) {
    enum { GUESSED = 1000, WITHOUT_UNIT = 10, BLANK = 2000 };
    const int blank = power_text_is_blank(value) ? BLANK : 0;
    if (known)
        return blank + power_name_rank(known);
    if (role < ROLE_POWER)
        return blank + GUESSED + (role == ROLE_TIME && !time_is_plain(value));
    return blank + GUESSED +
           (role == ROLE_COUNTER && !*power_name_unit(key, role) ? WITHOUT_UNIT : 0) +
           (power_name_is_gpu(key)          ? 0
            : power_name_is_other_part(key) ? 2
                                            : 1);
}

static void set_text(Text *text, const char *chars) {
    text_clear(text);
    text_add_bytes(text, chars, strlen(chars));
}

// Gives the role that the value took, or ROLE_NONE.
static PowerRole offer(JsonReader *reader, Record *record, const char *key, const char *value) {
    const PowerName *known = power_name_find(key);
    const PowerRole role = role_of(reader, key, known);
    if (role == ROLE_NONE) {
        collector_learn_limit(reader->collector, power_limit_w(key, value));
        return ROLE_NONE;
    }
    const char *held = text_chars(&record->key[role]);
    if (*held && power_name_is_part_of(key, held))
        return ROLE_NONE;
    const int rank = rank_of(key, known, role, value);
    if (*held && rank >= record->rank[role] && !power_name_is_part_of(held, key)) {
        if (rank == record->rank[role] && !record->rival[role].length &&
            !power_text_is_blank(value) && !power_names_are_variants(key, held))
            set_text(&record->rival[role], key);
        return ROLE_NONE;
    }
    text_clear(&record->rival[role]);
    record->rank[role] = rank;
    set_text(&record->key[role], key);
    set_text(&record->value[role], value);
    return role;
}

// "card0", "GPU 1", "3" or "GPU-5d1c...".
static bool names_device(const char *key) {
    const size_t word = strcspn(key, "0123456789"), digits = strspn(key + word, "0123456789");
    return text_starts_with(key, "GPU-") ||
           (digits && digits <= 3 && !key[word + digits] &&
            column_name_has_only(key, "gpu card device dev nvidia cuda accelerator"));
}

// Gives the record itself if it has too many.
static Record *add_device(JsonReader *reader, Record *record, const char *name) {
    if (record->device_count == MOST_POWER_DEVICES)
        return record;
    Record *device = APPEND(record->devices, record->device_count);
    device->outer = record;
    if (name)
        offer(reader, device, "device", name);
    return device;
}

static bool is_reading(const JsonReader *reader, const char *key) {
    const PowerRole role = role_of(reader, key, power_name_find(key));
    return role == ROLE_POWER || role == ROLE_COUNTER;
}

// The items of "gpus": [{...}, {...}] and of "power_w": [450, 150] are devices, known by their
// places unless they say better.
// NOLINTNEXTLINE(misc-no-recursion)
static void read_list(JsonReader *reader, Record *record) {
    JsonScanner *scanner = &reader->scanner;
    char *key = memory_copy_text(text_chars(&scanner->key));
    const bool lists_devices = column_name_has(key, "gpus devices cards accelerators");
    json_scan_enter(scanner, '[');
    for (size_t place = 0; json_scan_item(scanner); place++) {
        char *device = text_format("%zu", place);
        const char next = json_scan_peek(scanner);
        if (next == '{' && lists_devices) {
            Record *item = add_device(reader, record, NULL);
            read_members(reader, item, "");
            if (!item->key[ROLE_INDEX].length && !item->key[ROLE_UUID].length)
                offer(reader, item, "device", device);
        } else if (!strchr("{[", next) && is_reading(reader, key)) {
            text_clear(&reader->value);
            json_scan_value(scanner, &reader->value);
            offer(reader, add_device(reader, record, device), key, text_chars(&reader->value));
        } else {
            read_records(reader, record);
        }
        free(device);
    }
    free(key);
}

// An instant query has one pair of a time and a value, and a range query a list of them.
static bool holds_series(const Record *record, const char *key) {
    return text_equal(key, "values") || (record->series_name.length && text_equal(key, "value"));
}

// amd-smi writes each reading as "socket_power": {"value": 250, "unit": "W"}. `measured` is the
// role that the object's value has taken.
static void read_scalar(JsonReader *reader, Record *record, const char *parent,
                        PowerRole *measured) {
    text_clear(&reader->value);
    json_scan_value(&reader->scanner, &reader->value);
    const char *key = text_chars(&reader->scanner.key), *value = text_chars(&reader->value);
    if (text_equal(key, "__name__"))
        set_text(&record->series_name, value);
    else if (text_equal(key, "value") && *parent)
        *measured = offer(reader, record, parent, value);
    else if (text_equal(key, "unit") && *measured != ROLE_NONE &&
             is_digit(*text_chars(&record->value[*measured])))
        text_add(&record->value[*measured], " %s", value);
    else if (text_equal(parent, "telemetry_data") && text_equal(key, "energy_consumption"))
        offer(reader, record, "telemetry_data.energy_consumption", value);
    else if (names_device(key) && is_reading(reader, parent)) // "power_w": {"0": 450, "1": 150}
        offer(reader, add_device(reader, record, key), parent, value);
    else
        offer(reader, record, key, value);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_members(JsonReader *reader, Record *record, const char *parent) {
    JsonScanner *scanner = &reader->scanner;
    PowerRole measured = ROLE_NONE;
    if (!json_scan_enter(scanner, '{'))
        return;
    while (json_scan_member(scanner)) {
        const char next = json_scan_peek(scanner);
        const char *key = text_chars(&scanner->key);
        if (next == '{' && !power_name_is_limit(key)) {
            char *name = memory_copy_text(key);
            read_members(reader, names_device(name) ? add_device(reader, record, name) : record,
                         name);
            free(name);
        } else if (next == '{') {
            json_scan_value(scanner, NULL);
        } else if (next == '[' && holds_series(record, key)) {
            json_scan_value(scanner, &record->series);
        } else if (next == '[' && text_equal(key, "timestamps")) {
            json_scan_value(scanner, &record->series_times);
        } else if (next == '[') {
            read_list(reader, record);
        } else {
            read_scalar(reader, record, parent, &measured);
        }
    }
}

static bool read_time(JsonReader *reader, const char *key, const char *text, Timestamp *time,
                      Error *error) {
    Spelling spelling = reader->collector->spelling;
    spelling.decimal_mark = DECIMAL_POINT;
    return (reader->time_unit ||
            collector_time_unit(reader->collector, key, "", text, &reader->time_unit, error)) &&
           value_time(text, &spelling, reader->time_unit, time, error) == SCAN_OK;
}

// The nearest record that has this role, or else the outermost.
static const Record *holder_of(const Record *record, PowerRole role) {
    while (!record->key[role].length && record->outer)
        record = record->outer;
    return record;
}

// Of an exporter that we do not know, the first metric of power and the first counter are read.
static PowerRole series_role(JsonReader *reader, const char *name, const PowerName *known) {
    const PowerRole role = known ? known->role : power_series_guess(name);
    if (known || role == ROLE_NONE)
        return role < ROLE_POWER ? ROLE_NONE : role;
    char **chosen = &reader->guessed_series[role == ROLE_COUNTER];
    if (!*chosen && !reader->collector->log->is_of_gpus)
        *chosen = memory_copy_text(name);
    return *chosen && text_equal(*chosen, name) ? role : ROLE_NONE;
}

static bool add_series(JsonReader *reader, Record *record, const DeviceLabels *labels,
                       Error *error) {
    Collector *collector = reader->collector;
    const char *name = text_chars(&record->series_name);
    if (!*name)
        return FAIL(error, "the series has no name; query DCGM_FI_DEV_POWER_USAGE as it is");
    const PowerName *known = power_name_find(name);
    const PowerRole role = series_role(reader, name, known);
    const bool is_limit = power_limit_w(name, "1") > 0;
    if (role == ROLE_NONE && !is_limit)
        return true;
    collector_learn(collector, known);
    const char *unit = power_name_unit(name, role);
    const bool has_pairs = !record->series_times.length;
    char *values = record->series.chars, *own_times = record->series_times.chars;
    char **times = has_pairs ? &values : &own_times;
    for (const char *stamp = NULL; (stamp = strtok_r(*times, ", ", times));) {
        const char *value = strtok_r(values, ", ", &values);
        Timestamp time;
        if (is_limit)
            collector_learn_limit(collector, power_limit_w(name, value ? value : ""));
        else if (!read_time(reader, has_pairs ? "time_s" : "time_ms", stamp, &time, error) ||
                 !collector_add_text(collector, labels, &time, role, value ? value : "", unit,
                                     error))
            return false;
    }
    return true;
}

static bool add_reading(JsonReader *reader, const Record *record, const DeviceLabels *labels,
                        PowerRole role, Error *error) {
    Collector *collector = reader->collector;
    const char *key = text_chars(&record->key[role]), *value = text_chars(&record->value[role]);
    const char *unit = power_name_unit(key, role);
    if (role == ROLE_COUNTER && !*unit && !strchr(value, ' ') &&
        !*(unit = collector_bare_energy_unit(collector, key)))
        return true;
    if (record->rival[role].length)
        return FAIL(error,
                    "the record has two readings, '%.60s' and '%.60s'; write a record for each "
                    "device, or a CSV file with a column for each",
                    key, record->rival[role].chars);
    collector_learn(collector, power_name_find(key));
    collector_learn_text(collector, key);
    const PowerRole clock =
        holder_of(record, ROLE_TIME)->key[ROLE_TIME].length ? ROLE_TIME : ROLE_DATE;
    const Record *timed = holder_of(record, clock);
    const bool has_time = timed->key[clock].length;
    Timestamp time;
    if (has_time &&
        !read_time(reader, timed->key[clock].chars, text_chars(&timed->value[clock]), &time, error))
        return false;
    return collector_add_text(collector, labels, has_time ? &time : NULL, role, value, unit,
                              error) ||
           FAIL_AT(error, "%.60s", key);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool add_record(JsonReader *reader, Record *record, Error *error) {
    Collector *collector = reader->collector;
    bool has_parts = false;
    for (Record *each = record->devices; each != record->devices + record->device_count; each++) {
        each->outer = record;
        if (!add_record(reader, each, error))
            return false;
        has_parts |= each->key[ROLE_POWER].length || each->key[ROLE_COUNTER].length;
    }
    const Text *own = &record->key[record->key[ROLE_POWER].length ? ROLE_POWER : ROLE_COUNTER];
    if (has_parts && own->length) {
        notes_add(&collector->log->notes, "%s: '%.60s' is not added to the devices beside it",
                  collector->path, own->chars);
        return true;
    }
    DeviceLabels labels = {0};
    for (PowerRole role = ROLE_UUID; role < ROLE_POWER; role++)
        labels.of[role] = text_chars(&holder_of(record, role)->value[role]);
    if (record->series.length)
        return add_series(reader, record, &labels, error);
    const char *counter = text_chars(&record->key[ROLE_COUNTER]);
    if (!collector->count)
        collector->has_runs = *counter && *labels.of[ROLE_RUN] && *labels.of[ROLE_DURATION];
    // The counter of some other part would win over the GPU's own power.
    const bool counter_fits = !power_name_is_other_part(counter) ||
                              !record->key[ROLE_POWER].length ||
                              power_name_is_other_part(record->key[ROLE_POWER].chars);
    return (!record->key[ROLE_POWER].length || collector->has_runs ||
            add_reading(reader, record, &labels, ROLE_POWER, error)) &&
           (!*counter || !counter_fits ||
            add_reading(reader, record, &labels, ROLE_COUNTER, error));
}

// NOLINTNEXTLINE(misc-no-recursion)
static void read_records(JsonReader *reader, const Record *outer) {
    JsonScanner *scanner = &reader->scanner;
    const char next = json_scan_peek(scanner);
    if (next == '{') {
        Record record = {.outer = outer};
        read_members(reader, &record, "");
        if (!scanner->failed && !add_record(reader, &record, &scanner->error))
            json_scan_fail(scanner);
        record_free(&record);
    } else if (next != '[') {
        json_scan_value(scanner, NULL);
    } else if (json_scan_enter(scanner, '[')) {
        while (json_scan_item(scanner))
            read_records(reader, outer);
    }
}

bool power_read_json(Collector *collector, Input *input, Error *error) {
    collector->log->format = "JSON";
    JsonReader reader = {.collector = collector};
    json_scan_start(&reader.scanner, input);
    while (json_scan_peek(&reader.scanner))
        read_records(&reader, NULL);
    collector->may_hide_gpus = collector->log->is_of_gpus;
    const bool ok = !reader.scanner.failed;
    if (!ok)
        *error = reader.scanner.error;
    json_scan_free(&reader.scanner);
    text_free(&reader.value);
    free(reader.guessed_series[0]);
    free(reader.guessed_series[1]);
    return ok;
}
