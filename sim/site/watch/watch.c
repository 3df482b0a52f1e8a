#include "sim/site/watch/watch.h"

#include "base/memory.h"
#include "sim/site/watch/act.h"
#include "sim/site/watch/heat.h"
#include "sim/site/watch/observe.h"

#include <stdlib.h>

static bool serves(const SimConfig *config, const TenantConfig *tenant, size_t pool) {
    for (size_t i = 0; i < config->pool_count; i++)
        if (tenant->pools >> i & 1 && (i == pool || config->pools[i].decode_index == (int32_t)pool))
            return true;
    return false;
}

// Until its requests say otherwise, as those of a trace may.
static Priority expected_priority(const SimConfig *config, size_t pool) {
    for (size_t i = 0; i < config->tenant_count; i++)
        if (config->tenants[i].workload.priority == PRIORITY_HIGH &&
            serves(config, &config->tenants[i], pool))
            return PRIORITY_HIGH;
    return PRIORITY_LOW;
}

static void set_priority(Watch *watch, const Pool *pool, Priority priority) {
    watch->pools[pool->index].priority = priority;
    for (int32_t i = 0; i < pool->config->max_replicas; i++)
        watch->members[pool->first_replica_id + i].priority = priority;
}

static void add_replicas(Watch *watch) {
    const Fleet *fleet = watch->fleet;
    const size_t count = (size_t)fleet->replica_count;
    watch->replicas = NEW(WatchedReplica, count);
    watch->members = NEW(RowMember, count);
    watch->readings = NEW(MemberReading, count);
    watch->avoided = NEW(bool, count);
    for (size_t id = 0; id < count; id++) {
        const PoolConfig *pool = fleet->members[id].pool->config;
        const Gpu *gpu = &pool->deployment.gpu;
        watch->replicas[id].heat_clock_share = 1;
        watch->readings[id].gpu_c = NAN;
        watch->members[id] = (RowMember){
            .gpu = gpu,
            .gpus = (double)pool_replica_gpus(pool),
            .rise_c_per_w =
                site_has_heat(watch->site) ? heat_rise_c_per_w(&watch->site->heat, gpu, id) : NAN};
    }
    for (size_t i = 0; i < fleet->config->pool_count; i++)
        set_priority(watch, &fleet->pools[i], expected_priority(fleet->config, i));
}

static void add_row(Watch *watch, WatchedRow *watched, const Row *row) {
    const double air_c = site_has_heat(watch->site) ? watch->site->heat.supply_c : NAN;
    // No replica has started, so only the spare GPUs rest.
    *watched = (WatchedRow){
        .row = row, .fixed_w = row_resting_w(row), .inlet_c = air_c, .hottest_c = air_c};
    if (watch->control)
        watched->controller =
            controller_new(watch->site, row->replica_count, &watch->avoided[row->first_replica]);
}

Watch *watch_new(Fleet *fleet, const Rows *rows) {
    const SiteConfig *site = &fleet->config->site;
    const Allowance allowance = {site->row_budget.value, site->row_cooling.value};
    const double rating_w = amount_of(site->breaker.rating, allowance.budget_w);
    Watch *watch = NEW(Watch, 1);
    *watch = (Watch){.fleet = fleet,
                     .site = site,
                     .control = site->row_policy.policy->row,
                     .meter = row_meter_new(rows, TICKS_PER_S),
                     .allowance = allowance,
                     .next_allowance = allowance,
                     .rating_share = isnan(rating_w) ? 1 : rating_w / allowance.budget_w,
                     .rows = NEW(WatchedRow, rows->count),
                     .pools = NEW(WatchedPool, fleet->config->pool_count),
                     .totals.first_trip_s = NAN,
                     .timeline = NEW(Timeline, 1)};
    add_replicas(watch);
    for (size_t i = 0; i < rows->count; i++)
        add_row(watch, &watch->rows[i], &rows->rows[i]);
    return watch;
}

void watch_free(Watch *watch) {
    for (size_t i = 0; watch->control && i < watch->meter.rows->count; i++)
        controller_free(&watch->rows[i].controller);
    for (size_t i = 0; i < watch->fleet->config->pool_count; i++)
        steering_free(&watch->pools[i].steering);
    row_meter_free(&watch->meter);
    free(watch->rows);
    free(watch->pools);
    free(watch->replicas);
    free(watch->members);
    free(watch->readings);
    free(watch->avoided);
    free(watch->timeline);
    free(watch);
}

Ticks watch_next_wake(const Watch *watch) {
    if (watch->is_asleep)
        return TICKS_NEVER;
    return watch->has_begun ? watch->meter.read_until + TICKS_PER_S : 0;
}

