#include "sim/results/settling.h"

#include "base/memory.h"
#include "sim/view.h"

#include <math.h>
#include <stdlib.h>

#define OVERLOAD_CURE "Add replicas, loosen the limits or lower the load."

// For each request, on average. The queue's latency misses it, since it follows the first token.
static double wait_at_decode_pools_s(const Fleet *fleet, int64_t arrivals) {
    double waited_s = 0;
    for (const Pool *pool = fleet->pools; pool < fleet->pools + fleet->config->pool_count; pool++)
        if (pool->config->only_decodes)
            waited_s += pool_request_seconds(pool, fleet->now) -
                        pool_usage(pool, fleet->now).of[USAGE_SEQUENCE_S] *
                            (double)pool_ranks(pool->config) /
                            (double)pool_replica_gpus(pool->config);
    return waited_s / (double)arrivals;
}

// The wait that parking could explain, in a fleet with time to spare.
static double wait_for_waking_s(const Fleet *fleet, const double *of) {
    double wake_s = 0;
    for (const Pool *pool = fleet->pools; pool < fleet->pools + fleet->config->pool_count; pool++)
        if (pool->log.wakes && of[METRIC_BUSY_FRACTION] < 0.5)
            wake_s += pool->spec.parking.wake_s;
    return wake_s;
}

static const double *pool_metrics(const Fleet *fleet, const Results *results, size_t pool) {
    return results->parts[fleet->config->tenant_count + pool].metrics.of;
}

// Whether each pool, late in the run, at some time held under half the requests that it usually
// runs.
static bool catches_up(const Recorder *recorder, const Results *results) {
    const Fleet *fleet = recorder->fleet;
    for (size_t i = 0; i < fleet->config->pool_count; i++)
        if (backlog_between(&recorder->backlog, i, 0.6, 1).fewest >
            pool_metrics(fleet, results, i)[METRIC_BATCH] * fleet->pools[i].in_service *
                (double)pool_ranks(fleet->pools[i].config) / 2)
            return false;
    return true;
}

// Gives the note on them, or NULL.
static char *judge_long_queues(const Recorder *recorder, Results *results) {
    const Fleet *fleet = recorder->fleet;
    const int64_t arrivals = recorder->traffic->arrivals;
    const double *of = results->metrics.of;
    const double queue_s = of[METRIC_QUEUE_MEAN] / 1e3 + wait_at_decode_pools_s(fleet, arrivals),
                 service_s = fmax(of[METRIC_E2E_MEAN] / 1e3 - queue_s, 0);
    const double turned_away = (double)(results->requests->ended[FATE_QUEUE_FULL] +
                                        results->requests->ended[FATE_TIMED_OUT]);
    const double waking_s = wait_for_waking_s(fleet, of);
    const bool queues = queue_s - waking_s > fmax(1, fmin(service_s, 10));
    const bool stays_queued = queues && !catches_up(recorder, results);
    results->is_overloaded =
        stays_queued || (waking_s == 0 && turned_away > 0.05 * of[METRIC_OFFERED]);
    if (stays_queued)
        return text_format("The fleet is overloaded: requests queue for %s on average, against %s "
                           "being served. " OVERLOAD_CURE,
                           SHOW(queue_s, UNIT_SECONDS), SHOW(service_s, UNIT_SECONDS));
    if (results->is_overloaded)
        return text_format("The fleet is overloaded: its queue limits turn away %s of requests.",
                           SHOW(turned_away / of[METRIC_OFFERED], UNIT_FRACTION));
    if (!queues)
        return NULL;
    return text_format(
        "Requests come in bursts that queue, for %s on average against %s being served. The fleet "
        "catches up between them; more replicas would shorten the wait.",
        SHOW(queue_s, UNIT_SECONDS), SHOW(service_s, UNIT_SECONDS));
}

