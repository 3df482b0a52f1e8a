// A line or scatter chart that is being written.
#pragma once

#include "report/charts/scale.h"

#include <stdio.h>

enum { HEIGHT_PX = 260, LINE_PX = 15, CHARACTER_PX = 7 };
// A plot's width on a phone and on a desk. Text is laid out to suit both.
enum { NARROWEST_PX = 270, WIDEST_PX = 790 };

typedef struct {
    const Chart *chart;
    Scale x, y;
    FILE *stream;
} SvgPlot;

// Each gives NaN where the scale cannot show the value.
static inline double percent_across(const SvgPlot *plot, double x) {
    return 100 * scale_place(&plot->x, x);
}

static inline double pixels_down(const SvgPlot *plot, double y) {
    return HEIGHT_PX * (1 - scale_place(&plot->y, y));
}

// A line across the whole plot.
void plot_write_line(const SvgPlot *plot, bool is_on_x, double value, const char *class);
// The rules and the marked points, with each label where it hides least.
void plot_write_annotations(const SvgPlot *plot);
