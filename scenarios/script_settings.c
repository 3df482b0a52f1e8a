#include "scenarios/script_settings.h"

#include "base/suggest.h"
#include "sim/policies/script/script.h"

#include <stdio.h>

static const char *parameter_name(const Assignment *given) {
    return given->kind == SECTION_POOL && text_starts_with(given->key, SCRIPT_PREFIX)
               ? given->key + sizeof SCRIPT_PREFIX - 1
               : NULL;
}

static bool bind_pool(const Scenario *scenario, PoolConfig *pool, Error *error) {
    const Assignment *path = scenario_find(scenario, SECTION_POOL, pool->name, "policy_script");
    if (text_equal(pool->policy_script, "none")) { // for --vary
        pool->policy_script[0] = '\0';
        return true;
    }
    if (!script_read(pool->policy_script, &pool->script, error))
        return FAIL_AT(error, "%s", path->origin);
    for (size_t i = 0; i < pool->script.parameter_count; i++) {
        Parameter *parameter = &pool->script.parameters[i];
        const Field field = parameter_field(parameter);
        char key[NAME_SIZE + sizeof SCRIPT_PREFIX];
        snprintf(key, sizeof key, SCRIPT_PREFIX "%s", parameter->name);
        const Assignment *given = scenario_find(scenario, SECTION_POOL, pool->name, key);
        if (given && given->value[0] && !field_parse(&field, given->value, parameter, error))
            return FAIL_AT(error, "%s: %s", given->origin, key);
    }
    return script_find_hooks(pool->policy_script, &pool->script, error) ||
           FAIL_AT(error, "%s", path->origin);
}

// A parameter that no script has is misspelt. Without any script it is only idle, as the settings
// of a policy that is not chosen are.
static bool check_declared(const Assignment *given, const SimConfig *config, Notes *warnings,
                           Error *error) {
    Suggestion suggestion = {.typed = parameter_name(given)};
    const char *path = NULL;
    for (const PoolConfig *pool = config->pools; pool < config->pools + config->pool_count;
         pool++) {
        if (!pool->script.source || (given->section && !text_equal(given->section, pool->name)))
            continue;
        if (script_parameter(&pool->script, suggestion.typed))
            return true;
        path = pool->policy_script;
        for (size_t i = 0; i < pool->script.parameter_count; i++)
            suggestion_offer(&suggestion, pool->script.parameters[i].name);
    }
    if (!path) {
        notes_add(warnings, "%s has no effect without policy_script.", given->key);
        return true;
    }
    Error advice;
    error_set(&advice, "It is not in the global table `parameters` of %s", path);
    suggestion_explain(&suggestion, "parameter", advice.message, error);
    return FAIL_AT(error, "%s: %s", given->origin, given->key);
}

bool script_settings_bind(const Scenario *scenario, SimConfig *config, Notes *warnings,
                          Error *error) {
    for (size_t i = 0; i < config->pool_count; i++)
        if (config->pools[i].policy_script[0] && !bind_pool(scenario, &config->pools[i], error))
            return false;
    for (size_t i = 0; i < scenario->count; i++) {
        const Assignment *given = &scenario->assignments[i];
        if (parameter_name(given) &&
            scenario_find(scenario, SECTION_POOL, given->section, given->key)->value[0] &&
            !check_declared(given, config, warnings, error))
            return false;
    }
    return true;
}
