#include "cli/command.h"

#include "base/input_files.h"
#include "base/memory.h"
#include "base/output_file.h"
#include "traces/read/store.h"

#include <stdlib.h>
#include <string.h>

char *flag_spelling(const char *setting) {
    char *flag = text_format("--%s", setting);
    for (char *at = flag; (at = strchr(at, '_'));)
        *at = '-';
    return flag;
}

const char *invocation_value_at(const Invocation *invocation, const char *name, size_t index) {
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (!invocation->flags[i].is_setting && text_equal(invocation->flags[i].name, name) &&
            index-- == 0)
            return invocation->flags[i].value;
    return NULL;
}

const char *invocation_value(const Invocation *invocation, const char *name) {
    return invocation_value_at(invocation, name, 0);
}

static bool bind_option(const Invocation *invocation, const char *name, const Field *field,
                        void *object, Error *error) {
    const char *given = invocation_value(invocation, name);
    const char *text = given ? given : field->fallback;
    if (!text)
        return true;
    if (!field_parse(field, text, object, error))
        return FAIL_AT(error, "--%s", name);
    return field_is_set(field, object) ||
           FAIL(error, "--%s: give a number, or leave the flag out", name);
}

bool invocation_bind(const Invocation *invocation, const Option *options, void *object,
                     Error *error) {
    for (const Option *option = options; option->name; option++)
        if (option->field.size &&
            !bind_option(invocation, option->name, &option->field, object, error))
            return false;
    return true;
}

bool invocation_integer(const Invocation *invocation, const char *name, int64_t least, int64_t most,
                        int64_t *value, Error *error) {
    const Field field = {.type = FIELD_TYPE_INTEGER,
                         .size = sizeof *value,
                         .min = (double)least,
                         .max = (double)most};
    return bind_option(invocation, name, &field, value, error);
}

// Applies "--set KEY=VALUE" or "--at 'TIME CHANGES'".
static bool apply_pair(const Flag *flag, Scenario *scenario, Error *error) {
    const bool is_set = text_equal(flag->name, "set");
    char *origin = text_format("--%s %s", flag->name, flag->value);
    char *copy = memory_copy_text(flag->value), *second = text_trim(copy);
    char *first = text_trim(strsep(&second, is_set ? "=" : " "));
    bool ok = second || FAIL(error, "%s: write %s", origin,
                             is_set ? "--set NAME.KEY=VALUE" : "--at '60s power_cap=400W'");
    if (ok && is_set)
        ok = scenario_set(scenario, first, text_trim(second), origin, NULL, error);
    else if (ok)
        scenario_schedule(scenario, first, second, origin);
    free(copy);
    free(origin);
    return ok;
}

static bool apply_flag(const Flag *flag, Scenario *scenario, Error *error) {
    if (!flag->is_setting)
        return (!text_equal(flag->name, "set") && !text_equal(flag->name, "at")) ||
               apply_pair(flag, scenario, error);
    char *origin = flag_spelling(flag->name);
    const bool ok = scenario_set(scenario, flag->name, flag->value, origin, NULL, error);
    free(origin);
    return ok;
}

static bool names_vllm_config(const Flag *flag) {
    return text_equal(flag->name, VLLM_CONFIG) ||
           (text_equal(flag->name, "set") && strstr(flag->value, VLLM_CONFIG "="));
}

bool invocation_scenario(Invocation *invocation, const char *name, Scenario *scenario,
                         Error *error) {
    *scenario = (Scenario){0};
    if (!invocation->command->streams_traces && !invocation->spools.traces)
        invocation->spools.traces = trace_store_new(TRACE_STORE_BYTES);
    if (name && !scenario_load(scenario, name, error))
        return false;
    // A vLLM file goes first, so that the other flags win wherever they stand.
    for (int is_late = 0; is_late < 2; is_late++)
        for (const Flag *flag = invocation->flags;
             flag != invocation->flags + invocation->flag_count; flag++)
            if (names_vllm_config(flag) != is_late && !apply_flag(flag, scenario, error))
                return false;
    return invocation_check_output(invocation, "html", scenario, error) &&
           scenario_spool(scenario, &invocation->spools, error);
}

bool invocation_check_output(const Invocation *invocation, const char *option,
                             const Scenario *scenario, Error *error) {
    const char *path = invocation_value(invocation, option);
    for (size_t i = 0; i < scenario->count; i++) {
        Setting setting;
        const Assignment *each = &scenario->assignments[i];
        if (each->kind < SECTION_SCHEDULE && settings_find(each->key, &setting, error) &&
            setting.field->type == FIELD_TYPE_PATH)
            input_files_add(each->value);
    }
    return !path || output_file_check(path, error) || FAIL_AT(error, "--%s", option);
}
