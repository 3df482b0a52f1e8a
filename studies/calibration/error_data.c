// Errors as JSON and CSV.
#include "studies/calibration/error_report.h"

#include "report/document/json.h"

#include <math.h>
#include <stdlib.h>

static json_t *json_of_errors(const Predictions *predictions, Grouping grouping,
                              const char *group) {
    json_t *errors = json_object();
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        const ErrorSummary summary = errors_of_metric(predictions, id, grouping, group);
        if (!summary.count)
            continue;
        json_t *object = json_object();
        json_put(object, "count", json_from_number((double)summary.count));
        json_put(object, "median", json_from_number(summary.median));
        json_put(object, "p90", json_from_number(summary.p90));
        json_put(object, "max", json_from_number(summary.worst));
        json_put(object, "signed", json_from_number(summary.signed_median));
        if (predictions->ranges) {
            json_put(object, "coverage", json_from_number(summary.coverage));
            json_put(object, "range_ratio", json_from_number(summary.range_ratio));
        }
        json_put(errors, metric_table[id].name, object);
    }
    return errors;
}

static json_t *json_of_groups(const Predictions *predictions, Grouping grouping) {
    json_t *groups = json_object();
    for (size_t row = 0; row < predictions->set->row_count; row++) {
        const char *group = group_of(predictions->set, row, grouping);
        if (opens_group(predictions->set, row, grouping))
            json_put(groups, group, json_of_errors(predictions, grouping, group));
    }
    return groups;
}

static json_t *json_of_row(const Predictions *predictions, size_t index) {
    const Measurements *set = predictions->set;
    const Measurement *row = &set->rows[index];
    json_t *object = json_object(), *metrics = json_object();
    for (Grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
        json_put(object, grouping_names[grouping], json_from_text(group_of(set, index, grouping)));
    json_put(object, "line", json_from_number((double)row->line));
    json_put(object, "label", json_from_text(row->label));
    json_put(object, "curve", row->curve ? json_from_text(row->curve) : json_null());
    for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
        json_t *reading = json_object();
        json_put(reading, "measured", json_from_number(set->readings[i].measured));
        json_put(reading, "predicted", json_from_number(predictions->predicted[i]));
        json_put(reading, "error", json_from_number(reading_error(predictions, i)));
        if (predictions->ranges) {
            json_put(reading, "low", json_from_number(predictions->ranges[i].low));
            json_put(reading, "high", json_from_number(predictions->ranges[i].high));
        }
        json_put(metrics, metric_table[set->readings[i].metric].name, reading);
    }
    json_put(object, "metrics", metrics);
    return object;
}

void json_put_comparison(json_t *object, const Predictions *predictions) {
    json_put(object, "errors", json_of_errors(predictions, GROUP_TABLE, NULL));
    for (Grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        char *key = text_format("by_%s", grouping_names[grouping]);
        json_put(object, key, json_of_groups(predictions, grouping));
        free(key);
    }
    json_t *rows = json_array();
    for (size_t row = 0; row < predictions->set->row_count; row++)
        json_array_append_new(rows, json_of_row(predictions, row));
    json_put(object, "rows", rows);
}

void comparison_to_csv(const Predictions *predictions, const double *left_out, Table *table) {
    const Measurements *set = predictions->set;
    for (Grouping grouping = 0; grouping < GROUP_ENGINE; grouping++)
        table_add_column(table, "%s", grouping_names[grouping]);
    table_add_columns(table, "line", "label", "metric", "measured", "predicted", "error", NULL);
    if (left_out)
        table_add_columns(table, "left_out_predicted", "left_out_error", NULL);
    if (predictions->ranges)
        table_add_columns(table, "low", "high", NULL);
    for (size_t index = 0; index < set->row_count; index++) {
        const Measurement *row = &set->rows[index];
        for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
            for (Grouping grouping = 0; grouping < GROUP_ENGINE; grouping++)
                table_add_text(table, "%s", group_of(set, index, grouping));
            table_add_number(table, (double)row->line);
            table_add_text(table, "%s", row->label);
            table_add_text(table, "%s", metric_table[set->readings[i].metric].name);
            table_add_number(table, set->readings[i].measured);
            table_add_number(table, predictions->predicted[i]);
            table_add_number(table, reading_error(predictions, i));
            if (left_out) {
                table_add_number(table, left_out[i]);
                table_add_number(table, reading_error(&(Predictions){set, left_out, NULL}, i));
            }
            if (predictions->ranges) {
                table_add_number(table, predictions->ranges[i].low);
                table_add_number(table, predictions->ranges[i].high);
            }
        }
    }
}
