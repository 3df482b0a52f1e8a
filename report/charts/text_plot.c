#include "report/charts/text_chart.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/charts/plot.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 13, Y_TICKS = 6, WIDEST_PLOT = 96, COLUMNS_PER_TICK = 9, MARKERS_ON_DENSE_LINE = 6 };

typedef struct {
    const Chart *chart;
    const Terminal *terminal;
    Plot plot;
    Notes unplaced; // what found no room in the chart, and follows it
} Drawing;

static Ink ink_of(size_t series) {
    static const Ink inks[] = {INK_LINE, INK_WARNING, INK_PREFILL, INK_GOOD, INK_IDLE, INK_BAD};
    return inks[series % COUNT_OF(inks)];
}

static uint32_t marker_of(size_t series) {
    return U"●×▲■○□▽◇"[series % 8];
}

static bool is_visible(const Plot *plot, const Point *point) {
    return !isnan(scale_place(&plot->x, point->x) + scale_place(&plot->y, point->y));
}

static void put_at(const Plot *plot, const Point *point, Ink ink, uint32_t code) {
    area_put(plot->area, plot_column(plot, point->x), plot_row(plot, point->y), ink, code);
}

static void shade_between(const Plot *plot, const Point *from, const Point *to) {
    const int left = plot_column(plot, from->x), across = plot_column(plot, to->x) - left;
    for (int i = 0; i <= abs(across); i++) {
        const double along = across ? (double)i / abs(across) : 0;
        const int bottom = plot_row(plot, from->low + along * (to->low - from->low));
        for (int y = plot_row(plot, from->high + along * (to->high - from->high)); y <= bottom; y++)
            area_put(plot->area, across < 0 ? left - i : left + i, y, INK_BACKDROP,
                     plot->area.sheet->has_unicode ? U'░' : ':');
    }
}

static void draw_band(Drawing *drawing, const Series *series) {
    for (size_t i = 0; i < series->count; i++) {
        const Point *to = &series->points[i];
        if (!point_has_range(to) || !is_visible(&drawing->plot, to))
            continue;
        const bool continues = i && series_has_line(drawing->chart, series) &&
                               point_has_range(to - 1) && is_visible(&drawing->plot, to - 1);
        shade_between(&drawing->plot, continues ? to - 1 : to, to);
        notes_add(&drawing->unplaced, "%s the range in which a figure may lie",
                  drawing->terminal->has_unicode ? "░" : ":");
    }
}

static void draw_line(const Drawing *drawing, size_t index) {
    const Series *series = &drawing->chart->series[index];
    for (size_t i = 0; i < series->count && series_has_line(drawing->chart, series); i++) {
        const Point *to = &series->points[i];
        const Point *from = i && is_visible(&drawing->plot, to - 1) ? to - 1 : to;
        if (is_visible(&drawing->plot, to))
            plot_line(&drawing->plot, ink_of(index), from->x, from->y, to->x, to->y);
    }
}

// A dense line gets a few markers, and only if it must be told from another without colour.
static void draw_markers(const Drawing *drawing, size_t index) {
    const Chart *chart = drawing->chart;
    const Series *series = &chart->series[index];
    const bool is_dense =
        series_has_line(chart, series) && series->count > (size_t)drawing->plot.area.width / 2;
    if (is_dense && (chart->series_count == 1 || drawing->terminal->has_colour))
        return;
    const size_t stride = is_dense ? series->count / MARKERS_ON_DENSE_LINE + 1 : 1;
    for (size_t i = stride * index / chart->series_count; i < series->count; i += stride)
        if (is_visible(&drawing->plot, &series->points[i]))
            put_at(&drawing->plot, &series->points[i], ink_of(index), marker_of(index));
}

