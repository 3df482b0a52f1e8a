#include "report/charts/scale.h"

#include "base/memory.h"
#include "report/charts/round_numbers.h"

#include <math.h>
#include <stdio.h>

// Rounding may put a tick this share of a step outside the range that it belongs to.
#define SLACK 1e-9
// Beyond these a range's width, or a tenth of it, would leave the range of a double.
#define LARGEST 1e300
#define SMALLEST 1e-300

static bool can_show(bool is_log, double value) {
    return fabs(value) <= LARGEST && (!is_log || value >= SMALLEST);
}

static void cover(Scale *scale, double value) {
    if (!can_show(scale->is_log, value))
        return;
    scale->low = fmin(scale->low, value);
    scale->high = fmax(scale->high, value);
}

static void cover_point(Scale *scale, const Point *point, bool is_x) {
    cover(scale, is_x ? point->x : point->y);
    if (!is_x && point_has_range(point)) {
        cover(scale, point->low);
        cover(scale, point->high);
    }
}

static void widen_if_flat(Scale *scale) {
    if (scale->low > scale->high)
        scale->low = scale->high = 1;
    const double size = fabs(scale->high);
    if (scale->high - scale->low > fmax(1e-6 * size, SMALLEST))
        return;
    scale->low -= size / 10;
    scale->high += size > 10 * SMALLEST ? size / 10 : 1;
}

static Scale range_of(const Chart *chart, bool is_x) {
    const Axis *axis = is_x ? &chart->x : &chart->y;
    Scale scale = {INFINITY, -INFINITY, .is_log = axis->is_log && !chart_has_bars(chart)};
    for (size_t i = 0; i < chart->series_count; i++) {
        const Series *series = &chart->series[i];
        for (size_t at = 0; at < series->count; at++)
            cover_point(&scale, &series->points[at], is_x);
    }
    for (size_t i = 0; i < chart->rule_count; i++)
        if (chart->rules[i].is_on_x == is_x || chart_has_bars(chart))
            cover(&scale, chart->rules[i].value);
    if (axis->has_zero || chart_has_bars(chart))
        cover(&scale, 0);
    widen_if_flat(&scale);
    return scale;
}

static void add_tick(Scale *scale, double value) {
    if (scale->tick_count < MOST_TICKS)
        scale->ticks[scale->tick_count++] = value == 0 ? 0 : value;
}

static void add_even_ticks(Scale *scale, size_t ticks, bool ends_on_ticks) {
    const double span = scale->high - scale->low;
    double step = round_up_125(span / (double)ticks);
    if (!ends_on_ticks && ticks > 4 && span < 3 * step) // it might get only two
        step = round_down_125(span / (double)ticks);
    if (ends_on_ticks && !scale->is_log) {
        scale->low = floor(scale->low / step + SLACK) * step;
        scale->high = ceil(scale->high / step - SLACK) * step;
    }
    const double first = ceil(scale->low / step - SLACK);
    for (int i = 0; i < MOST_TICKS && first + i <= scale->high / step + SLACK; i++)
        add_tick(scale, (first + i) * step);
}

static void add_log_ticks(Scale *scale, size_t ticks) {
    static const double within_decade[] = {1, 2, 5};
    const double decades = log10(scale->high) - log10(scale->low);
    const size_t each = 3 * decades <= (double)ticks + 2 ? 3 : 1;
    const int stride = (int)ceil(decades / (double)ticks);
    for (int power = (int)floor(log10(scale->low)); power <= log10(scale->high); power += stride) {
        for (size_t i = 0; i < each; i++) {
            const double value = within_decade[i] * pow(10, power);
            if (value >= scale->low * (1 - SLACK) && value <= scale->high * (1 + SLACK))
                add_tick(scale, value);
        }
    }
}

