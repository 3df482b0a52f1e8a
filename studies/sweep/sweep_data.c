// A sweep as JSON and as CSV.
#include "studies/sweep/sweep_document.h"

#include "base/memory.h"
#include "studies/trials/later_columns.h"

#include <math.h>
#include <stdlib.h>

static json_t *json_from_sweep_point(const Sweep *sweep, const Findings *findings, size_t point) {
    const Trial *trial = &sweep->points[point];
    json_t *object = json_object();
    json_put(object, "settings", json_from_point(&sweep->grid, point));
    json_put(object, "metrics", json_from_trial(trial));
    if (sweep->draw_count)
        json_put(object, "ranges", json_from_repeats(&sweep->draws[point], &trial->results));
    json_put(object, "error", trial->error ? json_from_text(trial->error) : json_null());
    json_put(object, "overloaded", json_boolean(trial->results.is_overloaded));
    json_put(object, "refusal", trial->refusal ? json_from_text(trial->refusal) : json_null());
    json_put(object, "less_work", json_boolean(findings->does_less_work[point]));
    json_put(object, "pareto", json_boolean(findings->is_on_front[point]));
    json_put(object, "free_cap", json_boolean(findings->is_free[point]));
    json_put(object, "warnings", json_from_notes(&trial->results.notes));
    return object;
}

static json_t *json_from_possible_minima(const Sweep *sweep, MetricId id) {
    json_t *points = json_array();
    bool *is_possible = NEW(bool, sweep->count);
    sweep_mark_possible_minima(sweep, id, is_possible);
    for (size_t point = 0; point < sweep->count; point++)
        if (is_possible[point])
            json_array_append_new(points, json_from_point(&sweep->grid, point));
    free(is_possible);
    return points;
}

static json_t *json_from_minimum(const Sweep *sweep, size_t point, MetricId id) {
    if (point == NO_POINT)
        return json_null();
    bool is_at_edge = false;
    for (size_t i = 0; i < sweep->grid.count; i++)
        is_at_edge |= sweep_edge(sweep, point, i, id) != EDGE_NONE;
    json_t *object = json_object();
    json_put(object, "settings", json_from_point(&sweep->grid, point));
    json_put(object, "j_per_token", json_from_number(trial_value(&sweep->points[point], id)));
    json_put(object, "overloaded", json_boolean(sweep->points[point].results.is_overloaded));
    json_put(object, "at_edge", json_boolean(is_at_edge));
    if (sweep->draw_count)
        json_put(object, "may_be_at", json_from_possible_minima(sweep, id));
    return object;
}

static void put_subject(json_t *report, const Sweep *sweep, const char *key) {
    json_t *value = json_object_get(sweep->subject, key);
    json_put(report, key, value ? json_incref(value) : json_null());
}

json_t *json_from_sweep(const Sweep *sweep, const SweepView *view, const Findings *findings) {
    json_t *report = json_new_report(), *varied = json_array(), *points = json_array();
    for (size_t i = 0; i < sweep->grid.count; i++)
        json_array_append_new(varied, json_from_text(sweep->grid.variations[i].key));
    for (size_t i = 0; i < sweep->count; i++)
        if (sweep->points[i].is_done)
            json_array_append_new(points, json_from_sweep_point(sweep, findings, i));
    json_put(report, "varied", varied);
    json_put(report, "complete", json_boolean(json_array_size(points) == sweep->count));
    json_put_path(report, "minimum.gpu",
                  json_from_minimum(sweep, findings->gpu_minimum, METRIC_GPU_J_PER_TOKEN));
    json_put_path(
        report, "minimum.facility",
        json_from_minimum(sweep, findings->facility_minimum, METRIC_FACILITY_J_PER_TOKEN));
    json_put(report, "pareto_latency", json_from_text(metric_name(&view->latency).chars));
    json_put(report, "points", points);
    put_subject(report, sweep, "settings");
    put_subject(report, sweep, "basis");
    return report;
}

typedef struct {
    json_t *given;
    const char *schedule;
    bool has_default_prompts; // a row with no end would be read back as a steady state
    MetricList metrics;
} Columns;

static Columns find_columns(const Sweep *sweep) {
    Columns columns = {.given = json_object_get(sweep->subject, "settings"),
                       .schedule = json_string_value(json_object_get(sweep->subject, "schedule"))};
    if (columns.schedule && !columns.schedule[0])
        columns.schedule = NULL;
    metric_list_add_results(&columns.metrics, &(Results){0});
    for (const Trial *trial = sweep->points; trial < sweep->points + sweep->count; trial++) {
        columns.has_default_prompts |= trial->default_prompts > 0;
        if (trial->results.part_count)
            metric_list_add_results(&columns.metrics, &trial->results);
    }
    return columns;
}

static void add_header(const Sweep *sweep, const Columns *columns, Table *table) {
    const char *key = NULL;
    const json_t *value = NULL;
    for (size_t i = 0; i < sweep->grid.count; i++)
        table_add_column(table, "%s", sweep->grid.variations[i].key);
    json_object_foreach(columns->given, key, value) {
        table_add_column(table, "%s", key);
    }
    if (columns->has_default_prompts)
        table_add_column(table, "num_prompts");
    for (size_t i = 0; i < columns->metrics.count; i++)
        table_add_column(table, "%s", metric_name(&columns->metrics.items[i]).chars);
    if (columns->schedule)
        table_add_column(table, "schedule");
    table_add_column(table, "note_error");
    if (sweep->draw_count)
        table_add_range_columns(table, &columns->metrics);
}

static void add_row(const Sweep *sweep, const Columns *columns, size_t point, Table *table) {
    const Trial *trial = &sweep->points[point];
    json_t *varied = json_from_point(&sweep->grid, point);
    table_add_settings(table, varied);
    json_decref(varied);
    table_add_settings(table, columns->given);
    if (columns->has_default_prompts)
        table_add_number(table, trial->default_prompts ? (double)trial->default_prompts : NAN);
    for (size_t i = 0; i < columns->metrics.count; i++)
        table_add_number(table, trial_metric(trial, &columns->metrics.items[i]));
    if (columns->schedule)
        table_add_text(table, "%s", columns->schedule);
    table_add_text(table, "%s", trial->error ? trial->error : "");
    if (sweep->draw_count)
        table_add_ranges(table, &columns->metrics, &sweep->draws[point], &trial->results);
}

void sweep_fill_csv(const Sweep *sweep, Table *table) {
    Columns columns = find_columns(sweep);
    add_header(sweep, &columns, table);
    for (size_t point = 0; point < sweep->count; point++)
        if (sweep->points[point].is_done)
            add_row(sweep, &columns, point, table);
    later_columns_put_last(table, sweep->grid.count + json_object_size(columns.given));
    metric_list_free(&columns.metrics);
}
