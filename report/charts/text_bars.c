#include "report/charts/text_chart.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/charts/area.h"

#include <math.h>
#include <stdlib.h>

enum { WIDEST_BARS = 96, SHORTEST_BAR = 8 };

typedef struct {
    const Chart *chart;
    const Terminal *terminal;
    Scale scale;
    int label_width, value_width, bar_width;
} Layout;

// A label that would take more than half the width gets a line of its own.
static Layout lay_out(const Chart *chart, const Terminal *terminal) {
    Layout layout = {chart, terminal, .scale = scale_of_y(chart, 2)};
    const int width = (int)LESSER(terminal->width, WIDEST_BARS);
    for (size_t i = 0; i < chart->series[0].count; i++) {
        char *label = text_printable(chart->series[0].points[i].label);
        if ((int)text_width(label) <= width / 2)
            layout.label_width = GREATER(layout.label_width, (int)text_width(label));
        layout.value_width =
            GREATER(layout.value_width, (int)text_width(chart_bar(chart, i).value.chars));
        free(label);
    }
    layout.bar_width = GREATER(width - layout.label_width - layout.value_width - 5, SHORTEST_BAR);
    return layout;
}

static double cells_to(const Layout *layout, double value) {
    return scale_place(&layout->scale, value) * layout->bar_width;
}

static void draw_bar(const Layout *layout, const Bar *bar, Area area) {
    const Ink ink = bar->kind == BAR_MARKED || bar->kind == BAR_RISE ? INK_WARNING : INK_LINE;
    const double right = cells_to(layout, fmax(bar->from, bar->to));
    const int first =
        LESSER((int)lround(cells_to(layout, fmin(bar->from, bar->to))), layout->bar_width - 1);
    if (layout->terminal->has_unicode && bar->kind == BAR_PLAIN)
        area_bar(area, first, 0, ink, layout->bar_width, (right - first) / layout->bar_width);
    else
        area_repeat(area, first, 0, ink, U"█▓▒░"[bar->kind],
                    GREATER((int)lround(right) - first, 1));
}

static void draw_upright(const Layout *layout, double value, uint32_t code, Area area) {
    if (!isnan(cells_to(layout, value)))
        area_put(area, (int)lround(cells_to(layout, value)), 0, INK_PLAIN, code);
}

static void write_label(const Layout *layout, const char *raw, FILE *stream) {
    char *label = text_printable(raw);
    const int padding = layout->label_width - (int)text_width(label);
    if (padding < 0)
        text_write_wrapped(raw, 0, layout->terminal->width, stream);
    fprintf(stream, "%s%*s", padding < 0 ? "" : label, padding < 0 ? layout->label_width : padding,
            "");
    free(label);
}

static void write_bar(const Layout *layout, size_t index, FILE *stream) {
    const Bar bar = chart_bar(layout->chart, index);
    const Point *point = &layout->chart->series[0].points[index];
    Sheet sheet = {.has_unicode = layout->terminal->has_unicode};
    const Area area = sheet_clear(&sheet, layout->bar_width + 2 + layout->value_width, 1);
    if (!isnan(bar.to) && bar.to != bar.from)
        draw_bar(layout, &bar, area);
    for (size_t i = 0; i < layout->chart->rule_count; i++)
        draw_upright(layout, layout->chart->rules[i].value, U'┊', area);
    for (int end = 0; end < 2 && point_has_range(point); end++)
        draw_upright(layout, end ? point->high : point->low, U"[]"[end], area);
    area_text(area, layout->bar_width + 2, 0, INK_PLAIN, "%s", bar.value.chars);
    write_label(layout, point->label, stream);
    fputs("  ", stream);
    sheet_write(&sheet, layout->terminal, stream);
    sheet_free(&sheet);
}

void text_write_bars(const Chart *chart, const Terminal *terminal, FILE *stream) {
    const Layout layout = lay_out(chart, terminal);
    for (size_t i = 0; i < chart->series[0].count; i++)
        write_bar(&layout, i, stream);
    Text caption = {0};
    text_add(&caption, "%s", chart->y.label);
    for (size_t i = 0; i < chart->rule_count; i++)
        text_add(&caption, "%s%s %s, at %s", caption.length ? "; " : "",
                 terminal->has_unicode ? "┊" : ":", chart->rules[i].label,
                 number_brief(chart->rules[i].value).chars);
    if (caption.length) {
        fprintf(stream, "%*s", layout.label_width + 2, "");
        text_write_wrapped(caption.chars, (size_t)layout.label_width + 2, terminal->width, stream);
    }
    text_free(&caption);
}
