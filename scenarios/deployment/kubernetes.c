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
    int64_t group_size; // a LeaderWorkerSet's pods in each replica, or 0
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
    FOR_CHILDREN(each, cards.count ? NULL : node_at(pod, "nodeSelector"))
        if (each->key &&
            name_matches("*gpu.product *accelerator *instance-type *gpu-name", each->key->text))
            notes_add(&reader->service->notes,
                      "%s:%d: '%.60s' names no card of the catalog; give the nearest with --gpu, "
                      "or a file of your own",
                      reader->path, each->value->line, each->value->text);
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
        if (each->key && name_matches("gpu */gpu", each->key->text))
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
    const char *whole = node_text_at(owner->object, "metadata name");
    const bool adds_part = owner->part && !text_mentions(whole, owner->part);
    char *name =
        text_format("%.40s%s%s", whole, adds_part ? "-" : "", adds_part ? owner->part : "");
    Launch launch = {.name = *name ? name : NULL};
    Entries command = {0}, arguments = {0};
    launch_take(reader, &launch.facts, FACT_IMAGE, node_at(container, "image"));
    take_gpus(reader, &launch, node_at(container, "resources"), GREATER(owner->group_size, 1));
    kubernetes_take_card(reader, &launch, pod);
    take_replicas(manifest, &launch, owner);
    if (owner->group_size) { // the controller sets these, and the leader is worker 0
        launch_add(reader, &launch.variables, "LWS_WORKER_INDEX", "0", container);
        entries_set_count(&launch.variables, "LWS_GROUP_SIZE", owner->group_size, reader->path);
    }
    const bool ok = take_env_from(manifest, &launch, node_at(container, "envFrom")) &&
                    take_env(manifest, &launch, node_at(container, "env")) &&
                    launch_take_words(reader, &launch, node_at(container, "command"),
                                      SYNTAX_KUBERNETES, &command) &&
                    launch_take_words(reader, &launch, node_at(container, "args"),
                                      SYNTAX_KUBERNETES, &arguments) &&
                    launch_container(reader, &launch, &command, &arguments);
    entries_free(&command);
    entries_free(&arguments);
    launch_free(&launch);
    free(name);
    return ok;
}

static const char *part_named(const char *text) {
    return text_mentions(text, "prefill") == text_mentions(text, "decode") ? NULL
           : text_mentions(text, "prefill")                                ? "prefill"
                                                                           : "decode";
}

static const char *part_by_labels(const Node *node) {
    FOR_CHILDREN(each, node_at(node, "metadata labels"))
        if (name_matches("prefill decode", each->value->text))
            return part_named(each->value->text);
    return NULL;
}

// KServe starts its runtime's container with the predictor's arguments added, and with the model
// of its storageUri. Its own runtime for Hugging Face's models is vLLM.
static bool read_predictor(const Manifest *manifest, const Owner *owner, const Node *predictor) {
    const Reader *reader = manifest->reader;
    const Node *model = node_at(predictor, "model"), *uri = node_at(model, "storageUri");
    const Node *containers = node_at(
        find_object(manifest, "*ServingRuntime", "metadata name", node_text_at(model, "runtime")),
        "spec containers");
    const Node *container = containers && containers->count ? containers->children->value : NULL;
    if (!name_matches("vllm huggingface", node_text_at(model, "modelFormat name")))
        return true;
    Launch launch = {.name = node_text_at(owner->object, "metadata name")};
    Entries words = {0}, flags = {0};
    launch_add(reader, &launch.facts, "engine", "vllm", model);
    launch_take(reader, &launch.facts, FACT_IMAGE, node_at(container, "image"));
    take_gpus(reader, &launch, node_at(model, "resources"), 1);
    kubernetes_take_card(reader, &launch, predictor);
    take_replicas(manifest, &launch, owner);
    bool ok =
        take_env(manifest, &launch, node_at(container, "env")) &&
        take_env(manifest, &launch, node_at(model, "env")) &&
        launch_take_words(reader, &launch, node_at(container, "args"), SYNTAX_KUBERNETES, &words) &&
        launch_take_words(reader, &launch, node_at(model, "args"), SYNTAX_KUBERNETES, &words);
    if (uri) { // as a word, so that it is searched for secrets
        char *word = text_format(
            "--model=%s", uri->text + (text_starts_with(uri->text, "hf://") ? strlen("hf://") : 0));
        launch_add(reader, &words, "", word, uri);
        free(word);
    }
    flags_from_words(DIALECT_VLLM, words.items, words.count, &flags);
    ok = ok && server_add(reader, &launch, DIALECT_VLLM, &flags);
    entries_free(&words);
    entries_free(&flags);
    launch_free(&launch);
    return ok;
}

// A LeaderWorkerSet's workers are the further nodes of its leader's server.
static bool find_pods(const Manifest *manifest, Owner owner, const Node *node) {
    const Node *replicas = node_at(node, node_at(node, "replicas") ? "replicas" : "minReplicas");
    FOR_CHILDREN(each, node_at(node, "metadata annotations"))
        if (each->key && name_matches("*knative.dev/min*scale", each->key->text))
            replicas = each->value;
    owner.replicas = replicas ? replicas : owner.replicas;
    owner.part = part_by_labels(node) ? part_by_labels(node) : owner.part;
    if (node_at(node, "model modelFormat"))
        return read_predictor(manifest, &owner, node);
    if (node_at(node, "mainContainer")) // NVIDIA Dynamo's
        return read_container(manifest, &owner, node, node_at(node, "mainContainer"));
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
        if (each->key && part_named(each->key->text))
            inner.part = part_named(each->key->text);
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
        const bool is_used_runtime =
            name_matches("*ServingRuntime", node_text_at(object, "kind")) &&
            find_object(&manifest, "InferenceService", "spec predictor model runtime",
                        node_text_at(object, "metadata name"));
        if (!has_owner_here(&manifest, object) && !is_used_runtime)
            ok = find_pods(&manifest, (Owner){.object = object, .part = part_by_labels(object)},
                           node_at(object, "spec"));
    }
    free(manifest.objects);
    return ok;
}
