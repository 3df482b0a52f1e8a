#include "sim/site/watch/observe.h"

#include "base/memory.h"
#include "sim/site/watch/heat.h"

static size_t end_of(const Row *row) {
    return row->first_replica + row->replica_count;
}

static double settled_inlet_c(const Watch *watch, const WatchedRow *row) {
    return heat_settled_inlet_c(&watch->site->heat, row->power_w / watch->allowance.cooling_w);
}

static double settled_rise_c(const Watch *watch, size_t id) {
    return watch->members[id].rise_c_per_w * watch->readings[id].gpu_w;
}

static void warm_row(Watch *watch, WatchedRow *row, HeatDecay decay) {
    row->inlet_c = heat_approach(row->inlet_c, settled_inlet_c(watch, row), decay.inlet);
    row->hottest_c = row->inlet_c;
    for (size_t id = row->row->first_replica; id < end_of(row->row); id++) {
        double *rise_c = &watch->replicas[id].rise_c;
        *rise_c = heat_approach(*rise_c, settled_rise_c(watch, id), decay.gpu);
        watch->readings[id].gpu_c = row->inlet_c + *rise_c;
        row->hottest_c = GREATER(row->hottest_c, watch->readings[id].gpu_c);
    }
}

double observe_forecast_c(const Watch *watch, const WatchedRow *row, double seconds,
                          double *inlet_c) {
    const HeatDecay decay = heat_decay(&watch->site->heat, seconds);
    *inlet_c = heat_approach(row->inlet_c, settled_inlet_c(watch, row), decay.inlet);
    double rise_c = 0;
    for (size_t id = row->row->first_replica; id < end_of(row->row); id++)
        rise_c = fmax(rise_c, heat_approach(watch->replicas[id].rise_c, settled_rise_c(watch, id),
                                            decay.gpu));
    return *inlet_c + rise_c;
}

bool observe_stays_cool(const Watch *watch, const WatchedRow *row) {
    double rise_c = row->hottest_c - row->inlet_c;
    for (size_t id = row->row->first_replica; id < end_of(row->row); id++)
        rise_c = GREATER(rise_c, settled_rise_c(watch, id));
    return fmax(row->inlet_c, settled_inlet_c(watch, row)) + rise_c <
           watch->site->heat.throttle_c - WARM_BAND_C;
}

static void record(Watch *watch, WatchedRow *row, int64_t seconds) {
    const Telemetry fresh = {row->power_w, row->inlet_c, &watch->readings[row->row->first_replica]};
    if (watch->control)
        controller_record(&row->controller, &fresh, seconds);
}

void observe_start(Watch *watch) {
    for (int32_t id = 0; id < watch->fleet->replica_count; id++)
        watch->readings[id].gpu_w =
            (double)replica_rest_mw(&watch->fleet->members[id].replica) / 1e3;
    for (WatchedRow *row = watch->rows; row < watch->rows + watch->meter.rows->count; row++) {
        row->power_w = row_resting_w(row->row);
        if (site_has_heat(watch->site))
            warm_row(watch, row, (HeatDecay){0, 0});
        record(watch, row, INT64_MAX);
    }
}

static void read_replicas(Watch *watch, double seconds) {
    for (int32_t id = 0; id < watch->fleet->replica_count; id++) {
        const Energy energy =
            replica_energy(&watch->fleet->members[id].replica, watch->meter.read_until);
        watch->readings[id].gpu_w = energy_to_j(energy - watch->replicas[id].energy) / seconds;
        watch->replicas[id].energy = energy;
    }
}

