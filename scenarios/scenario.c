#include "scenarios/scenario.h"

#include "base/input.h"
#include "base/input/variables.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "scenarios/deployment/server_flags.h"
#include "scenarios/deployment/service.h"
#include "scenarios/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *copy_if_any(const char *text) {
    return text ? memory_copy_text(text) : NULL;
}

void scenario_assign(Scenario *scenario, SectionKind kind, const char *section, const char *key,
                     const char *value, const char *origin) {
    const Assignment assignment = {kind, copy_if_any(section), memory_copy_text(key),
                                   memory_copy_text(value), memory_copy_text(origin)};
    *APPEND(scenario->assignments, scenario->count) = assignment;
}

void scenario_schedule(Scenario *scenario, const char *time, const char *changes,
                       const char *origin) {
    scenario_assign(scenario, SECTION_SCHEDULE, NULL, time, changes, origin);
}

void scenario_override(Scenario *scenario, const Scenario *overrides) {
    for (size_t i = 0; i < overrides->count; i++) {
        const Assignment *each = &overrides->assignments[i];
        scenario_assign(scenario, each->kind, each->section, each->key, each->value, each->origin);
    }
    for (size_t i = 0; i < overrides->section_count; i++)
        scenario_declare(scenario, overrides->sections[i].kind, overrides->sections[i].name);
    notes_add_all(&scenario->model_pools, &overrides->model_pools);
    scenario->spools = overrides->spools;
}

static bool check_section(const Scenario *scenario, SectionKind kind, const char *name,
                          Error *error) {
    if (kind != SECTION_WORKLOAD && kind != SECTION_POOL)
        return FAIL(error, "[%s] has no name; leave out '%s.'", section_names[kind], name);
    Suggestion suggestion = {.typed = name};
    bool names_any = false;
    for (size_t i = 0; i < scenario->section_count; i++) {
        const NamedSection *section = &scenario->sections[i];
        if (section->kind != kind)
            continue;
        if (text_equal(section->name, name))
            return true;
        names_any = true;
        suggestion_offer(&suggestion, section->name);
    }
    if (!names_any && text_equal(name, DEFAULT_SECTION))
        return true;
    suggestion_explain(&suggestion, section_names[kind], "Name a section that the scenario has",
                       error);
    return false;
}

static bool set_in(Scenario *scenario, const char *section, const char *name, const char *value,
                   const char *origin, const char *beside, Error *error);

void scenario_declare(Scenario *scenario, SectionKind kind, const char *name) {
    for (size_t i = 0; i < scenario->section_count; i++)
        if (scenario->sections[i].kind == kind && text_equal(scenario->sections[i].name, name))
            return;
    NamedSection *section = APPEND(scenario->sections, scenario->section_count);
    section->kind = kind;
    snprintf(section->name, sizeof section->name, "%s", name);
}

// A value that the file leaves open is an error only if nothing later takes its place.
static bool set_from_server(Scenario *scenario, const char *section, const Server *server,
                            const char *path, Error *error) {
    FOR_ENTRIES(each, &server->settings) {
        if (variable_left_in(each->value) && !text_equal(each->name, SERVER_FLAGS))
            scenario_assign(scenario, SECTION_POOL, section, each->name, each->value, each->place);
        else if (!set_in(scenario, section, each->name, each->value, each->place, path, error))
            return FAIL_AT(error, "%s", each->place);
    }
    return true;
}

static bool set_from_named_server(Scenario *scenario, const char *section,
                                  const DeployedService *service, const char *path, Error *error) {
    for (size_t i = 0; i < service->count; i++)
        if (text_equal(service->servers[i].name, section))
            return set_from_server(scenario, section, &service->servers[i], path, error);
    return FAIL(error,
                "%s has %zu servers, and none is called '%s'; name the pool after one, such as "
                "'%s', or give the file under [pool]",
                path, service->count, section, service->servers->name);
}

static bool add_pools(Scenario *scenario, const DeployedService *service, const char *path,
                      Error *error) {
    notes_free(&scenario->model_pools);
    for (const Server *each = service->servers; each < service->servers + service->count; each++) {
        Text pools = {0};
        if (service_list_entrances(service, each, &pools))
            notes_add(&scenario->model_pools, "%s", pools.chars);
        text_free(&pools);
        scenario_declare(scenario, SECTION_POOL, each->name);
        if (!set_from_server(scenario, each->name, each, path, error))
            return false;
    }
    return true;
}

static bool set_from_deployment(Scenario *scenario, const char *section, const char *path,
                                Error *error) {
    DeployedService service = {0};
    bool ok = service_read(&service, path, error);
    if (ok && (!section || service.count > 1))
        service_pair_phases(&service);
    notes_add_all(&scenario->warnings, &service.notes);
    if (ok && service.count == 1)
        ok = set_from_server(scenario, section, service.servers, path, error);
    else if (ok)
        ok = section ? set_from_named_server(scenario, section, &service, path, error)
                     : add_pools(scenario, &service, path, error);
    service_free(&service);
    return ok;
}

