#include "scenarios/resolve.h"

#include "base/input/variables.h"
#include "base/memory.h"
#include "scenarios/deployment/server_flags.h"
#include "scenarios/script_settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Scenario *scenario;
    SimConfig *config;
    bool endless;
    Notes *warnings;
    Error *error;
} Resolver;

// One stage of the work on one section. Its error begins with the setting at fault.
typedef bool Stage(const Resolver *resolver, size_t index, Notes *notes);

static void add_section(SimConfig *config, SectionKind kind, const char *name) {
    char *target = kind == SECTION_POOL ? APPEND(config->pools, config->pool_count)->name
                                        : APPEND(config->tenants, config->tenant_count)->name;
    snprintf(target, NAME_SIZE, "%s", name);
}

static void add_sections(const Scenario *scenario, SimConfig *config) {
    for (size_t i = 0; i < scenario->section_count; i++)
        add_section(config, scenario->sections[i].kind, scenario->sections[i].name);
    if (!config->tenant_count)
        add_section(config, SECTION_WORKLOAD, DEFAULT_SECTION);
    if (!config->pool_count)
        add_section(config, SECTION_POOL, DEFAULT_SECTION);
}

// A deployment file with several models, under a workload that chooses none of them.
static bool gives_each_model_a_workload(const Scenario *scenario) {
    for (size_t i = 0; i < scenario->section_count; i++)
        if (scenario->sections[i].kind == SECTION_WORKLOAD)
            return false;
    return scenario->model_pools.count > 1 &&
           !scenario_find(scenario, SECTION_WORKLOAD, NULL, "pool");
}

static Scenario with_a_workload_for_each_model(const Scenario *scenario) {
    Scenario copy = scenario_copy(scenario);
    for (size_t i = 0; i < scenario->model_pools.count; i++) {
        const char *pools = scenario->model_pools.items[i];
        char *name = text_format("%.*s", (int)strcspn(pools, " "), pools);
        scenario_declare(&copy, SECTION_WORKLOAD, name);
        scenario_assign(&copy, SECTION_WORKLOAD, name, "pool", pools, VLLM_CONFIG);
        free(name);
    }
    notes_add(&copy.warnings, "Each of the %zu models gets the whole workload; `pool` picks one.",
              scenario->model_pools.count);
    return copy;
}

static bool check_has_value(const Assignment *given, Error *error) {
    const bool may_be_open =
        given && given->kind == SECTION_POOL && !text_equal(given->key, SERVER_FLAGS);
    const char *variable = may_be_open ? variable_left_in(given->value) : NULL;
    return !variable ||
           FAIL(error,
                "the file gives the variable %.*s no value, and this environment's is not used; "
                "set %s yourself",
                (int)variable_name_length(variable + 2), variable + 2, given->key);
}

// Policies' settings come last in the table, so each finds its policy already chosen.
static bool bind_setting(const Resolver *resolver, const Setting *setting) {
    const SimConfig *config = resolver->config;
    const char *key = setting->field->name;
    bool is_used = false;
    for (size_t i = 0; i < config_section_count(config, setting->section); i++) {
        const Assignment *given =
            scenario_find(resolver->scenario, setting->section,
                          config_section_name(config, setting->section, i), key);
        void *object = setting_object(setting, config_section(config, setting->section, i));
        if (object &&
            !(check_has_value(given, resolver->error) &&
              field_parse(setting->field, given ? given->value : "", object, resolver->error)))
            return FAIL_AT(resolver->error, "%s: %s", given ? given->origin : "default", key);
        is_used |= object && given;
    }
    if (setting->policy && !is_used &&
        scenario_find(resolver->scenario, setting->section, NULL, key))
        notes_add(resolver->warnings, "%s has no effect without %s = %s.", key,
                  policy_kind_names[setting->policy->kind], setting->policy->name);
    return true;
}

static bool place_error(const Resolver *resolver, SectionKind kind, size_t index) {
    Error *error = resolver->error;
    const char *name = config_section_name(resolver->config, kind, index);
    char key[NAME_SIZE];
    snprintf(key, sizeof key, "%.*s", (int)strcspn(error->message, ":"), error->message);
    const Assignment *given = scenario_find(resolver->scenario, kind, name, key);
    if (given)
        error_drop_repeated_name(error, given->origin);
    if (config_section_count(resolver->config, kind) > 1)
        error_prefix(error, "[%s %s]", section_names[kind], name);
    if (given || resolver->scenario->name)
        error_prefix(error, "%s", given ? given->origin : resolver->scenario->name);
    return false;
}

static bool for_each(const Resolver *resolver, SectionKind kind, Stage *stage) {
    const size_t count = config_section_count(resolver->config, kind);
    for (size_t i = 0; i < count; i++) {
        Notes notes = {0};
        const bool ok = stage(resolver, i, &notes);
        for (size_t note = 0; note < notes.count; note++) {
            if (count == 1)
                notes_add(resolver->warnings, "%s", notes.items[note]);
            else
                notes_add(resolver->warnings, "[%s %s] %s", section_names[kind],
                          config_section_name(resolver->config, kind, i), notes.items[note]);
        }
        notes_free(&notes);
        if (!ok)
            return place_error(resolver, kind, i);
    }
    return true;
}

static bool check_run(const Resolver *resolver, size_t index, Notes *notes) {
    (void)index, (void)notes;
    const RunConfig *run = &resolver->config->run;
    return !run->steady_state || run->warmup_s == 0 ||
           FAIL(resolver->error,
                "warmup: steady_state chooses its own warm-up; keep one of the two");
}

