// The search for the most nodes that are safe under one policy.
#pragma once

#include "studies/capacity/probe.h"

// Starts zeroed, but for the policy and the scenario resolved with it.
typedef struct {
    const Policy *policy;
    SimConfig base;
    Probe *probes; // in the order tried
    size_t probe_count;
    // The most nodes found safe, or 0; one more, or the fewest possible, is not.
    int64_t safe_nodes, unsafe_nodes;
    Metrics unthrottled[PRIORITY_COUNT]; // at safe_nodes, in the first seed
    bool has_failed;
    Error error;
} Search;

// Starts from `guess`. It takes it that a size above an unsafe one is unsafe too.
void search_run(Search *search, const Criteria *criteria, const Parallel *parallel, int64_t guess);
// NULL if that size was not tried.
const Probe *search_probe(const Search *search, int64_t nodes);
// The share by which the policy lengthens a latency metric at safe_nodes; NaN if there is none.
double search_slowdown(const Search *search, Priority priority, MetricId latency);
// The gain in nodes that the policy's paper reports; NaN if there is none.
double search_published_gain(const Search *search);
void search_free(Search *search);