// Whether every further second of rest would be read, and answered, like the last.
static bool row_is_settled(const Watch *watch, WatchedRow *row) {
    const double resting_w = row_resting_w(row->row);
    if (resting_w != row->resting_w)
        row->steady_s = 0;
    row->resting_w = resting_w;
    if (row->steady_s <= row->controller.lag_s ||
        row->power_w > watch->allowance.budget_w * watch->rating_share)
        return false;
    if (watch->control && !controller_is_quiet(&row->controller))
        return false;
    return !site_has_heat(watch->site) ||
           (!row->throttled_gpus[THROTTLE_HEAT] && observe_stays_cool(watch, row));
}

static bool may_sleep(Watch *watch) {
    if (!rows_are_resting(watch->meter.rows))
        return false;
    bool is_settled = true;
    for (size_t i = 0; i < watch->meter.rows->count; i++)
        is_settled &= row_is_settled(watch, &watch->rows[i]);
    return is_settled && !fleet_has_late_events(watch->fleet);
}

bool watch_wake(Watch *watch) {
    if (watch->has_begun)
        observe_windows(watch, TICKS_PER_S, 1);
    else
        observe_start(watch);
    watch->has_begun = true;
    watch->allowance = watch->next_allowance;
    act_on_rows(watch);
    watch->is_asleep = may_sleep(watch);
    return watch->is_asleep;
}

// Covers the whole seconds that ended before `now`, in growing strides so that the timeline still
// shows things cooling.
static void rouse(Watch *watch, Ticks now) {
    enum { STRIDE_GROWTH = 4 };
    int64_t seconds = (now - 1 - watch->meter.read_until) / TICKS_PER_S;
    for (int64_t stride = STRIDE_GROWTH; seconds > 0; seconds -= stride, stride *= STRIDE_GROWTH)
        observe_windows(watch, TICKS_PER_S, LESSER(stride, seconds));
    watch->is_asleep = false;
}

// Only an event rouses it, never a pause, so that watching a run cannot change its rounding.
bool watch_sleeps_through(Watch *watch, Ticks now, bool has_control) {
    if (watch->is_asleep && (has_control || fleet_has_late_events(watch->fleet)))
        rouse(watch, now);
    return watch->is_asleep;
}

void watch_apply_change(Watch *watch, const Change *change) {
    if (change->kind == CHANGE_ROW_BUDGET)
        watch->next_allowance.budget_w = amount_of(change->value, watch->site->row_budget.value);
    else
        watch->next_allowance.cooling_w = change->value.value * watch->site->row_cooling.value;
}

int32_t watch_route(Watch *watch, const Pool *pool, int32_t chosen, Priority priority) {
    WatchedPool *watched = &watch->pools[pool->index];
    if (!watched->has_had_high && priority != watched->priority)
        set_priority(watch, pool, priority);
    watched->has_had_high |= priority == PRIORITY_HIGH;
    if (!watch->avoided[pool->first_replica_id + chosen])
        return chosen;
    const int32_t haven = steering_divert(&watched->steering, pool, chosen);
    watch->totals.rerouted += haven != chosen && watch->fleet->window.is_open;
    return haven;
}

void watch_finish(Watch *watch, Ticks end) {
    if (watch->is_asleep)
        rouse(watch, end);
    if (end > watch->meter.read_until)
        observe_windows(watch, end - watch->meter.read_until, 1);
}

static void fill_status(const Watch *watch, const WatchedRow *row, RowStatus *status) {
    const double gpus = (double)GREATER(row->row->gpus, 1);
    const int64_t slept_s =
        watch->is_asleep ? (watch->fleet->now - watch->meter.read_until) / TICKS_PER_S : 0;
    status->power_w = row->power_w;
    status->throttled_share = (double)row->throttled_gpus[THROTTLE_ROW] / gpus;
    status->budget_w = watch->next_allowance.budget_w;
    status->cooling_w = watch->next_allowance.cooling_w;
    status->trips = row->trips;
    status->brakes = row->brakes;
    status->is_braked = watch->control && row->controller.brake_clock_share < 1;
    if (site_has_budget(watch->site)) {
        Breaker breaker = row->breaker;
        breaker_carry(&breaker, &watch->site->breaker, 0, (double)slept_s);
        status->breaker_heat = breaker.heat;
    }
    if (site_has_heat(watch->site)) {
        status->hottest_gpu_c = observe_forecast_c(watch, row, (double)slept_s, &status->inlet_c);
        status->heat_throttled_share = (double)row->throttled_gpus[THROTTLE_HEAT] / gpus;
    }
}

RowStatus watch_row_status(const Watch *watch, const Rows *rows, size_t index) {
    const Row *row = &rows->rows[index];
    RowStatus status = {.first_replica = row->first_replica,
                        .replica_count = row->replica_count,
                        .nameplate_w = row->nameplate_w};
    status.power_w = status.throttled_share = status.budget_w = status.breaker_heat = NAN;
    status.cooling_w = status.inlet_c = status.hottest_gpu_c = status.heat_throttled_share = NAN;
    if (watch)
        fill_status(watch, &watch->rows[index], &status);
    return status;
}
