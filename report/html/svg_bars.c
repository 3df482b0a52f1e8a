// Each bar is a row of the page's grid, so that its label can wrap or, on a phone, stand above it.
#include "report/html/svg.h"

#include "report/html/markup.h"

#include <math.h>

enum { TICKS = 5 };

static double percent_at(const Scale *scale, double value) {
    return 100 * scale_place(scale, value);
}

static void write_upright(const Scale *scale, double value, const char *class, FILE *stream) {
    const double x = percent_at(scale, value);
    if (!isnan(x))
        fprintf(stream, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", class, x,
                x);
}

static void write_rectangle(const Chart *chart, const Scale *scale, size_t index, FILE *stream) {
    static const char *const classes[] = {
        [BAR_PLAIN] = "plain", [BAR_MARKED] = "marked", [BAR_RISE] = "rise", [BAR_FALL] = "fall"};
    const Bar bar = chart_bar(chart, index);
    if (isnan(bar.to))
        return;
    const double from = percent_at(scale, bar.from), to = percent_at(scale, bar.to);
    fprintf(stream,
            "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"5\" height=\"20\" "
            "data-y=\"%.9g\"><title>",
            classes[bar.kind], fmin(from, to), fabs(to - from), bar.to);
    markup_write(chart->series[0].points[index].label, stream);
    fputs("; ", stream);
    markup_write(chart->y.label, stream);
    fprintf(stream, ": %s</title></rect>", bar.value.chars);
    if (chart->kind == CHART_WATERFALL)
        write_upright(scale, bar.to, "axis", stream);
}

static void write_whisker(const Scale *scale, const Point *point, FILE *stream) {
    const double low = percent_at(scale, point->low), high = percent_at(scale, point->high);
    if (point_has_range(point) && !isnan(low + high))
        fprintf(stream, "<line class=\"whisker\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"15\" y2=\"15\"/>",
                low, high);
}

static void write_row(const Chart *chart, const Scale *scale, size_t index, FILE *stream) {
    fputs("<span class=\"name\">", stream);
    markup_write(chart->series[0].points[index].label, stream);
    fputs("</span><svg height=\"30\">", stream);
    for (size_t i = 0; i < scale->tick_count; i++)
        write_upright(scale, scale->ticks[i], "grid", stream);
    write_rectangle(chart, scale, index, stream);
    write_whisker(scale, &chart->series[0].points[index], stream);
    for (size_t i = 0; i < chart->rule_count; i++)
        write_upright(scale, chart->rules[i].value, "rule", stream);
    fprintf(stream, "</svg><span class=\"value\">%s</span>\n", chart_bar(chart, index).value.chars);
}

void svg_write_bars(const Chart *chart, FILE *stream) {
    const Scale scale = scale_of_y(chart, TICKS);
    fputs("<div class=\"bars\">\n", stream);
    for (size_t i = 0; i < chart->series[0].count; i++)
        write_row(chart, &scale, i, stream);
    fputs("<svg height=\"22\">", stream);
    for (size_t i = 0; i < scale.tick_count; i++)
        fprintf(stream, "<text class=\"tick x\" x=\"%.2f%%\" y=\"16\">%s</text>",
                percent_at(&scale, scale.ticks[i]), scale_tick_text(&scale, i).chars);
    fputs("</svg><div class=\"x-label\">", stream);
    markup_write(chart->y.label, stream);
    for (size_t i = 0; i < chart->rule_count; i++) {
        fputs("<br>Dashed: ", stream);
        markup_write(chart->rules[i].label, stream);
        fprintf(stream, ", at %s", number_brief(chart->rules[i].value).chars);
    }
    fputs("</div></div>\n", stream);
}
