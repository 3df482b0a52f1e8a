// Takes readings as a file gives them, and sorts them out by device and time.
#pragma once

#include "base/containers/id_map.h"
#include "base/input.h"
#include "traces/power/names.h"
#include "traces/power/power_log.h"
#include "traces/time/unit.h"

enum { SECONDS_PER_DAY = 86400, MOST_POWER_DEVICES = 100000 };

// Whose a reading is: a text for each role below ROLE_POWER, NULL or "" where the log has none.
typedef struct {
    const char *of[ROLE_POWER];
    const char *column;                 // in a table with a column for each device
    const PowerName *named[ROLE_POWER]; // what device_labels_take has chosen by
} DeviceLabels;

typedef struct {
    PowerDevice device;
    char *uuid;              // NULL if the log gives none
    uint64_t whole_key;      // in `by_card`, of the card that it is a tile of; 0 if it is no tile
    bool is_named;           // by an index or a UUID, and not just by its host
    bool is_later_partition; // numbered above 0
    size_t card; // the first channel that differs from it only in its partition or its run
    // In a log without times, for power and for the counter: the last poll that it has, and if it
    // is a card's first channel, the last of the card's and the scrape that this came in.
    int64_t poll[2], card_poll[2], card_scrape[2];
    Int128 clock_shift, last_ticks;
} Channel;

typedef struct {
    PowerLog *log;
    const PowerLogOptions *options;
    const char *path;
    Spelling spelling;
    Channel *channels;
    size_t count;
    IdMap by_labels, by_card;
    int64_t scrape; // changes where the log shows that a new poll begins
    bool has_origin;
    bool may_hide_gpus; // it has a row for each GPU, but nothing to tell them apart
    bool has_cards;     // each device is one GPU, though no tool's name says so
    bool has_columns;   // a column for each device, of which one may be a total
    bool has_packages;  // of several dies, of which only the first may report power
    bool has_runs;      // each counter is the energy of a run so far, after ROLE_DURATION
    double run_start_s; // of the last row
    int64_t runs;       // told by their starts
    double interval_s;  // for readings without a time
    int64_t blanks;
    double limit_w;     // the highest power limit that the log gives; 0 if none
    double most_bare_w; // of the readings that have no unit
} Collector;

Collector collector_new(PowerLog *log, const PowerLogOptions *options, const char *path);
void collector_free(Collector *collector);

// What the log's choice of this column or key says about it.
void collector_learn(Collector *collector, const PowerName *name);
// The same for any name of a reading, or a word in place of one.
void collector_learn_text(Collector *collector, const char *text);
// Passes over NaN.
void collector_learn_limit(Collector *collector, double limit_w);
// A LabelTaker that keeps the best of a series' labels for each role, without copying it.
void device_labels_take(void *device_labels, const char *name, const char *value);
// To the millisecond, as Prometheus keeps it.
Timestamp timestamp_of_sample(double time_s);
// The unit of the log's times, as time_unit_find gives it, with a note if it is assumed.
bool collector_time_unit(Collector *collector, const char *name, const char *stated,
                         const char *first, Ticks *unit, Error *error);
// For energy whose name gives no unit: a tracker's kWh, or else "". Either gets a note.
const char *collector_bare_energy_unit(Collector *collector, const char *name);
// As power_value, remembering what had no unit.
bool collector_value(Collector *collector, double number, const char *unit, PowerRole role,
                     double *value, Error *error);
// Adds watts (ROLE_POWER) or joules (ROLE_COUNTER), which may be NaN. `time` is NULL in a log
// without times. The error names no place.
bool collector_add(Collector *collector, const DeviceLabels *labels, const Timestamp *time,
                   PowerRole role, double value, Error *error);
// The same for a value as it is written; `unit` serves unless it has its own.
bool collector_add_text(Collector *collector, const DeviceLabels *labels, const Timestamp *time,
                        PowerRole role, const char *text, const char *unit, Error *error);

// hidden_gpus.c: deals the rows of a log that names no GPU out among as many as it has.
bool collector_find_hidden_gpus(Collector *collector, Error *error);
// faults.c: leaves out readings that cannot be true, once they are in order, and says how many.
void collector_drop_faults(Collector *collector);
// runs.c: lays each device's runs end to end, as one counter.
void collector_join_runs(Collector *collector);
// counted_twice.c: empties the channels that repeat others, once their readings are in order.
void collector_drop_repeats(Collector *collector);
// finish.c: calls those, and moves the devices into the log.
bool collector_finish(Collector *collector, Error *error);
