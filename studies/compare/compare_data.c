// A comparison as JSON and as CSV.
#include "studies/compare/compare_document.h"
#include "studies/trials/run_data.h"
#include "studies/trials/settings_diff.h"

#include <math.h>

Notes comparison_unlike_settings(const Comparison *comparison) {
    Notes keys = {0};
    for (size_t side = 1; side < comparison->count; side++)
        settings_diff(comparison->sides->settings, comparison->sides[side].settings, &keys);
    return keys;
}

static MetricList all_metrics(const Comparison *comparison) {
    MetricList metrics = {0};
    for (size_t side = 0; side < comparison->count; side++)
        metric_list_add_results(&metrics, &comparison->sides[side].trials->results);
    return metrics;
}

static json_t *json_from_change(const MetricChange *change) {
    if (change->outcome == OUTCOME_NULL)
        return json_null();
    const Paired *paired = &change->paired;
    json_t *object = json_object();
    json_put(object, "difference", json_from_number(paired->mean_after - paired->mean_before));
    json_put(object, "low", json_from_number(paired->low));
    json_put(object, "high", json_from_number(paired->high));
    json_put(object, "relative",
             json_from_number(share_of_change(paired->mean_before, paired->mean_after)));
    json_put(object, "verdict", json_string(outcome_names[change->outcome]));
    return object;
}

static json_t *json_from_ranges(const Comparison *comparison, size_t side,
                                const MetricList *metrics) {
    json_t *ranges = json_object();
    for (const MetricPath *path = metrics->items; path < metrics->items + metrics->count; path++) {
        const MetricChange change = comparison_change(comparison, side, path);
        if (isnan(change.range.low))
            continue;
        json_t *range = json_from_range(change.range);
        json_put(range, "relative", json_from_range(change.relative_range));
        json_put(ranges, metric_name(path).chars, range);
    }
    return ranges;
}

static json_t *json_from_side(const Comparison *comparison, size_t side,
                              const MetricList *metrics) {
    json_t *object = json_object(), *means = json_object(),
           *changes = side ? json_object() : json_null();
    for (const MetricPath *path = metrics->items; path < metrics->items + metrics->count; path++) {
        const MetricChange change = comparison_change(comparison, side, path);
        json_put_path(means, metric_name(path).chars, json_from_number(change.paired.mean_after));
        if (side)
            json_put_path(changes, metric_name(path).chars, json_from_change(&change));
    }
    json_put(object, "name", json_from_text(comparison->sides[side].name));
    json_put(object, "metrics", means);
    json_put(object, "change", changes);
    if (comparison->draw_count)
        json_put(object, "ranges",
                 side ? json_from_ranges(comparison, side, metrics) : json_null());
    json_put(object, "less_work", json_boolean(comparison_does_less_work(comparison, side)));
    json_put(object, "settings", json_incref(comparison->sides[side].settings));
    json_put(object, "basis", json_from_basis(&comparison->sides[side].config));
    return object;
}

static json_t *json_from_unlike_settings(const Comparison *comparison) {
    json_t *object = json_object();
    Notes keys = comparison_unlike_settings(comparison);
    for (size_t i = 0; i < keys.count; i++) {
        json_t *values = json_array();
        for (size_t side = 0; side < comparison->count; side++) {
            json_t *value = json_object_get(comparison->sides[side].settings, keys.items[i]);
            json_array_append(values, value ? value : json_null());
        }
        json_put(object, keys.items[i], values);
    }
    notes_free(&keys);
    return object;
}

json_t *json_from_comparison(const Comparison *comparison) {
    json_t *report = json_new_report(), *sides = json_array();
    MetricList metrics = all_metrics(comparison);
    for (size_t side = 0; side < comparison->count; side++)
        json_array_append_new(sides, json_from_side(comparison, side, &metrics));
    metric_list_free(&metrics);
    json_put(report, "seeds", json_integer((json_int_t)comparison->seed_count));
    json_put(report, "confidence", json_real(PAIRED_CONFIDENCE));
    json_put(report, "differing_settings", json_from_unlike_settings(comparison));
    if (comparison->draw_count)
        json_put(report, "ranges",
                 json_incref(json_object_get(json_array_get(sides, 1), "ranges")));
    json_put(report, "scenarios", sides);
    return report;
}

static void add_range_cells(const MetricChange *change, Table *table) {
    table_add_number(table, change->range.low);
    table_add_number(table, change->range.high);
    table_add_number(table, change->relative_range.low);
    table_add_number(table, change->relative_range.high);
}

void comparison_fill_csv(const Comparison *comparison, Table *table) {
    MetricList metrics = all_metrics(comparison);
    table_add_columns(table, "scenario", "against", "metric", "before", "after", "difference",
                      "low", "high", "relative", "verdict", NULL);
    if (comparison->draw_count)
        table_add_columns(table, "range_low", "range_high", "relative_low", "relative_high", NULL);
    for (size_t side = 1; side < comparison->count; side++) {
        for (size_t i = 0; i < metrics.count; i++) {
            const MetricChange change = comparison_change(comparison, side, &metrics.items[i]);
            const Paired *paired = &change.paired;
            table_add_text(table, "%s", comparison->sides[side].name);
            table_add_text(table, "%s", comparison->sides->name);
            table_add_text(table, "%s", metric_name(&metrics.items[i]).chars);
            table_add_number(table, paired->mean_before);
            table_add_number(table, paired->mean_after);
            table_add_number(table, paired->mean_after - paired->mean_before);
            table_add_number(table, paired->low);
            table_add_number(table, paired->high);
            table_add_number(table, share_of_change(paired->mean_before, paired->mean_after));
            table_add_text(table, "%s", change.outcome ? outcome_names[change.outcome] : "");
            if (comparison->draw_count)
                add_range_cells(&change, table);
        }
    }
    metric_list_free(&metrics);
}
