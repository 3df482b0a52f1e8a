#include "studies/capacity/search.h"

#include "base/memory.h"
#include "sim/row_control.h"
#include "studies/capacity/sizing.h"

#include <stdlib.h>

const Probe *search_probe(const Search *search, int64_t nodes) {
    for (size_t i = 0; i < search->probe_count; i++)
        if (search->probes[i].nodes == nodes)
            return &search->probes[i];
    return NULL;
}

// Moves one end of the bracket to `nodes`. After an error every size is unsafe, which ends the
// search.
static bool is_safe(Search *search, const Prober *prober, int64_t nodes, int64_t tests) {
    Probe *probe = (Probe *)search_probe(search, nodes);
    if (!probe) {
        probe = APPEND(search->probes, search->probe_count);
        *probe = probe_new(nodes);
    }
    search->has_failed = search->has_failed || !probe_test(probe, prober, tests);
    const bool passes = !search->has_failed && !probe->binds;
    *(passes ? &search->safe_nodes : &search->unsafe_nodes) = nodes;
    return passes;
}

// Idle power ends the climb, at the latest.
static void climb(Search *search, const Prober *prober) {
    while (is_safe(search, prober, search->safe_nodes + search->safe_nodes / 2 + 1, 1))
        continue;
}

static void descend(Search *search, const Prober *prober, int64_t tests) {
    const int64_t least = sizing_least_nodes(&search->base);
    search->safe_nodes = 0;
    for (int64_t stride = 1; !search->safe_nodes && search->unsafe_nodes > least; stride *= 2)
        is_safe(search, prober, GREATER(search->unsafe_nodes - stride, least), tests);
}

static void bisect(Search *search, const Prober *prober, int64_t tests) {
    while (search->safe_nodes && search->unsafe_nodes - search->safe_nodes > 1)
        is_safe(search, prober, (search->safe_nodes + search->unsafe_nodes) / 2, tests);
}

// Lowers the edge until it also passes this many tests.
static void confirm(Search *search, const Prober *prober, int64_t tests) {
    if (!search->safe_nodes || is_safe(search, prober, search->safe_nodes, tests))
        return;
    descend(search, prober, tests);
    bisect(search, prober, tests);
}

// One test finds the edge. The others can only lower it, and seldom do so by much.
void search_run(Search *search, const Criteria *criteria, const Parallel *parallel, int64_t guess) {
    const Prober prober = {&search->base, criteria, parallel, &search->error};
    if (is_safe(search, &prober, GREATER(guess, sizing_least_nodes(&search->base)), 1))
        climb(search, &prober);
    else
        descend(search, &prober, 1);
    bisect(search, &prober, 1);
    confirm(search, &prober, TESTS_PER_SEED);
    confirm(search, &prober, TESTS_PER_SEED * criteria->seeds);
    if (search->safe_nodes && !search->has_failed)
        search->has_failed = !probe_unthrottled(search_probe(search, search->safe_nodes), &prober,
                                                search->unthrottled);
}

double search_slowdown(const Search *search, Priority priority, MetricId latency) {
    const Probe *probe = search_probe(search, search->safe_nodes);
    if (!probe)
        return NAN;
    return probe->first_by_priority[priority].of[latency] /
               search->unthrottled[priority].of[latency] -
           1;
}

double search_published_gain(const Search *search) {
    const RowControl *control = search->policy->row;
    return control && control->published_gain > 0 ? control->published_gain : NAN;
}

void search_free(Search *search) {
    config_free(&search->base);
    free(search->probes);
}
