#include "sim/site/sensor/sensor.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

// What one kind of reading shows until the next update.
typedef struct {
    double fleet_w, highest_w, first_gpu_w;
} SensorReading;

// Energies are of one GPU of each replica.
struct Sensor {
    const Fleet *fleet;
    const Rows *rows;
    size_t replicas;
    Ticks interval, period, window;
    int64_t averaged_periods;
    double spare_w; // of the GPUs that belong to no replica

    int64_t updates; // the last was at updates x period
    bool is_watching, has_started;
    Energy *history;  // at the last averaged_periods + 1 updates, in a ring
    Energy *at_watch; // when the window of the coming update began
    SensorReading readings[READING_COUNT];
    double counter_j, counter_at_opening_j;

    Ticks truth_until, next_poll;
    Energy *at_truth;
    SensorTallies tallies;
};

Sensor *sensor_new(const Fleet *fleet, const Rows *rows) {
    const SensorConfig *config = &fleet->config->site.sensor;
    if (!(config->interval_s > 0))
        return NULL;
    Sensor *sensor = NEW(Sensor, 1);
    const size_t replicas = (size_t)fleet->replica_count;
    const int64_t periods = GREATER(llround(config->average_s / config->period_s), 1);
    *sensor = (Sensor){.fleet = fleet,
                       .rows = rows,
                       .replicas = replicas,
                       .interval = ticks_from_s(config->interval_s),
                       .period = ticks_from_s(config->period_s),
                       .window = ticks_from_s(config->window_s),
                       .averaged_periods = periods,
                       .history = NEW(Energy, replicas * (size_t)(periods + 1)),
                       .at_watch = NEW(Energy, replicas),
                       .at_truth = NEW(Energy, replicas),
                       .next_poll = ticks_from_s(config->offset_s)};
    for (const PoolConfig *pool = fleet->config->pools;
         pool < fleet->config->pools + fleet->config->pool_count; pool++)
        sensor->spare_w += pool->deployment.gpu.bare_idle_w *
                           (double)(pool_gpus(pool) - pool->max_replicas * pool_replica_gpus(pool));
    return sensor;
}

void sensor_free(Sensor *sensor) {
    if (!sensor)
        return;
    free(sensor->history);
    free(sensor->at_watch);
    free(sensor->at_truth);
    free(sensor);
}

static void read_energies(const Sensor *sensor, Ticks time, Energy *energies) {
    for (size_t i = 0; i < sensor->replicas; i++)
        energies[i] = replica_energy(&sensor->fleet->members[i].replica, time);
}

static Energy *history_at(const Sensor *sensor, int64_t update) {
    const int64_t length = sensor->averaged_periods + 1;
    return &sensor->history[(size_t)((update + length) % length) * sensor->replicas];
}

static double gpus_of(const Sensor *sensor, size_t replica) {
    return (double)pool_replica_gpus(sensor->fleet->members[replica].pool->config);
}

static SensorReading mean_between(const Sensor *sensor, const Energy *before, const Energy *after,
                                  Ticks length) {
    SensorReading reading = {.fleet_w = sensor->spare_w};
    for (size_t i = sensor->replicas; i-- > 0;) {
        reading.first_gpu_w = energy_to_j(after[i] - before[i]) / ticks_to_s(length);
        reading.fleet_w += reading.first_gpu_w * gpus_of(sensor, i);
        reading.highest_w = GREATER(reading.highest_w, reading.first_gpu_w);
    }
    return reading;
}

static void update(Sensor *sensor, int64_t number) {
    const Ticks time = number * sensor->period;
    Energy *energies = history_at(sensor, number);
    read_energies(sensor, time, energies);
    sensor->readings[READING_INSTANT] =
        mean_between(sensor, sensor->at_watch, energies, sensor->window);
    sensor->readings[READING_AVERAGE] =
        mean_between(sensor, history_at(sensor, number - sensor->averaged_periods), energies,
                     sensor->averaged_periods * sensor->period);
    sensor->counter_j = sensor->spare_w * ticks_to_s(time);
    for (size_t i = 0; i < sensor->replicas; i++)
        sensor->counter_j += energy_to_j(energies[i]) * gpus_of(sensor, i);
    // The sensor's windows need not line up with the truth's.
    sensor->tallies.true_peak_w =
        GREATER(sensor->tallies.true_peak_w, sensor->readings[READING_INSTANT].highest_w);
    sensor->updates = number;
    sensor->is_watching = false;
}

