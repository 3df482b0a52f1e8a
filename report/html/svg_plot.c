#include "report/html/svg.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/html/assets.h"
#include "report/html/markup.h"
#include "report/html/svg_plot.h"

#include <math.h>
#include <stdlib.h>

enum { X_TICKS = 6, Y_TICKS = 6 };
enum { SERIES_STYLES = 7 }; // .s0 to .s6 in assets/chart.css
// A line of more points than the first shows none of them, and at most the second answer to hover.
enum { MOST_MARKERS_ON_LINE = 40, MOST_HOVERS_ON_LINE = 256 };

static const char *const shapes[] = {"M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "M-3.5-3.5h7v7h-7z",
                                     "M0-5L4.6 3.6H-4.6z", "M0-5L5 0L0 5L-5 0z",
                                     "M0 5L4.6-3.6H-4.6z"};

static bool is_visible(const SvgPlot *plot, const Point *point) {
    return !isnan(percent_across(plot, point->x) + pixels_down(plot, point->y));
}

static void write_shape_definitions(FILE *stream) {
    fputs("<defs>", stream);
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        fprintf(stream, "<path id=\"shape%zu\" d=\"%s\"/>", i, shapes[i]);
    fputs("</defs>", stream);
}

void svg_write_shapes(FILE *stream) {
    fputs("<svg class=\"shapes\" aria-hidden=\"true\">", stream);
    write_shape_definitions(stream);
    fputs("</svg>\n", stream);
}

// A number that would touch the one before it on a phone is hidden there.
static void write_x_ticks(const SvgPlot *plot) {
    double taken_px = -INFINITY;
    for (size_t i = 0; i < plot->x.tick_count; i++) {
        const NumberText number = scale_tick_text(&plot->x, i);
        const double percent = percent_across(plot, plot->x.ticks[i]),
                     middle_px = percent / 100 * NARROWEST_PX,
                     reach_px = (double)(text_width(number.chars) + 1) * CHARACTER_PX / 2;
        const bool is_crowded = middle_px - reach_px < taken_px;
        taken_px = is_crowded ? taken_px : middle_px + reach_px;
        plot_write_line(plot, true, plot->x.ticks[i], "grid");
        fprintf(plot->stream, "<text class=\"tick x%s\" x=\"%.2f%%\" y=\"%d\">%s</text>\n",
                is_crowded ? " crowded" : "", percent, HEIGHT_PX + 19, number.chars);
    }
}

static void write_axes(const SvgPlot *plot) {
    write_x_ticks(plot);
    for (size_t i = 0; i < plot->y.tick_count; i++) {
        plot_write_line(plot, false, plot->y.ticks[i], "grid");
        fprintf(plot->stream, "<text class=\"tick y\" x=\"-8\" y=\"%.1f\" dy=\"4\">%s</text>\n",
                pixels_down(plot, plot->y.ticks[i]), scale_tick_text(&plot->y, i).chars);
    }
    plot_write_line(plot, false, plot->y.low, "axis");
}

static void write_path(const SvgPlot *plot, const Series *series) {
    fprintf(plot->stream,
            "<svg viewBox=\"0 0 100 %d\" height=\"%d\" preserveAspectRatio=\"none\">"
            "<path class=\"line%s\" d=\"",
            HEIGHT_PX, HEIGHT_PX, series->count > MOST_HOVERS_ON_LINE ? " dense" : "");
    for (size_t i = 0; i < series->count; i++) {
        const Point *point = &series->points[i];
        if (is_visible(plot, point))
            fprintf(plot->stream, "%c%.2f %.1f", i && is_visible(plot, point - 1) ? 'L' : 'M',
                    percent_across(plot, point->x), pixels_down(plot, point->y));
    }
    fputs("\"/></svg>\n", plot->stream);
}

static bool has_band(const SvgPlot *plot, const Point *point) {
    return point_has_range(point) && is_visible(plot, point) &&
           !isnan(pixels_down(plot, point->low) + pixels_down(plot, point->high));
}

