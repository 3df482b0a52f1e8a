#include "studies/check/record.h"

#include "models/catalog.h"
#include "studies/trials/fingerprint.h"
#include "studies/trials/run_data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_line(json_t *lines, const Assignment *line) {
    json_array_append_new(
        lines, json_pack("[oo]", json_from_text(line->key), json_from_text(line->value)));
}

static void put_gate(json_t *record, const Scenario *scenario, const Rules *rules) {
    json_t *expect = json_array(), *tolerance = json_array();
    for (size_t i = 0; i < rules->expectation_count; i++)
        add_line(expect, rules->expectations[i].line);
    for (size_t i = 0; i < scenario->count; i++)
        if (scenario->assignments[i].kind == SECTION_TOLERANCE)
            add_line(tolerance, &scenario->assignments[i]);
    json_put(record, section_names[SECTION_EXPECT], expect);
    json_put(record, section_names[SECTION_TOLERANCE], tolerance);
}

void record_gate(const json_t *record, Scenario *lines) {
    for (SectionKind kind = SECTION_EXPECT; kind <= SECTION_TOLERANCE; kind++) {
        json_t *stored = json_object_get(record, section_names[kind]);
        const char *key = NULL, *value = NULL;
        for (size_t i = 0; i < json_array_size(stored); i++)
            if (json_unpack(json_array_get(stored, i), "[ss]", &key, &value) == 0)
                scenario_assign(lines, kind, NULL, key, value, "the earlier scenario");
    }
}

static void put_given(json_t *record, const Scenario *scenario) {
    Notes names = {0};
    for (const Assignment *each = scenario->assignments;
         each != scenario->assignments + scenario->count; each++)
        if (each->kind <= SECTION_SCHEDULE)
            notes_add(&names, "%s", each->kind == SECTION_SCHEDULE ? "schedule" : each->key);
    json_put(record, "given", json_from_notes(&names));
    notes_free(&names);
}

bool record_gives(const json_t *record, const char *name) {
    const json_t *names = json_object_get(record, "given");
    for (size_t i = 0; json_is_string(json_array_get(names, i)); i++)
        if (text_equal(json_string_value(json_array_get(names, i)), name))
            return true;
    return false;
}