static Scale scale_of(const Chart *chart, bool is_x, size_t ticks) {
    Scale scale = range_of(chart, is_x);
    ticks = LESSER(GREATER(ticks, 2), MOST_TICKS - 4);
    if (scale.is_log)
        add_log_ticks(&scale, ticks);
    if (scale.tick_count < 2) {
        scale.tick_count = 0;
        const bool fills_width = chart_has_bars(chart) || (is_x && chart->kind == CHART_LINES);
        add_even_ticks(&scale, ticks, !fills_width);
    }
    return scale;
}

Scale scale_of_x(const Chart *chart, size_t ticks) {
    return scale_of(chart, true, ticks);
}

Scale scale_of_y(const Chart *chart, size_t ticks) {
    return scale_of(chart, false, ticks);
}

double scale_place(const Scale *scale, double value) {
    if (!can_show(scale->is_log, value))
        return NAN;
    const double place = scale->is_log
                             ? (log(value) - log(scale->low)) / (log(scale->high) - log(scale->low))
                             : (value - scale->low) / (scale->high - scale->low);
    return fmin(fmax(place, 0), 1);
}

NumberText scale_tick_text(const Scale *scale, size_t tick) {
    const double value = scale->ticks[tick], top = fmax(fabs(scale->low), fabs(scale->high));
    const double size = scale->is_log ? value : top;
    NumberText text;
    if (value != 0 && size >= 1e5 && size < 1e12) {
        const int thousands = (int)floor(log10(size) / 3 + SLACK);
        snprintf(text.chars, sizeof text.chars, "%.9g%c", value / pow(1000, thousands),
                 " kMG"[LESSER(thousands, 3)]);
    } else if (fabs(value) >= 1000 && size < 1e12 && value == floor(value)) {
        text = number_count(value);
    } else {
        snprintf(text.chars, sizeof text.chars, "%.9g", value);
    }
    return text;
}

bool chart_has_bars(const Chart *chart) {
    return chart->kind == CHART_BARS || chart->kind == CHART_WATERFALL;
}

bool chart_is_empty(const Chart *chart) {
    const bool has_bars = chart_has_bars(chart);
    for (size_t i = 0; i < (has_bars ? LESSER(chart->series_count, 1) : chart->series_count); i++) {
        for (size_t at = 0; at < chart->series[i].count; at++) {
            const Point *point = &chart->series[i].points[at];
            if (can_show(chart->y.is_log && !has_bars, point->y) &&
                (has_bars || can_show(chart->x.is_log, point->x)))
                return false;
        }
    }
    return true;
}

bool series_has_line(const Chart *chart, const Series *series) {
    return (chart->kind == CHART_LINES && !series->is_loose) || series->is_joined;
}

NumberText point_value_text(const Point *point) {
    NumberText text = number_brief(point->y);
    if (point_has_range(point))
        snprintf(text.chars, sizeof text.chars, "%.13s (%.13s to %.13s)",
                 number_brief(point->y).chars, number_brief(point->low).chars,
                 number_brief(point->high).chars);
    return text;
}

Bar chart_bar(const Chart *chart, size_t index) {
    const Point *points = chart->series[0].points, *point = &points[index];
    Bar bar = {.to = can_show(false, point->y) ? point->y : NAN,
               .kind = point->is_marked && chart->kind == CHART_BARS ? BAR_MARKED : BAR_PLAIN,
               .value = point_value_text(point)};
    if (chart->kind != CHART_WATERFALL || point->is_marked || isnan(bar.to))
        return bar;
    while (index > 0 && !can_show(false, points[index - 1].y))
        index--;
    if (index == 0)
        return bar;
    bar.from = points[index - 1].y;
    bar.kind = bar.to > bar.from ? BAR_RISE : BAR_FALL;
    const double change = 100 * (bar.to - bar.from) / fabs(bar.from);
    if (fabs(change) < 1e6)
        snprintf(bar.value.chars, sizeof bar.value.chars, "%.24s (%+.1f%%)",
                 number_brief(point->y).chars, change);
    return bar;
}
