#include "sim/results/site_metrics.h"

#include "base/memory.h"
#include "sim/results/settling.h"
#include "sim/site/watch/state.h"

// `part` is NULL for the whole run. A workload or a priority counts the pools that served it.
static bool part_has_pool(const Recorder *recorder, const Part *part, size_t pool) {
    const SimConfig *config = recorder->fleet->config;
    if (!part)
        return true;
    if (part->kind == PART_POOL)
        return text_equal(part->name, config->pools[pool].name);
    for (size_t share = 0; share < recorder->share_count; share++) {
        const char *name = part->kind == PART_WORKLOAD
                               ? config->tenants[share / PRIORITY_COUNT].name
                               : priority_names[share % PRIORITY_COUNT];
        if ((recorder_stats(recorder, pool, share) ||
             recorder->fleet->pools[pool].log.gaps[share]) &&
            text_equal(part->name, name))
            return true;
    }
    return false;
}

static void set_throttling(const Recorder *recorder, const Part *part, double *of) {
    const Watch *watch = recorder->site->watch;
    double gpu_s = 0, throttled_s[THROTTLE_COUNT] = {0};
    for (size_t i = 0; i < watch->fleet->config->pool_count; i++) {
        if (!part_has_pool(recorder, part, i))
            continue;
        gpu_s += (double)pool_gpus(&watch->fleet->config->pools[i]) * of[METRIC_DURATION];
        for (int throttle = 0; throttle < THROTTLE_COUNT; throttle++)
            throttled_s[throttle] += watch->pools[i].throttled_gpu_s[throttle];
    }
    if (gpu_s > 0 && (site_has_budget(watch->site) || watch->control))
        of[METRIC_ROW_THROTTLED] = fmin(throttled_s[THROTTLE_ROW] / gpu_s, 1);
    if (gpu_s > 0 && site_has_heat(watch->site))
        of[METRIC_HEAT_THROTTLED] = fmin(throttled_s[THROTTLE_HEAT] / gpu_s, 1);
}

static void set_budget_metrics(const Watch *watch, double *of) {
    const WatchTotals *totals = &watch->totals;
    for (size_t i = 0; i < watch->meter.rows->count; i++) {
        for (int figure = 0; figure < PROFILE_FIGURE_COUNT; figure++) {
            double *most_w = &of[METRIC_ROW_PEAK_1S_W + figure];
            *most_w =
                fmax(*most_w, profile_figure_w(&watch->rows[i].profile, (ProfileFigure)figure));
        }
    }
    of[METRIC_ROW_BUDGET_W] = watch->site->row_budget.value;
    of[METRIC_ROW_OVER_BUDGET] = totals->over_budget_s;
    of[METRIC_ROW_BRAKES] = (double)totals->brakes;
    of[METRIC_ROW_TRIPS] = (double)totals->trips;
    of[METRIC_ROW_FIRST_TRIP] = totals->first_trip_s;
    of[METRIC_ROW_BREAKER_PEAK] = totals->breaker_heat;
}

static bool any_pool_is_low(const Watch *watch) {
    for (size_t i = 0; i < watch->fleet->config->pool_count; i++)
        if (watch->pools[i].priority == PRIORITY_LOW)
            return true;
    return false;
}

static void add_remarks(const Watch *watch, Results *results) {
    if (watch->totals.trips)
        notes_add(&results->notes,
                  "A breaker trips at %s, and its row would go dark. The figures are as if it had "
                  "been closed again at once. %s",
                  quantity_rounded(watch->totals.first_trip_s, UNIT_SECONDS).chars,
                  watch->control ? "Put fewer nodes in the row, or make the policy act sooner."
                                 : "Try a row_policy, or fewer nodes in the row.");
    if (!isnan(results->metrics.of[METRIC_ROW_NEXT_TRIP]))
        notes_add(
            &results->notes,
            "A breaker is still heating when the arrivals end. If this load went on, it would "
            "trip after about %s. Put fewer nodes in the row, or cap them.",
            SHOW(results->metrics.of[METRIC_ROW_NEXT_TRIP], UNIT_SECONDS));
    if (watch->warmup_trips)
        notes_add(&results->notes, "A breaker trips in the warm-up, which row.trips leaves out.");
    if (watch->control && watch->control->ranks_priorities && !any_pool_is_low(watch) &&
        results->metrics.of[METRIC_ROW_THROTTLED] > 0)
        notes_add(&results->notes,
                  "No pool serves low priority alone, so %s had nothing to slow first. Give "
                  "low-priority work a pool of its own.",
                  watch->site->row_policy.policy->name);
}

