#include "studies/capacity/probe.h"

#include "base/memory.h"
#include "sim/config/site/layout.h"
#include "sim/site/site_view.h"
#include "studies/capacity/sizing.h"
#include "studies/trials/longer_run.h"

#include <stdio.h>
#include <stdlib.h>

const char *const binding_names[] = {"nothing", "idle_power", "burst",       "breaker",
                                     "slo",     "overload",   "requirement", "work"};

Probe probe_new(int64_t nodes) {
    Probe probe = {
        .nodes = nodes, .burst_breaker_heat = NAN, .burst_brakes = NAN, .burst_busy_fraction = NAN};
    metrics_clear(&probe.ordinary);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        metrics_clear(&probe.by_priority[priority]);
        metrics_clear(&probe.first_by_priority[priority]);
    }
    return probe;
}

// The first reason stands.
PRINTF_LIKE(3) static void refuse(Probe *probe, Binding binds, const char *format, ...) {
    if (probe->binds)
        return;
    Text why = {0};
    TEXT_ADD_ARGUMENTS(&why, format);
    probe->binds = binds;
    snprintf(probe->why, sizeof probe->why, "%s", text_chars(&why));
    text_free(&why);
}

static Observer observer_of(const Prober *prober) {
    const Parallel *parallel = prober->parallel;
    return (Observer){.user = parallel ? parallel->context : NULL,
                      .should_stop = parallel ? parallel->should_stop : NULL};
}

static void keep_worst(Metrics *worst, const Metrics *metrics) {
    for (int id = 0; id < METRIC_COUNT; id++)
        worst->of[id] = metric_table[id].worse == WORSE_LOWER
                            ? fmin(worst->of[id], metrics->of[id])
                            : fmax(worst->of[id], metrics->of[id]);
}

static void copy_priorities(const Results *results, Metrics by_priority[PRIORITY_COUNT]) {
    for (const Part *part = results->parts; part < results->parts + results->part_count; part++)
        for (int priority = 0; priority < PRIORITY_COUNT; priority++)
            if (part->kind == PART_PRIORITY && text_equal(part->name, priority_names[priority]))
                by_priority[priority] = part->metrics;
}

// Requests too long for the model are lost at any size, but those that a queue sheds are the
// size's.
static void judge_shedding(Probe *probe, const Criteria *criteria, const Results *results) {
    const int64_t *ended = results->requests->ended;
    const double share = (double)(ended[FATE_QUEUE_FULL] + ended[FATE_TIMED_OUT]) /
                         results->metrics.of[METRIC_OFFERED];
    if (share > 1 - criteria->attainment && !criteria->standards.is_waived[FLAW_WORK])
        refuse(probe, BINDS_WORK, "its queues turn away %s of requests",
               SHOW(share, UNIT_FRACTION));
}

static bool judge_ordinary(Probe *probe, const Prober *prober, const Results *results) {
    static const Binding bindings[FLAW_COUNT] = {[FLAW_BREAKER] = BINDS_BREAKER,
                                                 [FLAW_REQUIREMENT] = BINDS_REQUIREMENT,
                                                 [FLAW_EXPECT] = BINDS_REQUIREMENT,
                                                 [FLAW_SLO] = BINDS_SLO,
                                                 [FLAW_OVERLOAD] = BINDS_OVERLOAD};
    Assessment assessment;
    if (!standards_judge(&prober->criteria->standards, results, NULL, &assessment, prober->error))
        return false;
    if (assessment.flaw)
        refuse(probe, bindings[assessment.flaw], "%s%s", assessment.why,
               assessment.flaw == FLAW_BREAKER ? " of ordinary traffic" : "");
    judge_shedding(probe, prober->criteria, results);
    return true;
}

static bool try_ordinary(Probe *probe, const Prober *prober, SimConfig *sized) {
    const Observer observer = observer_of(prober);
    Results results;
    if (!simulate(sized, &observer, &results, prober->error))
        return false;
    if (!confirm_load(sized, &observer, &results, prober->error)) {
        results_free(&results);
        return false;
    }
    Metrics by_priority[PRIORITY_COUNT] = {0};
    copy_priorities(&results, by_priority);
    if (probe->tests_passed < TESTS_PER_SEED)
        copy_priorities(&results, probe->first_by_priority);
    keep_worst(&probe->ordinary, &results.metrics);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        keep_worst(&probe->by_priority[priority], &by_priority[priority]);
    const bool ok = judge_ordinary(probe, prober, &results);
    results_free(&results);
    return ok;
}