static bool resolve_workload(const Resolver *resolver, size_t index, Notes *notes) {
    Workload *workload = &resolver->config->tenants[index].workload;
    const Spools *spools = resolver->scenario->spools;
    workload->trace_spool = -1;
    workload->trace_store = spools ? spools->traces : NULL;
    for (size_t i = 0; spools && i < spools->count; i++)
        if (text_equal(spools->items[i].path, workload->trace))
            workload->trace_spool = spools->items[i].file;
    return workload_resolve(workload, resolver->endless || resolver->config->run.steady_state,
                            notes, resolver->error);
}

static void note_unmodelled_flags(const PoolConfig *pool, Notes *notes) {
    Notes flags = {0};
    Text list = {0};
    server_flags_unmodelled(pool->server_flags, &flags);
    for (size_t i = 0; i < flags.count; i++)
        text_add(&list, "%s%.80s", i ? ", " : "", flags.items[i]);
    if (flags.count)
        notes_add(notes, "These flags of the server are not modelled: %s.", list.chars);
    text_free(&list);
    notes_free(&flags);
}

static bool resolve_pool(const Resolver *resolver, size_t index, Notes *notes) {
    note_unmodelled_flags(&resolver->config->pools[index], notes);
    return pool_resolve(&resolver->config->pools[index], notes, resolver->error);
}

static bool link_pool(const Resolver *resolver, size_t index, Notes *notes) {
    (void)notes;
    return pool_link(resolver->config, index, resolver->error);
}

static bool link_tenant(const Resolver *resolver, size_t index, Notes *notes) {
    (void)notes;
    return tenant_link(resolver->config, index, resolver->error);
}

static bool finish_pool(const Resolver *resolver, size_t index, Notes *notes) {
    return pool_finish(resolver->config, index, notes, resolver->error);
}

static bool resolve_site(const Resolver *resolver, size_t index, Notes *notes) {
    (void)index;
    return site_resolve(resolver->config, notes, resolver->error);
}

static bool add_changes(SimConfig *config, const char *time, char *changes, Error *error) {
    double seconds = 0;
    if (!quantity_parse(time, UNIT_SECONDS, &seconds, error))
        return false;
    if (seconds < 0 || seconds > LONGEST_RUN_S)
        return FAIL(error, "%s is out of range; give a time from 0 to %dd", time,
                    LONGEST_RUN_S / 86400);
    Change change = {.at = ticks_from_s(seconds)};
    char *rest = NULL, *word = strtok_r(changes, " \t", &rest);
    if (!word)
        return FAIL(error, "nothing changes at %s; add a change such as power_cap=400W", time);
    for (; word; word = strtok_r(NULL, " \t", &rest)) {
        if (!change_parse(config, word, &change, error))
            return false;
        changes_insert(&config->changes, &config->change_count, &change);
    }
    return true;
}

static bool read_schedule(const Resolver *resolver) {
    for (size_t i = 0; i < resolver->scenario->count; i++) {
        const Assignment *line = &resolver->scenario->assignments[i];
        if (line->kind != SECTION_SCHEDULE)
            continue;
        char *changes = memory_copy_text(line->value);
        const bool ok = add_changes(resolver->config, line->key, changes, resolver->error);
        free(changes);
        if (!ok)
            return FAIL_AT(resolver->error, "%s", line->origin);
    }
    return true;
}

static void note_layered_vllm_files(const Scenario *scenario, Notes *warnings) {
    for (size_t i = 0; i < scenario->count; i++) {
        const Assignment *each = &scenario->assignments[i];
        if (!text_equal(each->key, VLLM_CONFIG) || !each->value[0])
            continue;
        if (!text_equal(scenario_find(scenario, each->kind, each->section, each->key)->value,
                        each->value))
            notes_add(warnings,
                      "A later vllm_config overrides %s only where it sets a value; leave one of "
                      "them out to simulate the other alone.",
                      each->value);
    }
}

static bool resolve(const Scenario *scenario, bool endless, SimConfig *config, Notes *warnings,
                    Error *error) {
    const Resolver resolver = {scenario, config, endless, warnings, error};
    *config = (SimConfig){0};
    add_sections(scenario, config);
    notes_add_all(warnings, &scenario->warnings);
    note_layered_vllm_files(scenario, warnings);
    bool ok = true;
    for (Setting setting = {0}; ok && settings_next(&setting);)
        ok = bind_setting(&resolver, &setting);
    ok = ok && script_settings_bind(scenario, config, warnings, error) &&
         for_each(&resolver, SECTION_SCENARIO, check_run) &&
         for_each(&resolver, SECTION_WORKLOAD, resolve_workload) &&
         for_each(&resolver, SECTION_POOL, resolve_pool) &&
         for_each(&resolver, SECTION_POOL, link_pool) &&
         for_each(&resolver, SECTION_WORKLOAD, link_tenant) && read_schedule(&resolver) &&
         for_each(&resolver, SECTION_POOL, finish_pool) &&
         for_each(&resolver, SECTION_SITE, resolve_site);
    if (!ok)
        config_free(config);
    return ok;
}

bool scenario_resolve(const Scenario *scenario, bool endless, SimConfig *config, Notes *warnings,
                      Error *error) {
    if (!gives_each_model_a_workload(scenario))
        return resolve(scenario, endless, config, warnings, error);
    Scenario copy = with_a_workload_for_each_model(scenario);
    const bool ok = resolve(&copy, endless, config, warnings, error);
    scenario_free(&copy);
    return ok;
}

bool scenario_run(const Scenario *scenario, const Observer *observer, Run *run, Error *error) {
    *run = (Run){0};
    return scenario_resolve(scenario, false, &run->config, &run->warnings, error) &&
           simulate(&run->config, observer, &run->results, error);
}

void run_free(Run *run) {
    results_free(&run->results);
    notes_free(&run->warnings);
    config_free(&run->config);
}
