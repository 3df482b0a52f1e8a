// What a scenario asks of itself: its [expect] and [tolerance], and the metrics guarded by default.
#pragma once

#include "scenarios/scenario.h"
#include "studies/trials/bound.h"

#define USUAL_TOLERANCE 0.02

typedef struct {
    Bound bound;
    const char *origin;
    const Assignment *line;
} Expectation;

typedef struct {
    MetricPath metric;
    double amount;      // how much worse it may get; NaN if it is not guarded
    bool is_share;      // of the baseline's value, and not in the metric's unit
    const char *origin; // NULL for one guarded by default
} Tolerance;

// Borrows the origins and lines from its scenario.
typedef struct {
    Expectation *expectations;
    size_t expectation_count;
    Tolerance *tolerances; // those that a line names
    size_t tolerance_count;
    double usual_tolerance; // a share, for the metrics guarded by default; NaN for none
} Rules;

// A line replaces an inherited one on the same metric, and "off" removes it. Call rules_free
// whatever this returns.
bool rules_read(const Scenario *scenario, Rules *rules, Error *error);
void rules_free(Rules *rules);

// What the tolerance allows around a baseline's value: on the worse side, or on both if neither is.
Bound tolerance_bound(const Tolerance *tolerance, double before);
// "+2%", "-5 ms", "off". The caller frees it.
char *tolerance_text(const Tolerance *tolerance);
