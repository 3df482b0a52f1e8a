// Whether one size of row is safe under one policy.
#pragma once

#include "sim/sim.h"
#include "studies/trials/parallel.h"
#include "studies/trials/standards.h"

// What "safe" means.
typedef struct {
    int64_t seeds;
    double attainment;          // that each workload and priority must reach in ordinary traffic
    double burst_s, burst_load; // a load of INFINITY saturates every node
    Standards standards;        // for ordinary traffic
} Criteria;

typedef enum {
    BINDS_NOTHING,
    BINDS_IDLE_POWER,
    BINDS_BURST,
    BINDS_BREAKER,
    BINDS_SLO,
    BINDS_OVERLOAD,
    BINDS_REQUIREMENT,
    BINDS_WORK,
    BINDING_COUNT,
} Binding;

extern const char *const binding_names[BINDING_COUNT];

// Each seed has two tests: ordinary traffic and the burst.
enum { TESTS_PER_SEED = 2 };

// Figures are the worst over the seeds that have run, and NaN before any has.
typedef struct {
    int64_t nodes, tests_passed;
    Binding binds;
    char why[512]; // "the breaker trips 280 s into the burst"
    Metrics ordinary, by_priority[PRIORITY_COUNT];
    Metrics first_by_priority[PRIORITY_COUNT]; // of the first seed alone
    double burst_breaker_heat, burst_brakes, burst_busy_fraction;
} Probe;

// What probes share.
typedef struct {
    const SimConfig *base;
    const Criteria *criteria;
    const Parallel *parallel;
    Error *error;
} Prober;

Probe probe_new(int64_t nodes);
// Runs further tests until `tests` have passed, or one has not. False only for an error.
bool probe_test(Probe *probe, const Prober *prober, int64_t tests);
// Each priority's metrics in the first seed's ordinary traffic, had there been no row policy.
bool probe_unthrottled(const Probe *probe, const Prober *prober,
                       Metrics by_priority[PRIORITY_COUNT]);