// Compares the middle of the arrivals with their last two stretches. Requests in a pool also rise
// while long replies fill an empty batch, or as the load does. So a rise counts only if requests
// wait for room, or if it is steep though the load is level and most requests are short.
static bool backlog_grows(const Backlog *backlog, size_t pool, const double *of) {
    // Assumed: in standard deviations of a Poisson count, and as a share of the arrivals.
    static const double beyond_chance = 2, least_share = 0.02;
    const BacklogStretch middle = backlog_between(backlog, pool, 0.4, 0.6),
                         later = backlog_between(backlog, pool, 0.6, 0.8),
                         last = backlog_between(backlog, pool, 0.8, 1);
    const double arrivals = later.arrivals + last.arrivals, rise = last.requests - middle.requests;
    const bool keeps_rising = rise > fmax(beyond_chance * sqrt(arrivals), least_share * arrivals) &&
                              last.requests - later.requests > rise / 4 &&
                              last.fewest > middle.requests;
    const bool is_level = last.arrivals / last.seconds < 1.15 * middle.arrivals / middle.seconds;
    const bool are_short = of[METRIC_E2E_MEAN] / 1e3 < ticks_to_s(backlog->last_arrival) / 3;
    const bool is_steep =
        rise > 0.4 * middle.requests && later.requests - middle.requests > rise / 4;
    return keeps_rising && (of[METRIC_QUEUE_P95] > 1e3 || (is_steep && is_level && are_short));
}

// Gives the note on the first pool whose backlog grows, or NULL.
static char *judge_backlogs(const Recorder *recorder, const Results *results) {
    const SimConfig *config = recorder->fleet->config;
    const Backlog *backlog = &recorder->backlog;
    const bool is_named = config->pool_count > 1;
    for (size_t pool = 0; pool < config->pool_count; pool++)
        if (backlog_grows(backlog, pool, pool_metrics(recorder->fleet, results, pool)))
            return text_format(
                "%s%s is overloaded: its queue keeps growing, from %s requests waiting or running "
                "at mid-run to %s near the end, so a longer run would be slower "
                "still. " OVERLOAD_CURE,
                is_named ? "Pool " : "The fleet", is_named ? config->pools[pool].name : "",
                SHOW(round(backlog_between(backlog, pool, 0.4, 0.6).requests), UNIT_NONE),
                SHOW(round(backlog_between(backlog, pool, 0.8, 1).requests), UNIT_NONE));
    return NULL;
}

// A closed loop or a batch queues by design, and an SLO says itself how long a queue may be.
static bool has_open_loop_without_slo(const SimConfig *config) {
    for (const TenantConfig *tenant = config->tenants;
         tenant < config->tenants + config->tenant_count; tenant++)
        if (!slo_is_set(&tenant->slo) && !isinf(tenant->workload.request_rate))
            return true;
    return false;
}

// Takes `note`, which replaces any earlier one.
static void set_load_note(Results *results, char *note) {
    Notes *notes = &results->notes;
    if (results->load_note) {
        free(notes->items[results->load_note - 1]);
        notes->items[results->load_note - 1] = note;
    } else if (note) {
        notes_add(notes, "%s", note);
        results->load_note = notes->count;
        free(note);
    }
}

void settling_judge_load(const Recorder *recorder, Results *results) {
    char *of_queues = judge_long_queues(recorder, results);
    char *of_growth = judge_backlogs(recorder, results);
    const bool grows = of_growth != NULL, growth_leads = grows && !results->is_overloaded;
    set_load_note(results, growth_leads ? of_growth : of_queues);
    free(growth_leads ? of_queues : of_growth);
    results->falls_behind =
        grows || (results->is_overloaded && has_open_loop_without_slo(recorder->fleet->config));
    results->is_overloaded |= grows;
}

void settling_revise_load(Results *results, const Results *longer, double seconds) {
    const double *of = results->metrics.of;
    if (longer->is_overloaded && !results->is_overloaded)
        set_load_note(results,
                      text_format("The fleet is overloaded, though this run is too short to show "
                                  "it: over %s at the same rate its queue grows, and requests take "
                                  "%s on average, against %s here. " OVERLOAD_CURE,
                                  SHOW(seconds, UNIT_SECONDS),
                                  SHOW(longer->metrics.of[METRIC_E2E_MEAN] / 1e3, UNIT_SECONDS),
                                  SHOW(of[METRIC_E2E_MEAN] / 1e3, UNIT_SECONDS)));
    else if (results->is_overloaded && !longer->is_overloaded)
        set_load_note(
            results, memory_copy_text("Requests pile up after a burst or a slow start: with steady "
                                      "arrivals at the same rate, the fleet keeps up. The backlog "
                                      "and its drain weigh on these figures, so run for longer."));
    results->is_overloaded = longer->is_overloaded;
    results->falls_behind =
        longer->falls_behind || (longer->is_overloaded && results->falls_behind);
}

