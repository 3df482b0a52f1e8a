// What a chart shows. Only report/ decides how it looks.
#pragma once

#include "base/error.h"

typedef enum {
    CHART_LINES,
    CHART_SCATTER,
    CHART_BARS, // one series; each point's label names a bar, and y is its length
    // As bars, but each y is the level reached, drawn as a step from the last. The first, and any
    // that is marked, is a total, drawn from 0.
    CHART_WATERFALL,
} ChartKind;

typedef struct {
    char label[96]; // with its unit: "Power cap (W)"
    bool is_log;
    bool has_zero; // reaches 0, however far off the values lie; bars always do
} Axis;

typedef struct {
    double x, y;      // NaN leaves a gap
    double low, high; // the range that y may lie in, drawn as a band; none unless low < high
    char *label;      // or NULL
    bool is_marked;   // stands out, and shows its label
} Point;

typedef struct {
    char *name;
    bool is_joined; // by a line, in a scatter chart: a front, or y = x
    bool is_loose;  // not joined, in a chart of lines: measurements beside a curve
    Point *points;
    size_t count;
} Series;

// A labelled line across the chart, such as a budget or an SLO.
typedef struct {
    bool is_on_x;
    double value;
    char *label;
} Rule;

typedef struct {
    ChartKind kind;
    Axis x, y;
    Series *series;
    size_t series_count;
    Rule *rules;
    size_t rule_count;
} Chart;

// Each pointer lasts until the next of its kind is added.
Series *chart_add_series(Chart *chart, const char *name);
Point *series_add(Series *series, double x, double y);
bool point_has_range(const Point *point);
PRINTF_LIKE(2) void point_label(Point *point, const char *format, ...);
void chart_add_rule(Chart *chart, bool is_on_x, double value, const char *label);
// Labels a time axis in the unit that suits its span, and gives that unit's length in seconds.
double axis_set_time(Axis *axis, double span_s);
void chart_free(Chart *chart);
// Puts the points in order of x.
void series_sort(Series *series);
