#include "studies/trials/metric_text.h"

#include "base/memory.h"
#include "studies/trials/run_data.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const MainMetric main_metrics[] = {
    {METRIC_GPU_J_PER_TOKEN, "GPU J/token"},
    {METRIC_FACILITY_J_PER_TOKEN, "Facility J/token"},
    {METRIC_COST_PER_MILLION, "Cost of 1M tokens"},
    {METRIC_GPU_W, "Power of a GPU"},
    {METRIC_ROW_PEAK_W, "Row peak"},
    {METRIC_TOKEN_RATE, "Tokens/s"},
    {METRIC_TTFT_P50, "TTFT p50"},
    {METRIC_TTFT_P99, "TTFT p99"},
    {METRIC_TPOT_P50, "TPOT p50"},
    {METRIC_TPOT_P99, "TPOT p99"},
    {METRIC_E2E_MEAN, "End to end, mean"},
    {METRIC_ATTAINMENT, "In SLO"},
    {METRIC_REJECTED, "Rejected"},
    {METRIC_CLIPPED, "Clipped"},
    {METRIC_PREEMPTIONS, "Preemptions"},
    {METRIC_ROW_TRIPS, "Breaker trips"},
    {0},
};

MetricName metric_name(const MetricPath *path) {
    MetricName name;
    if (path->part[0])
        snprintf(name.chars, sizeof name.chars, "%s.%s.%s", part_kind_names[path->kind], path->part,
                 metric_table[path->id].name);
    else
        snprintf(name.chars, sizeof name.chars, "%s", metric_table[path->id].name);
    return name;
}

MetricName metric_label(const MetricPath *path) {
    static const char *const latencies[][2] = {{"latency.ttft", "First token"},
                                               {"latency.tpot", "Per token"},
                                               {"latency.itl", "Between tokens"},
                                               {"latency.e2e", "End to end"},
                                               {"latency.queue", "In the queue"}};
    const Metric *metric = &metric_table[path->id];
    MetricName label;
    if (text_equal(metric->unit, "J/token"))
        return (MetricName){"J/token"};
    snprintf(label.chars, sizeof label.chars, "%.160s (%.20s)", metric_name(path).chars,
             metric->unit);
    for (size_t i = 0; i < COUNT_OF(latencies) && !path->part[0]; i++)
        if (text_starts_with(metric->name, latencies[i][0]))
            snprintf(label.chars, sizeof label.chars, "%s, %s (%s)", latencies[i][1],
                     strrchr(metric->name, '.') + 1, metric->unit);
    return label;
}

bool metric_paths_equal(const MetricPath *a, const MetricPath *b) {
    return a->id == b->id && text_equal(a->part, b->part) && (!a->part[0] || a->kind == b->kind);
}

void metric_list_add(MetricList *list, MetricPath path) {
    for (size_t i = 0; i < list->count; i++)
        if (metric_paths_equal(&list->items[i], &path))
            return;
    *APPEND(list->items, list->count) = path;
}

void metric_list_add_results(MetricList *list, const Results *results) {
    for (int id = 0; id < METRIC_COUNT; id++)
        metric_list_add(list, (MetricPath){.id = (MetricId)id});
    for (size_t i = 0; i < results->part_count; i++) {
        const Part *part = &results->parts[i];
        MetricPath path = {.kind = part->kind};
        snprintf(path.part, sizeof path.part, "%s", part->name);
        for (int id = 0; id < METRIC_COUNT && part_is_listed(results, part); id++) {
            path.id = (MetricId)id;
            if (!isnan(part->metrics.of[id]))
                metric_list_add(list, path);
        }
    }
}

void metric_list_free(MetricList *list) {
    free(list->items);
    *list = (MetricList){0};
}

typedef struct {
    const char *name; // as in the metrics table
    Unit unit;
    double per_base; // how many of it make one of the unit's base
} MetricUnit;