// For an update before which the whole fleet has been at rest for all that a reading covers.
static void jump_to(Sensor *sensor, int64_t number) {
    for (int64_t past = number - sensor->averaged_periods; past < number; past++)
        read_energies(sensor, past * sensor->period, history_at(sensor, past));
    read_energies(sensor, number * sensor->period - sensor->window, sensor->at_watch);
    update(sensor, number);
}

static void trace_point(SensorLine *line, Ticks time, double watts) {
    if (line->count < SENSOR_TRACE_POINTS)
        line->points[line->count++] = (SensorPoint){ticks_to_s(time), watts};
}

// The polls before `end`, all of which see the present readings.
static void poll_before(Sensor *sensor, Ticks end) {
    if (sensor->next_poll >= end)
        return;
    SensorTallies *tallies = &sensor->tallies;
    const double gain = sensor->fleet->config->site.sensor.gain;
    const int64_t polls = (end - sensor->next_poll - 1) / sensor->interval + 1;
    for (ReadingKind kind = 0; kind < READING_COUNT; kind++) {
        const SensorReading *reading = &sensor->readings[kind];
        tallies->sum_w[kind] += gain * reading->fleet_w * (double)polls;
        tallies->peak_w[kind] = GREATER(tallies->peak_w[kind], gain * reading->highest_w);
        trace_point(kind == READING_INSTANT ? &tallies->trace.instant : &tallies->trace.average,
                    sensor->next_poll, gain * reading->first_gpu_w);
    }
    tallies->polls += polls;
    sensor->next_poll += polls * sensor->interval;
}

static Ticks next_edge(const Sensor *sensor) {
    return (sensor->updates + 1) * sensor->period - (sensor->is_watching ? 0 : sensor->window);
}

// No event lies between the edges that one call passes, so a fleet at rest stays so.
static void follow_sensor(Sensor *sensor, Ticks now) {
    const int64_t settled = sensor->updates + sensor->averaged_periods + 2;
    const int64_t last = now / sensor->period;
    while (next_edge(sensor) <= now) {
        if (!sensor->is_watching) {
            read_energies(sensor, next_edge(sensor), sensor->at_watch);
            sensor->is_watching = true;
            continue;
        }
        const bool skips = sensor->updates >= settled && rows_are_resting(sensor->rows);
        poll_before(sensor, skips ? last * sensor->period : next_edge(sensor));
        if (skips)
            jump_to(sensor, last);
        else
            update(sensor, sensor->updates + 1);
    }
}

static void follow_truth(Sensor *sensor, Ticks now) {
    SensorTallies *tallies = &sensor->tallies;
    for (int passed = 0; sensor->truth_until + sensor->window <= now; passed++) {
        if (passed >= 2 && tallies->trace.truth.count == SENSOR_TRACE_POINTS &&
            rows_are_resting(sensor->rows)) {
            sensor->truth_until += (now - sensor->truth_until) / sensor->window * sensor->window;
            read_energies(sensor, sensor->truth_until, sensor->at_truth);
            return;
        }
        sensor->truth_until += sensor->window;
        double watts = 0;
        for (size_t i = sensor->replicas; i-- > 0;) {
            const Energy energy =
                replica_energy(&sensor->fleet->members[i].replica, sensor->truth_until);
            watts = energy_to_j(energy - sensor->at_truth[i]) / ticks_to_s(sensor->window);
            tallies->true_peak_w = GREATER(tallies->true_peak_w, watts);
            sensor->at_truth[i] = energy;
        }
        trace_point(&tallies->trace.truth, sensor->truth_until, watts);
    }
}

Ticks sensor_sample_until(Sensor *sensor, Ticks now) {
    if (!sensor)
        return TICKS_NEVER;
    if (!sensor->has_started) // before the first event, every replica is at rest
        jump_to(sensor, 0);
    sensor->has_started = true;
    follow_sensor(sensor, now);
    follow_truth(sensor, now);
    return LESSER(next_edge(sensor), sensor->truth_until + sensor->window);
}

void sensor_open_window(Sensor *sensor, Ticks now) {
    if (!sensor)
        return;
    sensor->tallies = (SensorTallies){0};
    sensor->counter_at_opening_j = sensor->counter_j;
    sensor->next_poll = now + ticks_from_s(sensor->fleet->config->site.sensor.offset_s);
}

void sensor_finish(Sensor *sensor, Ticks end) {
    if (sensor)
        poll_before(sensor, end);
}

SensorTallies sensor_tallies(const Sensor *sensor) {
    SensorTallies tallies = sensor->tallies;
    tallies.counter_j = (sensor->counter_j - sensor->counter_at_opening_j) *
                        sensor->fleet->config->site.sensor.gain;
    return tallies;
}
