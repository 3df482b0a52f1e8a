#include "studies/trials/longer_run.h"

#include "base/memory.h"
#include "sim/results/settling.h"

#include <math.h>
#include <stdlib.h>

enum {
    // A run with this many requests, each served in a small part of it, shows 10% too much load.
    TELLING_REQUESTS = 4000,
    TELLING_SERVICE_TIMES = 30,
    // Beyond TELLING_REQUESTS, these bound the cost.
    MOST_TIMES_LONGER = 16,
    MOST_REQUESTS = 50000,
};

// Requests that would go on arriving at one rate.
typedef struct {
    double rate, seconds;
    bool is_bursty;
} SteadyLoad;

static bool is_steady(const Workload *workload) {
    const LoadShape *shape = &workload->shape;
    return !workload->trace[0] && isfinite(workload->request_rate) &&
           workload->max_concurrency == FIELD_UNSET && isnan(shape->cycle_amplitude) &&
           isnan(shape->ramp_factor) && isnan(shape->burst_factor);
}

// False if time changes the load or the fleet, so that a longer run would be another scenario.
static bool find_steady_load(const SimConfig *config, SteadyLoad *load) {
    double shortest_s = INFINITY;
    *load = (SteadyLoad){0};
    for (size_t i = 0; i < config->tenant_count; i++) {
        const Workload *workload = &config->tenants[i].workload;
        if (!is_steady(workload))
            return false;
        const double prompts =
            workload->num_prompts == FIELD_UNSET ? INFINITY : (double)workload->num_prompts;
        const double seconds = fmin(workload->duration_s, prompts / workload->request_rate);
        shortest_s = fmin(shortest_s, seconds);
        load->seconds = fmax(load->seconds, seconds);
        load->rate += workload->request_rate;
        load->is_bursty |= workload->burstiness < 1;
    }
    for (size_t i = 0; i < config->pool_count; i++)
        if (config->pools[i].script.source)
            return false;
    return !config->change_count && !config->run.steady_state && shortest_s > 0.8 * load->seconds;
}

// Chance leaves a backlog of about the square root of the arrivals, or a little more.
static bool chance_could_queue(const double *of) {
    const double queued = of[METRIC_QUEUE_MEAN] / 1e3 * of[METRIC_REQUEST_RATE];
    return queued < 3 * sqrt(of[METRIC_OFFERED]);
}

// A fleet with too much load fills its cache or its seats, and then queues.
static bool is_in_doubt(const Results *results, const SteadyLoad *load) {
    const double *of = results->metrics.of;
    if (results->is_overloaded)
        return of[METRIC_REJECTED] == 0 &&
               (load->is_bursty || of[METRIC_WAKES] > 0 || chance_could_queue(of));
    const bool is_still_filling = of[METRIC_E2E_MEAN] / 1e3 > load->seconds / 5;
    return of[METRIC_KV_PEAK] > (is_still_filling ? 0.2 : 0.6) || of[METRIC_QUEUE_P95] > 1e3;
}

// 0 if no run that we can afford would tell more.
static double telling_seconds(const SteadyLoad *load, const double *of) {
    const double service_s = (of[METRIC_E2E_MEAN] - of[METRIC_QUEUE_MEAN]) / 1e3;
    const double most_s = fmin(MOST_TIMES_LONGER * load->seconds, MOST_REQUESTS / load->rate);
    const double seconds =
        fmax(TELLING_REQUESTS / load->rate, fmin(TELLING_SERVICE_TIMES * service_s, most_s));
    const bool tells_more = seconds > 1.5 * load->seconds ||
                            (load->is_bursty && seconds >= TELLING_SERVICE_TIMES * service_s);
    return tells_more ? seconds : 0;
}

static SimConfig lengthened(const SimConfig *config, double seconds) {
    SimConfig longer = *config;
    longer.run.warmup_s = 0;
    longer.site.sensor.interval_s = NAN;
    longer.tenants = NEW(TenantConfig, config->tenant_count);
    for (size_t i = 0; i < config->tenant_count; i++) {
        longer.tenants[i] = config->tenants[i];
        Workload *workload = &longer.tenants[i].workload;
        workload->duration_s = seconds;
        workload->num_prompts = FIELD_UNSET;
        workload->burstiness = fmax(workload->burstiness, 1);
    }
    return longer;
}

// Idle power is shared among the tokens, so J/token follows the load that was drawn.
static void note_unusual_sample(const SimConfig *config, Results *results) {
    static const double misleading_share = 0.25;
    double expected = 0;
    for (size_t i = 0; i < config->tenant_count; i++) {
        const Workload *workload = &config->tenants[i].workload;
        if (workload->num_prompts != FIELD_UNSET)
            return;
        expected += workload->request_rate * workload->duration_s;
    }
    const double offered = results->metrics.of[METRIC_OFFERED];
    if (!results->is_overloaded && config->run.warmup_s == 0 &&
        fabs(offered / expected - 1) > misleading_share)
        notes_add(&results->notes,
                  "This run has %s requests, where request_rate and duration call for %s, so its "
                  "figures are those of a %s load. Lengthen duration.",
                  number_count(offered).chars, number_count(round(expected)).chars,
                  offered < expected ? "lighter" : "heavier");
}

// A load well above what the fleet serves shows in a part of the time, so that is tried first.
static bool run_longer(const SimConfig *config, SteadyLoad load, const Observer *stopper,
                       Results *results, Error *error) {
    const double telling_s = telling_seconds(&load, results->metrics.of);
    const double first_s = telling_s / 4 > 2 * load.seconds ? telling_s / 4 : telling_s;
    load = (SteadyLoad){load.rate, first_s, .is_bursty = false};
    for (bool is_settled = telling_s == 0; !is_settled; load.seconds = telling_s) {
        const SimConfig longer = lengthened(config, load.seconds);
        Results later;
        const bool has_run = simulate(&longer, stopper, &later, error);
        free(longer.tenants);
        if (!has_run)
            return false;
        is_settled = load.seconds == telling_s || !is_in_doubt(&later, &load);
        if (is_settled)
            settling_revise_load(results, &later, load.seconds);
        results_free(&later);
    }
    return true;
}

bool confirm_load(const SimConfig *config, const Observer *observer, Results *results,
                  Error *error) {
    const Observer stopper = {.user = observer->user, .should_stop = observer->should_stop};
    SteadyLoad load;
    if (!find_steady_load(config, &load) || load.rate * load.seconds < FEWEST_REQUESTS_OF_A_LOAD)
        return true;
    // A longer run may outlast a series of prices, and then the first verdict stands.
    if (is_in_doubt(results, &load) && !run_longer(config, load, &stopper, results, error) &&
        stopper.should_stop && stopper.should_stop(stopper.user))
        return false;
    note_unusual_sample(config, results);
    return true;
}
