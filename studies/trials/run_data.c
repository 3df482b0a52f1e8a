#include "studies/trials/run_data.h"

#include "models/basis.h"
#include "studies/trials/later_columns.h"

#include <math.h>
#include <stdlib.h>

bool part_is_listed(const Results *results, const Part *part) {
    if (part->kind != PART_PRIORITY)
        return !text_equal(part->name, DEFAULT_SECTION) || results->part_count > 2 + PRIORITY_COUNT;
    return results->parts[results->part_count - 1].metrics.of[METRIC_OFFERED] > 0;
}

// Calls `visit` with each metric's full name. A part leaves out those that no such part has.
typedef void MetricVisitor(void *user, const char *name, double value);

static void visit_metrics(const Results *results, MetricVisitor *visit, void *user) {
    for (int id = 0; id < METRIC_COUNT; id++)
        visit(user, metric_table[id].name, results->metrics.of[id]);
    for (const Part *part = results->parts; part < results->parts + results->part_count; part++) {
        for (int id = 0; id < METRIC_COUNT && part_is_listed(results, part); id++) {
            char *name = text_format("%s.%s.%s", part_kind_names[part->kind], part->name,
                                     metric_table[id].name);
            if (id <= METRIC_GPU_J_PER_REQUEST || !isnan(part->metrics.of[id]))
                visit(user, name, part->metrics.of[id]);
            free(name);
        }
    }
}

static void put_metric(void *object, const char *name, double value) {
    json_put_path(object, name, json_from_number(value));
}

void json_put_metrics(json_t *object, const Results *results) {
    visit_metrics(results, put_metric, object);
}

static json_t *json_from_field(const Field *field, const void *object) {
    if (!field_is_set(field, object))
        return json_null();
    Text text = {0};
    field_format(field, object, &text);
    const double number = field_number(field, object);
    json_t *value = NULL;
    if (field->type == FIELD_TYPE_BOOL || field->choices == toggle_names)
        value = json_boolean(text_equal(text_chars(&text), "true"));
    else if (isfinite(number) && !text_ends_with(text_chars(&text), "%"))
        value = json_from_number(number);
    else
        value = json_from_text(text_chars(&text));
    text_free(&text);
    return value;
}

static void describe_change(const SimConfig *config, const Change *change, Text *text) {
    text_add(text, "%ss ", number_exact(ticks_to_s(change->at)).chars);
    change_format(config, change, text);
}

void describe_changes(const SimConfig *config, Text *text) {
    for (size_t i = 0; i < config->change_count; i++) {
        text_add(text, "%s", i ? "; " : "");
        describe_change(config, &config->changes[i], text);
    }
}

static json_t *json_from_schedule(const SimConfig *config) {
    json_t *schedule = json_array();
    for (size_t i = 0; i < config->change_count; i++) {
        Text text = {0};
        describe_change(config, &config->changes[i], &text);
        json_array_append_new(schedule, json_from_text(text_chars(&text)));
        text_free(&text);
    }
    return schedule;
}

static void put_parameters(const SimConfig *config, const PoolConfig *pool, json_t *settings) {
    const bool is_named = config->pool_count > 1;
    for (size_t i = 0; i < pool->script.parameter_count; i++) {
        const Parameter *parameter = &pool->script.parameters[i];
        const Field field = parameter_field(parameter);
        char *key = text_format("%s%s" SCRIPT_PREFIX "%s", is_named ? pool->name : "",
                                is_named ? "." : "", field.name);
        json_put(settings, key, json_from_field(&field, parameter));
        free(key);
    }
}

json_t *json_from_settings(const SimConfig *config) {
    json_t *settings = json_object();
    for (Setting setting = {0}; settings_next(&setting);) {
        const size_t count = config_section_count(config, setting.section);
        for (size_t i = 0; i < count; i++) {
            const void *object =
                setting_object(&setting, config_section(config, setting.section, i));
            if (!object || text_equal(setting.field->name, "extends"))
                continue;
            char *key = count > 1
                            ? text_format("%s.%s", config_section_name(config, setting.section, i),
                                          setting.field->name)
                            : text_format("%s", setting.field->name);
            json_put(settings, key, json_from_field(setting.field, object));
            free(key);
        }
    }
    for (size_t i = 0; i < config->pool_count; i++)
        put_parameters(config, &config->pools[i], settings);
    if (config->change_count)
        json_put(settings, "schedule", json_from_schedule(config));
    return settings;
}

