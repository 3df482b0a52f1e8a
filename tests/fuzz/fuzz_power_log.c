// Power logs in every format, read and measured.
#include "tests/fuzz/harness.h"

#include "traces/power/measure.h"

#include <math.h>

static void check_device(const PowerDevice *device, double duration_s) {
    bool lacks_power = false;
    for (size_t i = 0; i < device->count; i++) {
        const PowerReading *reading = &device->readings[i];
        REQUIRE(isfinite(reading->time_s) && (!i || reading->time_s > reading[-1].time_s),
                "%s: reading %zu is at %g s", device->name, i, reading->time_s);
        REQUIRE(!isinf(reading->watts) && !isinf(reading->counter_j), "%s", device->name);
        lacks_power |= isnan(reading->watts);
    }
    const PowerMeasure whole = power_measure_device(device, 0, INFINITY);
    REQUIRE(!isinf(whole.energy_j) && !(whole.energy_j < 0), "%g J", whole.energy_j);
    if (whole.resets && lacks_power) // each window bridges that step with its own mean
        return;
    const double cut_s = duration_s / 3;
    const double parts_j = power_measure_device(device, 0, cut_s).energy_j +
                           power_measure_device(device, cut_s, INFINITY).energy_j;
    REQUIRE(!(fabs(parts_j - whole.energy_j) > 1e-6 * whole.energy_j + 1e-9),
            "two parts hold %.12g J, and the whole %.12g J", parts_j, whole.energy_j);
}

static void measure(const FuzzInput *input, PowerLog *log) {
    const char *keep = fuzz_option(input, "keep"), *from = fuzz_option(input, "from");
    double from_s = 0;
    PowerMeasure total;
    Error error = {0};
    fuzz_check((!keep || power_log_keep(log, keep, &error)) &&
                   (!from || power_log_time(log, from, &from_s, &error)) &&
                   power_measure_log(log, from_s, INFINITY, &total, NULL, &error),
               &error);
}

void fuzz_one(const FuzzInput *input) {
    const PowerLogOptions options = {.time_column = fuzz_option(input, "time"),
                                     .gpu_column = fuzz_option(input, "gpu"),
                                     .power_columns = fuzz_option(input, "power"),
                                     .energy_columns = fuzz_option(input, "energy"),
                                     .interval_s = fuzz_option(input, "interval") ? 0.5 : 0,
                                     .gpus = fuzz_option(input, "gpus") ? 2 : 0};
    const char *path = fuzz_file("log", input->bytes, input->size);
    PowerLog log = {0};
    Error error = {0};
    if (fuzz_check(power_log_read(path, &options, &log, &error), &error)) {
        for (size_t i = 0; i < log.device_count; i++)
            check_device(&log.devices[i], log.duration_s);
        measure(input, &log);
    }
    power_log_free(&log);
}