// The cell `step` places along a rule, from its top or its right end. False past the other end.
static bool rule_cell(const Plot *plot, const Rule *rule, int step, int *x, int *y) {
    *x = rule->is_on_x ? plot_column(plot, rule->value) : plot->area.width - 1 - step;
    *y = rule->is_on_x ? step : plot_row(plot, rule->value);
    return *x >= 0 && *y < plot->area.height &&
           !isnan(scale_place(rule->is_on_x ? &plot->x : &plot->y, rule->value));
}

static void draw_rule(const Plot *plot, const Rule *rule) {
    for (int step = 0, x = 0, y = 0; rule_cell(plot, rule, step, &x, &y); step++)
        area_put(plot->area, x, y, INK_BACKDROP, rule->is_on_x ? U'┊' : U'╌');
}

static bool try_text(Area area, int x, int y, const char *text) {
    return area_is_blank(area, x, y, (int)text_width(text)) &&
           area_text(area, x, y, INK_PLAIN, "%s", text);
}

static char *padded(const char *raw) {
    char *label = text_printable(raw), *spaced = text_format(" %s ", label);
    free(label);
    return spaced;
}

static void label_rule(Drawing *drawing, const Rule *rule) {
    const Plot *plot = &drawing->plot;
    char *label = padded(rule->label);
    bool is_placed = false;
    for (int step = 0, x = 0, y = 0; !is_placed && rule_cell(plot, rule, step, &x, &y); step++)
        is_placed = (rule->is_on_x && try_text(plot->area, x + 1, y, label)) ||
                    try_text(plot->area, x + !rule->is_on_x - (int)text_width(label), y, label);
    if (!is_placed && isfinite(rule->value))
        notes_add(&drawing->unplaced, "Dashed: %s, at %s", rule->label,
                  number_brief(rule->value).chars);
    free(label);
}

static void draw_mark(Drawing *drawing, const Point *point) {
    put_at(&drawing->plot, point, INK_STRONG, U'◆');
}

static void label_mark(Drawing *drawing, const Point *point) {
    const Plot *plot = &drawing->plot;
    char *label = padded(point->label);
    if (point->label && !area_label(plot->area, plot_column(plot, point->x),
                                    plot_row(plot, point->y), INK_STRONG, label))
        notes_add(&drawing->unplaced, "%s %s, at (%s, %s)",
                  drawing->terminal->has_unicode ? "◆" : "@", point->label,
                  number_brief(point->x).chars, number_brief(point->y).chars);
    free(label);
}

static void visit_marks(Drawing *drawing, void (*visit)(Drawing *, const Point *)) {
    for (size_t i = 0; i < drawing->chart->series_count; i++) {
        const Series *series = &drawing->chart->series[i];
        for (size_t at = 0; at < series->count; at++)
            if (series->points[at].is_marked && is_visible(&drawing->plot, &series->points[at]))
                visit(drawing, &series->points[at]);
    }
}

// From the back to the front.
static void draw_contents(Drawing *drawing) {
    const Chart *chart = drawing->chart;
    for (size_t i = 0; i < chart->series_count; i++)
        draw_band(drawing, &chart->series[i]);
    for (size_t i = 0; i < chart->rule_count; i++)
        draw_rule(&drawing->plot, &chart->rules[i]);
    for (size_t i = 0; i < chart->series_count; i++)
        draw_line(drawing, i);
    for (size_t i = 0; i < chart->series_count; i++)
        draw_markers(drawing, i);
    visit_marks(drawing, draw_mark);
    visit_marks(drawing, label_mark);
    for (size_t i = 0; i < chart->rule_count; i++)
        label_rule(drawing, &chart->rules[i]);
}

