#include "sim/sim.h"

#include "base/hot_path.h"
#include "base/memory.h"
#include "sim/fleet/consult.h"
#include "sim/results/collect.h"

#include <stdlib.h>

enum { ARRIVALS_BETWEEN_CHECKS = 1 << 16 };

struct Sim {
    Fleet fleet;
    Traffic traffic;
    Site *site;
    Recorder recorder;
    Observer observer;
    Agenda agenda;
    Ticks next_control; // changes, the window's edges, the site and autoscalers
    Ticks next_sample;  // of the site's meters
};

static void find_next_control(Sim *sim) {
    const Ticks site_wake = site_next_wake(sim->site), scaling = fleet_next_autoscale(&sim->fleet);
    sim->next_control = LESSER(sim->recorder.next_edge, LESSER(site_wake, scaling));
    if (sim->agenda.done < sim->agenda.count)
        sim->next_control = LESSER(sim->next_control, sim->agenda.changes[sim->agenda.done].at);
}

void sim_change(Sim *sim, const Change *change) {
    changes_insert(&sim->agenda.changes, &sim->agenda.count, change);
    find_next_control(sim);
}

// The observer sees the steps inside the metrics' window.
static void start_keeping_steps(Sim *sim) {
    Fleet *fleet = &sim->fleet;
    for (size_t i = 0; i < fleet->config->pool_count; i++)
        fleet->pools[i].log.keeps_steps = sim->observer.on_steps && fleet->window.is_open;
}

static void show_steps(Sim *sim) {
    for (size_t i = 0; i < sim->fleet.config->pool_count; i++) {
        Logbook *log = &sim->fleet.pools[i].log;
        for (const StepRun *run = log->runs; run < log->runs + log->run_count; run++)
            sim->observer.on_steps(sim->observer.user, (int32_t)i, &run->step, &run->leap,
                                   run->steps);
        log->run_count = 0;
    }
}

Sim *sim_new(const SimConfig *config, const Observer *observer, bool sort_first, Error *error) {
    Sim *sim = NEW(Sim, 1);
    sim->observer = observer ? *observer : (Observer){0};
    fleet_init(&sim->fleet, config);
    if (!traffic_open(&sim->traffic, config, sort_first, error)) {
        sim_free(sim);
        return NULL;
    }
    sim->site = site_new(&sim->fleet, &sim->traffic, &sim->observer);
    recorder_init(&sim->recorder, &sim->fleet, &sim->traffic, sim->site);
    start_keeping_steps(sim);
    fleet_start(&sim->fleet);
    for (size_t i = 0; i < config->change_count; i++)
        changes_insert(&sim->agenda.changes, &sim->agenda.count, &config->changes[i]);
    find_next_control(sim);
    traffic_look_ahead(&sim->traffic, &sim->fleet);
    return sim;
}

void sim_free(Sim *sim) {
    traffic_close(&sim->traffic, &sim->fleet);
    if (sim->site) {
        recorder_free(&sim->recorder);
        site_free(sim->site);
    }
    fleet_free(&sim->fleet);
    free(sim->agenda.changes);
    free(sim);
}

// Gives whether the run has failed, for this reason or another.
static bool poll_observer(Sim *sim) {
    return sim->fleet.has_failed |= observer_stops(&sim->observer, &sim->fleet.error);
}

// Shows each request that has ended to all who count it, and gives it back to its workload.
HOT_PATH OUT_OF_LINE static void hand_on_requests(Sim *sim) {
    Fleet *fleet = &sim->fleet;
    for (Sequence *sequence = fleet->ended.first, *next = NULL; sequence; sequence = next) {
        next = sequence->next;
        RequestEnd end = {sequence,       sequence->fate,    fleet->now,
                          sequence->pool, sequence->replica, false};
        end.met_slo = request_meets_slo(&end, &fleet->config->tenants[sequence->tenant].slo);
        recorder_count(&sim->recorder, &end);
        site_on_request(sim->site, &end);
        if (sim->observer.on_request)
            sim->observer.on_request(sim->observer.user, &end);
        traffic_give_back(&sim->traffic, fleet, sequence);
    }
    fleet->ended = (SequenceList){0};
    sim->next_control = LESSER(sim->next_control, sim->recorder.next_edge);
}

static void hand_on_ended(Sim *sim) {
    if (sim->fleet.ended.first)
        hand_on_requests(sim);
}

