// A bound on a metric, or on the ratio of two: a line of [expect], or a --require.
#pragma once

#include "studies/trials/metric_text.h"

typedef struct {
    MetricPath metric, divisor;
    bool is_ratio;
    double low, high; // infinite where there is none
    bool is_strict;   // < or >
} Bound;

// Reads "METRIC >= X", with any of < <= > >= ==, or "METRIC = LOW .. HIGH". METRIC may be "A / B".
// An '=' may stand before the comparison, as it does in a file.
bool bound_parse(const char *text, Bound *bound, Error *error);
// Reads only what is bounded: the text up to any comparison.
bool bound_parse_subject(const char *text, Bound *bound, Error *error);
bool bounds_share_subject(const Bound *a, const Bound *b);

// Fails if the run has no such part, or the metric is null.
bool bound_measure(const Bound *bound, const Results *results, double *value, Error *error);
// The same, but NaN where that fails.
double bound_value(const Bound *bound, const Results *results);
bool bound_holds(const Bound *bound, double value);
// How far outside a value lies, as a share of the limit that it breaks; 0 only if the bound holds.
double bound_shortfall(const Bound *bound, double value);

// The caller frees these: "slo.attainment", and ">= 99%".
char *bound_subject_text(const Bound *bound);
char *bound_limit_text(const Bound *bound);
// Both together.
void bound_describe(const Bound *bound, Text *text);
// With enough digits to tell the value from the limits.
NumberText bound_value_shown(const Bound *bound, double value);
