#include "report/document/chart.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

Series *chart_add_series(Chart *chart, const char *name) {
    Series *series = APPEND(chart->series, chart->series_count);
    series->name = memory_copy_text(name);
    return series;
}

Point *series_add(Series *series, double x, double y) {
    Point *point = APPEND(series->points, series->count);
    *point = (Point){.x = x, .y = y};
    return point;
}

bool point_has_range(const Point *point) {
    return isfinite(point->high - point->low) && point->low < point->high;
}

void point_label(Point *point, const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    free(point->label);
    point->label = text_take(&text);
}

void chart_add_rule(Chart *chart, bool is_on_x, double value, const char *label) {
    *APPEND(chart->rules, chart->rule_count) = (Rule){is_on_x, value, memory_copy_text(label)};
}

double axis_set_time(Axis *axis, double span_s) {
    static const struct {
        const char *name;
        double seconds, from_s;
    } units[] = {{"days", 86400, 3 * 86400}, {"h", 3600, 3 * 3600}, {"min", 60, 600}, {"s", 1, 0}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && span_s < units[unit].from_s)
        unit++;
    snprintf(axis->label, sizeof axis->label, "Time (%s)", units[unit].name);
    return units[unit].seconds;
}

void chart_free(Chart *chart) {
    for (size_t i = 0; i < chart->series_count; i++) {
        const Series *series = &chart->series[i];
        for (size_t point = 0; point < series->count; point++)
            free(series->points[point].label);
        free(series->points);
        free(series->name);
    }
    for (size_t i = 0; i < chart->rule_count; i++)
        free(chart->rules[i].label);
    free(chart->series);
    free(chart->rules);
}

static int by_x(const void *first, const void *second) {
    const Point *a = first, *b = second;
    return (a->x > b->x) - (a->x < b->x);
}

void series_sort(Series *series) {
    if (series->count)
        qsort(series->points, series->count, sizeof *series->points, by_x);
}