// Reports leave out a lone pool or priority, but [tolerance] may name one.
static void put_metrics(json_t *record, const Trial *trial, const Rules *rules) {
    json_t *metrics = json_object();
    MetricList list = {0};
    metric_list_add_results(&list, &trial->results);
    for (size_t i = 0; i < rules->tolerance_count; i++)
        metric_list_add(&list, rules->tolerances[i].metric);
    for (size_t i = 0; i < list.count; i++)
        json_put(metrics, metric_name(&list.items[i]).chars,
                 json_from_number(trial_metric(trial, &list.items[i])));
    metric_list_free(&list);
    json_put(record, "metrics", metrics);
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

// Traces, cards, models and engines are hashed apart.
static bool put_file(json_t *files, const char *key, const char *path, Error *error) {
    const Field *field = field_of_key(key);
    uint64_t hash = HASH_START;
    if (text_equal(field->name, "trace") || setting_names_catalog_entry(field))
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

static void put_build(json_t *record, const SimConfig *config) {
    NumberText release = program_version();
    release.chars[strcspn(release.chars, "+")] = '\0';
    json_put(record, "version", json_string(release.chars));
    json_put(record, "catalog", json_string(fingerprint_text(catalog_hash()).chars));
    fingerprint_put_physics(record);
    json_put(record, "resolved", fingerprint_catalog_entries(config));
}

static json_t *json_from_unknown_releases(const SimConfig *config) {
    json_t *releases = json_object();
    for (const PoolConfig *pool = config->pools; pool < config->pools + config->pool_count; pool++)
        if (pool->unknown_release[0])
            json_put(releases, pool->name, json_from_text(pool->unknown_release));
    return releases;
}

// The scheduled changes, from the first, that come before the run ends.
static size_t count_changes_made(const SimConfig *config, const Trial *trial) {
    const double end_s = config->run.warmup_s + trial_value(trial, METRIC_DURATION);
    size_t count = 0;
    while (count < config->change_count &&
           (config->run.steady_state || ticks_to_s(config->changes[count].at) < end_s))
        count++;
    return count;
}

json_t *record_new(const Scenario *scenario, const Trial *trial, Error *error) {
    SimConfig config;
    if (!scenario_resolve(scenario, false, &config, NULL, error))
        return NULL;
    json_t *record = json_object();
    put_build(record, &config);
    const bool ok = put_traces(record, &config, scenario->spools, error) &&
                    put_settings(record, &config, error);
    // A fault in the rules is reported when they are applied.
    Rules rules;
    rules_read(scenario, &rules, &(Error){0});
    put_given(record, scenario);
    put_gate(record, scenario, &rules);
    put_metrics(record, trial, &rules);
    json_put(record, "random", json_boolean(config_is_random(&config)));
    json_put(record, "unknown_releases", json_from_unknown_releases(&config));
    json_put(record, "starts", json_boolean(!trial->refusal));
    json_put(record, "changes_made", json_integer((json_int_t)count_changes_made(&config, trial)));
    rules_free(&rules);
    config_free(&config);
    if (!ok)
        json_decref(record);
    return ok ? record : NULL;
}

bool record_is_of_first_release(const json_t *record) {
    return !json_object_get(record, "resolved");
}

static double number_of(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double record_metric(const json_t *record, const MetricPath *path) {
    return number_of(json_object_get(json_object_get(record, "metrics"), metric_name(path).chars));
}

void record_parts(const json_t *record, PartKind kind, Notes *names) {
    json_t *metrics = json_object_get(record, "metrics");
    const char *key = NULL;
    const json_t *offered = NULL;
    json_object_foreach(metrics, key, offered) {
        MetricPath path;
        if (text_ends_with(key, metric_table[METRIC_OFFERED].name) &&
            metric_path_parse(key, &path, &(Error){0}) && path.part[0] && path.kind == kind &&
            (kind != PART_PRIORITY || number_of(offered) > 0))
            notes_add(names, "%s", path.part);
    }
    if (!names->count)
        notes_add(names, "%s", kind == PART_PRIORITY ? "high" : DEFAULT_SECTION);
}

// A lone section's settings go without its name.
const json_t *record_setting(const json_t *record, const char *section, const char *name) {
    const json_t *settings = json_object_get(record, "settings");
    char *key = text_format("%s.%s", section ? section : "", name);
    const json_t *value = json_object_get(settings, key);
    free(key);
    return value ? value : json_object_get(settings, name);
}

bool record_is_random(const json_t *record) {
    return !json_is_false(json_object_get(record, "random"));
}

int64_t record_seed(const json_t *record) {
    return json_integer_value(record_setting(record, NULL, "seed"));
}

void record_put_seeds(json_t *record, const MetricList *metrics, const Trial *const *trials,
                      size_t count) {
    json_t *seeds = json_object();
    for (const MetricPath *path = metrics->items; path != metrics->items + metrics->count; path++) {
        json_t *series = json_array();
        bool applies = false;
        for (size_t i = 0; i < count; i++) {
            applies |= !isnan(trial_metric(trials[i], path));
            json_array_append_new(series, json_from_number(trial_metric(trials[i], path)));
        }
        if (applies)
            json_put(seeds, metric_name(path).chars, json_incref(series));
        json_decref(series);
    }
    json_put(record, "seeds", seeds);
}

size_t record_seed_count(const json_t *record) {
    void *first = json_object_iter(json_object_get(record, "seeds"));
    return json_array_size(json_object_iter_value(first));
}

bool record_series(const json_t *record, const MetricPath *path, size_t count, double *values) {
    const json_t *series =
        json_object_get(json_object_get(record, "seeds"), metric_name(path).chars);
    for (size_t i = 0; i < count; i++)
        values[i] = series ? number_of(json_array_get(series, i)) : record_metric(record, path);
    return json_array_size(series) >= count || !record_is_random(record);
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