// Joined points share a band, a patch for each pair. A lone point's patch is a whisker.
static void write_band(const SvgPlot *plot, const Series *series) {
    Text path = {0};
    for (size_t i = 0; i < series->count; i++) {
        const Point *to = &series->points[i];
        if (!has_band(plot, to))
            continue;
        const bool continues = i && series_has_line(plot->chart, series) && has_band(plot, to - 1);
        const Point *from = continues ? to - 1 : to;
        text_add(&path, "M%.2f %.1fV%.1fL%.2f %.1fV%.1fz", percent_across(plot, from->x),
                 pixels_down(plot, from->low), pixels_down(plot, from->high),
                 percent_across(plot, to->x), pixels_down(plot, to->high),
                 pixels_down(plot, to->low));
    }
    if (path.length)
        fprintf(plot->stream,
                "<svg viewBox=\"0 0 100 %d\" height=\"%d\" preserveAspectRatio=\"none\">"
                "<path class=\"band\" d=\"%s\"/></svg>\n",
                HEIGHT_PX, HEIGHT_PX, path.chars);
    text_free(&path);
}

static void write_point(const SvgPlot *plot, size_t index, const Point *point, bool is_hidden) {
    const Chart *chart = plot->chart;
    const char *name = chart->series_count > 1 ? chart->series[index].name : "";
    const NumberText x = number_brief(point->x), y = point_value_text(point);
    FILE *stream = plot->stream;
    fprintf(stream,
            "<g class=\"point%s\" data-x=\"%.9g\" data-y=\"%.9g\">"
            "<use href=\"#shape%zu\" x=\"%.2f%%\" y=\"%.1f\"/>",
            is_hidden ? " quiet" : "", point->x, point->y, index % COUNT_OF(shapes),
            percent_across(plot, point->x), pixels_down(plot, point->y));
    char *tip = text_format("%s%s%s%s%s: %s; %s: %s", name, name[0] ? "; " : "",
                            point->label ? point->label : "", point->label ? "; " : "",
                            chart->x.label, x.chars, chart->y.label, y.chars);
    markup_element("title", "", tip, stream);
    free(tip);
    fputs("</g>", stream);
}

static size_t hover_stride(const Chart *chart, const Series *series) {
    return series_has_line(chart, series) ? series->count / (MOST_HOVERS_ON_LINE + 1) + 1 : 1;
}

// Two joined points are a reference line, such as y = x.
static bool shows_markers(const Chart *chart, const Series *series) {
    return !series_has_line(chart, series) ||
           (series->count <= MOST_MARKERS_ON_LINE && !(series->is_joined && series->count == 2));
}

// Of each `stride` points the highest stands for the rest, so that every peak can be read.
static void write_points(const SvgPlot *plot, size_t index) {
    const Series *series = &plot->chart->series[index];
    const size_t stride = hover_stride(plot->chart, series);
    const bool is_hidden = !shows_markers(plot->chart, series);
    for (size_t start = 0; start < series->count; start += stride) {
        const Point *highest = NULL;
        for (size_t i = start; i < LESSER(start + stride, series->count); i++)
            if (is_visible(plot, &series->points[i]) &&
                (!highest || series->points[i].y > highest->y))
                highest = &series->points[i];
        if (highest)
            write_point(plot, index, highest, is_hidden);
    }
}

static void write_series(const SvgPlot *plot, size_t index) {
    const Series *series = &plot->chart->series[index];
    fprintf(plot->stream, "<g class=\"series s%zu\" data-series=\"%zu\" data-name=\"",
            index % SERIES_STYLES, index);
    markup_write(series->name, plot->stream);
    fputs("\">", plot->stream);
    write_band(plot, series);
    if (series_has_line(plot->chart, series))
        write_path(plot, series);
    write_points(plot, index);
    fputs("</g>\n", plot->stream);
}

