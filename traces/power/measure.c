#include "traces/power/measure.h"

#include "base/memory.h"
#include "base/quantity.h"

#include <math.h>
#include <stdlib.h>

// A wait of more than so many usual intervals is a gap, even with no row to mark it.
enum { LONGEST_WAIT = 5 };

typedef struct {
    double time_s, value;
} Knot;

// The readings of one kind that are not missing.
typedef struct {
    Knot *knots;
    size_t count;
} PowerCurve;

typedef struct {
    double from_s, to_s;
} LogStretch;

static PowerCurve curve_of(const PowerDevice *device, bool of_counter) {
    PowerCurve curve = {.knots = NEW(Knot, device->count)};
    for (const PowerReading *each = device->readings; each < device->readings + device->count;
         each++) {
        const double value = of_counter ? each->counter_j : each->watts;
        if (!isnan(value))
            curve.knots[curve.count++] = (Knot){each->time_s, value};
    }
    return curve;
}

static LogStretch overlap(LogStretch a, LogStretch b) {
    return (LogStretch){fmax(a.from_s, b.from_s), fmin(a.to_s, b.to_s)};
}

static double length_s(LogStretch stretch) {
    return fmax(stretch.to_s - stretch.from_s, 0);
}

static LogStretch step_at(const Knot *knot) {
    return (LogStretch){knot[0].time_s, knot[1].time_s};
}

static LogStretch span_of(const PowerCurve *curve) {
    return curve->count < 2
               ? (LogStretch){INFINITY, -INFINITY}
               : (LogStretch){curve->knots[0].time_s, curve->knots[curve->count - 1].time_s};
}

static double value_at(const Knot *knot, double time_s) {
    const double share = (time_s - knot[0].time_s) / (knot[1].time_s - knot[0].time_s);
    return knot[0].value + share * (knot[1].value - knot[0].value);
}