static MetricUnit unit_of(MetricId id) {
    static const MetricUnit units[] = {
        {"share", UNIT_FRACTION, 1},   {"ms", UNIT_SECONDS, 1e3}, {"s", UNIT_SECONDS, 1},
        {"W", UNIT_WATTS, 1},          {"J", UNIT_JOULES, 1},     {"J/token", UNIT_JOULES, 1},
        {"J/request", UNIT_JOULES, 1}, {"MHz", UNIT_MHZ, 1},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equal(units[i].name, metric_table[id].unit))
            return units[i];
    return (MetricUnit){metric_table[id].unit, UNIT_NONE, 1};
}

bool metric_value_parse(MetricId id, const char *text, double *value, Error *error) {
    const MetricUnit unit = unit_of(id);
    char *number = memory_copy_text(text);
    if (text_ends_with(number, unit.name))
        number[strlen(number) - strlen(unit.name)] = '\0';
    const bool is_in_own_unit = quantity_parse(number, UNIT_NONE, value, error);
    free(number);
    if (is_in_own_unit)
        return true;
    if (!quantity_parse(text, unit.unit, value, error))
        return false;
    *value *= unit.per_base;
    return true;
}

NumberText metric_shown(MetricId id, double value, int digits) {
    const MetricUnit unit = unit_of(id);
    const bool is_count = text_equal(unit.name, "count"),
               is_rate = text_starts_with(unit.name, "1/");
    if (isnan(value))
        return (NumberText){"null"};
    if (is_count)
        return value == floor(value) ? number_count(value) : number_rounded(value, digits);
    if (digits <= 3 && unit.unit != UNIT_NONE && !strchr(unit.name, '/'))
        return quantity_rounded(value / unit.per_base, unit.unit);
    if (text_equal(unit.name, "money")) // in whatever currency the prices were given
        return number_rounded(value, digits);
    NumberText text;
    if (unit.unit == UNIT_FRACTION)
        snprintf(text.chars, sizeof text.chars, "%.30s%%",
                 number_rounded(100 * value, digits).chars);
    else
        snprintf(text.chars, sizeof text.chars, "%.30s%s%.15s", number_rounded(value, digits).chars,
                 is_rate || !unit.name[0] ? "" : " ", unit.name + is_rate);
    return text;
}

int digits_to_tell_apart(double a, double b) {
    int digits = 3;
    char first[32], second[32];
    for (; a != b && digits < 12; digits++) {
        snprintf(first, sizeof first, "%.*g", digits, a);
        snprintf(second, sizeof second, "%.*g", digits, b);
        if (!text_equal(first, second))
            break;
    }
    return digits;
}

NumberText change_shown(double from, double to) {
    const double percent = 100 * (to - from) / fabs(from);
    NumberText text = {"-"};
    if (from == to)
        return (NumberText){"0%"};
    if (isfinite(percent) && percent >= 900)
        snprintf(text.chars, sizeof text.chars, "x%.40s",
                 number_rounded(1 + percent / 100, 2).chars);
    else if (isfinite(percent))
        snprintf(text.chars, sizeof text.chars, "%s%.40s%%", percent < 0 ? "-" : "+",
                 fabs(percent) < 0.001 ? "0.000" : number_rounded(fabs(percent), 2).chars);
    return text;
}

double share_of_change(double from, double to) {
    return from == to ? 0 : from == 0 ? NAN : (to - from) / fabs(from);
}

NumberText metric_in_cell(MetricId id, double value) {
    return strchr(metric_table[id].unit, '/') ? number_rounded(value, 4)
                                              : metric_shown(id, value, 3);
}

void table_add_metric(Table *table, MetricId id, double value) {
    if (isnan(value))
        table_add_number(table, value);
    else
        table_add_shown(table, value, "%s", metric_in_cell(id, value).chars);
}

void table_add_change(Table *table, double from, double to) {
    table_add_shown(table, share_of_change(from, to), "%s", change_shown(from, to).chars);
}
