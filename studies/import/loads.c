// Joins each model's metrics to its servers, and lays the user's flags over both.
#include "base/input/variables.h"
#include "base/memory.h"
#include "models/catalog.h"
#include "scenarios/deployment/server_flags.h"
#include "studies/import/importing.h"

#include <stdlib.h>
#include <string.h>

static bool has_requests(const ServerMetrics *metrics, const ModelTraffic *traffic) {
    return column_sum(&traffic->of[traffic->requests], 0, metrics->steps) >= 1;
}

static void add_servers_from_labels(Importing *importing) {
    const ServerMetrics *metrics = &importing->metrics;
    for (size_t i = 0; i < metrics->model_count; i++) {
        const char *model = metrics->models[i]->model;
        Server *server = service_add_server(&importing->service, path_base_name(model));
        notes_add(&server->aliases, "%s", model);
        if (*model && !value_holds_secret(model))
            entries_add(&server->settings, "model", model, "the metrics' label model_name");
    }
    if (!importing->service.count)
        service_add_server(&importing->service, "");
}

static bool goes_by(const Importing *importing, const Load *load, const char *model) {
    const DeployedService *service = &importing->service;
    for (const Server *each = service->servers; each < service->servers + service->count; each++)
        for (size_t i = 0; serves(each, load) && i < each->aliases.count; i++)
            if (text_same_name(each->aliases.items[i], model) ||
                (*path_base_name(model) &&
                 text_same_name(path_base_name(each->aliases.items[i]), model)))
                return true;
    return false;
}

static bool take_traffic(Importing *importing, size_t model) {
    const ModelTraffic *traffic = importing->metrics.models[model];
    Notes *warnings = &importing->document->warnings;
    const bool are_alone = importing->load_count == 1 && importing->metrics.model_count == 1;
    for (Load *load = importing->loads; load < importing->loads + importing->load_count; load++) {
        const bool is_named = goes_by(importing, load, traffic->model);
        if (load->traffic || !(is_named || are_alone))
            continue;
        if (!is_named && traffic->model[0] && load->server->aliases.count)
            notes_add(warnings, "The metrics call the model '%.100s', which is taken to be %s.",
                      traffic->model, load->server->aliases.items[0]);
        if (has_requests(&importing->metrics, traffic))
            *load = (Load){load->server, traffic, model, .settings = load->settings};
        return true;
    }
    notes_add(warnings, "No deployment file serves '%.100s', so its metrics are left out.",
              traffic->model);
    return false;
}

// Beside models with traffic, one without has no workload.
static void drop_idle_loads(Importing *importing) {
    size_t busy = 0, kept = 0;
    for (size_t i = 0; i < importing->load_count; i++)
        busy += importing->loads[i].traffic != NULL;
    if (!busy && importing->metrics.model_count)
        notes_add(&importing->document->warnings,
                  "No request finished in the time that the metrics cover; save a busier time.");
    for (size_t i = 0; i < importing->load_count; i++) {
        if (importing->loads[i].traffic || !busy)
            importing->loads[kept++] = importing->loads[i];
        else
            entries_free(&importing->loads[i].settings);
    }
    importing->load_count = kept;
}

static bool make_loads(Importing *importing) {
    const DeployedService *service = &importing->service;
    for (Server *each = service->servers; each < service->servers + service->count; each++) {
        Text pools = {0};
        if (service_list_entrances(service, each, &pools)) {
            Load *load = APPEND(importing->loads, importing->load_count);
            load->server = each;
            if (service->count > 1)
                entries_add(&load->settings, "pool", pools.chars, "the servers of its model");
        }
        text_free(&pools);
    }
    bool matches_any = !importing->metrics.model_count;
    for (size_t i = 0; i < importing->metrics.model_count; i++)
        matches_any |= take_traffic(importing, i);
    drop_idle_loads(importing);
    return matches_any ||
           FAIL(importing->error,
                "the metrics are of other models than the deployment files, such as '%.100s'; give "
                "the files of that service, or the metrics alone",
                importing->metrics.models[0]->model);
}

