// Metrics as people write and read them.
#pragma once

#include "base/quantity.h"
#include "report/document/table.h"
#include "sim/results/results.h"

// Starts zeroed. Holds each metric once.
typedef struct {
    MetricPath *items;
    size_t count;
} MetricList;

typedef struct {
    char chars[192];
} MetricName;

typedef struct {
    MetricId id;
    const char *label;
} MainMetric;

// Those that a report shows unless it is asked for others. Ends with {0}.
extern const MainMetric main_metrics[];

// "workload.chat.slo.attainment"
MetricName metric_name(const MetricPath *path);
// For an axis, with the unit: "End to end, p99 (ms)".
MetricName metric_label(const MetricPath *path);
bool metric_paths_equal(const MetricPath *a, const MetricPath *b);
void metric_list_add(MetricList *list, MetricPath path);
// Adds the whole run's metrics, and those that apply to each listed part.
void metric_list_add_results(MetricList *list, const Results *results);
void metric_list_free(MetricList *list);

// Reads "3.5kW" or "99%" into the metric's own unit, which a bare number is already in.
bool metric_value_parse(MetricId id, const char *text, double *value, Error *error);
// About `digits` significant digits, with the unit: "38.2 ms", "97.5%". NaN is "null".
NumberText metric_shown(MetricId id, double value, int digits);
// The fewest digits, from three, that tell two values apart.
int digits_to_tell_apart(double a, double b);
// "+2.5%", or "x12" from tenfold up; "-" if `from` is 0 and `to` is not, or either is NaN.
NumberText change_shown(double from, double to);
// The change over the size of `from`: 0 if the two are equal, and otherwise NaN if `from` is 0.
double share_of_change(double from, double to);
// Leaves out a unit such as J/token, which the metric's name carries.
NumberText metric_in_cell(MetricId id, double value);
void table_add_metric(Table *table, MetricId id, double value);
void table_add_change(Table *table, double from, double to);
