// The geometry of a chart, which text, the live view and pages share.
#pragma once

#include "report/document/chart.h"
#include "report/document/table.h"

enum { MOST_TICKS = 16 };

typedef struct {
    double low, high;
    bool is_log;
    double ticks[MOST_TICKS]; // round values, from low to high
    size_t tick_count;
} Scale;

// Each covers the chart's points and rules, with about `ticks` ticks.
Scale scale_of_x(const Chart *chart, size_t ticks);
Scale scale_of_y(const Chart *chart, size_t ticks);
// From 0 at `low` to 1 at `high`; NaN for a value that the scale cannot show.
double scale_place(const Scale *scale, double value);
NumberText scale_tick_text(const Scale *scale, size_t tick);

bool chart_has_bars(const Chart *chart);
bool chart_is_empty(const Chart *chart);
// "1.25", or with a range "1.25 (1.1 to 1.4)".
NumberText point_value_text(const Point *point);
bool series_has_line(const Chart *chart, const Series *series);

typedef enum { BAR_PLAIN, BAR_MARKED, BAR_RISE, BAR_FALL } BarKind;

typedef struct {
    double from, to; // `to` is NaN if there is nothing to draw
    BarKind kind;
    NumberText value; // "1.25", and for a step "1.25 (-20.0%)"
} Bar;

Bar chart_bar(const Chart *chart, size_t index);
