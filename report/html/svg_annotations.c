#include "report/html/svg_plot.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/html/markup.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE_GAP_PX = 9, SAMPLES_PER_LINE = 200, FARTHEST_LINES = 4 };
enum { LOWEST_BASELINE_PX = HEIGHT_PX - 2 };
// What a spot costs, where each sample of a series under the label costs 1.
enum { COST_PER_LINE_AWAY = 8, COST_OF_WRONG_MARK = 200, COST_OF_OVERLAP = 1000 };

typedef enum { ANCHOR_START, ANCHOR_MIDDLE, ANCHOR_END } LabelAnchor;

typedef struct {
    double percent, baseline_px, width_px;
    LabelAnchor anchor;
} Annotation;

typedef struct {
    const SvgPlot *plot;
    Annotation *placed;
    size_t count;
    const Point *subject; // the mark whose label is being placed, or NULL for a rule
} Annotations;

void plot_write_line(const SvgPlot *plot, bool is_on_x, double value, const char *class) {
    const double x = percent_across(plot, value), y = pixels_down(plot, value);
    if (is_on_x)
        fprintf(plot->stream, "<line class=\"%s\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"%d\"/>", class,
                x, x, HEIGHT_PX);
    else
        fprintf(plot->stream, "<line class=\"%s\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\"/>", class, y,
                y);
}

static int shift_px(const Annotation *label) {
    return SIDE_GAP_PX * (ANCHOR_MIDDLE - (int)label->anchor);
}

static double left_px(const Annotation *label, int plot_px) {
    return label->percent / 100 * plot_px + shift_px(label) -
           label->width_px * (double)label->anchor / 2;
}

static bool covers(const Annotation *label, int plot_px, double percent, double y_px) {
    const double x_px = percent / 100 * plot_px - left_px(label, plot_px);
    return x_px > -3 && x_px < label->width_px + 3 && y_px > label->baseline_px - LINE_PX + 2 &&
           y_px < label->baseline_px + 5;
}

static double count_covered(const SvgPlot *plot, const Series *series, const Annotation *label,
                            int plot_px) {
    const bool has_line = series_has_line(plot->chart, series);
    const size_t samples = has_line ? SAMPLES_PER_LINE / GREATER(series->count, 1) + 1 : 1;
    double count = 0;
    for (size_t i = 0; i < series->count; i++) {
        const Point *to = &series->points[i], *from = i && has_line ? to - 1 : to;
        const double x = percent_across(plot, to->x), y = pixels_down(plot, to->y),
                     back_x = percent_across(plot, from->x) - x,
                     back_y = pixels_down(plot, from->y) - y;
        for (size_t sample = 0; sample < samples; sample++) {
            const double along = (double)sample / (double)samples;
            count += covers(label, plot_px, x + along * back_x, y + along * back_y);
        }
    }
    return fmin(count, SAMPLES_PER_LINE);
}

static double distance_px(const SvgPlot *plot, const Annotation *label, int plot_px,
                          const Point *point) {
    const double left = left_px(label, plot_px), x = percent_across(plot, point->x) / 100 * plot_px;
    return hypot(fmax(fmax(left - x, x - left - label->width_px), 0),
                 label->baseline_px - LINE_PX / 3.0 - pixels_down(plot, point->y));
}

// A reader takes a label to belong to the nearest mark.
static bool is_nearer_another_mark(const Annotations *labels, const Annotation *label,
                                   int plot_px) {
    const SvgPlot *plot = labels->plot;
    for (size_t i = 0; labels->subject && i < plot->chart->series_count; i++) {
        const Series *series = &plot->chart->series[i];
        for (const Point *point = series->points; point < series->points + series->count; point++)
            if (point->is_marked && distance_px(plot, label, plot_px, point) <
                                        distance_px(plot, label, plot_px, labels->subject))
                return true;
    }
    return false;
}

static double cost_at_width(const Annotations *labels, const Annotation *label, int plot_px) {
    const Chart *chart = labels->plot->chart;
    const double left = left_px(label, plot_px), right = left + label->width_px;
    double cost = COST_OF_OVERLAP * (fmax(-left, 0) + fmax(right - plot_px - SIDE_GAP_PX, 0)) / 10;
    for (size_t i = 0; i < labels->count; i++) {
        const Annotation *other = &labels->placed[i];
        const double other_left = left_px(other, plot_px);
        if (fabs(other->baseline_px - label->baseline_px) < LINE_PX &&
            left < other_left + other->width_px && other_left < right)
            cost += COST_OF_OVERLAP;
    }
    for (size_t i = 0; i < chart->series_count; i++)
        cost += count_covered(labels->plot, &chart->series[i], label, plot_px);
    return cost + COST_OF_WRONG_MARK * is_nearer_another_mark(labels, label, plot_px);
}

