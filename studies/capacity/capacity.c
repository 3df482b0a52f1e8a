#include "studies/capacity/capacity.h"

#include "base/memory.h"
#include "sim/config/site/layout.h"
#include "studies/capacity/sizing.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMEPLATE_NODES = 5000, SHORTEST_TELLING_RUN_S = 240 };

static double nameplate_w(const SimConfig *base, int64_t nodes) {
    SimConfig sized = sizing_scale(base, nodes);
    const double watts = layout_power(&sized).row_nameplate_w;
    sizing_free(&sized);
    return watts;
}

static int64_t count_by_nameplate(const SimConfig *base) {
    const int64_t least = sizing_least_nodes(base);
    int64_t fit = least - 1, too_many = MOST_NAMEPLATE_NODES + 2;
    while (too_many - fit > 1) {
        const int64_t nodes = (fit + too_many) / 2;
        const bool fits = nameplate_w(base, nodes) <= base->site.row_budget.value * (1 + 1e-9);
        *(fits ? &fit : &too_many) = nodes;
    }
    return fit < least ? 0 : fit;
}

static bool check_scenario(Capacity *capacity, Error *error) {
    const SimConfig *config = &capacity->config;
    if (!site_has_budget(&config->site))
        return FAIL(error, "capacity needs the row's budget; give it as in --row-budget 408kW, or "
                           "try `fleetwatt capacity row`");
    for (size_t i = 0; i < config->change_count; i++)
        if (config->changes[i].kind == CHANGE_REPLICAS)
            return FAIL(error,
                        "the schedule sets replicas at %g s, but capacity chooses the fleet's "
                        "size; remove that change",
                        ticks_to_s(config->changes[i].at));
    capacity->nameplate_nodes = count_by_nameplate(config);
    return capacity->nameplate_nodes <= MOST_NAMEPLATE_NODES ||
           FAIL(error, "row_budget: %s is more than %s nodes; give the budget of one row",
                quantity_rounded(config->site.row_budget.value, UNIT_WATTS).chars,
                number_count(MOST_NAMEPLATE_NODES).chars);
}

static bool has_search(const Capacity *capacity, const Policy *policy) {
    for (size_t i = 0; i < capacity->search_count; i++)
        if (capacity->searches[i].policy == policy)
            return true;
    return false;
}

static void add_search(Capacity *capacity, const Policy *policy) {
    if (!has_search(capacity, policy))
        APPEND(capacity->searches, capacity->search_count)->policy = policy;
}

static bool add_named(Capacity *capacity, const char *names, Error *error) {
    char *copy = memory_copy_text(names), *rest = NULL;
    bool ok = true;
    for (char *name = strtok_r(copy, ", ", &rest); ok && name; name = strtok_r(NULL, ", ", &rest)) {
        PolicyChoice choice = {0};
        ok = policy_codecs[POLICY_ROW].parse(name, &choice, error) || FAIL_AT(error, "--policies");
        if (ok)
            add_search(capacity, choice.policy);
    }
    free(copy);
    return ok;
}

static bool choose_policies(Capacity *capacity, const char *names, Error *error) {
    if (names && !add_named(capacity, names, error))
        return false;
    for (const Policy *const *policy = policies; !names && *policy; policy++)
        if ((*policy)->kind == POLICY_ROW)
            add_search(capacity, *policy);
    add_search(capacity, capacity->config.site.row_policy.policy);
    return true;
}

// A setting that one of the policies uses has its effect, so only what all warn of is kept.
static void keep_shared_warnings(Notes *warnings, const Notes *of_policy) {
    Notes shared = {0};
    for (size_t i = 0; i < warnings->count; i++)
        if (notes_hold(of_policy, warnings->items[i]))
            notes_add(&shared, "%s", warnings->items[i]);
    notes_free(warnings);
    *warnings = shared;
}

