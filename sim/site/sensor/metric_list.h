// The simulated sensor's metrics; see sim/results/metric_list.h.

// clang-format off
METRIC(SENSOR_POLLS, "sensor.polls", "count", NEITHER, "Polls of each GPU; every sensor metric is null without sensor_interval")
METRIC(SENSOR_TRUE_PEAK_W, "sensor.true_peak_w", "W", HIGHER, "Any GPU's highest mean over sensor_window, watched or not")
METRIC(SENSOR_INSTANT_J, "sensor.instant.j", "J", NEITHER, "GPU energy by the mean of the polls of power.draw.instant")
METRIC(SENSOR_INSTANT_ERROR, "sensor.instant.error", "ratio", NEITHER, "Its relative error against energy.gpu.j")
METRIC(SENSOR_INSTANT_PEAK_W, "sensor.instant.peak_w", "W", NEITHER, "The highest of those polls")
METRIC(SENSOR_AVERAGE_J, "sensor.average.j", "J", NEITHER, "GPU energy by the mean of the polls of power.draw.average")
METRIC(SENSOR_AVERAGE_ERROR, "sensor.average.error", "ratio", NEITHER, "Its relative error against energy.gpu.j")
METRIC(SENSOR_AVERAGE_PEAK_W, "sensor.average.peak_w", "W", NEITHER, "The highest of those polls")
METRIC(SENSOR_COUNTER_J, "sensor.counter.j", "J", NEITHER, "GPU energy by the energy counter, read as the window opens and closes")
METRIC(SENSOR_COUNTER_ERROR, "sensor.counter.error", "ratio", NEITHER, "Its relative error against energy.gpu.j")
// clang-format on
