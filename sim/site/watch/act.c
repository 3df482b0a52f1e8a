#include "sim/site/watch/act.h"

#include "sim/site/watch/heat.h"

static Limit to_limit(const Gpu *gpu, RowLimit wanted) {
    Limit limit = NO_LIMIT;
    if (wanted.cap_w < gpu->rated_w)
        limit.cap_mw = milliwatts_from_w(wanted.cap_w);
    if (wanted.clock_share < 1)
        limit.clock = gpu_nearest_clock(gpu, wanted.clock_share * gpu->max_clock_mhz);
    return limit;
}

static void throttle_replica(Watch *watch, WatchedRow *row, size_t id, Throttle throttle,
                             RowLimit wanted) {
    Member *member = &watch->fleet->members[id];
    const Gpu *gpu = watch->members[id].gpu;
    fleet_set_limit(watch->fleet, member, throttle == THROTTLE_ROW ? LIMITER_ROW : LIMITER_HEAT,
                    to_limit(gpu, wanted));
    bool *was_throttled = &watch->replicas[id].is_throttled[throttle];
    const bool is_throttled = wanted.cap_w < gpu->rated_w || wanted.clock_share < 1;
    const int64_t change =
        (is_throttled - *was_throttled) * pool_replica_gpus(member->pool->config);
    row->throttled_gpus[throttle] += change;
    watch->pools[member->pool->index].throttled_gpus[throttle] += change;
    *was_throttled = is_throttled;
}

static void throttle_hot_gpus(Watch *watch, WatchedRow *row) {
    if (!row->throttled_gpus[THROTTLE_HEAT] && row->hottest_c < watch->site->heat.throttle_c)
        return;
    for (size_t i = 0, id = row->row->first_replica; i < row->row->replica_count; i++, id++) {
        double *share = &watch->replicas[id].heat_clock_share;
        const double next =
            heat_next_clock_share(&watch->site->heat, *share, watch->readings[id].gpu_c);
        if (next != *share)
            throttle_replica(watch, row, id, THROTTLE_HEAT, (RowLimit){INFINITY, next});
        *share = next;
    }
}

static void follow_policy(Watch *watch, WatchedRow *row) {
    Controller *controller = &row->controller;
    const bool was_braked = controller->brake_clock_share < 1;
    const RowReading reading = {.budget_w = watch->allowance.budget_w,
                                .cooling_w = watch->allowance.cooling_w,
                                .throttle_c = watch->site->heat.throttle_c,
                                .fixed_w = row->fixed_w,
                                .count = row->row->replica_count,
                                .members = &watch->members[row->row->first_replica]};
    if (!controller_decide(controller, reading))
        return;
    if (!was_braked && controller->brake_clock_share < 1) {
        row->brakes++;
        watch->totals.brakes += watch->fleet->window.is_open;
    }
    for (size_t i = 0; i < reading.count; i++) {
        RowLimit limit = controller->limits[i];
        limit.clock_share = fmin(limit.clock_share, controller->brake_clock_share);
        throttle_replica(watch, row, row->row->first_replica + i, THROTTLE_ROW, limit);
    }
}

void act_on_rows(Watch *watch) {
    for (WatchedRow *row = watch->rows; row < watch->rows + watch->meter.rows->count; row++) {
        if (site_has_heat(watch->site))
            throttle_hot_gpus(watch, row);
        if (watch->control)
            follow_policy(watch, row);
    }
    if (!watch->control || !watch->control->reads_replicas)
        return;
    for (size_t i = 0; i < watch->fleet->config->pool_count; i++) {
        const Pool *pool = &watch->fleet->pools[i];
        steering_update(&watch->pools[i].steering, pool, &watch->avoided[pool->first_replica_id]);
    }
}