// Capacity counts nodes, so gpus_per_node has the effect that it has in any row of a stated length.
static bool state_row_length(Scenario *scenario, const SiteConfig *site, Error *error) {
    return site->nodes_per_row != FIELD_UNSET ||
           scenario_set(scenario, "nodes_per_row", number_exact(MOST_NODES_PER_ROW).chars,
                        "capacity", NULL, error);
}

static bool resolve_search(const Scenario *scenario, Search *search, Capacity *capacity,
                           Error *error) {
    Scenario copy = scenario_copy(scenario);
    Notes notes = {0};
    const bool ok =
        state_row_length(&copy, &capacity->config.site, error) &&
        scenario_set(&copy, "row_policy", search->policy->name, "--policies", NULL, error) &&
        scenario_resolve(&copy, false, &search->base, &notes, error);
    keep_shared_warnings(&capacity->warnings, &notes);
    notes_free(&notes);
    scenario_free(&copy);
    return ok;
}

typedef struct {
    Capacity *capacity;
    const Parallel *parallel;
    bool nameplate_has_failed;
    Error nameplate_error;
} Searching;

static void probe_nameplate(Searching *work) {
    Capacity *capacity = work->capacity;
    SimConfig plain = capacity->config;
    sizing_drop_row_policy(&plain);
    const Prober prober = {&plain, &capacity->criteria, work->parallel, &work->nameplate_error};
    work->nameplate_has_failed =
        capacity->nameplate_nodes &&
        !probe_test(&capacity->nameplate, &prober, TESTS_PER_SEED * capacity->criteria.seeds);
}

static void run_task(void *data, size_t index) {
    Searching *work = data;
    Capacity *capacity = work->capacity;
    if (index < capacity->search_count)
        search_run(&capacity->searches[index], &capacity->criteria, work->parallel,
                   capacity->nameplate_nodes);
    else
        probe_nameplate(work);
}

static bool run_searches(Capacity *capacity, const Parallel *parallel, Error *error) {
    Searching work = {.capacity = capacity, .parallel = parallel};
    capacity->nameplate = probe_new(capacity->nameplate_nodes);
    if (!parallel_for(parallel, capacity->search_count + 1, run_task, &work))
        return FAIL(error, "interrupted");
    for (size_t i = 0; i < capacity->search_count; i++)
        if (capacity->searches[i].has_failed)
            return FAIL(error, "%s", capacity->searches[i].error.message);
    return !work.nameplate_has_failed || FAIL(error, "%s", work.nameplate_error.message);
}

static void warn_of_weak_tests(Capacity *capacity) {
    const SimConfig *config = &capacity->config;
    for (size_t i = 0; i < config->tenant_count; i++)
        if (!slo_is_set(&config->tenants[i].slo))
            notes_add(&capacity->warnings,
                      "Workload '%s' has no SLO, so it may be slowed until it queues; set slo_ttft "
                      "and slo_tpot.",
                      config->tenants[i].name);
    if (layout_power(config).row_count > 1)
        notes_add(&capacity->warnings, "nodes_per_row has no effect: capacity sizes one row, with "
                                       "the whole fleet's mix of pools.");
    if (config->site.bill.is_kept || !isnan(config->site.sensor.interval_s))
        notes_add(&capacity->warnings,
                  "Prices, carbon, deferral and the sensor have no effect on capacity.");
    const Search *best = capacity_best(capacity);
    const Probe *probe = search_probe(best, best->safe_nodes);
    if (probe && probe->ordinary.of[METRIC_DURATION] < SHORTEST_TELLING_RUN_S)
        notes_add(&capacity->warnings,
                  "Ordinary traffic lasts only %s, too short for queues and throttling to settle; "
                  "set duration = 15m, with loops = inf for a trace.",
                  quantity_rounded(probe->ordinary.of[METRIC_DURATION], UNIT_SECONDS).chars);
    if (probe && isinf(capacity->criteria.burst_load) && probe->burst_busy_fraction < 0.9)
        notes_add(&capacity->warnings,
                  "The burst keeps the GPUs busy only %s of the time, so they could draw more; "
                  "look for spare GPUs, or a pool that no workload fills.",
                  quantity_rounded(probe->burst_busy_fraction, UNIT_FRACTION).chars);
}

