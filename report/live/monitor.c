#include "report/live/monitor.h"

#include "base/memory.h"
#include "sim/site/site_view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Some hundred requests hold the noise of J/token to a few percent.
enum { STEADY_REQUESTS = 300, STEADY_READINGS = 20, SHORTEST_WINDOW_S = 5, LONGEST_WINDOW_S = 600 };

Monitor *monitor_new(const SimConfig *config) {
    Monitor *monitor = NEW(Monitor, 1);
    monitor->config = config;
    monitor->reading_count = 1;
    monitor->readings[0].row_w = monitor->peak_row_w = monitor->last_row_w = NAN;
    return monitor;
}

void monitor_free(Monitor *monitor) {
    free(monitor->row_w);
    free(monitor);
}

static void on_request(void *user, const RequestEnd *end) {
    Monitor *monitor = user;
    RequestOutcome *outcome = &monitor->outcomes[monitor->ended++ % OUTCOMES_KEPT];
    *outcome = (RequestOutcome){
        .is_rejected = end->fate != FATE_COMPLETED,
        .has_slo = slo_is_set(&monitor->config->tenants[end->sequence->tenant].slo),
        .met_slo = end->met_slo,
    };
    for (Latency latency = 0; latency < LATENCY_COUNT; latency++) {
        const Ticks ticks =
            outcome->is_rejected || latency == LATENCY_ITL ? 0 : request_latency(end, latency);
        outcome->latency_s[latency] = ticks ? ticks_to_s(ticks) : NAN;
    }
}

static void on_power(void *user, const PowerSample *sample) {
    Monitor *monitor = user;
    if (!monitor->row_w)
        monitor->row_w = NEW(double, sample->row_count);
    memcpy(monitor->row_w, sample->node_w, sample->row_count * sizeof(double));
    monitor->last_row_w = 0;
    for (size_t row = 0; row < sample->row_count; row++)
        monitor->last_row_w = fmax(monitor->last_row_w, sample->node_w[row]);
    monitor->peak_row_w = fmax(monitor->peak_row_w, monitor->last_row_w);
}

Observer monitor_observer(Monitor *monitor) {
    return (Observer){.user = monitor, .on_request = on_request, .on_power = on_power};
}

void monitor_read(Monitor *monitor, const Sim *sim) {
    monitor->readings[monitor->reading_count++ % READINGS_KEPT] = (RowSnapshot){
        .at = sim_now(sim),
        .usage = sim_usage(sim),
        .ended = monitor->ended,
        .row_w = isnan(monitor->peak_row_w) ? monitor->last_row_w : monitor->peak_row_w,
        .budget_w = site_row_status(sim_site(sim), 0).budget_w,
    };
    monitor->peak_row_w = NAN;
}

double monitor_row_w(const Monitor *monitor, size_t row) {
    return monitor->row_w ? monitor->row_w[row] : NAN;
}

const RowSnapshot *monitor_reading(const Monitor *monitor, int64_t age) {
    if (age >= LESSER(monitor->reading_count, READINGS_KEPT))
        return NULL;
    return &monitor->readings[(monitor->reading_count - 1 - age) % READINGS_KEPT];
}

const RequestOutcome *monitor_outcome(const Monitor *monitor, int64_t age) {
    if (age >= LESSER(monitor->ended, OUTCOMES_KEPT))
        return NULL;
    return &monitor->outcomes[(monitor->ended - 1 - age) % OUTCOMES_KEPT];
}

static bool is_far_enough(const RowSnapshot *first, const RowSnapshot *last, int64_t age,
                          Ticks last_change) {
    const double seconds = ticks_to_s(last->at - first->at);
    if (first->at <= last_change + (last->at - last_change) / 4)
        return seconds >= SHORTEST_WINDOW_S;
    return age >= STEADY_READINGS &&
           (last->ended - first->ended >= STEADY_REQUESTS || seconds >= LONGEST_WINDOW_S);
}

Recent monitor_recent(const Monitor *monitor, Ticks last_change) {
    const RowSnapshot *last = monitor_reading(monitor, 0), *first = last, *earlier = NULL;
    for (int64_t age = 0; !is_far_enough(first, last, age, last_change) &&
                          (earlier = monitor_reading(monitor, age + 1));
         age++)
        first = earlier;
    Recent recent = {.seconds = ticks_to_s(last->at - first->at),
                     .usage = last->usage,
                     .outcomes = LESSER(last->ended - first->ended, OUTCOMES_KEPT)};
    usage_add(&recent.usage, &first->usage, -1);
    return recent;
}
