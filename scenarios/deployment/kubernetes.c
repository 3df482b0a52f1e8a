// Manifests. Any object with `containers` somewhere inside it is a workload, with as many replicas
// as the nearest object around them says. That covers custom resources too.
#include "scenarios/deployment/launch.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Reader *reader;
    const Node **objects;
    size_t count;
} Manifest;

// What the objects around a pod say about it.
typedef struct {
    const Node *object, *replicas;
    const char *part;   // "prefill" or "decode", in a resource that holds both
    int64_t group_size; // pods in each replica
} Owner;

static void gather_objects(Manifest *manifest, const Node *list) {
    FOR_CHILDREN(each, list) {
        if (node_at(each->value, "items"))
            gather_objects(manifest, node_at(each->value, "items"));
        else if (node_at(each->value, "kind"))
            *APPEND(manifest->objects, manifest->count) = each->value;
    }
}

static const Node *find_object(const Manifest *manifest, const char *kinds, const char *name_keys,
                               const char *name) {
    for (size_t i = 0; *name && i < manifest->count; i++)
        if (text_equal(node_text_at(manifest->objects[i], name_keys), name) &&
            name_matches(kinds, node_text_at(manifest->objects[i], "kind")))
            return manifest->objects[i];
    return NULL;
}

static const Node *config_map(const Manifest *manifest, const Node *reference) {
    return node_at(
        find_object(manifest, "ConfigMap", "metadata name", node_text_at(reference, "name")),
        "data");
}

static bool take_env(const Manifest *manifest, Launch *launch, const Node *env) {
    FOR_CHILDREN(each, env) {
        const Node *reference = node_at(each->value, "valueFrom configMapKeyRef");
        const Node *value =
            reference ? node_at(config_map(manifest, reference), node_text_at(reference, "key"))
                      : node_at(each->value, "value");
        if (!launch_take_variable(manifest->reader, launch, node_text_at(each->value, "name"),
                                  value, SYNTAX_KUBERNETES))
            return false;
    }
    return true;
}

bool kubernetes_take_env(const Reader *reader, Launch *launch, const Node *env) {
    return take_env(&(Manifest){.reader = reader}, launch, env);
}

static bool take_env_from(const Manifest *manifest, Launch *launch, const Node *sources) {
    FOR_CHILDREN(source, sources) {
        const Node *data = config_map(manifest, node_at(source->value, "configMapRef"));
        FOR_CHILDREN(each, data)
            if (each->key && !launch_take_variable(manifest->reader, launch, each->key->text,
                                                   each->value, SYNTAX_KUBERNETES))
                return false;
    }
    return true;
}

static void find_cards(const Reader *reader, const Node *node, Entries *cards) {
    enum { LARGEST_SELECTOR_BYTES = 10000 };
    if (!node || node->size > LARGEST_SELECTOR_BYTES)
        return;
    const char *card = strpbrk(node->text, "0123456789") ? card_for_label(node->text) : NULL;
    if (card && !entries_find(cards, card)) {
        char *place = place_text(reader->path, node->line);
        entries_add(cards, card, card, place);
        free(place);
    }
    if (!text_equal(node_text_at(node, "operator"), "NotIn"))
        FOR_CHILDREN(each, node)
            find_cards(reader, each->value, cards);
}

void kubernetes_take_card(const Reader *reader, Launch *launch, const Node *pod) {
    Entries cards = {0};
    find_cards(reader, node_at(pod, "nodeSelector"), &cards);
    find_cards(reader, node_at(pod, "nodeSelectorTerms"), &cards);
    find_cards(reader, node_at(pod, "affinity nodeAffinity"), &cards);
    if (cards.count)
        entries_set(&launch->facts, "gpu", cards.items->value, cards.items->place);
    if (cards.count > 1)
        notes_add(&reader->service->notes,
                  "%s: the pods may run on several kinds of card, and %s is taken; --gpu gives "
                  "another",
                  cards.items->place, cards.items->value);
    entries_free(&cards);
}

static void take_gpus(const Reader *reader, Launch *launch, const Node *resources,
                      int64_t group_size) {
    const Node *asked = node_at(resources, node_at(resources, "limits") ? "limits" : "requests");
    FOR_CHILDREN(each, asked) {
        if (each->key && text_ends_with(each->key->text, "/gpu"))
            launch_take(reader, &launch->facts, FACT_GPUS, each->value);
        if (each->key && strstr(each->key->text, "/mig-"))
            notes_add(&reader->service->notes,
                      "%s:%d: a MIG slice is simulated as a whole card, which is faster and draws "
                      "more",
                      reader->path, each->key->line);
    }
    const int64_t each_pod = entries_count(&launch->facts, FACT_GPUS, 0);
    if (each_pod)
        entries_set_count(&launch->facts, FACT_GPUS, each_pod * group_size, "");
}

