// The settings of the simulated power sensor.
#pragma once

#include "base/field.h"

typedef struct {
    double interval_s; // NaN for no sensor
    double offset_s;
    double period_s, window_s, average_s;
    double gain;
} SensorConfig;

extern const Field sensor_fields[];

// An error begins with the name of the setting at fault and ": ".
bool sensor_resolve(const SensorConfig *sensor, int64_t replicas, Notes *notes, Error *error);
