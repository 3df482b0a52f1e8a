// Cuts the time into the stretches that become the rows of measured.csv.
#include "base/memory.h"
#include "studies/import/importing.h"
#include "traces/power/measure.h"

#include <math.h>
#include <stdlib.h>

// A row is simulated from an empty server until it has drained, so it must be long beside a
// request. A fit simulates every row many times, so together they must not hold too much.
enum { MOST_STRETCHES = 24, SHORTEST_STRETCH_S = 600, LATENCIES_IN_A_STRETCH = 40 };
static const double most_measured_requests = 500000;

static double requests_in(const Importing *importing, Stretch stretch) {
    double requests = 0;
    for (const Load *load = importing->loads; load < importing->loads + importing->load_count;
         load++)
        requests += counted_in(load, load->traffic->requests, stretch);
    return requests;
}

static double shortest_stretch_s(const Importing *importing, Stretch whole) {
    double seconds = SHORTEST_STRETCH_S;
    for (const Load *load = importing->loads; load < importing->loads + importing->load_count;
         load++)
        seconds = fmax(seconds, LATENCIES_IN_A_STRETCH * counted_in(load, E2E_SUM_S, whole) /
                                    fmax(counted_in(load, E2E_COUNT, whole), 1));
    return seconds;
}

void stretches_choose(Importing *importing) {
    const Stretch whole = importing->busiest = (Stretch){0, importing->metrics.steps};
    if (!has_timeline(importing))
        return;
    const double shortest = ceil(shortest_stretch_s(importing, whole) / importing->metrics.step_s);
    const double affordable =
        (double)whole.to * fmin(most_measured_requests / requests_in(importing, whole), 1);
    const int64_t count = (int64_t)fmin(fmax(floor(affordable / shortest), 1), MOST_STRETCHES);
    const int64_t length =
        (int64_t)fmin(fmax(ceil(affordable / (double)count), shortest), (double)whole.to);
    importing->has_sample = count * length < whole.to;
    double most_per_step = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t from = whole.to * i / count, to = whole.to * (i + 1) / count;
        // Each is a little later within its part, so that daily parts do not all show one hour.
        const int64_t start = from + GREATER(to - from - length, 0) * (2 * i + 1) / (2 * count);
        const Stretch stretch = {start, LESSER(start + length, to)};
        const double per_step =
            requests_in(importing, stretch) / (double)(stretch.to - stretch.from);
        importing->busiest = per_step > most_per_step ? stretch : importing->busiest;
        most_per_step = fmax(most_per_step, per_step);
        *APPEND(importing->stretches, importing->stretch_count) = stretch;
    }
}

StretchPower stretch_power(const Importing *importing, const Load *load, Stretch stretch) {
    const double busy_share = 0.7; // of the hottest GPU's power; assumed
    const PowerLog *log = &load->traffic->power;
    const double seconds = stretch_seconds(importing, stretch);
    const double from_s = importing->metrics.start_s - timestamp_to_s(log->origin) +
                          stretch_seconds(importing, (Stretch){0, stretch.from});
    PowerMeasure *measures = NEW(PowerMeasure, log->device_count + 1);
    double joules = 0, gpu_seconds = 0, hottest_w = 0, busy = 0;
    for (size_t i = 0; i < log->device_count; i++) {
        measures[i] = power_measure_device(&log->devices[i], from_s, from_s + seconds);
        joules += isnan(measures[i].energy_j) ? 0 : measures[i].energy_j;
        gpu_seconds += isnan(measures[i].energy_j) ? 0 : measures[i].seconds;
        hottest_w = fmax(hottest_w, measures[i].mean_w);
    }
    for (size_t i = 0; i < log->device_count; i++)
        busy += measures[i].mean_w >= busy_share * hottest_w ? measures[i].seconds / seconds : 0;
    free(measures);
    return (StretchPower){gpu_seconds / seconds, busy,
                          gpu_seconds > 0 ? joules / gpu_seconds : NAN};
}

double stretch_servers(const Importing *importing, const Load *load, Stretch stretch) {
    return load->traffic->is_summed
               ? NAN
               : counted_in(load, SERVER_SECONDS, stretch) / stretch_seconds(importing, stretch);
}