static void add_watch_metrics(const Recorder *recorder, Results *results) {
    Watch *watch = recorder->site->watch;
    double *of = results->metrics.of;
    if (site_has_budget(watch->site))
        set_budget_metrics(watch, of);
    if (of[METRIC_ROW_TRIPS] == 0)
        of[METRIC_ROW_NEXT_TRIP] = settling_next_trip_s(recorder, watch->timeline);
    if (site_has_budget(watch->site) || watch->control)
        of[METRIC_ROW_REROUTED] = (double)watch->totals.rerouted;
    if (site_has_heat(watch->site)) {
        of[METRIC_HEAT_INLET_PEAK] = watch->totals.inlet_c;
        of[METRIC_HEAT_GPU_PEAK] = watch->totals.gpu_c;
        of[METRIC_HEAT_OVER_COOLING] = watch->totals.over_cooling_s;
    }
    set_throttling(recorder, NULL, of);
    for (Part *part = results->parts; part < results->parts + results->part_count; part++)
        set_throttling(recorder, part, part->metrics.of);
    add_remarks(watch, results);
    results->site.watched = watch->timeline;
    watch->timeline = NULL;
}

// Sets an estimate of the energy, and its error, which follows it in the table.
static void set_estimate(double *of, MetricId first, double joules) {
    of[first] = joules;
    of[first + 1] = joules / of[METRIC_GPU_J] - 1;
}

static void add_sensor_metrics(const Sensor *sensor, Results *results) {
    const SensorTallies tallies = sensor_tallies(sensor);
    double *of = results->metrics.of;
    of[METRIC_SENSOR_POLLS] = (double)tallies.polls;
    of[METRIC_SENSOR_TRUE_PEAK_W] = GREATER(tallies.true_peak_w, of[METRIC_GPU_W]);
    for (ReadingKind kind = 0; kind < READING_COUNT && tallies.polls; kind++) {
        const MetricId first =
            kind == READING_INSTANT ? METRIC_SENSOR_INSTANT_J : METRIC_SENSOR_AVERAGE_J;
        set_estimate(of, first, tallies.sum_w[kind] / (double)tallies.polls * of[METRIC_DURATION]);
        of[first + 2] = tallies.peak_w[kind];
    }
    set_estimate(of, METRIC_SENSOR_COUNTER_J, tallies.counter_j);
    if (!tallies.polls)
        notes_add(&results->notes,
                  "The run ends before the sensor's first poll; lower sensor_offset.");
    results->site.sensor = NEW(SensorTrace, 1);
    *results->site.sensor = tallies.trace;
}

static double mean_w(const Site *site, const Row *row, double seconds) {
    double watts = 0;
    for (const Segment *segment = row->segments; segment < row->segments + row->segment_count;
         segment++) {
        const Energy energy = segment_energy(segment, site->fleet->now) -
                              site->energy_at_opening[segment - site->rows.segments];
        watts += node_power_w(&segment->config->deployment.gpu, segment->gpus,
                              energy_to_j(energy) / seconds);
    }
    return watts;
}

void row_metrics_add(const Recorder *recorder, Results *results) {
    Site *site = recorder->site;
    size_t top = 0;
    for (size_t row = 1; row < site->rows.count; row++)
        top = site->peak_w[row] > site->peak_w[top] ? row : top;
    double *of = results->metrics.of;
    of[METRIC_ROW_MEAN_W] = mean_w(site, &site->rows.rows[top], of[METRIC_DURATION]);
    // A run shorter than one window has only its mean.
    of[METRIC_ROW_PEAK_W] = GREATER(site->peak_w[top], of[METRIC_ROW_MEAN_W]);
    of[METRIC_ROW_NAMEPLATE_W] = site->rows.rows[top].nameplate_w;
    results->site = (SiteResults){.row_count = site->rows.count, .timeline = site->timeline};
    site->timeline = NULL;
    of[METRIC_MEAN_PUE] = pue_meter_mean(&site->pue, &site->fleet->config->site);
    if (site->watch)
        add_watch_metrics(recorder, results);
    if (site->sensor)
        add_sensor_metrics(site->sensor, results);
}