static void route(Sim *sim, Sequence *sequence) {
    Pool *pool = fleet_choose_pool(&sim->fleet, sequence);
    if (pool) {
        backlog_note_arrival(&sim->recorder.backlog, &sim->fleet, pool, !sequence->brings_kv);
        const int32_t chosen = consult_router(pool, &sequence->request, sim->fleet.now);
        const int32_t index = site_reroute(sim->site, pool, chosen, sequence->request.priority);
        fleet_admit(&sim->fleet, &pool->members[index], sequence);
    }
    hand_on_ended(sim);
}

static void take_request(Sim *sim, size_t tenant, Ticks now) {
    Sequence *sequence = traffic_take(&sim->traffic, tenant);
    if (now >= sim->recorder.counts_arrivals_from)
        sequence->share = (int16_t)(tenant * PRIORITY_COUNT + sequence->request.priority);
    const Ticks release = site_release_time(sim->site, sequence, now);
    if (release > now)
        heap_push(&sim->fleet.transfers, release, sequence);
    else
        route(sim, sequence);
}

static void take_requests(Sim *sim, size_t tenant, Ticks now) {
    const Traffic *traffic = &sim->traffic;
    const int64_t ended_before = traffic->arrivals - traffic->in_flight;
    while (!sim->fleet.has_failed && source_peek(traffic->sources[tenant]) <= now) {
        take_request(sim, tenant, now);
        // One tick may hold any number of arrivals, so the checks between ticks are not enough.
        if (traffic->arrivals % ARRIVALS_BETWEEN_CHECKS == 0 && !poll_observer(sim))
            traffic_check(traffic, &sim->fleet, tenant,
                          traffic->arrivals - traffic->in_flight - ended_before);
    }
}

// A rejection may release another request at once, hence the outer loop.
static void take_arrivals(Sim *sim, Ticks now) {
    Fleet *fleet = &sim->fleet;
    do {
        while (heap_least_key(&fleet->transfers) == now) {
            Sequence *sequence = heap_pop(&fleet->transfers);
            if (!sequence->brings_kv) // it was deferred
                sequence->request.arrival = now;
            route(sim, sequence);
        }
        for (size_t i = 0; i < fleet->config->tenant_count; i++)
            take_requests(sim, i, now);
        traffic_look_ahead(&sim->traffic, fleet);
    } while (fleet->next_arrival <= now && !fleet->has_failed);
}

static void apply_change(Sim *sim, const Change *change) {
    if (change_is_for_pools(change)) {
        fleet_apply_change(&sim->fleet, change);
    } else if (change->kind == CHANGE_LOAD) {
        for (size_t i = 0; i < sim->fleet.config->tenant_count; i++)
            if (change_reaches(change, i))
                source_set_load(sim->traffic.sources[i], change->value.value, change->at);
        traffic_look_ahead(&sim->traffic, &sim->fleet);
    } else {
        site_apply_change(sim->site, change);
    }
}

static void run_controls(Sim *sim, Ticks now) {
    Agenda *agenda = &sim->agenda;
    if (sim->recorder.next_edge == now) {
        recorder_pass_edge(&sim->recorder);
        start_keeping_steps(sim);
    }
    while (agenda->done < agenda->count && agenda->changes[agenda->done].at <= now)
        apply_change(sim, &agenda->changes[agenda->done++]);
    if (site_next_wake(sim->site) == now && site_wake(sim->site))
        sim->next_sample = now;
    fleet_autoscale(&sim->fleet);
    find_next_control(sim);
}

// Reading the site's meters may rouse its controllers.
static void read_meters(Sim *sim, bool is_pause) {
    const Ticks now = sim->fleet.now;
    if (is_pause)
        site_show_until(sim->site, now, sim->next_control == now);
    else
        sim->next_sample = site_sample_until(sim->site, now, sim->next_control == now);
    const Ticks site_wake = site_next_wake(sim->site);
    sim->next_control = LESSER(sim->next_control, site_wake);
}

static void run_tick(Sim *sim, Ticks now) {
    Fleet *fleet = &sim->fleet;
    fleet->now = now;
    if (sim->next_sample <= now) {
        read_meters(sim, false);
        if (fleet->has_failed)
            return;
    }
    if (min_tree_least_key(&fleet->leap_ends) == now) {
        fleet_end_leaps(fleet);
        hand_on_ended(sim);
    }
    if (sim->next_control == now)
        run_controls(sim, now);
    if (min_tree_least_key(&fleet->timers) == now) {
        fleet_run_timers(fleet);
        hand_on_ended(sim);
    }
    if (fleet->next_arrival == now)
        take_arrivals(sim, now);
    // A rejection may have ended a steady state; that is settled before any step begins.
    if (fleet->to_plan_count && sim->next_control != now)
        fleet_plan(fleet);
    if (sim->observer.on_steps)
        show_steps(sim);
}

