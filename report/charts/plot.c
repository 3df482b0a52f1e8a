#include "report/charts/plot.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

NumberText quantity_short(double value, Unit unit) {
    NumberText text = quantity_rounded(value, unit);
    char *point = strchr(text.chars, '.');
    if (!point)
        return text;
    char *end = point + 1 + strspn(point + 1, "0123456789"), *cut = end;
    while (cut[-1] == '0')
        cut--;
    memmove(cut - (cut == point + 1), end, strlen(end) + 1);
    return text;
}

static int dot_x(const Plot *plot, double x) {
    return (int)lround(fmax(scale_place(&plot->x, x), 0) * (plot->area.width * DOTS_ACROSS - 1));
}

static int dot_y(const Plot *plot, double y) {
    const double depth = 1 - fmax(scale_place(&plot->y, y), 0), rows = plot->area.height;
    if (plot->has_columns)
        return (int)fmin(depth * rows * DOTS_DOWN, rows * DOTS_DOWN - 1);
    return (int)((depth * (rows - 1) + 0.5) * DOTS_DOWN);
}

int plot_column(const Plot *plot, double x) {
    return dot_x(plot, x) / DOTS_ACROSS;
}

int plot_row(const Plot *plot, double y) {
    return dot_y(plot, y) / DOTS_DOWN;
}

void plot_line(const Plot *plot, Ink ink, double x0, double y0, double x1, double y1) {
    const int left = dot_x(plot, x0), across = dot_x(plot, x1) - left;
    const int top = dot_y(plot, y0), down = dot_y(plot, y1) - top;
    const int longer = GREATER(abs(across), abs(down)), steps = GREATER(longer, 1);
    for (int i = 0; i <= steps; i++)
        area_dot(plot->area, left + (int)lround((double)(across * i) / steps),
                 top + (int)lround((double)(down * i) / steps), ink);
}

void plot_label_y(const Plot *plot, Area axis, double y, const char *text) {
    const int row = plot_row(plot, y);
    if (!area_is_blank(axis, 0, row, axis.width - 1))
        return;
    area_put(axis, axis.width - 1, row, INK_FAINT, U'┤');
    area_text_before(axis, axis.width - 1, row, INK_FAINT, "%s", text);
}

// Widens the scale until each row stands for a round value, and gives the step between rows.
static double align_to_rows(Scale *scale, int rows) {
    static const double leads[] = {1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20, 25};
    const double decade = pow(10, floor(log10((scale->high - scale->low) / (rows - 1))));
    double step = 0, least = 0;
    for (size_t i = 0; i < COUNT_OF(leads) && least + step * (rows - 1) < scale->high; i++) {
        step = leads[i] * decade;
        least = floor(fmax(scale->low, 0) / step) * step;
    }
    *scale = (Scale){least, least + step * (rows - 1), .is_log = false};
    return step;
}

void plot_add_y_axis(Plot *plot, int width, Unit unit) {
    const Area axis = area_cut_left(&plot->area, width);
    const int ticks = GREATER(axis.height / 2, 3);
    const double slack = 1 + 1e-9;
    double step = round_up_125((plot->y.high - plot->y.low) / ticks);
    if (!plot->y.is_log && !plot->has_columns && axis.height > 2)
        step = align_to_rows(&plot->y, axis.height) * (axis.height > 20 ? 4 : 2);
    const Scale y = plot->y;
    for (int row = 0; row < axis.height; row++)
        area_put(axis, width - 1, row, INK_FAINT, U'│');
    double value = y.is_log ? y.low : fabs(ceil(y.low / step / slack)) * step;
    while (value <= y.high * slack && step > 0) {
        plot_label_y(plot, axis, value, quantity_short(value, unit).chars);
        value = y.is_log ? round_up_125(value * 1.1) : value + step;
    }
}

static int label_start(const Plot *plot, Area line, double x, int width) {
    const int centred = plot->area.left - line.left + plot_column(plot, x) - width / 2;
    const int inside = LESSER(centred, line.width - width);
    return GREATER(inside, 0);
}

bool plot_label_fits(const Plot *plot, Area line, double x, const char *text) {
    const int width = (int)text_width(text), start = label_start(plot, line, x, width);
    const int from = GREATER(start - 1, 0), to = LESSER(start + width + 1, line.width);
    return area_is_blank(line, from, 0, to - from);
}

void plot_label_x(const Plot *plot, Area line, double x, Ink ink, const char *text) {
    if (plot_label_fits(plot, line, x, text))
        area_text(line, label_start(plot, line, x, (int)text_width(text)), 0, ink, "%s", text);
}
