// Compose files.
#include "scenarios/deployment/launch.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static bool take_environment(const Reader *reader, Launch *launch, const Node *environment) {
    Entries words = {0};
    bool ok = true;
    if (environment && environment->kind == NODE_LIST)
        ok = launch_take_words(reader, launch, environment, SYNTAX_COMPOSE, &words);
    FOR_ENTRIES(word, &words)
        variables_assign(&launch->variables, word->value, word->place);
    entries_free(&words);
    FOR_CHILDREN(each, environment)
        if (ok && each->key && !node_is_null(each->value))
            ok = launch_take_variable(reader, launch, each->key->text, each->value, SYNTAX_COMPOSE);
    return ok;
}

// A command is a list, or text that is split as a shell would split it.
static bool take_command(const Reader *reader, const Launch *launch, const Node *node,
                         Entries *words) {
    if (!node || node->kind != NODE_SCALAR)
        return launch_take_words(reader, launch, node, SYNTAX_COMPOSE, words);
    char *text = variables_expand(node->text, SYNTAX_COMPOSE, &launch->variables);
    Entries variables = {0};
    entries_add_all(&variables, &launch->variables);
    Shell shell = {text, reader->path, node->line, .is_one_command = true, .variables = &variables};
    const bool ok = shell_next_command(&shell, words, reader->error) != READ_FAILED;
    entries_free(&variables);
    free(text);
    return ok;
}

static void take_fact(const Reader *reader, Launch *launch, const char *name, const Node *node) {
    if (!node)
        return;
    char *value = variables_expand(node->text, SYNTAX_COMPOSE, &launch->variables);
    char *place = place_text(reader->path, node->line);
    entries_set(&launch->facts, name, value, place);
    free(value);
    free(place);
}

// Gives the first card that the service sees, on which its server starts; "" if it does not say.
static char *take_devices(const Reader *reader, Launch *launch, const Node *service) {
    const Node *devices = node_at(service, "deploy resources reservations devices");
    const Node *device = devices && devices->count ? devices->children->value : NULL;
    const Node *ids = node_at(device, "device_ids");
    take_fact(reader, launch, FACT_GPUS, node_at(device, "count"));
    const char *list = entries_value(&launch->variables, "CUDA_VISIBLE_DEVICES");
    if (ids && ids->count)
        list = ids->children->value->text;
    if (!*list)
        list = entries_value(&launch->variables, "NVIDIA_VISIBLE_DEVICES");
    if (text_equal(list, "all") || (!*list && (device || node_at(service, "gpus"))))
        list = "0";
    return text_format("%.*s", (int)strcspn(list, ","), list);
}

static void note_sharing(const Reader *reader, const char *name, const char *card, Entries *users) {
    if (*card && entries_find(users, card))
        notes_add(&reader->service->notes,
                  "%s: %.60s and %.60s share a GPU. Each is simulated on its own, so idle power "
                  "counts twice and neither slows the other",
                  reader->path, entries_value(users, card), name);
    entries_set(users, card, name, "");
}

static bool read_service(const Reader *reader, const char *name, const Node *service,
                         Entries *users) {
    Launch launch = {.name = name};
    Entries entry_point = {0}, command = {0};
    const size_t before = reader->service->count;
    bool ok = take_environment(reader, &launch, node_at(service, "environment"));
    take_fact(reader, &launch, FACT_IMAGE, node_at(service, "image"));
    take_fact(reader, &launch, "replicas", node_at(service, "scale"));
    take_fact(reader, &launch, "replicas", node_at(service, "deploy replicas"));
    char *card = take_devices(reader, &launch, service);
    ok = ok && take_command(reader, &launch, node_at(service, "entrypoint"), &entry_point) &&
         take_command(reader, &launch, node_at(service, "command"), &command) &&
         launch_container(reader, &launch, &entry_point, &command);
    if (ok && reader->service->count > before)
        note_sharing(reader, name, card, users);
    if (ok && reader->service->count > before && node_at(service, "profiles"))
        notes_add(&reader->service->notes,
                  "%s: %.60s starts only under a profile, and is read as running; remove its pool "
                  "if it is not",
                  reader->path, name);
    if (node_at(service, "extends"))
        notes_add(
            &reader->service->notes,
            "%s: what %.60s extends is not followed; give the output of `docker compose config`",
            reader->path, name);
    free(card);
    entries_free(&entry_point);
    entries_free(&command);
    launch_free(&launch);
    return ok;
}

bool compose_read(const Reader *reader, const Node *root) {
    const Node *services = node_at(root, "services");
    Entries users = {0}; // of each card
    bool ok = true;
    FOR_CHILDREN(each, services)
        ok = ok && (!each->key || read_service(reader, each->key->text, each->value, &users));
    entries_free(&users);
    return ok;
}