typedef struct {
    Probe *probe;
    const Prober *prober;
} Burst;

// It stops with the burst, or at the first trip, and never runs the drain.
static SimStatus follow_burst(Sim *sim, void *burst, Error *error) {
    Probe *probe = ((Burst *)burst)->probe;
    const Prober *prober = ((Burst *)burst)->prober;
    SimStatus status = SIM_RUNNING;
    for (int64_t second = 1; status == SIM_RUNNING && !probe->binds &&
                             (double)second <= ceil(prober->criteria->burst_s);
         second++) {
        if (parallel_is_stopped(prober->parallel)) {
            error_set(error, "interrupted");
            return SIM_FAILED;
        }
        status = sim_advance(sim, second * TICKS_PER_S + 1, error);
        const RowStatus row = site_row_status(sim_site(sim), 0);
        probe->burst_breaker_heat =
            fmax(probe->burst_breaker_heat, row.trips ? 1 : row.breaker_heat);
        probe->burst_brakes = fmax(probe->burst_brakes, (double)row.brakes);
        if (row.trips)
            refuse(probe, BINDS_BURST, "the breaker trips %s s into the burst",
                   number_count((double)second).chars);
    }
    const Usage used = sim_usage(sim);
    const double busy_s = used.of[USAGE_DECODE_STEPS_S] + used.of[USAGE_PREFILL_STEPS_S];
    if (status != SIM_UNSORTED)
        probe->burst_busy_fraction =
            fmin(probe->burst_busy_fraction, busy_s / used.of[USAGE_GPU_S]);
    return status;
}

static bool try_burst(Probe *probe, const Prober *prober, SimConfig *sized) {
    if (prober->criteria->burst_s == 0)
        return true;
    sizing_burst(sized, prober->criteria->burst_load);
    const SimStatus status =
        sim_drive(sized, NULL, follow_burst, &(Burst){probe, prober}, prober->error);
    return status == SIM_RUNNING || status == SIM_DONE;
}

static bool run_next_test(Probe *probe, const Prober *prober) {
    SimConfig sized = sizing_scale(prober->base, probe->nodes);
    sized.run.seed += probe->tests_passed / TESTS_PER_SEED;
    // The likelier failure goes first: the burst without a policy, and the SLO with one.
    const bool has_policy = sized.site.row_policy.policy->row != NULL;
    const bool burst_leads = !has_policy && prober->criteria->burst_s > 0;
    const bool is_burst = (probe->tests_passed % TESTS_PER_SEED == 0) == burst_leads;
    const double idle_w = layout_power(&sized).row_idle_w;
    if (idle_w > sized.site.row_budget.value)
        refuse(probe, BINDS_IDLE_POWER, "the row draws %s idle", SHOW(idle_w, UNIT_WATTS));
    const bool ok = probe->binds || (is_burst ? try_burst : try_ordinary)(probe, prober, &sized);
    sizing_free(&sized);
    return ok;
}

bool probe_test(Probe *probe, const Prober *prober, int64_t tests) {
    while (!probe->binds && probe->tests_passed < tests) {
        if (!run_next_test(probe, prober))
            return false;
        probe->tests_passed += !probe->binds;
    }
    return true;
}

bool probe_unthrottled(const Probe *probe, const Prober *prober,
                       Metrics by_priority[PRIORITY_COUNT]) {
    const Observer observer = observer_of(prober);
    SimConfig sized = sizing_scale(prober->base, probe->nodes);
    sizing_drop_row_policy(&sized);
    Results results;
    const bool ok = simulate(&sized, &observer, &results, prober->error);
    if (ok) {
        copy_priorities(&results, by_priority);
        results_free(&results);
    }
    sizing_free(&sized);
    return ok;
}
