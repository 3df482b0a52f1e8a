// Axes and lines on an area.
#pragma once

#include "base/quantity.h"
#include "report/charts/area.h"
#include "report/charts/round_numbers.h"
#include "report/charts/scale.h"

typedef struct {
    Area area; // inside the axes
    Scale x, y;
    bool has_columns; // so y runs from edge to edge, not between the outer rows' middles
} Plot;

// quantity_rounded without trailing zeros, for labels: "5 s".
NumberText quantity_short(double value, Unit unit);

int plot_column(const Plot *plot, double x);
int plot_row(const Plot *plot, double y);
void plot_line(const Plot *plot, Ink ink, double x0, double y0, double x1, double y1);
// Marks a value on `axis`, the strip to the left of the plot, unless its row has a mark.
void plot_label_y(const Plot *plot, Area axis, double y, const char *text);
// Cuts a labelled axis from the left of the plot's area. May widen the scale a little.
void plot_add_y_axis(Plot *plot, int width, Unit unit);
// Centres text under `x` in `line`, which spans the plot, unless it would touch other text.
void plot_label_x(const Plot *plot, Area line, double x, Ink ink, const char *text);
bool plot_label_fits(const Plot *plot, Area line, double x, const char *text);
