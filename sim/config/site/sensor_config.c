#include "sim/config/site/sensor_config.h"

#include "sim/config/unused.h"

#include <math.h>

// The defaults are an H100's, as Yang, Adamek and Armour measured it (arXiv 2312.02741).
const Field sensor_fields[] = {
    FIELD_NUMBER(SensorConfig, "sensor_interval", interval_s, UNIT_SECONDS, 1e-3, 86400,
                 .unset_means = "no sensor", .topic = "sensor",
                 .help = "Also report what nvidia-smi would show if it were polled this often"),
    FIELD_NUMBER(SensorConfig, "sensor_offset", offset_s, UNIT_SECONDS, 0, 86400, .fallback = "0",
                 .help = "The delay of the first poll"),
    FIELD_NUMBER(SensorConfig, "sensor_period", period_s, UNIT_SECONDS, 1e-2, 10,
                 .fallback = "100ms",
                 .help = "The time between the sensor's updates; an A100's is 101ms"),
    FIELD_NUMBER(SensorConfig, "sensor_window", window_s, UNIT_SECONDS, 1e-3, 10,
                 .fallback = "25ms",
                 .help = "An instant reading is the mean over this last part of each period"),
    FIELD_NUMBER(
        SensorConfig, "sensor_average", average_s, UNIT_SECONDS, 1e-2, 10, .fallback = "1s",
        .help = "An averaged reading is the mean over this time, rounded to whole periods"),
    FIELD_NUMBER(SensorConfig, "sensor_gain", gain, UNIT_FRACTION, 0.5, 1.5, .fallback = "100%",
                 .help =
                     "A reading as a share of the true power; real cards lie between 95% and 105%"),
    {0},
};

bool sensor_resolve(const SensorConfig *sensor, int64_t replicas, Notes *notes, Error *error) {
    enum { MOST_SENSED_REPLICAS = 20000 }; // each is read, and remembered, at every update
    if (!isnan(sensor->interval_s) && replicas > MOST_SENSED_REPLICAS)
        return FAIL(error,
                    "sensor_interval: the sensor follows at most %s replicas; simulate fewer",
                    number_count(MOST_SENSED_REPLICAS).chars);
    if (isnan(sensor->interval_s))
        unused_note(sensor_fields, sensor, sizeof *sensor, "sensor_", "sensor_interval", notes);
    return sensor->window_s <= sensor->period_s ||
           FAIL(error,
                "sensor_window: %g s is longer than sensor_period; for a reading over several "
                "periods, set sensor_average",
                sensor->window_s);
}
