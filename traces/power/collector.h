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
    const char *column; // in a table with a column for each device
} DeviceLabels;

typedef struct {
    PowerDevice device;
    char *uuid;       // NULL if the log gives none
    bool is_named;    // by an index or a UUID, and not just by its host
    int64_t polls[2]; // of power, and of the counter
    Int128 clock_shift, last_ticks;
} Channel;

typedef struct {
    PowerLog *log;
    const PowerLogOptions *options;
    const char *path;
    Spelling spelling;
    Channel *channels;
    size_t count;
    IdMap by_labels;
    bool has_origin;
    bool may_hide_gpus; // it has a row for each GPU, but nothing to tell them apart
    bool has_columns;   // a column for each device, of which one may be a total
    double interval_s;  // for readings without a time
    double most_bare_w; // of the readings that have no unit
} Collector;

Collector collector_new(PowerLog *log, const PowerLogOptions *options, const char *path);
void collector_free(Collector *collector);

// What the log's choice of this column or key says about it.
void collector_learn(Collector *collector, const PowerName *name);
// The unit of the log's times, as time_unit_find gives it, with a note if it is assumed.
bool collector_time_unit(Collector *collector, const char *name, const char *stated,
                         const char *first, Ticks *unit, Error *error);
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
// counted_twice.c: empties the channels that repeat others, once their readings are in order.
void collector_drop_repeats(Collector *collector);
// finish.c: calls those two, and moves the devices into the log.
bool collector_finish(Collector *collector, Error *error);
