#include "studies/sweep/stored_point.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>

json_t *json_from_metric_names(void) {
    json_t *names = json_array();
    for (int id = 0; id < METRIC_COUNT; id++)
        json_array_append_new(names, json_string(metric_table[id].name));
    return names;
}

static json_t *json_from_values(const Metrics *metrics) {
    json_t *values = json_array();
    for (int id = 0; id < METRIC_COUNT; id++)
        json_array_append_new(values, json_from_number(metrics->of[id]));
    return values;
}

static json_t *json_from_parts(const Results *results) {
    json_t *parts = json_array();
    for (size_t i = 0; i < results->part_count; i++) {
        json_t *part = json_object();
        json_put(part, "kind", json_string(part_kind_names[results->parts[i].kind]));
        json_put(part, "name", json_from_text(results->parts[i].name));
        json_put(part, "metrics", json_from_values(&results->parts[i].metrics));
        json_array_append_new(parts, part);
    }
    return parts;
}

json_t *json_from_stored_point(const Trial *trial, size_t point) {
    json_t *record = json_object();
    json_put(record, "point", json_integer((json_int_t)point));
    if (trial->error) {
        json_put(record, "error", json_from_text(trial->error));
        return record;
    }
    json_put(record, "metrics", json_from_values(&trial->results.metrics));
    json_put(record, "parts", json_from_parts(&trial->results));
    json_put(record, "overloaded", json_boolean(trial->results.is_overloaded));
    if (trial->refusal)
        json_put(record, "refusal", json_from_text(trial->refusal));
    json_put(record, "default_prompts", json_integer(trial->default_prompts));
    json_put(record, "remarks", json_from_notes(&trial->results.notes));
    json_put(record, "warnings", json_from_notes(&trial->warnings));
    json_put(record, "basis", json_from_notes(&trial->basis));
    return record;
}

StoredMetrics stored_metrics_new(const json_t *names) {
    StoredMetrics stored = {json_array_size(names), NEW(MetricId, json_array_size(names) + 1)};
    for (size_t i = 0; i < stored.count; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        MetricPath path;
        Error unused;
        stored.ids[i] = name && metric_path_parse(name, &path, &unused) ? path.id : METRIC_COUNT;
    }
    return stored;
}

static bool read_values(const json_t *holder, const StoredMetrics *stored, Metrics *metrics) {
    const json_t *values = json_object_get(holder, "metrics");
    bool ok = json_array_size(values) == stored->count;
    metrics_clear(metrics);
    for (size_t i = 0; ok && i < stored->count; i++) {
        const json_t *value = json_array_get(values, i);
        ok = json_is_number(value) || json_is_null(value);
        if (json_is_number(value) && stored->ids[i] != METRIC_COUNT)
            metrics->of[stored->ids[i]] = json_number_value(value);
    }
    return ok;
}

static bool read_notes(const json_t *record, const char *key, Notes *notes) {
    const json_t *items = json_object_get(record, key);
    for (size_t i = 0; i < json_array_size(items); i++) {
        if (!json_is_string(json_array_get(items, i)))
            return false;
        notes_add(notes, "%s", json_string_value(json_array_get(items, i)));
    }
    return json_is_array(items);
}

static bool read_part(const json_t *stored, const StoredMetrics *metrics, Part *part) {
    const char *kind = json_string_value(json_object_get(stored, "kind"));
    const char *name = json_string_value(json_object_get(stored, "name"));
    if (!kind || !name)
        return false;
    snprintf(part->name, sizeof part->name, "%s", name);
    while (part->kind < PART_KIND_COUNT && !text_equal(kind, part_kind_names[part->kind]))
        part->kind++;
    return part->kind < PART_KIND_COUNT && read_values(stored, metrics, &part->metrics);
}

static bool read_results(const json_t *record, const StoredMetrics *metrics, Results *results) {
    const json_t *parts = json_object_get(record, "parts");
    results->is_overloaded = json_is_true(json_object_get(record, "overloaded"));
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (!read_part(json_array_get(parts, i), metrics,
                       APPEND(results->parts, results->part_count)))
            return false;
    return read_values(record, metrics, &results->metrics) &&
           read_notes(record, "remarks", &results->notes);
}

bool stored_point_read(const json_t *record, const StoredMetrics *metrics, Trial *trial,
                       size_t *point) {
    const json_t *number = json_object_get(record, "point");
    const char *error = json_string_value(json_object_get(record, "error"));
    const char *refusal = json_string_value(json_object_get(record, "refusal"));
    *point = (size_t)json_integer_value(number);
    *trial =
        (Trial){.is_done = true,
                .error = error ? memory_copy_text(error) : NULL,
                .refusal = refusal ? memory_copy_text(refusal) : NULL,
                .default_prompts = json_integer_value(json_object_get(record, "default_prompts"))};
    const bool ok =
        json_is_integer(number) && (error || (read_results(record, metrics, &trial->results) &&
                                              read_notes(record, "warnings", &trial->warnings) &&
                                              read_notes(record, "basis", &trial->basis)));
    if (!ok)
        trial_free(trial);
    return ok;
}
