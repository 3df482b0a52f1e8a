// What nvidia-smi would have shown. Every GPU's sensor updates at each multiple of its period, and
// a poll sees the last update:
//
//     power    ..........####|..........####|..........####|
//     instant  the mean over ####, the window that ends the period
//     average  the mean over the last ten periods
//     counter  all energy up to the last |
//
// Before time zero the GPUs idle. Every function accepts the NULL that stands for no sensor.
#pragma once

#include "sim/site/rows.h"

typedef struct Sensor Sensor;

enum { SENSOR_TRACE_POINTS = 400 };

typedef struct {
    double time_s, watts;
} SensorPoint;

typedef struct {
    SensorPoint points[SENSOR_TRACE_POINTS];
    size_t count;
} SensorLine;

// The first GPU, from the opening of the metrics' window.
typedef struct SensorTrace {
    SensorLine truth, instant, average;
} SensorTrace;

typedef enum { READING_INSTANT, READING_AVERAGE, READING_COUNT } ReadingKind;

// Over the metrics' window.
typedef struct {
    int64_t polls;
    double sum_w[READING_COUNT], peak_w[READING_COUNT];
    double true_peak_w, counter_j;
    SensorTrace trace;
} SensorTallies;

Sensor *sensor_new(const Fleet *fleet, const Rows *rows);
void sensor_free(Sensor *sensor);
// As site_sample_until.
Ticks sensor_sample_until(Sensor *sensor, Ticks now);
void sensor_open_window(Sensor *sensor, Ticks now);
void sensor_finish(Sensor *sensor, Ticks end);
// Not for NULL.
SensorTallies sensor_tallies(const Sensor *sensor);
