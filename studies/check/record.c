#include "studies/check/record.h"

#include "models/catalog.h"
#include "studies/check/rules.h"
#include "studies/run/run_data.h"
#include "studies/trials/fingerprint.h"

#include <math.h>
#include <string.h>

// Reports leave out a lone pool or priority, but [tolerance] may name one.
static void add_guarded(const Scenario *scenario, MetricList *list) {
    Rules rules;
    Error unused;
    rules_read(scenario, &rules, &unused);
    for (size_t i = 0; i < rules.tolerance_count; i++)
        metric_list_add(list, rules.tolerances[i].metric);
    rules_free(&rules);
}

static json_t *json_from_flat_metrics(const Scenario *scenario, const Trial *trial) {
    json_t *metrics = json_object();
    MetricList list = {0};
    metric_list_add_results(&list, &trial->results);
    add_guarded(scenario, &list);
    for (size_t i = 0; i < list.count; i++)
        json_put(metrics, metric_name(&list.items[i]).chars,
                 json_from_number(trial_metric(trial, &list.items[i])));
    metric_list_free(&list);
    return metrics;
}

static bool put_traces(json_t *record, const SimConfig *config, const Spools *spools,
                       Error *error) {
    json_t *traces = json_object();
    json_put(record, "traces", traces);
    for (size_t i = 0; i < config->tenant_count; i++) {
        const TenantConfig *tenant = &config->tenants[i];
        uint64_t hash = HASH_START;
        if (!tenant->workload.trace[0])
            continue;
        if (!fingerprint_path(tenant->workload.trace, spools, &hash, error))
            return false;
        json_put(traces, tenant->name, json_string(fingerprint_text(hash).chars));
    }
    return true;
}

// A trace is hashed apart. A vLLM file only gives settings, which are what a check judges.
static bool put_file(json_t *files, const char *key, const char *path, Error *error) {
    const char *name = field_of_key(key)->name;
    uint64_t hash = HASH_START;
    if (text_equal(name, "trace") || text_equal(name, VLLM_CONFIG) ||
        setting_names_catalog_entry(field_of_key(key)))
        return true;
    if (!fingerprint_path(path, NULL, &hash, error))
        return false;
    json_put(files, key, json_string(fingerprint_text(hash).chars));
    return true;
}

// A file is named without its folder, which depends on where the check is run from.
static bool put_setting(json_t *record, const char *key, json_t *value, Error *error) {
    const Field *field = json_is_string(value) ? field_of_key(key) : NULL;
    SettingValue given = field ? setting_value(field, json_string_value(value)) : (SettingValue){0};
    json_t *settings = json_object_get(record, "settings");
    if (given.path)
        json_put(settings, key,
                 json_from_text(
                     path_base_name(text_ends_with(given.text, "/") ? given.path : given.text)));
    else if (!json_is_null(value))
        json_put(settings, key, json_incref(value));
    const bool ok =
        !given.path || put_file(json_object_get(record, "files"), key, given.text, error);
    setting_value_free(&given);
    return ok;
}

static bool put_settings(json_t *record, const SimConfig *config, Error *error) {
    json_t *all = json_from_settings(config), *value = NULL;
    const char *key = NULL;
    bool ok = true;
    json_put(record, "files", json_object());
    json_put(record, "settings", json_object());
    json_object_foreach(all, key, value) {
        ok = ok && put_setting(record, key, value, error);
    }
    json_decref(all);
    return ok;
}

json_t *record_new(const Scenario *scenario, const Trial *trial, Error *error) {
    SimConfig config;
    if (!scenario_resolve(scenario, false, &config, NULL, error))
        return NULL;
    NumberText release = program_version();
    release.chars[strcspn(release.chars, "+")] = '\0';
    json_t *record = json_object();
    json_put(record, "version", json_string(release.chars));
    json_put(record, "catalog", json_string(fingerprint_text(catalog_hash()).chars));
    fingerprint_put_physics(record);
    json_put(record, "resolved", fingerprint_catalog_entries(&config));
    const bool ok = put_traces(record, &config, scenario->spools, error) &&
                    put_settings(record, &config, error);
    json_put(record, "metrics", json_from_flat_metrics(scenario, trial));
    config_free(&config);
    if (!ok)
        json_decref(record);
    return ok ? record : NULL;
}

double record_metric(const json_t *record, const MetricPath *path) {
    const json_t *value =
        json_object_get(json_object_get(record, "metrics"), metric_name(path).chars);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

// Naming another file is a change of setting, and is judged like any other.
static void describe_edited(const json_t *before, const json_t *now, const char *part, Text *text) {
    json_t *files = json_object_get(before, part);
    const json_t *settings = json_object_get(now, "settings"), *hash = NULL;
    const char *key = NULL;
    json_object_foreach(files, key, hash) {
        const char *name = json_string_value(json_object_get(settings, key));
        if (name && !json_differ_in(json_object_get(before, "settings"), settings, key) &&
            json_object_get(json_object_get(now, part), key) &&
            json_differ_in(files, json_object_get(now, part), key))
            text_add(text, "%sanother version of %s", text->length ? " and " : "", name);
    }
}

void record_describe_origins(const json_t *before, const json_t *now, Text *text) {
    if (json_differ_in(before, now, "version"))
        text_add(text, "another version of fleetwatt (%s)",
                 json_string_value(json_object_get(before, "version")));
    if (fingerprint_physics(before) != fingerprint_physics(now))
        text_add(text, "%sanother revision of the physics", text->length ? " and " : "");
    if (!json_object_get(before, "resolved") && json_differ_in(before, now, "catalog"))
        text_add(text, "%sanother catalog of cards and models", text->length ? " and " : "");
    if (json_differ_in(before, now, "traces"))
        text_add(text, "%sanother trace", text->length ? " and " : "");
    describe_edited(before, now, "files", text);
    describe_edited(before, now, "resolved", text);
}

bool record_is_whole(const json_t *record) {
    json_t *metrics = json_object_get(record, "metrics");
    const json_t *value = NULL;
    const char *key = NULL;
    json_object_foreach(metrics, key, value) {
        if (!json_is_number(value) && !json_is_null(value))
            return false;
    }
    return json_object_size(metrics) && json_is_string(json_object_get(record, "version")) &&
           json_is_string(json_object_get(record, "catalog")) &&
           json_is_object(json_object_get(record, "traces")) &&
           json_is_object(json_object_get(record, "settings"));
}
