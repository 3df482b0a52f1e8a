// Power logs, read whole: nvidia-smi's CSV and dmon, DCGM's exports, AMD's tools, Grafana's,
// CodeCarbon's, and PDU tables.
// traces/power/measure.h turns one into energy.
#pragma once

#include "base/input/value.h"

// All zeros leaves everything to the file. A column goes by its name, a pattern such as "GPU*", or
// its number from 1.
typedef struct {
    const char *time_column, *gpu_column;
    const char *power_columns, *energy_columns; // separated by commas
    double interval_s;                          // between polls, in a log without times
    int64_t gpus;                               // rows in each poll, in a log that names no GPU
    DecimalMark decimal_mark;
    DateOrder date_order;
} PowerLogOptions;

// What is missing is NaN, never zero.
typedef struct {
    double time_s; // from the log's first row
    double watts;
    double peak_w;    // above `watts` where readings shared a time, and `watts` is their mean
    double counter_j; // since some earlier time
} PowerReading;

// One GPU, or one outlet or server of a PDU.
typedef struct {
    char *name;
    PowerReading *readings; // at rising times
    size_t count;
} PowerDevice;

typedef struct {
    const char *format; // for people: "nvidia-smi dmon"
    bool is_of_gpus;    // the format says so
    bool is_averaged;   // each reading is known to be a 1 s mean
    Timestamp origin;   // of the first row
    double duration_s;
    PowerDevice *devices;
    size_t device_count;
    Notes notes; // what was assumed or left out
} PowerLog;

// `path` may be "-". A log without a reading is an error. Free the log even on failure.
bool power_log_read(const char *path, const PowerLogOptions *options, PowerLog *log, Error *error);
void power_log_free(PowerLog *log);
void power_device_free(const PowerDevice *device);
// By time. Gives whether they were out of order.
bool power_device_sort(
    PowerDevice *device); // The median time between its readings; NaN without two.
double power_device_interval_s(const PowerDevice *device);

// Keeps only the devices in a list of names or patterns, such as "0,1" or "node3/*".
bool power_log_keep(PowerLog *log, const char *list, Error *error);
// Reads a time into the log, such as "90s", or one on its clock: "2026-07-18 17:58:03", "17:58:03"
// or seconds since 1970. Gives it in seconds from the log's first row.
bool power_log_time(const PowerLog *log, const char *text, double *time_s, Error *error);