// A checkpoint that only the user's flag gives a shape is still the one to launch.
static void keep_model_id(Server *server) {
    const char *id = entries_value(&server->settings, "model");
    const Entry *flags = entries_find(&server->settings, SERVER_FLAGS);
    Llm llm;
    Error unused;
    if (!*id || catalog_load_llm(id, &llm, &unused))
        return;
    Text kept = {0};
    text_add(&kept, "%s", flags ? flags->value : "");
    add_word_with_variables(&kept, flags ? " --model " : "--model ", id);
    entries_set(&server->settings, SERVER_FLAGS, kept.chars,
                (flags ? flags : entries_find(&server->settings, "model"))->place);
    text_free(&kept);
}

// The scenario lives in another folder, so a file goes by its whole path.
static void set_from_flag(Importing *importing, Entries *settings, const Field *field,
                          const Entry *flag) {
    const Entry *old = entries_find(settings, field->name);
    const bool is_name = field->type != FIELD_TYPE_PATH || catalog_has(flag->value);
    char *path = is_name ? NULL : realpath(flag->value, NULL);
    if (old && importing->has_deployment && !text_equal(old->value, flag->value) &&
        !variable_left_in(old->value) && !text_starts_with(old->place, "--"))
        notes_add(&importing->document->warnings, "%s takes the place of %s = %.100s, from %s.",
                  flag->place, old->name, old->value, old->place);
    entries_set(settings, field->name, path ? path : flag->value, flag->place);
    free(path);
}

static bool is_addressed(const Entry *flag, const char *name) {
    const size_t length = strcspn(flag->name, ".");
    return !flag->name[length] || (strncmp(flag->name, name, length) == 0 && !name[length]);
}

static bool apply_flag(Importing *importing, const Entry *flag) {
    const char *dot = strchr(flag->name, '.');
    Setting setting;
    if (!settings_find(dot ? dot + 1 : flag->name, &setting, importing->error) ||
        !setting_check(&setting, flag->value, importing->error))
        return false;
    const Field *field = setting.field;
    if (text_equal(field->name, VLLM_CONFIG) || text_equal(field->name, "extends") ||
        (has_timeline(importing) && text_equal(field->name, "trace")))
        return FAIL(importing->error, "the sources give this; name each file as a source");
    size_t reached = setting.section != SECTION_POOL && setting.section != SECTION_WORKLOAD && !dot;
    if (reached)
        set_from_flag(importing,
                      setting.section == SECTION_SITE ? &importing->site : &importing->run, field,
                      flag);
    for (size_t i = 0; setting.section == SECTION_POOL && i < importing->service.count; i++) {
        Server *server = &importing->service.servers[i];
        if (!is_addressed(flag, server->name))
            continue;
        if (importing->has_deployment && text_equal(field->name, "model"))
            keep_model_id(server);
        set_from_flag(importing, &server->settings, field, flag);
        reached++;
    }
    for (size_t i = 0; setting.section == SECTION_WORKLOAD && i < importing->load_count; i++) {
        if (!is_addressed(flag, importing->loads[i].server->name))
            continue;
        set_from_flag(importing, &importing->loads[i].settings, field, flag);
        reached++;
    }
    return reached || FAIL(importing->error, "no pool has that name; the first is '%s'",
                           importing->service.servers->name);
}

static bool check_nothing_is_open(const Importing *importing, const Server *server) {
    FOR_ENTRIES(each, &server->settings) {
        const char *variable = variable_left_in(each->value);
        if (variable && !text_equal(each->name, SERVER_FLAGS))
            return FAIL(importing->error,
                        "%s: the file gives the variable %.*s no value, and this environment's is "
                        "not used; add --set %s%s%s=VALUE",
                        each->place, (int)variable_name_length(variable + 2), variable + 2,
                        importing->service.count > 1 ? server->name : "",
                        importing->service.count > 1 ? "." : "", each->name);
    }
    return true;
}

bool loads_match(Importing *importing) {
    if (!importing->has_deployment)
        add_servers_from_labels(importing);
    if (!make_loads(importing))
        return false;
    FOR_ENTRIES(flag, &importing->request->flags)
        if (!apply_flag(importing, flag)) {
            error_drop_repeated_name(importing->error, flag->place);
            return FAIL_AT(importing->error, "%s", flag->place);
        }
    for (size_t i = 0; i < importing->service.count; i++)
        if (!check_nothing_is_open(importing, &importing->service.servers[i]))
            return false;
    return true;
}
