// service.ini, in which each setting says where it came from.
#include "base/memory.h"
#include "studies/import/importing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// The mark lets a later import tell its own file, which it may replace, from one with edits.
#define HEADING "; Written by `fleetwatt import`, and yours to edit. Mark %08" PRIx32 "\n"

char *output_path(const Importing *importing, const char *name) {
    const char *folder = importing->request->folder;
    return text_format("%s%s%s%s", *folder == '-' ? "./" : "", folder,
                       text_ends_with(folder, "/") ? "" : "/", name);
}

static uint32_t mark_of(const char *body) {
    return (uint32_t)hash_bytes(HASH_START, body, strlen(body));
}

bool service_file_is_unedited(const char *text) {
    const char *end = strchr(text, '\n');
    char *heading = text_format(HEADING, mark_of(end ? end + 1 : ""));
    const bool is = text_starts_with(text, heading);
    free(heading);
    return is;
}

// A semicolon after a space would open a comment.
static void add_setting(Text *text, const Entry *setting) {
    enum { COMMENT_COLUMN = 40 };
    const size_t start = text->length;
    const char *quote =
        !strstr(setting->value, " ;") ? "" : (strchr(setting->value, '"') ? "'" : "\"");
    text_add(text, "%s = %s", setting->name, quote);
    text_add_printable(text, setting->value);
    text_add(text, "%s%*s ; %s", quote,
             (int)(COMMENT_COLUMN - LESSER(text->length - start, COMMENT_COLUMN)), "",
             text_starts_with(setting->place, ASSUMED) ? "" : "from ");
    text_add_printable(text, setting->place);
    text_add(text, "\n");
}

static void add_section(Text *text, SectionKind kind, const char *name, const Entries *settings) {
    if (!settings->count)
        return;
    text_add(text, "\n[%s%s%s]\n", section_names[kind], name ? " " : "", name ? name : "");
    for (Setting setting = {0}; settings_next(&setting);)
        if (setting.section == kind && entries_find(settings, setting.field->name))
            add_setting(text, entries_find(settings, setting.field->name));
    FOR_ENTRIES(line, settings)
        if (kind == SECTION_SCHEDULE)
            add_setting(text, line);
}

static void size_load(const Importing *importing, const SimConfig *config, size_t index) {
    Load *load = &importing->loads[index];
    load->longest = tenant_source_options(config, index).max_model_len;
    for (size_t i = 0; i < importing->service.count; i++) {
        const Server *server = &importing->service.servers[i];
        const PoolConfig *pool = &config->pools[i];
        load->gpus += serves(server, load) ? pool_gpus(pool) : 0;
        if (server == load->server)
            load->gpus_in_a_replica = pool_replica_gpus(pool);
    }
}

static void try_scenario(Importing *importing) {
    char *path = output_path(importing, SERVICE_FILE);
    Scenario scenario = {0};
    SimConfig config;
    Error error;
    const bool loads = scenario_load_text(&scenario, path, importing->service_text.chars, &error);
    // The trace is not written yet, and an earlier import's must not stand in for it.
    if (has_timeline(importing))
        scenario_assign(&scenario, SECTION_WORKLOAD, NULL, "trace", "/dev/null/" REQUESTS_FILE,
                        path);
    if (loads &&
        scenario_resolve(&scenario, false, &config, &importing->document->warnings, &error)) {
        for (size_t i = 0; i < importing->load_count; i++)
            size_load(importing, &config, i);
        config_free(&config);
    } else {
        importing->problem = memory_copy_text(error.message);
    }
    scenario_free(&scenario);
    free(path);
}

void service_file_compose(Importing *importing) {
    const DeployedService *service = &importing->service;
    Text body = {0};
    if (!has_timeline(importing))
        text_add(
            &body,
            "; The rate of requests is assumed: set request_rate or a trace under [workload].\n");
    add_section(&body, SECTION_SCENARIO, NULL, &importing->run);
    for (Load *load = importing->loads; load < importing->loads + importing->load_count; load++) {
        add_section(&body, SECTION_WORKLOAD, importing->load_count > 1 ? load->server->name : NULL,
                    &load->settings);
        load->longest = (int32_t)LESSER(
            entries_count(&load->server->settings, "max_model_len", MOST_REQUEST_TOKENS),
            MOST_REQUEST_TOKENS);
    }
    for (const Server *each = service->servers; each < service->servers + service->count; each++)
        add_section(&body, SECTION_POOL, service->count > 1 ? each->name : NULL, &each->settings);
    add_section(&body, SECTION_SITE, NULL, &importing->site);
    add_section(&body, SECTION_SCHEDULE, NULL, &importing->request->schedule);
    text_add(&importing->service_text, HEADING "%s", mark_of(body.chars), body.chars);
    text_free(&body);
    try_scenario(importing);
}