static bool can_run_out(const SimConfig *config) {
    for (size_t i = 0; i < config->tenant_count; i++)
        if (config->tenants[i].workload.trace[0] ||
            config->tenants[i].workload.num_prompts != FIELD_UNSET)
            return true;
    return false;
}

// Whether the requests ran out well before `duration`, and not by a chance gap between them.
static bool runs_out_early(const Recorder *recorder) {
    enum { CHANCE_GAPS = 5 };
    const Backlog *backlog = &recorder->backlog;
    return can_run_out(recorder->fleet->config) &&
           ticks_to_s(recorder->traffic->least_duration - backlog->last_arrival) >
               CHANCE_GAPS * ticks_to_s(backlog->last_arrival) / (double)backlog->arrivals;
}

// A steady state would serve the same requests in the time that they took to arrive. The time
// beyond that adds at most its own share to the energy.
void settling_note_ending(const Recorder *recorder, Results *results) {
    static const double misleading_share = 0.08;
    const Fleet *fleet = recorder->fleet;
    const Traffic *traffic = recorder->traffic;
    const Ticks last_arrival = recorder->backlog.last_arrival;
    const bool is_early = runs_out_early(recorder);
    const Ticks offered_until =
        is_early ? last_arrival : GREATER(last_arrival, traffic->least_duration);
    const double loaded_s = ticks_to_s(offered_until - fleet->window.opened_at);
    const double beyond_s = ticks_to_s(fleet->now - offered_until);
    const double idle_s = ticks_to_s(fleet->now - traffic->last_end);
    if (recorder->is_closed || traffic->in_flight || !(beyond_s > misleading_share * loaded_s))
        return;
    const bool is_load = traffic->arrivals >= FEWEST_REQUESTS_OF_A_LOAD ||
                         (traffic->least_duration && !can_run_out(fleet->config));
    if (is_early && idle_s > beyond_s / 2)
        notes_add(&results->notes,
                  "The requests end after %s, but duration keeps the fleet idle until %s, and "
                  "J/token includes that idle time. Set duration = none to end with the requests.",
                  SHOW(ticks_to_s(traffic->last_end), UNIT_SECONDS),
                  SHOW(ticks_to_s(fleet->now), UNIT_SECONDS));
    else if (loaded_s > 0 && is_load && !results->falls_behind && !fleet->config->run.steady_state)
        notes_add(
            &results->notes,
            "The drain is long: requests arrive for %s, and the last take %s more to finish on "
            "emptying GPUs. J/token is higher than in a steady state, by up to %s. Offer %s of "
            "requests or more.",
            SHOW(loaded_s, UNIT_SECONDS), SHOW(beyond_s, UNIT_SECONDS),
            SHOW(beyond_s / loaded_s, UNIT_FRACTION),
            SHOW(2 * beyond_s / misleading_share, UNIT_SECONDS));
}

// The heat that a breaker gains in a second, over `buckets` up to `last`; NaN unless it is warm all
// through them, and gains some.
static double heating_per_s(const TimelineBucket *last, size_t buckets, double bucket_s) {
    const TimelineBucket *first = last - buckets;
    for (const TimelineBucket *bucket = first; bucket <= last; bucket++)
        if (bucket->breaker_heat <= 0)
            return NAN;
    const double gain = last->breaker_heat - first->breaker_heat;
    return gain > 0 ? gain / ((double)buckets * bucket_s) : NAN;
}

// A level load heats it in each of the last two tenths of the arrivals. Bursts heat it in steps,
// which show only over the last half; under a schedule, that half may hold a load that has ended.
double settling_next_trip_s(const Recorder *recorder, const Timeline *watched) {
    const double bucket_s = watched->buckets[0].seconds;
    if (!watched->count || bucket_s <= 0)
        return NAN;
    const size_t ended =
        LESSER((size_t)(ticks_to_s(recorder->backlog.last_arrival) / bucket_s), watched->count);
    const size_t tenth = ended / 10;
    if (!tenth)
        return NAN;
    const TimelineBucket *last = &watched->buckets[ended - 1];
    double per_s =
        (heating_per_s(last - tenth, tenth, bucket_s) + heating_per_s(last, tenth, bucket_s)) / 2;
    if (isnan(per_s) && !recorder->fleet->config->change_count)
        per_s = heating_per_s(last, ended / 2, bucket_s);
    return (double)ended * bucket_s + (1 - last->breaker_heat) / per_s;
}
