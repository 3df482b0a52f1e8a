#include "studies/sweep/subject.h"

#include "studies/run/run_document.h"
#include "studies/trials/fingerprint.h"
#include "studies/trials/run_data.h"

#include <stdlib.h>
#include <string.h>

// Whether the assignment decides a setting at every point. A vLLM file has already become others.
static bool is_in_force(const Scenario *scenario, const Grid *grid, const Assignment *given,
                        Setting *setting) {
    for (const Assignment *later = given + 1; later < scenario->assignments + scenario->count;
         later++)
        if (later->kind == given->kind && text_equal(later->key, given->key) &&
            (!later->section || (given->section && text_equal(later->section, given->section))))
            return false;
    Error unused;
    return given->kind < SECTION_SCHEDULE && !grid_overrides(grid, given) &&
           !text_equal(given->key, VLLM_CONFIG) && settings_find(given->key, setting, &unused);
}

static char *full_key(const Assignment *given) {
    return given->section ? text_format("%s.%s", given->section, given->key)
                          : text_format("%s", given->key);
}

static void put_given(json_t *subject, const Scenario *scenario, const Grid *grid) {
    json_t *settings = json_object();
    Text schedule = {0};
    for (size_t i = 0; i < scenario->count; i++) {
        const Assignment *given = &scenario->assignments[i];
        Setting setting;
        if (given->kind == SECTION_SCHEDULE)
            text_add(&schedule, "%s%s %s", schedule.length ? "; " : "", given->key, given->value);
        if (!is_in_force(scenario, grid, given, &setting) ||
            grid_may_override(grid, scenario, given))
            continue;
        SettingValue value = setting_value(setting.field, given->value);
        char *key = full_key(given);
        json_put(settings, key, json_from_value(&value));
        setting_value_free(&value);
        free(key);
    }
    json_put(subject, "settings", settings);
    json_put(subject, "schedule", json_from_text(text_chars(&schedule)));
    text_free(&schedule);
}

// The scenario itself, or failing that the first point that makes sense of it.
static bool resolve_any(const Scenario *scenario, const Grid *grid, SimConfig *config) {
    enum { MOST_ATTEMPTS = 1000 };
    Error unused;
    bool ok = scenario_resolve(scenario, false, config, NULL, &unused);
    for (size_t point = 0; !ok && point < grid_size(grid) && point < MOST_ATTEMPTS; point++) {
        Scenario copy = scenario_copy(scenario);
        ok = grid_apply(grid, point, &copy, &unused) &&
             scenario_resolve(&copy, false, config, NULL, &unused);
        scenario_free(&copy);
    }
    return ok;
}

static json_t *json_from_audit(const SimConfig *config) {
    Document document = {0};
    document_add_audit(&document, config);
    json_t *audit = json_array();
    char buffer[48];
    for (size_t i = 0; i < document.audit.cell_count; i++)
        json_array_append_new(audit, json_from_text(cell_shown(&document.audit.cells[i], buffer)));
    document_free(&document);
    return audit;
}

static bool varies_hardware(const Grid *grid) {
    for (size_t i = 0; i < grid->count; i++) {
        const char *name = grid->variations[i].setting.field->name;
        if (text_equal(name, "gpu") || text_equal(name, "engine"))
            return true;
    }
    return false;
}

json_t *subject_describe(const Scenario *scenario, const Grid *grid) {
    json_t *subject = json_object();
    const Assignment *title = scenario_find(scenario, SECTION_SCENARIO, NULL, "title");
    json_put(subject, "title", json_from_text(title ? title->value : ""));
    put_given(subject, scenario, grid);
    SimConfig config;
    if (resolve_any(scenario, grid, &config)) {
        if (!varies_hardware(grid))
            json_put(subject, "basis", json_from_basis(&config));
        json_put(subject, "audit", json_from_audit(&config));
        config_free(&config);
    }
    Notes warnings = {0};
    grid_note_overrides(grid, scenario, &warnings);
    json_put(subject, "warnings", json_from_notes(&warnings));
    notes_free(&warnings);
    return subject;
}

static bool hash_value(const Setting *setting, const SettingValue *value, const Spools *spools,
                       uint64_t *hash, Error *error) {
    if (text_equal(setting->field->name, "trace"))
        return fingerprint_path(value->text, spools, hash, error);
    if (value->path)
        return setting_names_catalog_entry(setting->field) ||
               fingerprint_path(value->text, NULL, hash, error);
    *hash = hash_text(*hash, value->text);
    return true;
}

// Summed, so that the order of the flags makes no difference.
static bool hash_given(const Scenario *scenario, const Grid *grid, uint64_t *sum, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < scenario->count; i++) {
        const Assignment *given = &scenario->assignments[i];
        uint64_t hash = HASH_START;
        Setting setting;
        hash = hash_text(hash, given->section ? given->section : "");
        hash = hash_text(hash, given->key);
        if (given->kind == SECTION_SCHEDULE) {
            hash = hash_text(hash, given->value);
            *sum += hash;
        } else if (is_in_force(scenario, grid, given, &setting)) {
            SettingValue value = setting_value(setting.field, given->value);
            ok = hash_value(&setting, &value, scenario->spools, &hash, error);
            setting_value_free(&value);
            *sum += hash;
        }
    }
    return ok;
}

bool subject_fingerprint(const Scenario *scenario, const Grid *grid, uint64_t *hash, Error *error) {
    *hash = HASH_START;
    bool ok = hash_given(scenario, grid, hash, error);
    for (size_t i = 0; i < scenario->section_count; i++)
        *hash = hash_text(*hash, scenario->sections[i].name);
    for (const Variation *each = grid->variations; each != grid->variations + grid->count; each++) {
        *hash = hash_text(*hash, each->key);
        for (size_t i = 0; ok && i < each->count; i++)
            ok = hash_value(&each->setting, &each->values[i], scenario->spools, hash, error);
    }
    return ok;
}
