#include "scenarios/deployment/service.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>

static bool has_server(const DeployedService *service, const char *name) {
    for (size_t i = 0; i < service->count; i++)
        if (text_equal(service->servers[i].name, name))
            return true;
    return false;
}

Server *service_add_server(DeployedService *service, const char *wanted) {
    char *stem = text_format("%.50s", *wanted ? wanted : "server");
    for (char *at = stem; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) || *at == '_' ? tolower((unsigned char)*at) : '-');
    char *name = text_format("%s%s", *stem == '-' ? "server" : "", stem);
    for (int copy = 2; has_server(service, name); copy++) {
        free(name);
        name = text_format("%s-%d", *stem == '-' ? "server" : stem, copy);
    }
    free(stem);
    Server *server = APPEND(service->servers, service->count);
    server->name = name;
    return server;
}

static bool same_model(const Server *a, const Server *b) {
    return text_equal(entries_value(&a->settings, "model"), entries_value(&b->settings, "model"));
}

static Server *find_partner(const DeployedService *service, const Server *server,
                            ServerPhase phase) {
    for (Server *each = service->servers; each != service->servers + service->count; each++)
        if (each != server && each->phase == phase && same_model(each, server))
            return each;
    return NULL;
}

// A prefill server may load the drafter, but drafts nothing.
static void hand_over(Server *prefiller, Server *decoder) {
    const Entry *model = entries_find(&decoder->settings, "model");
    decoder->phase = PHASE_DECODE;
    entries_set(&prefiller->settings, "decode_pool", decoder->name,
                model ? model->place : decoder->name);
    entries_remove(&prefiller->settings, "speculative_method");
    entries_remove(&prefiller->settings, "speculative_model");
    entries_remove(&prefiller->settings, "num_speculative_tokens");
}

void service_pair_phases(DeployedService *service) {
    for (Server *each = service->servers; each != service->servers + service->count; each++) {
        if (each->phase == PHASE_BOTH)
            continue;
        const bool prefills = each->phase == PHASE_PREFILL;
        Server *partner = find_partner(service, each, prefills ? PHASE_DECODE : PHASE_PREFILL);
        partner = partner || !prefills ? partner : find_partner(service, each, PHASE_BOTH);
        if (partner && prefills)
            hand_over(each, partner);
        if (partner)
            continue;
        notes_add(&service->notes,
                  "%s only %s, but the other half of its pair is not here, so it is simulated as "
                  "doing both",
                  each->name, prefills ? "prefills" : "decodes");
        each->phase = PHASE_BOTH;
    }
}

bool service_list_entrances(const DeployedService *service, const Server *first, Text *pools) {
    for (const Server *each = service->servers; each != service->servers + service->count; each++) {
        if (each->phase == PHASE_DECODE || !same_model(each, first))
            continue;
        if (each != first && !pools->length)
            return false;
        text_add(pools, "%s%s", pools->length ? " " : "", each->name);
    }
    return pools->length;
}

void service_free(DeployedService *service) {
    for (size_t i = 0; i < service->count; i++) {
        free(service->servers[i].name);
        entries_free(&service->servers[i].settings);
        notes_free(&service->servers[i].aliases);
    }
    free(service->servers);
    entries_free(&service->files);
    notes_free(&service->configs);
    notes_free(&service->notes);
    *service = (DeployedService){0};
}