static json_t *json_from_errors(ErrorCase errors) {
    const Misfit *misfit = &errors.misfit;
    if (!errors.rows)
        return json_null();
    json_t *error = json_object();
    json_put(error, "cross_validated", json_boolean(errors.left_out != LEFT_OUT_NOTHING));
    json_put(error, "left_out", json_from_text(left_out_names[errors.left_out]));
    json_put(error, "kind", json_from_text(model_kind_names[errors.kind]));
    json_put(error, "rows", json_integer(errors.rows));
    json_put(error, "labs", json_integer(errors.labs));
    json_put_path(error, "time.median", json_from_number(misfit->time_median));
    json_put_path(error, "time.p90", json_from_number(misfit->time_p90));
    json_put_path(error, "energy.median", json_from_number(misfit->energy_median));
    json_put_path(error, "energy.p90", json_from_number(misfit->energy_p90));
    return error;
}

static json_t *json_from_deployment(const Deployment *deployment) {
    json_t *basis = json_object();
    json_put(basis, "gpu", json_from_text(deployment->gpu.name));
    json_put(basis, "timing", json_from_text(basis_names[deployment->gpu.timing_basis]));
    json_put(basis, "power", json_from_text(basis_names[deployment->gpu.power_basis]));
    json_put(basis, "clock_response", json_from_text(basis_names[deployment->gpu.clock_basis]));
    json_put(basis, "engine", json_from_text(deployment->engine.name));
    json_put(basis, "engine_version", json_from_text(deployment->engine.version));
    json_put(basis, "error", json_from_errors(basis_errors(deployment)));
    return basis;
}

json_t *json_from_basis(const SimConfig *config) {
    if (config->pool_count == 1)
        return json_from_deployment(&config->pools[0].deployment);
    json_t *basis = json_object(), *pools = json_object();
    for (size_t i = 0; i < config->pool_count; i++)
        json_put(pools, config->pools[i].name, json_from_deployment(&config->pools[i].deployment));
    json_put(basis, "pool", pools);
    return basis;
}

void notes_add_basis(Notes *basis, const SimConfig *config) {
    for (size_t i = 0; i < config->pool_count; i++) {
        Text text = {0};
        basis_describe(&config->pools[i].deployment, &text);
        notes_add(basis, "%s", text_chars(&text));
        text_free(&text);
    }
}

json_t *json_from_run(const Run *run) {
    json_t *report = json_new_report();
    json_put_metrics(report, &run->results);
    json_put(report, "settings", json_from_settings(&run->config));
    json_put(report, "basis", json_from_basis(&run->config));
    return report;
}

static void add_metric_cell(void *table, const char *name, double value) {
    table_add_column(table, "%s", name);
    table_add_number(table, value);
}

static void add_schedule_cell(const SimConfig *config, Table *table) {
    Text text = {0};
    describe_changes(config, &text);
    table_add_column(table, "%s", section_names[SECTION_SCHEDULE]);
    table_add_text(table, "%s", text_chars(&text));
    text_free(&text);
}

void run_fill_csv(const Run *run, Table *table) {
    json_t *settings = json_from_settings(&run->config), *value = NULL;
    const char *key = NULL;
    json_object_foreach(settings, key, value) {
        if (json_is_null(value) || json_is_array(value))
            continue;
        table_add_column(table, "%s", key);
        if (json_is_number(value))
            table_add_number(table, json_number_value(value));
        else
            table_add_text(table, "%s",
                           json_is_string(value) ? json_string_value(value)
                                                 : toggle_names[json_is_true(value)]);
    }
    json_decref(settings);
    if (run->config.change_count)
        add_schedule_cell(&run->config, table);
    visit_metrics(&run->results, add_metric_cell, table);
    later_columns_put_last(table, 0);
}