static Ticks next_event(const Sim *sim) {
    const Fleet *fleet = &sim->fleet;
    const Ticks of_replicas =
        LESSER(min_tree_least_key(&fleet->leap_ends), min_tree_least_key(&fleet->timers));
    const Ticks of_others = LESSER(sim->next_control, fleet->next_arrival);
    return LESSER(of_replicas, of_others);
}

// Not known until the last request has ended.
static Ticks end_of_run(const Sim *sim) {
    const Traffic *traffic = &sim->traffic;
    if (sim->recorder.is_closed)
        return sim->fleet.now;
    const bool has_drained = !traffic->in_flight && sim->fleet.next_arrival == TICKS_NEVER;
    return has_drained ? GREATER(traffic->last_end, traffic->least_duration) : TICKS_NEVER;
}

SimStatus sim_advance(Sim *sim, Ticks until, Error *error) {
    Fleet *fleet = &sim->fleet;
    // A tick may visit every replica, as the autoscaler's do, so large fleets are polled sooner.
    const uint32_t poll_mask = fleet->replica_count > 10000 ? (1U << 6) - 1 : (1U << 14) - 1;
    for (uint32_t ticks_run = 1; !fleet->has_failed; ticks_run++) {
        const Ticks next = next_event(sim), end = end_of_run(sim);
        if (next >= LESSER(until, end) && LESSER(until, end) <= TICKS_LAST) {
            fleet->now = GREATER(fleet->now, LESSER(until, end));
            read_meters(sim, until < end);
            if (fleet->has_failed)
                break;
            return end <= until ? SIM_DONE : SIM_RUNNING;
        }
        if (next > TICKS_LAST)
            fleet_fail_out_of_time(fleet);
        else if ((ticks_run & poll_mask) || !poll_observer(sim))
            run_tick(sim, next);
    }
    *error = fleet->error;
    return sim->traffic.is_unsorted ? SIM_UNSORTED : SIM_FAILED;
}

bool sim_finish(Sim *sim, Results *results, Error *error) {
    read_meters(sim, false);
    fleet_catch_up(&sim->fleet);
    hand_on_ended(sim);
    show_steps(sim);
    return results_collect(&sim->recorder, &sim->agenda, results, error);
}

Ticks sim_now(const Sim *sim) {
    return sim->fleet.now;
}

const Pool *sim_pool(const Sim *sim, size_t index) {
    return &sim->fleet.pools[index];
}

int64_t sim_requests(const Sim *sim) {
    int64_t requests = 0;
    for (size_t i = 0; i < sim->fleet.config->pool_count; i++)
        requests += sim->fleet.pools[i].requests;
    return requests;
}

const Site *sim_site(const Sim *sim) {
    return sim->site;
}

Usage sim_usage(const Sim *sim) {
    Usage total = {0};
    for (size_t i = 0; i < sim->fleet.config->pool_count; i++) {
        const Usage usage = pool_usage(&sim->fleet.pools[i], sim->fleet.now);
        usage_add(&total, &usage, 1);
    }
    return total;
}

SimStatus sim_drive(const SimConfig *config, const Observer *observer, SimDriver *drive, void *user,
                    Error *error) {
    for (bool sort_first = observer && observer->cannot_restart;; sort_first = true) {
        Sim *sim = sim_new(config, observer, sort_first, error);
        if (!sim)
            return SIM_FAILED;
        const SimStatus status = drive(sim, user, error);
        sim_free(sim);
        if (status != SIM_UNSORTED || sort_first)
            return status;
        if (observer && observer->on_restart)
            observer->on_restart(observer->user);
    }
}

static SimStatus run_to_end(Sim *sim, void *results, Error *error) {
    const SimStatus status = sim_advance(sim, TICKS_NEVER, error);
    return status == SIM_DONE && !sim_finish(sim, results, error) ? SIM_FAILED : status;
}

bool simulate(const SimConfig *config, const Observer *observer, Results *results, Error *error) {
    return sim_drive(config, observer, run_to_end, results, error) == SIM_DONE;
}
