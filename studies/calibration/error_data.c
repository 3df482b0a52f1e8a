// Errors as JSON and CSV.
#include "studies/calibration/error_report.h"

#include "report/document/json.h"

#include <math.h>
#include <stdlib.h>

static json_t *json_of_errors(const Comparison *comparison, Grouping grouping, const char *group) {
    json_t *errors = json_object();
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        const ErrorSummary summary = errors_of_metric(comparison, id, grouping, group);
        if (!summary.count)
            continue;
        json_t *object = json_object();
        json_put(object, "count", json_from_number((double)summary.count));
        json_put(object, "median", json_from_number(summary.median));
        json_put(object, "p90", json_from_number(summary.p90));
        json_put(object, "max", json_from_number(summary.worst));
        json_put(object, "signed", json_from_number(summary.signed_median));
        json_put(errors, metric_table[id].name, object);
    }
    return errors;
}

static json_t *json_of_groups(const Comparison *comparison, Grouping grouping) {
    json_t *groups = json_object();
    for (size_t row = 0; row < comparison->set->row_count; row++) {
        const char *group = group_of(comparison->set, row, grouping);
        if (opens_group(comparison->set, row, grouping))
            json_put(groups, group, json_of_errors(comparison, grouping, group));
    }
    return groups;
}

static json_t *json_of_row(const Comparison *comparison, size_t index) {
    const Measurements *set = comparison->set;
    const Measurement *row = &set->rows[index];
    json_t *object = json_object(), *metrics = json_object();
    for (Grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        json_put(object, grouping_names[grouping], json_from_text(group_of(set, index, grouping)));
    json_put(object, "line", json_from_number((double)row->line));
    json_put(object, "label", json_from_text(row->label));
    for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
        json_t *reading = json_object();
        json_put(reading, "measured", json_from_number(set->readings[i].measured));
        json_put(reading, "predicted", json_from_number(comparison->predicted[i]));
        json_put(reading, "error", json_from_number(reading_error(comparison, i)));
        json_put(metrics, metric_table[set->readings[i].metric].name, reading);
    }
    json_put(object, "metrics", metrics);
    return object;
}

void json_put_comparison(json_t *object, const Comparison *comparison) {
    json_put(object, "errors", json_of_errors(comparison, GROUP_TABLE, NULL));
    for (Grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        char *key = text_format("by_%s", grouping_names[grouping]);
        json_put(object, key, json_of_groups(comparison, grouping));
        free(key);
    }
    json_t *rows = json_array();
    for (size_t row = 0; row < comparison->set->row_count; row++)
        json_array_append_new(rows, json_of_row(comparison, row));
    json_put(object, "rows", rows);
}

void comparison_to_csv(const Comparison *comparison, const double *left_out, Table *table) {
    const Measurements *set = comparison->set;
    for (Grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        table_add_column(table, "%s", grouping_names[grouping]);
    table_add_columns(table, "line", "label", "metric", "measured", "predicted", "error", NULL);
    if (left_out)
        table_add_columns(table, "left_out_predicted", "left_out_error", NULL);
    for (size_t index = 0; index < set->row_count; index++) {
        const Measurement *row = &set->rows[index];
        for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
            for (Grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
                table_add_text(table, "%s", group_of(set, index, grouping));
            table_add_number(table, (double)row->line);
            table_add_text(table, "%s", row->label);
            table_add_text(table, "%s", metric_table[set->readings[i].metric].name);
            table_add_number(table, set->readings[i].measured);
            table_add_number(table, comparison->predicted[i]);
            table_add_number(table, reading_error(comparison, i));
            if (!left_out)
                continue;
            table_add_number(table, left_out[i]);
            table_add_number(table, reading_error(&(Comparison){set, left_out}, i));
        }
    }
}