// A random router counts only once it has replicas to choose from.
static bool seeds_matter(const SimConfig *base) {
    SimConfig large = sizing_scale(base, MOST_NAMEPLATE_NODES);
    const bool is_random = config_is_random(&large);
    sizing_free(&large);
    return is_random;
}

// Totals grow with the row, and capacity keeps neither a bill nor a sensor.
static bool holds_at_any_size(const Bound *bound) {
    static const char *const totals[] = {"count", "J", "1/s"};
    const Metric *metric = &metric_table[bound->metric.id];
    bool is_total = text_equal(metric->unit, "W") && strstr(metric->name, "row.");
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        is_total |= text_equal(metric->unit, totals[i]);
    return bound->metric.id < METRIC_COST_ELECTRICITY &&
           (!is_total || bound->is_ratio || bound->high == 0);
}

// An SLO is judged by `attainment`, so that a miss is reported as one.
static Standards standards_for_any_size(const Criteria *given, Notes *left_out) {
    Standards kept = given->standards;
    kept.requirements = NULL;
    kept.count = 0;
    kept.attainment = fmax(given->attainment, DBL_MIN);
    for (size_t i = 0; i < given->standards.count; i++) {
        const Requirement *each = &given->standards.requirements[i];
        const Bound *bound = &each->bound;
        const bool is_implied = bound->metric.id == METRIC_ATTAINMENT && isinf(bound->high) &&
                                bound->low == given->attainment;
        if (each->origin && !holds_at_any_size(bound))
            notes_add(left_out, "%s", metric_name(&bound->metric).chars);
        else if (!each->origin || !is_implied)
            *APPEND(kept.requirements, kept.count) = *each;
    }
    return kept;
}

bool capacity_find(const Scenario *scenario, const Criteria *criteria, const char *names,
                   const Parallel *parallel, Capacity *capacity, Error *error) {
    *capacity = (Capacity){.criteria = *criteria};
    capacity->criteria.standards = standards_for_any_size(criteria, &capacity->unheld);
    if (!scenario_resolve(scenario, false, &capacity->config, &capacity->warnings, error) ||
        !check_scenario(capacity, error) || !choose_policies(capacity, names, error))
        return false;
    capacity->is_random = seeds_matter(&capacity->config);
    if (!capacity->is_random)
        capacity->criteria.seeds = 1;
    for (size_t i = 0; i < capacity->search_count; i++)
        if (!resolve_search(scenario, &capacity->searches[i], capacity, error))
            return false;
    if (!run_searches(capacity, parallel, error))
        return false;
    warn_of_weak_tests(capacity);
    return true;
}

void capacity_free(Capacity *capacity) {
    for (size_t i = 0; i < capacity->search_count; i++)
        search_free(&capacity->searches[i]);
    free(capacity->searches);
    config_free(&capacity->config);
    standards_free(&capacity->criteria.standards);
    notes_free(&capacity->unheld);
    notes_free(&capacity->warnings);
}

const Search *capacity_own(const Capacity *capacity) {
    const Search *search = capacity->searches;
    while (search->policy != capacity->config.site.row_policy.policy)
        search++;
    return search;
}

const Search *capacity_best(const Capacity *capacity) {
    const Search *best = capacity_own(capacity);
    for (size_t i = 0; i < capacity->search_count; i++)
        best = capacity->searches[i].safe_nodes > best->safe_nodes ? &capacity->searches[i] : best;
    return best;
}

double capacity_gain(const Capacity *capacity, const Search *search) {
    if (!search->safe_nodes || !capacity->nameplate_nodes)
        return NAN;
    return (double)(search->safe_nodes - capacity->nameplate_nodes) /
           (double)capacity->nameplate_nodes;
}