// `left` is the strip beside the plot, and `below` the two lines under both.
static void draw_axes(const Plot *plot, Area left, Area below) {
    for (int y = 0; y < left.height; y++)
        area_put(left, left.width - 1, y, INK_FAINT, U'│');
    for (size_t i = 0; i < plot->y.tick_count; i++) {
        char *number = text_format("%s ", scale_tick_text(&plot->y, i).chars);
        plot_label_y(plot, left, plot->y.ticks[i], number);
        free(number);
    }
    const Area line = area_cut_top(&below, 1);
    area_put(line, left.width - 1, 0, INK_FAINT, U'└');
    area_repeat(line, left.width, 0, INK_FAINT, U'─', plot->area.width);
    for (size_t i = 0; i < plot->x.tick_count; i++) {
        const NumberText number = scale_tick_text(&plot->x, i);
        if (plot_label_fits(plot, below, plot->x.ticks[i], number.chars))
            area_put(line, left.width + plot_column(plot, plot->x.ticks[i]), 0, INK_FAINT, U'┬');
        plot_label_x(plot, below, plot->x.ticks[i], INK_FAINT, number.chars);
    }
}

static void write_axis_label(const Drawing *drawing, const Axis *axis, FILE *stream) {
    const Area area = drawing->plot.area;
    char *label = text_format("%s%s", axis->label, axis->is_log ? ", log scale" : "");
    const int room = area.width - (int)text_width(label);
    const int indent = axis == &drawing->chart->x && room > 0 ? area.left + room / 2 : 0;
    if (axis->label[0]) {
        fprintf(stream, "%*s", indent, "");
        text_write_wrapped(label, (size_t)indent, drawing->terminal->width, stream);
    }
    free(label);
}

static void write_legend(const Chart *chart, const Terminal *terminal, FILE *stream) {
    Sheet sheet = {.has_unicode = terminal->has_unicode};
    const Area area = sheet_clear(&sheet, (int)terminal->width, (int)chart->series_count);
    int x = 0, y = 0;
    for (size_t i = 0; i < chart->series_count; i++) {
        if (x && x + 4 + (int)text_width(chart->series[i].name) > area.width) {
            x = 0;
            y++;
        }
        area_put(area, x + 2, y, ink_of(i), marker_of(i));
        x = area_text(area, x + 4, y, INK_PLAIN, "%s", chart->series[i].name);
    }
    sheet.height = y + 1;
    sheet_write(&sheet, terminal, stream);
    sheet_free(&sheet);
}

// Evenly spaced ticks get a whole number of rows each.
static int rows_for(const Scale *y) {
    const int gaps = (int)y->tick_count - 1;
    return y->is_log || gaps < 1 ? ROWS : gaps * ((ROWS - 1 + gaps / 2) / gaps) + 1;
}

static void draw(Drawing *drawing, Sheet *sheet) {
    Plot *plot = &drawing->plot;
    plot->y = scale_of_y(drawing->chart, Y_TICKS);
    int margin = 0;
    for (size_t i = 0; i < plot->y.tick_count; i++)
        margin = GREATER(margin, (int)text_width(scale_tick_text(&plot->y, i).chars));
    plot->area = sheet_clear(sheet, (int)LESSER(drawing->terminal->width, WIDEST_PLOT) - 1,
                             rows_for(&plot->y) + 2);
    const Area below = area_cut_bottom(&plot->area, 2);
    const Area left = area_cut_left(&plot->area, margin + 2);
    plot->x = scale_of_x(drawing->chart, (size_t)(plot->area.width / COLUMNS_PER_TICK));
    draw_axes(plot, left, below);
    draw_contents(drawing);
}

void text_write_plot(const Chart *chart, const Terminal *terminal, FILE *stream) {
    Drawing drawing = {.chart = chart, .terminal = terminal};
    Sheet sheet = {.has_unicode = terminal->has_unicode};
    draw(&drawing, &sheet);
    write_axis_label(&drawing, &chart->y, stream);
    sheet_write(&sheet, terminal, stream);
    write_axis_label(&drawing, &chart->x, stream);
    if (chart->series_count > 1)
        write_legend(chart, terminal, stream);
    for (size_t i = 0; i < drawing.unplaced.count; i++) {
        fputs("  ", stream);
        text_write_wrapped(drawing.unplaced.items[i], 2, terminal->width, stream);
    }
    notes_free(&drawing.unplaced);
    sheet_free(&sheet);
}