static bool set_in(Scenario *scenario, const char *section, const char *name, const char *value,
                   const char *origin, const char *beside, Error *error) {
    Setting setting;
    if (!settings_find(name, &setting, error) ||
        (section && !check_section(scenario, setting.section, section, error)))
        return false;
    if (text_equal(setting.field->name, "extends"))
        return FAIL(error,
                    "extends belongs in a scenario file; name the base as the scenario to run");
    char *placed = setting.field->type == FIELD_TYPE_PATH
                       ? path_of_setting(setting.field, value, beside)
                       : memory_copy_text(value);
    const bool is_vllm = text_equal(setting.field->name, VLLM_CONFIG) && placed[0];
    const bool ok = setting_check(&setting, placed, error) &&
                    (!is_vllm || set_from_deployment(scenario, section, placed, error));
    if (ok)
        scenario_assign(scenario, setting.section, section, setting.field->name, placed, origin);
    free(placed);
    return ok;
}

void error_drop_repeated_name(Error *error, const char *origin) {
    const size_t length = strcspn(error->message, ": ");
    if (!text_starts_with(origin, "--") || !text_starts_with(error->message + length, ": "))
        return;
    // "--power-cap", "--set NAME.power_cap=400W"
    const char *end = origin + strcspn(origin, "="), *start = end;
    while (start > origin + 2 && !strchr(" .", start[-1]))
        start--;
    char *named = text_format("%.*s", (int)(end - start), start);
    char *blamed = text_format("%.*s", (int)length, error->message);
    if (text_same_name(named, blamed))
        error_set(error, "%s", error->message + length + 2);
    free(named);
    free(blamed);
}

bool scenario_set(Scenario *scenario, const char *key, const char *value, const char *origin,
                  const char *beside, Error *error) {
    const char *dot = strchr(key, '.');
    char *section = dot ? text_format("%.*s", (int)(dot - key), key) : NULL;
    const bool ok = set_in(scenario, section, dot ? dot + 1 : key, value, origin, beside, error);
    free(section);
    if (!ok)
        error_drop_repeated_name(error, origin);
    return ok || FAIL_AT(error, "%s", origin);
}

const Assignment *scenario_find(const Scenario *scenario, SectionKind kind, const char *section,
                                const char *key) {
    for (size_t i = scenario->count; i-- > 0;) {
        const Assignment *each = &scenario->assignments[i];
        if (each->kind == kind && text_same_name(each->key, key) &&
            (!section || !each->section || text_equal(each->section, section)))
            return each;
    }
    return NULL;
}

static bool spool_path(Spools *spools, const char *path, Error *error) {
    for (size_t i = 0; i < spools->count; i++)
        if (text_equal(spools->items[i].path, path))
            return true;
    int file = -1;
    if (!input_spool(path, &file, error))
        return false;
    if (file >= 0)
        *APPEND(spools->items, spools->count) = (struct Spool){memory_copy_text(path), file};
    return true;
}

bool scenario_spool(Scenario *scenario, Spools *spools, Error *error) {
    scenario->spools = spools;
    for (size_t i = 0; i < scenario->count; i++) {
        const Assignment *each = &scenario->assignments[i];
        if (each->kind != SECTION_WORKLOAD || !text_equal(each->key, "trace") || !each->value[0])
            continue;
        const bool is_overridden =
            each->section ? scenario_find(scenario, each->kind, each->section, each->key) != each
                          : !scenario->section_count &&
                                scenario_find(scenario, each->kind, NULL, each->key) != each;
        if (!is_overridden && !spool_path(spools, each->value, error))
            return FAIL_AT(error, "%s", each->origin);
    }
    return true;
}

void spools_free(Spools *spools) {
    for (size_t i = 0; i < spools->count; i++) {
        free(spools->items[i].path);
        close(spools->items[i].file);
    }
    free(spools->items);
    *spools = (Spools){0};
}

Scenario scenario_copy(const Scenario *scenario) {
    Scenario copy = {.name = copy_if_any(scenario->name), .spools = scenario->spools};
    for (size_t i = 0; i < scenario->count; i++) {
        const Assignment *each = &scenario->assignments[i];
        scenario_assign(&copy, each->kind, each->section, each->key, each->value, each->origin);
    }
    for (size_t i = 0; i < scenario->section_count; i++)
        *APPEND(copy.sections, copy.section_count) = scenario->sections[i];
    notes_add_all(&copy.model_pools, &scenario->model_pools);
    notes_add_all(&copy.files, &scenario->files);
    notes_add_all(&copy.warnings, &scenario->warnings);
    return copy;
}

void scenario_free(Scenario *scenario) {
    for (size_t i = 0; i < scenario->count; i++) {
        const Assignment *each = &scenario->assignments[i];
        free(each->section);
        free(each->key);
        free(each->value);
        free(each->origin);
    }
    free(scenario->assignments);
    free(scenario->sections);
    free(scenario->name);
    notes_free(&scenario->model_pools);
    notes_free(&scenario->files);
    notes_free(&scenario->warnings);
    *scenario = (Scenario){0};
}