static double cost_of(const Annotations *labels, const Annotation *label) {
    if (label->baseline_px < LINE_PX / 2.0 || label->baseline_px > LOWEST_BASELINE_PX)
        return INFINITY;
    return cost_at_width(labels, label, NARROWEST_PX) + cost_at_width(labels, label, WIDEST_PX);
}

// Tries each anchor, on the lines above and below a place, `gap_px` clear of it.
static Annotation choose_spot(const Annotations *labels, Annotation label, double y_px,
                              double gap_px, bool may_centre) {
    static const LabelAnchor anchors[] = {ANCHOR_MIDDLE, ANCHOR_START, ANCHOR_END};
    Annotation best = label;
    double least = INFINITY;
    for (int spot = 0; spot < 2 * FARTHEST_LINES; spot++) {
        const int lines_away = spot / 2;
        const double away_px = gap_px + lines_away * LINE_PX;
        label.baseline_px = spot % 2 ? y_px + away_px + LINE_PX - 6 : y_px - away_px;
        // A mark near the axis has no room below it, but may have some at its side.
        const bool is_beside = may_centre && spot == 1 && label.baseline_px > LOWEST_BASELINE_PX;
        label.baseline_px = is_beside ? LOWEST_BASELINE_PX : label.baseline_px;
        for (size_t i = !may_centre || is_beside; i < COUNT_OF(anchors); i++) {
            label.anchor = anchors[i];
            const double cost = cost_of(labels, &label) + COST_PER_LINE_AWAY * lines_away;
            if (cost < least) {
                least = cost;
                best = label;
            }
        }
    }
    return best;
}

static void write_label(Annotations *labels, const char *text, double percent, double y_px,
                        bool is_mark) {
    static const char *const anchors[] = {"start", "middle", "end"};
    const Annotation unplaced = {percent, y_px, (double)text_width(text) * CHARACTER_PX,
                                 ANCHOR_START};
    const Annotation label = choose_spot(labels, unplaced, y_px, is_mark ? 13 : 5, is_mark);
    *APPEND(labels->placed, labels->count) = label;
    char *attributes =
        text_format("class=\"%s\" x=\"%.2f%%\" y=\"%.1f\" dx=\"%d\" text-anchor=\"%s\"",
                    is_mark ? "callout" : "note", percent, label.baseline_px, shift_px(&label),
                    anchors[label.anchor]);
    markup_element("text", attributes, text, labels->plot->stream);
    free(attributes);
}

static void write_rule(Annotations *labels, const Rule *rule) {
    const double x = rule->is_on_x ? percent_across(labels->plot, rule->value) : 100,
                 y = rule->is_on_x ? HEIGHT_PX - 2 : pixels_down(labels->plot, rule->value);
    if (isnan(x + y))
        return;
    plot_write_line(labels->plot, rule->is_on_x, rule->value, "rule");
    write_label(labels, rule->label, x, y, false);
}

static void write_mark(Annotations *labels, size_t series, const Point *point) {
    const double x = percent_across(labels->plot, point->x),
                 y = pixels_down(labels->plot, point->y);
    if (isnan(x + y))
        return;
    fprintf(labels->plot->stream,
            "<g data-series=\"%zu\"><circle class=\"mark\" cx=\"%.2f%%\" cy=\"%.1f\" r=\"8\" "
            "data-x=\"%.9g\" "
            "data-y=\"%.9g\"/>",
            series, x, y, point->x, point->y);
    labels->subject = point;
    if (point->label)
        write_label(labels, point->label, x, y, true);
    fputs("</g>", labels->plot->stream);
}

void plot_write_annotations(const SvgPlot *plot) {
    const Chart *chart = plot->chart;
    Annotations labels = {.plot = plot};
    for (size_t i = 0; i < chart->rule_count; i++)
        write_rule(&labels, &chart->rules[i]);
    for (size_t i = 0; i < chart->series_count; i++)
        for (size_t at = 0; at < chart->series[i].count; at++)
            if (chart->series[i].points[at].is_marked)
                write_mark(&labels, i, &chart->series[i].points[at]);
    free(labels.placed);
}
