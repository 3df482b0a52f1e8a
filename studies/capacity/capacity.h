// How many nodes fit under one row's breaker, by nameplate and under each row policy.
#pragma once

#include "scenarios/resolve.h"
#include "studies/capacity/search.h"

typedef struct {
    Criteria criteria; // with standards of its own
    SimConfig config;  // the scenario as it was given
    bool is_random;    // if not, one seed is run whatever was asked
    int64_t nameplate_nodes;
    Probe nameplate; // without a policy; it has not run if no node fits
    Search *searches;
    size_t search_count;
    Notes unheld; // the metrics under [expect] that depend on the size, and so bind nothing
    Notes warnings;
} Capacity;

// `names` lists the policies to compare with the scenario's own, as "polca,tapas"; NULL is all.
// Call capacity_free whatever it returns.
bool capacity_find(const Scenario *scenario, const Criteria *criteria, const char *names,
                   const Parallel *parallel, Capacity *capacity, Error *error);
void capacity_free(Capacity *capacity);

// That of the scenario's own row_policy, and one with the most safe nodes.
const Search *capacity_own(const Capacity *capacity);
const Search *capacity_best(const Capacity *capacity);

// Safe nodes over those by nameplate, less 1; NaN if either is none.
double capacity_gain(const Capacity *capacity, const Search *search);