// Gives how hot the breaker became.
static double load_breaker(Watch *watch, WatchedRow *row, Ticks start, double seconds) {
    const double load = row->power_w / (watch->allowance.budget_w * watch->rating_share);
    const double lasted_s = breaker_carry(&row->breaker, &watch->site->breaker, load, seconds);
    if (isnan(lasted_s))
        return row->breaker.heat;
    const MetricsWindow *window = &watch->fleet->window;
    const double at_s = ticks_to_s(start) + lasted_s;
    row->trips++;
    if (window->is_open && at_s >= ticks_to_s(window->opened_at)) {
        watch->totals.trips++;
        watch->totals.first_trip_s = fmin(watch->totals.first_trip_s, at_s);
    } else {
        watch->warmup_trips++;
    }
    return 1;
}

static void note_highs(const WatchedRow *row, TimelineBucket *highs) {
    const double gpus = (double)GREATER(row->row->gpus, 1);
    highs->peak_row_w = GREATER(highs->peak_row_w, row->power_w);
    highs->throttled_share =
        fmax(highs->throttled_share, (double)row->throttled_gpus[THROTTLE_ROW] / gpus);
    highs->heat_throttled_share =
        fmax(highs->heat_throttled_share, (double)row->throttled_gpus[THROTTLE_HEAT] / gpus);
    highs->inlet_c = fmax(highs->inlet_c, row->inlet_c);
    highs->gpu_c = fmax(highs->gpu_c, row->hottest_c);
}

static void add_to_totals(Watch *watch, const TimelineBucket *highs, double seconds) {
    WatchTotals *totals = &watch->totals;
    totals->over_budget_s += highs->peak_row_w > watch->allowance.budget_w ? seconds : 0;
    totals->over_cooling_s += highs->peak_row_w > watch->allowance.cooling_w ? seconds : 0;
    totals->breaker_heat = GREATER(totals->breaker_heat, highs->breaker_heat);
    totals->inlet_c = GREATER(totals->inlet_c, highs->inlet_c);
    totals->gpu_c = GREATER(totals->gpu_c, highs->gpu_c);
    for (WatchedPool *pool = watch->pools; pool < watch->pools + watch->fleet->config->pool_count;
         pool++)
        for (int throttle = 0; throttle < THROTTLE_COUNT; throttle++)
            pool->throttled_gpu_s[throttle] += (double)pool->throttled_gpus[throttle] * seconds;
}

// How much of the sample lies in the metrics' window.
static Ticks counted_ticks(const Watch *watch, const PowerSample *sample) {
    const MetricsWindow *window = &watch->fleet->window;
    const Ticks from = GREATER(sample->start, window->opened_at);
    return window->is_open ? GREATER(watch->meter.read_until - from, 0) : 0;
}

void observe_windows(Watch *watch, Ticks window, int64_t windows) {
    const PowerSample sample = row_meter_read(&watch->meter, window, windows);
    const double seconds = ticks_to_s(window * windows);
    const Ticks counted = counted_ticks(watch, &sample);
    const bool has_budget = site_has_budget(watch->site), has_heat = site_has_heat(watch->site);
    const HeatDecay decay = has_heat ? heat_decay(&watch->site->heat, seconds) : (HeatDecay){0, 0};
    if (has_heat || (watch->control && watch->control->reads_replicas))
        read_replicas(watch, seconds);
    TimelineBucket highs = {.seconds = ticks_to_s(window),
                            .budget_w = has_budget ? watch->allowance.budget_w : 0};
    for (size_t i = 0; i < sample.row_count; i++) {
        WatchedRow *row = &watch->rows[i];
        row->steady_s = row->power_w == sample.node_w[i] ? row->steady_s + windows : 0;
        row->power_w = sample.node_w[i];
        if (has_budget) {
            highs.breaker_heat =
                fmax(highs.breaker_heat, load_breaker(watch, row, sample.start, seconds));
            profile_add(&row->profile, row->power_w, counted / TICKS_PER_S);
        }
        if (has_heat)
            warm_row(watch, row, decay);
        record(watch, row, windows);
        note_highs(row, &highs);
    }
    timeline_add(watch->timeline, &highs, windows);
    if (counted)
        add_to_totals(watch, &highs, ticks_to_s(counted));
}
