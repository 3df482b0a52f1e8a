// A sweep's curves, and its Pareto front.
#include "studies/sweep/sweep_document.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CURVES = 6, MOST_BARS = 24, MOST_MENU_POINTS = 4000 };

typedef struct {
    const Sweep *sweep;
    size_t along; // the variation on the x axis, or NO_POINT for bars
    MetricPath y;
    size_t marked; // a point, or NO_POINT
} SweepPlot;

static size_t finite_values(const Variation *variation) {
    size_t count = 0;
    for (size_t i = 0; variation->is_ordered && i < variation->count; i++)
        count += isfinite(variation->values[i].number) != 0;
    return count;
}

static size_t choose_axis(const Grid *grid) {
    size_t along = NO_POINT, most = 1;
    for (size_t i = 0; i < grid->count; i++) {
        if (finite_values(&grid->variations[i]) > most) {
            most = finite_values(&grid->variations[i]);
            along = i;
        }
    }
    return along;
}

static bool suits_log_axis(const Variation *variation) {
    const size_t count = finite_values(variation);
    const double low = variation->values[variation->order[0]].number;
    const double middle = variation->values[variation->order[(count - 1) / 2]].number;
    const double high = variation->values[variation->order[count - 1]].number;
    return count > 3 && low > 0 && high >= 16 * low && middle <= high / 4;
}

static void add_point(const SweepPlot *plot, size_t point, Series *series) {
    const SettingValue *x = grid_value(&plot->sweep->grid, point, plot->along);
    const double y = trial_metric(&plot->sweep->points[point], &plot->y);
    if (!isfinite(x->number) || isnan(y))
        return;
    Point *added = series_add(series, x->number, y);
    point_set_range(added, repeats_range(&plot->sweep->draws[point], &plot->y, y));
    added->is_marked = point == plot->marked;
    if (added->is_marked)
        point_label(added, "minimum at %s", x->text);
}

static void add_curve(const SweepPlot *plot, size_t first, Chart *chart) {
    const Grid *grid = &plot->sweep->grid;
    Text name = {0};
    for (size_t i = 0; i < grid->count; i++)
        if (i != plot->along && grid->variations[i].count > 1)
            text_add(&name, "%s%s=%s", name.length ? ", " : "", grid->variations[i].key,
                     grid_value(grid, first, i)->text);
    Series *series =
        chart_add_series(chart, name.length ? name.chars : metric_name(&plot->y).chars);
    for (size_t rank = 0; rank < grid->variations[plot->along].count; rank++)
        add_point(plot, grid_move(grid, first, plot->along, rank), series);
    text_free(&name);
}

// Too many curves to tell apart become one: the best at each x.
static void add_envelope(const SweepPlot *plot, Chart *chart) {
    const Sweep *sweep = plot->sweep;
    const size_t count = sweep->grid.variations[plot->along].count;
    const double sign = metric_table[plot->y.id].worse == WORSE_LOWER ? -1 : 1;
    size_t *best = NEW(size_t, count);
    for (size_t rank = 0; rank < count; rank++)
        best[rank] = grid_move(&sweep->grid, 0, plot->along, rank);
    for (size_t point = 0; point < sweep->count; point++) {
        size_t *rival = &best[grid_rank(&sweep->grid, point, plot->along)];
        const double held = trial_metric(&sweep->points[*rival], &plot->y);
        if (isnan(held) || sign * trial_metric(&sweep->points[point], &plot->y) < sign * held)
            *rival = point;
    }
    Series *series = chart_add_series(chart, sign > 0 ? "lowest over the other settings"
                                                      : "highest over the other settings");
    for (size_t rank = 0; rank < count; rank++)
        add_point(plot, best[rank], series);
    free(best);
}

static Block *add_curves(const SweepPlot *plot, const char *title, Document *document) {
    const Sweep *sweep = plot->sweep;
    const Variation *variation = &sweep->grid.variations[plot->along];
    const Unit unit = variation->setting.field->unit;
    const char *symbol = variation->values[variation->order[0]].is_share ? "%"
                         : unit == UNIT_FRACTION                         ? ""
                                                                         : unit_symbol(unit);
    char *label = symbol[0] ? text_format("%s (%s)", variation->key, symbol)
                            : memory_copy_text(variation->key);
    Block *block =
        document_add_chart(document, CHART_LINES, title, label, metric_table[plot->y.id].unit);
    free(label);
    block->chart.x.is_log = suits_log_axis(variation);
    if (sweep->count / variation->count > MOST_CURVES)
        add_envelope(plot, &block->chart);
    else
        for (size_t point = 0; point < sweep->count; point++)
            if (grid_rank(&sweep->grid, point, plot->along) == 0)
                add_curve(plot, point, &block->chart);
    return block;
}

static void label_with_values(const Grid *grid, size_t point, Point *drawn) {
    Text label = {0};
    for (size_t i = 0; i < grid->count; i++)
        text_add(&label, "%s%s", i ? ", " : "", grid_value(grid, point, i)->text);
    point_label(drawn, "%s", text_chars(&label));
    text_free(&label);
}

static Block *add_bars(const SweepPlot *plot, const char *title, Document *document) {
    const Sweep *sweep = plot->sweep;
    Block *block =
        document_add_chart(document, CHART_BARS, title, "", metric_table[plot->y.id].unit);
    Series *series = chart_add_series(&block->chart, metric_name(&plot->y).chars);
    for (size_t point = 0; point < sweep->count; point++) {
        const double y = trial_metric(&sweep->points[point], &plot->y);
        if (isnan(y))
            continue;
        Point *bar = series_add(series, (double)series->count, y);
        point_set_range(bar, repeats_range(&sweep->draws[point], &plot->y, y));
        bar->is_marked = point == plot->marked;
        label_with_values(&sweep->grid, point, bar);
    }
    block->is_page_only = series->count > MOST_BARS;
    return block;
}