static void take_replicas(const Manifest *manifest, Launch *launch, const Owner *owner) {
    const Reader *reader = manifest->reader;
    const Node *scaler =
        find_object(manifest, "HorizontalPodAutoscaler ScaledObject", "spec scaleTargetRef name",
                    node_text_at(owner->object, "metadata name"));
    const Node *least = node_at(scaler, "spec minReplicas");
    least = least ? least : node_at(scaler, "spec minReplicaCount");
    launch_take(reader, &launch->facts, "replicas", owner->replicas ? owner->replicas : least);
    if (scaler || text_equal(node_text_at(owner->object, "kind"), "DaemonSet"))
        notes_add(&reader->service->notes,
                  "%s:%d: the cluster decides the number of replicas, which is fixed here; set "
                  "replicas, or an autoscaler",
                  reader->path, (scaler ? scaler : owner->object)->line);
}

static bool read_container(const Manifest *manifest, const Owner *owner, const Node *pod,
                           const Node *container) {
    const Reader *reader = manifest->reader;
    char *name = text_format("%.40s%s%s", node_text_at(owner->object, "metadata name"),
                             owner->part ? "-" : "", owner->part ? owner->part : "");
    Launch launch = {.name = *name ? name : NULL};
    Entries command = {0}, arguments = {0};
    const size_t before = reader->service->count, notes_before = reader->service->notes.count;
    launch_take(reader, &launch.facts, FACT_IMAGE, node_at(container, "image"));
    take_gpus(reader, &launch, node_at(container, "resources"), owner->group_size);
    kubernetes_take_card(reader, &launch, pod);
    take_replicas(manifest, &launch, owner);
    const bool ok = take_env_from(manifest, &launch, node_at(container, "envFrom")) &&
                    take_env(manifest, &launch, node_at(container, "env")) &&
                    launch_take_words(reader, &launch, node_at(container, "command"),
                                      SYNTAX_KUBERNETES, &command) &&
                    launch_take_words(reader, &launch, node_at(container, "args"),
                                      SYNTAX_KUBERNETES, &arguments) &&
                    launch_container(reader, &launch, &command, &arguments);
    if (ok && reader->service->count == before && reader->service->notes.count == notes_before &&
        entries_find(&launch.facts, FACT_GPUS))
        notes_add(&reader->service->notes,
                  "%s:%d: %s has GPUs, but its command starts no server that is known, and is left "
                  "out",
                  reader->path, container->line, name);
    entries_free(&command);
    entries_free(&arguments);
    launch_free(&launch);
    free(name);
    return ok;
}

// A LeaderWorkerSet's workers are the further nodes of its leader's server.
static bool find_pods(const Manifest *manifest, Owner owner, const Node *node) {
    const Node *replicas = node_at(node, node_at(node, "replicas") ? "replicas" : "minReplicas");
    owner.replicas = replicas ? replicas : owner.replicas;
    if (node_at(node, "workerTemplate")) {
        const long long size = strtoll(node_text_at(node, "size"), NULL, 10);
        owner.group_size = size >= 1 && size <= INT32_MAX ? size : 1;
    }
    if (node_at(node, "leaderTemplate"))
        return find_pods(manifest, owner, node_at(node, "leaderTemplate"));
    const Node *containers = node_at(node, "containers");
    FOR_CHILDREN(each, containers)
        if (!read_container(manifest, &owner, node, each->value))
            return false;
    FOR_CHILDREN(each, containers ? NULL : node) {
        Owner inner = owner;
        if (each->key &&
            (text_equal(each->key->text, "prefill") || text_equal(each->key->text, "decode")))
            inner.part = each->key->text;
        if (!find_pods(manifest, inner, each->value))
            return false;
    }
    return true;
}

// `kubectl get all` lists a Deployment, its ReplicaSets and their pods.
static bool has_owner_here(const Manifest *manifest, const Node *object) {
    const Node *owners = node_at(object, "metadata ownerReferences");
    FOR_CHILDREN(each, owners)
        if (find_object(manifest, "*", "metadata name", node_text_at(each->value, "name")))
            return true;
    return false;
}

static void keep_files(const Reader *reader, const Node *object) {
    const Node *data = node_at(object, "data");
    FOR_CHILDREN(each, text_equal(node_text_at(object, "kind"), "ConfigMap") ? data : NULL)
        if (each->key)
            entries_add(&reader->service->files, each->key->text, each->value->text, reader->path);
}

bool kubernetes_read(const Reader *reader, const Node *documents) {
    enum { MOST_OBJECTS = 2000 };
    Manifest manifest = {.reader = reader};
    gather_objects(&manifest, documents);
    bool ok = manifest.count <= MOST_OBJECTS ||
              FAIL(reader->error, "%s: more than %d objects; give only the service's", reader->path,
                   MOST_OBJECTS);
    for (size_t i = 0; ok && i < manifest.count; i++)
        keep_files(reader, manifest.objects[i]);
    for (size_t i = 0; ok && i < manifest.count; i++) {
        const Node *object = manifest.objects[i];
        if (!has_owner_here(&manifest, object))
            ok = find_pods(&manifest, (Owner){.object = object, .group_size = 1},
                           node_at(object, "spec"));
    }
    free(manifest.objects);
    return ok;
}