// The step that holds this time, or the nearest one.
static size_t step_holding(const PowerCurve *curve, double time_s) {
    size_t low = 0, high = GREATER(curve->count, 2) - 2;
    while (low < high) {
        const size_t middle = (low + high + 1) / 2;
        if (curve->knots[middle].time_s <= time_s)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static double integral_j(const PowerCurve *power, LogStretch stretch) {
    double joules = 0;
    for (size_t i = step_holding(power, stretch.from_s);
         i + 1 < power->count && power->knots[i].time_s < stretch.to_s; i++) {
        const LogStretch part = overlap(step_at(&power->knots[i]), stretch);
        if (length_s(part) > 0)
            joules += length_s(part) * value_at(&power->knots[i], (part.from_s + part.to_s) / 2);
    }
    return joules;
}

// Half the mean square of the steps between readings estimates their variance about any slow trend.
static double sampling_error_j(const PowerCurve *power, LogStretch window) {
    double variance = 0;
    for (size_t i = 0; i + 1 < power->count; i++) {
        const double step_j = (power->knots[i + 1].value - power->knots[i].value) *
                              length_s(overlap(step_at(&power->knots[i]), window));
        variance += step_j * step_j / 2;
    }
    return sqrt(variance);
}

// One that never moves is not supported, and one that keeps falling does not accumulate.
static bool counts_up(const PowerCurve *counter) {
    size_t rises = 0, falls = 0;
    for (size_t i = 0; i + 1 < counter->count; i++) {
        rises += counter->knots[i + 1].value > counter->knots[i].value;
        falls += counter->knots[i + 1].value < counter->knots[i].value;
    }
    return rises && (falls < 3 || 4 * falls < rises);
}

// Power fills in where the counter says nothing, and the mean where neither does.
static void use_counter(const PowerCurve *counter, const PowerCurve *power, LogStretch covered,
                        PowerMeasure *measure) {
    const LogStretch counted = span_of(counter);
    double joules = integral_j(power, overlap(covered, (LogStretch){-INFINITY, counted.from_s})) +
                    integral_j(power, overlap(covered, (LogStretch){counted.to_s, INFINITY}));
    double unknown_s = 0, steepest_w = NAN;
    for (const Knot *knot = counter->knots; knot + 1 < counter->knots + counter->count; knot++) {
        const LogStretch part = overlap(step_at(knot), covered);
        const double watts = (knot[1].value - knot[0].value) / length_s(step_at(knot));
        if (length_s(part) == 0)
            continue;
        if (watts < 0) {
            measure->resets++;
            joules += integral_j(power, part);
            unknown_s += length_s(part) - length_s(overlap(part, span_of(power)));
        } else {
            joules += watts * length_s(part);
            steepest_w = fmax(steepest_w, watts);
        }
    }
    const double known_s = length_s(covered) - unknown_s;
    measure->energy_j = known_s > 0 ? joules * length_s(covered) / known_s : NAN;
    measure->peak_w = power->count ? measure->peak_w : steepest_w;
    measure->uses_counter = true;
}

static void count_gap(LogStretch hole, LogStretch window, double usual_s, PowerMeasure *measure) {
    const double seconds = length_s(overlap(hole, window));
    measure->gaps += seconds > 0;
    measure->gap_s += seconds > 0 ? fmax(seconds * (1 - usual_s / length_s(hole)), 0) : 0;
}

static void count_readings(const PowerDevice *device, LogStretch window, PowerMeasure *measure) {
    double last_s = device->readings[0].time_s;
    bool is_first = true, is_in_gap = false;
    for (const PowerReading *each = device->readings; each < device->readings + device->count;
         each++) {
        if (isnan(each->watts) && (isnan(each->counter_j) || !measure->uses_counter)) {
            is_in_gap = true;
            continue;
        }
        if (is_in_gap || each->time_s - last_s > LONGEST_WAIT * measure->interval_s)
            count_gap((LogStretch){last_s, each->time_s}, window,
                      is_first ? 0 : measure->interval_s, measure);
        if (each->time_s >= window.from_s && each->time_s <= window.to_s) {
            measure->readings++;
            measure->peak_w = fmax(measure->peak_w, each->peak_w);
        }
        last_s = each->time_s;
        is_first = is_in_gap = false;
    }
    if (is_in_gap)
        count_gap((LogStretch){last_s, device->readings[device->count - 1].time_s}, window, 0,
                  measure);
}

PowerMeasure power_measure_device(const PowerDevice *device, double from_s, double to_s) {
    const LogStretch window = {from_s, to_s};
    const PowerCurve power = curve_of(device, false), counter = curve_of(device, true);
    PowerMeasure measure = {.peak_w = NAN, .interval_s = power_device_interval_s(device)};
    LogStretch covered = overlap(span_of(&power), window);
    measure.energy_j = measure.sampled_j = length_s(covered) > 0 ? integral_j(&power, window) : NAN;
    measure.error_j = length_s(covered) > 0 ? sampling_error_j(&power, window) : NAN;
    if (counts_up(&counter) && length_s(overlap(span_of(&counter), window)) > 0) {
        covered =
            overlap(window, (LogStretch){fmin(span_of(&power).from_s, span_of(&counter).from_s),
                                         fmax(span_of(&power).to_s, span_of(&counter).to_s)});
        use_counter(&counter, &power, covered, &measure);
    }
    count_readings(device, window, &measure);
    measure.seconds = length_s(covered);
    measure.mean_w = measure.energy_j / measure.seconds;
    measure.peak_w = isnan(measure.mean_w) ? NAN : fmax(measure.peak_w, measure.mean_w);
    free(power.knots);
    free(counter.knots);
    return measure;
}

// At the times of the device with most readings. NaN if a device has only a counter.
static double peak_of_sum_w(const PowerLog *log, LogStretch window) {
    const PowerDevice *clock = log->devices;
    for (size_t i = 1; i < log->device_count; i++)
        clock = log->devices[i].count > clock->count ? &log->devices[i] : clock;
    double *sums_w = NEW(double, clock->count), peak_w = NAN;
    for (size_t device = 0; device < log->device_count; device++) {
        const PowerCurve power = curve_of(&log->devices[device], false);
        const LogStretch span = span_of(&power);
        for (size_t i = 0; i < clock->count; i++) {
            const double time_s = fmin(fmax(clock->readings[i].time_s, span.from_s), span.to_s);
            sums_w[i] += power.count < 2
                             ? NAN
                             : value_at(&power.knots[step_holding(&power, time_s)], time_s);
        }
        free(power.knots);
    }
    for (size_t i = 0; i < clock->count; i++)
        if (clock->readings[i].time_s >= window.from_s && clock->readings[i].time_s <= window.to_s)
            peak_w = fmax(peak_w, sums_w[i]);
    free(sums_w);
    return peak_w;
}

// GPUs that serve one model rise and fall together, so their errors add.
static void add_measure(PowerMeasure *total, const PowerMeasure *each) {
    total->seconds = fmax(total->seconds, each->seconds);
    total->energy_j += each->energy_j;
    total->mean_w += each->mean_w;
    total->sampled_j += each->sampled_j;
    total->error_j += each->error_j;
    total->peak_w = each->peak_w;
    total->interval_s = fmax(total->interval_s, each->interval_s);
    total->gap_s = fmax(total->gap_s, each->gap_s);
    total->readings += each->readings;
    total->gaps += each->gaps;
    total->resets += each->resets;
    total->uses_counter &= each->uses_counter;
}

static bool fail_unmeasured(const PowerLog *log, const PowerDevice *device, Error *error) {
    if (!isnan(power_measure_device(device, 0, INFINITY).energy_j))
        return FAIL(error,
                    "device '%.60s' has no readings in that window; the log lasts %s from its "
                    "first row",
                    device->name, quantity_rounded(log->duration_s, UNIT_SECONDS).chars);
    const PowerCurve power = curve_of(device, false);
    if (power.count == 1)
        error_set(error,
                  "device '%.60s' has a single reading, of %g W, and energy takes two; log for "
                  "longer, as with nvidia-smi -lms 100",
                  device->name, power.knots[0].value);
    else
        error_set(error,
                  "device '%.60s' has no readings of power, and no counter that rises; leave it "
                  "out with --device",
                  device->name);
    free(power.knots);
    return false;
}

bool power_measure_log(const PowerLog *log, double from_s, double to_s, PowerMeasure *total,
                       PowerMeasure *each, Error *error) {
    *total = (PowerMeasure){.uses_counter = true};
    for (size_t i = 0; i < log->device_count; i++) {
        const PowerMeasure measure = power_measure_device(&log->devices[i], from_s, to_s);
        if (isnan(measure.energy_j))
            return fail_unmeasured(log, &log->devices[i], error);
        add_measure(total, &measure);
        if (each)
            each[i] = measure;
    }
    if (log->device_count > 1)
        total->peak_w = peak_of_sum_w(log, (LogStretch){from_s, to_s});
    return true;
}
