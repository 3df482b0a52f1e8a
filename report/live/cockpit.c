#include "report/live/cockpit.h"

#include "base/memory.h"
#include "sim/site/site_view.h"
#include "sim/view.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#define TICKS_PER_MS (TICKS_PER_S / 1000)
enum { FIRST_SPEED = 10, LONGEST_QUEUE = 1000000 };
static const double longest_advance_s = 0.06, longest_slice_s = 0.005;

double real_time_s(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

bool cockpit_start(Cockpit *cockpit, const SimConfig *config, Error *error) {
    *cockpit = (Cockpit){.config = config,
                         .monitor = monitor_new(config),
                         .knobs.config = config,
                         .speed = FIRST_SPEED,
                         .reached_speed = FIRST_SPEED,
                         .slice = TICKS_PER_MS};
    const Observer observer = monitor_observer(cockpit->monitor);
    cockpit->sim = sim_new(config, &observer, true, error);
    if (!cockpit->sim) {
        monitor_free(cockpit->monitor);
        return false;
    }
    knobs_follow_schedule(&cockpit->knobs, 0);
    return true;
}

void cockpit_free(Cockpit *cockpit) {
    curve_free(&cockpit->curve);
    sim_free(cockpit->sim);
    knobs_free(&cockpit->knobs);
    monitor_free(cockpit->monitor);
}

double cockpit_joules(const Cockpit *cockpit, const Usage *usage, Boundary boundary) {
    if (boundary != BOUNDARY_FACILITY)
        return usage->of[boundary == BOUNDARY_GPU ? USAGE_GPU_J : USAGE_NODE_J];
    int64_t gpus = 0;
    for (size_t i = 0; i < cockpit->config->pool_count; i++)
        gpus += pool_gpus(&cockpit->config->pools[i]);
    const double node_j = usage->of[USAGE_NODE_J], seconds = usage->of[USAGE_GPU_S] / (double)gpus;
    return node_j * site_pue_at(sim_site(cockpit->sim), node_j / seconds);
}

double cockpit_j_per_token(const Cockpit *cockpit, const Usage *usage) {
    const double tokens = usage->of[USAGE_OUTPUT_TOKENS];
    return tokens > 0 ? cockpit_joules(cockpit, usage, cockpit->boundary) / tokens : NAN;
}

double cockpit_cost_at(const Cockpit *cockpit, int index) {
    return cockpit_j_per_token(cockpit, &cockpit->curve.points[index].usage);
}

int cockpit_best(const Cockpit *cockpit) {
    // Of points that differ by rounding alone, the highest setting restricts least.
    const double tie = 1e-6;
    const Curve *curve = &cockpit->curve;
    if (curve->knob != cockpit->knobs.selected || curve->pool != cockpit->knobs.pool)
        return -1;
    int best = -1;
    double least = INFINITY;
    for (Service service = 0; service < SERVICE_COUNT && best < 0; service++) {
        for (int i = 0; i < curve->notches.count; i++) {
            const double cost = cockpit_cost_at(cockpit, i);
            if (curve->points[i].service == service && cost <= least * (1 + tie)) {
                least = cost;
                best = i;
            }
        }
    }
    return best;
}

static SimStatus advance_slice(Cockpit *cockpit, Ticks until) {
    const Ticks now = sim_now(cockpit->sim), slice = LESSER(cockpit->slice, until - now);
    const double began_s = real_time_s();
    const SimStatus status = sim_advance(cockpit->sim, now + slice, &cockpit->error);
    const Ticks half = GREATER(slice / TICKS_PER_MS / 2, 1) * TICKS_PER_MS;
    cockpit->slice = real_time_s() - began_s < longest_slice_s ? 2 * slice : half;
    return status;
}

// Left alone at speed, an overloaded fleet's queue would fill the memory.
static void watch_queue(Cockpit *cockpit) {
    if (cockpit->has_warned_of_queue || sim_requests(cockpit->sim) < LONGEST_QUEUE)
        return;
    cockpit->is_paused = cockpit->has_warned_of_queue = true;
    error_set(&cockpit->notice, "Paused, since a million requests are waiting. Lower the load "
                                "with l, or press space to go on.");
}

void cockpit_advance(Cockpit *cockpit, double seconds) {
    if (cockpit->has_ended)
        return;
    Sim *sim = cockpit->sim;
    const Ticks until = sim_now(sim) + (Ticks)fmax(round(seconds * 1e3), 1) * TICKS_PER_MS;
    const double deadline_s = real_time_s() + longest_advance_s;
    knobs_send(&cockpit->knobs, sim);
    SimStatus status = SIM_RUNNING;
    do
        status = advance_slice(cockpit, until);
    while (status == SIM_RUNNING && sim_now(sim) < until && real_time_s() < deadline_s);
    cockpit->has_ended = status != SIM_RUNNING;
    cockpit->has_failed = cockpit->has_ended && status != SIM_DONE;
    if (cockpit->has_failed)
        return;
    monitor_read(cockpit->monitor, sim);
    knobs_follow_schedule(&cockpit->knobs, sim_now(sim));
    cockpit->recent = monitor_recent(cockpit->monitor, cockpit->knobs.last_change);
    watch_queue(cockpit);
}