static Block *add_plot(const Sweep *sweep, MetricPath y, size_t marked, const char *title,
                       Document *document) {
    const SweepPlot plot = {sweep, choose_axis(&sweep->grid), y, marked};
    return plot.along == NO_POINT ? add_bars(&plot, title, document)
                                  : add_curves(&plot, title, document);
}

static void add_scatter(const Sweep *sweep, const SweepView *view, const Findings *findings,
                        bool is_front, Chart *chart) {
    Series *series = chart_add_series(chart, is_front ? "Pareto front" : "other points");
    series->is_joined = is_front;
    for (size_t point = 0; point < sweep->count; point++) {
        const double x = trial_metric(&sweep->points[point], &view->latency);
        const double y = trial_value(&sweep->points[point], METRIC_GPU_J_PER_TOKEN);
        if (findings->is_on_front[point] == is_front && !isnan(x) && !isnan(y))
            label_with_values(&sweep->grid, point, series_add(series, x, y));
    }
    if (is_front && series->count)
        series_sort(series);
}

static void add_front(const Sweep *sweep, const SweepView *view, const Findings *findings,
                      Document *document) {
    double low = INFINITY, high = 0;
    size_t off_front = 0;
    for (size_t point = 0; point < sweep->count; point++) {
        const double latency = trial_metric(&sweep->points[point], &view->latency);
        low = fmin(low, latency);
        high = fmax(high, latency);
        off_front += !isnan(latency) && !findings->is_on_front[point];
    }
    if (isinf(low))
        return;
    Block *block = document_add_chart(document, CHART_SCATTER, "GPU energy against latency",
                                      metric_label(&view->latency).chars, "J/token");
    block->chart.x.is_log = low > 0 && high > 20 * low;
    block->is_page_only = sweep->grid.count == 1;
    if (off_front)
        add_scatter(sweep, view, findings, false, &block->chart);
    add_scatter(sweep, view, findings, true, &block->chart);
}

static size_t count_points(const Chart *chart) {
    size_t count = 0;
    for (size_t i = 0; i < chart->series_count; i++)
        count += chart->series[i].count;
    return count;
}

static bool is_offered(MetricId id) {
    static const char *const endings[] = {".j_per_token",
                                          "gpu.j_per_request",
                                          "_per_s",
                                          "slo.attainment",
                                          ".p50",
                                          ".p99",
                                          "gpu.mean_w",
                                          "row.peak_w",
                                          "clock.mean_mhz",
                                          "batch.mean",
                                          ".busy_fraction",
                                          "kv.peak_fraction",
                                          "per_million_tokens"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(metric_table[id].name, endings[i]))
            return true;
    return false;
}

// A menu of the main metrics, each with its chart. A very large sweep's is cut short, and says so.
static void add_metric_menu(const Sweep *sweep, size_t sample, Document *document) {
    Explorer *menu = &document_add(document, BLOCK_EXPLORER, "Other metrics")->explorer;
    Notes *names = &explorer_add_control(menu, CONTROL_MENU, "Metric")->options;
    size_t drawn = 0;
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        if (!is_offered(id) || isnan(trial_value(&sweep->points[sample], id)))
            continue;
        Document *view = explorer_add_view(menu);
        notes_add(names, "%s", metric_table[id].name);
        if (drawn < MOST_MENU_POINTS)
            drawn += count_points(
                &add_plot(sweep, (MetricPath){.id = id}, NO_POINT, metric_table[id].name, view)
                     ->chart);
        else
            document_add(
                view, BLOCK_PARAGRAPH,
                "This sweep is too large to draw every metric. To see this one, add --metric %s.",
                metric_table[id].name);
        document_add(view, BLOCK_PARAGRAPH, "%s", metric_table[id].help)->role = ROLE_ASIDE;
    }
}

void sweep_add_charts(const Sweep *sweep, const SweepView *view, const Findings *findings,
                      Document *document) {
    if (findings->gpu_minimum == NO_POINT || sweep->count == 1)
        return;
    const bool has_own_columns = view->columns.count > 0;
    for (size_t i = 0; i < view->columns.count; i++)
        add_plot(sweep, view->columns.items[i], NO_POINT,
                 metric_name(&view->columns.items[i]).chars, document);
    add_plot(sweep, (MetricPath){.id = METRIC_GPU_J_PER_TOKEN}, findings->gpu_minimum,
             "Energy at the GPU", document)
        ->is_page_only |= has_own_columns;
    add_plot(sweep, (MetricPath){.id = METRIC_FACILITY_J_PER_TOKEN}, findings->facility_minimum,
             "Energy at the facility", document)
        ->is_page_only |= has_own_columns;
    const size_t cheapest = sweep_minimum(sweep, METRIC_COST_PER_MILLION, false);
    if (cheapest != NO_POINT)
        add_plot(sweep, (MetricPath){.id = METRIC_COST_PER_MILLION}, cheapest,
                 "Cost of a million output tokens", document)
            ->is_page_only = true;
    add_front(sweep, view, findings, document);
    add_metric_menu(sweep, findings->gpu_minimum, document);
}