static void write_contents(const Chart *chart, FILE *stream) {
    SvgPlot plot = {chart, scale_of_x(chart, X_TICKS), scale_of_y(chart, Y_TICKS),
                    .stream = stream};
    write_axes(&plot);
    for (size_t i = 0; i < chart->series_count; i++)
        write_series(&plot, i);
    plot_write_annotations(&plot);
}

static void write_key(const Chart *chart, size_t index, FILE *stream) {
    const Series *series = &chart->series[index];
    fprintf(stream, "<g class=\"s%zu\">", index % SERIES_STYLES);
    if (series_has_line(chart, series))
        fprintf(stream, "<path class=\"line%s\" d=\"M0 6H28\"/>",
                series->count > MOST_HOVERS_ON_LINE ? " dense" : "");
    if (shows_markers(chart, series))
        fprintf(stream, "<use href=\"#shape%zu\" x=\"14\" y=\"6\"/>", index % COUNT_OF(shapes));
    fputs("</g>", stream);
}

static void write_legend(const Chart *chart, FILE *stream) {
    fputs("<ul class=\"legend\">", stream);
    for (size_t i = 0; i < chart->series_count; i++) {
        fputs("<li><button disabled><svg width=\"28\" height=\"12\" aria-hidden=\"true\">", stream);
        write_key(chart, i, stream);
        fputs("</svg>", stream);
        markup_write(chart->series[i].name, stream);
        fputs("</button></li>", stream);
    }
    fputs("</ul>\n", stream);
}

static void write_axis_label(const Axis *axis, const char *tag, const char *attributes,
                             FILE *stream) {
    char *label = text_format("%s%s", axis->label, axis->is_log ? ", log scale" : "");
    markup_element(tag, attributes, label, stream);
    free(label);
}

void svg_write_plot(const Chart *chart, FILE *stream) {
    if (chart->series_count > 1)
        write_legend(chart, stream);
    write_axis_label(&chart->y, "div", "class=\"y-label\"", stream);
    fprintf(stream, "<div class=\"plot\"><svg height=\"%d\" role=\"img\" aria-label=\"", HEIGHT_PX);
    markup_write(chart->y.label, stream);
    fputs(" against ", stream);
    markup_write(chart->x.label, stream);
    fputs("\">\n", stream);
    write_contents(chart, stream);
    fputs("</svg></div>\n", stream);
    write_axis_label(&chart->x, "div", "class=\"x-label\"", stream);
}

void svg_write_image(const Chart *chart, const char *title, FILE *stream) {
    fputs("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"760\" height=\"410\" "
          "viewBox=\"0 0 760 410\" class=\"image\">\n",
          stream);
    markup_element("title", "", title, stream);
    fprintf(stream, "<style>%s</style>\n<rect width=\"760\" height=\"410\" rx=\"8\"/>",
            asset("chart.css"));
    write_shape_definitions(stream);
    markup_element("text", "class=\"heading\" x=\"20\" y=\"30\"", title, stream);
    write_axis_label(&chart->y, "text", "x=\"20\" y=\"72\"", stream);
    write_axis_label(&chart->x, "text", "x=\"395\" y=\"394\" text-anchor=\"middle\"", stream);
    size_t left = 740;
    for (size_t i = chart->series_count; chart->series_count > 1 && i-- > 0;) {
        left -= LESSER(left, 44 + CHARACTER_PX * text_width(chart->series[i].name));
        fprintf(stream, "<g transform=\"translate(%zu 62)\">", left);
        write_key(chart, i, stream);
        markup_element("text", "x=\"34\" y=\"10\"", chart->series[i].name, stream);
        fputs("</g>", stream);
    }
    fprintf(stream, "<svg x=\"60\" y=\"92\" width=\"670\" height=\"%d\">\n", HEIGHT_PX);
    write_contents(chart, stream);
    fputs("</svg></svg>\n", stream);
}
