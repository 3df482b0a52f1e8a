// The values of vLLM's production-stack chart, made into the flags that its templates write, and
// those of the example chart in vLLM's own repository.
#include "scenarios/deployment/launch.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

// From helm/templates/deployment-vllm-multi.yaml and ray-cluster.yaml.
static const struct {
    const char *keys, *flag;
} valued[] = {
    {"modelURL", "model"},
    {"modelRevision", "revision"},
    {"toolCallParser", "tool-call-parser"},
    {"vllmConfig maxModelLen", "max-model-len"},
    {"vllmConfig dtype", "dtype"},
    {"vllmConfig tensorParallelSize", "tensor-parallel-size"},
    {"vllmConfig pipelineParallelSize", "pipeline-parallel-size"},
    {"vllmConfig maxNumSeqs", "max-num-seqs"},
    {"vllmConfig gpuMemoryUtilization", "gpu-memory-utilization"},
    {"vllmConfig maxLoras", "max-loras"},
    {"vllmConfig runner", "runner"},
    {"vllmConfig convert", "convert"},
};

bool helm_is_values(const Node *root) {
    return node_at(root, "servingEngineSpec") || node_at(root, "image command");
}

static void note_unread_keys(const Reader *reader, const Node *config) {
    FOR_CHILDREN(each, config) {
        const char *key = each->key ? each->key->text : "";
        bool is_read = name_matches("enableChunkedPrefill enablePrefixCaching extraArgs v0 v1 "
                                    "prometheusMultiprocDir",
                                    key);
        for (size_t i = 0; i < COUNT_OF(valued); i++)
            is_read |= text_starts_with(valued[i].keys, "vllmConfig ") &&
                       text_equal(strchr(valued[i].keys, ' ') + 1, key);
        if (!is_read && !node_is_null(each->value) && each - config->children < MOST_WORDS)
            notes_add(&reader->service->notes,
                      "%s:%d: the chart does not pass %.60s to vLLM, so it has no effect; "
                      "extraArgs takes any flag",
                      reader->path, each->value->line, key);
    }
}

// The chart turns prefix caching off wherever a vllmConfig does not turn it on.
static void take_switches(const Reader *reader, const Node *model, Entries *flags) {
    const Node *config = node_at(model, "vllmConfig");
    const Node *chunks = node_at(config, "enableChunkedPrefill");
    const Node *caches = node_at(config, "enablePrefixCaching");
    if (chunks)
        launch_take(reader, flags, "enable-chunked-prefill", chunks);
    if (config && config->count)
        launch_add(reader, flags, "enable-prefix-caching", caches ? caches->text : "false",
                   caches ? caches : config);
    if (node_is_true(node_at(model, "enableLoRA")))
        launch_add(reader, flags, "enable-lora", NULL, model);
    if (node_is_true(node_at(model, "enableTool")))
        launch_add(reader, flags, "enable-auto-tool-choice", NULL, model);
}

static void take_lmcache(const Reader *reader, const Node *cache, Entries *flags) {
    if (!node_is_true(node_at(cache, "enabled")))
        return;
    char *transfer =
        text_format("{\"kv_connector\":\"LMCacheConnectorV1\",\"kv_role\":\"%.20s\"}",
                    node_at(cache, "kvRole") ? node_text_at(cache, "kvRole") : "kv_both");
    launch_add(reader, flags, "kv-transfer-config", transfer, cache);
    free(transfer);
    const Node *size = node_at(cache, "cpuOffloadingBufferSize");
    if (size && strtod(size->text, NULL) > 0 && !node_is_true(node_at(cache, "enablePD")))
        launch_take(reader, flags, "kv-offloading-size", size);
}

static void take_image(const Reader *reader, Launch *launch, const Node *holder) {
    char *image =
        text_format("%s:%s", node_text_at(holder, "repository"), node_text_at(holder, "tag"));
    launch_add(reader, &launch->facts, FACT_IMAGE, image,
               node_at(holder, "tag") ? node_at(holder, "tag") : holder);
    free(image);
}

static void take_router(const Reader *reader, Launch *launch, const Node *root) {
    const Node *routing = node_at(root, "routerSpec routingLogic");
    if (!routing)
        entries_add(&launch->facts, "router", "round-robin", "the chart's default");
    else if (name_matches("roundrobin disaggregated_prefill*", routing->text))
        launch_add(reader, &launch->facts, "router", "round-robin", routing);
    else if (name_matches("session prefixaware kvaware", routing->text))
        launch_add(reader, &launch->facts, "router", "prefix", routing);
    else
        notes_add(&reader->service->notes, "%s:%d: the routing '%.40s' is not modelled; set router",
                  reader->path, routing->line, routing->text);
}

// Under Ray, replicaCount counts the workers beside one head, and together they are one server.
static void take_facts(const Reader *reader, Launch *launch, const Node *root, const Node *model) {
    const Node *ray = node_at(model, "raySpec");
    launch_add(reader, &launch->facts, "engine", "vllm", model);
    take_image(reader, launch, model);
    kubernetes_take_card(reader, launch, model);
    if (!ray || node_is_false(node_at(ray, "enabled"))) {
        launch_take(reader, &launch->facts, "replicas", node_at(model, "replicaCount"));
        launch_take(reader, &launch->facts, FACT_GPUS, node_at(model, "requestGPU"));
    }
    take_router(reader, launch, root);
    if (text_equal(node_text_at(model, "vllmConfig v0"), "1"))
        launch_add(reader, &launch->variables, "VLLM_USE_V1", "0", node_at(model, "vllmConfig v0"));
}

static bool read_model(const Reader *reader, const Node *root, const Node *model) {
    if (!node_at(model, "modelURL"))
        return FAIL(reader->error, "%s:%d: this model has no modelURL; give its hub id",
                    reader->path, model->line);
    Launch launch = {.name = node_at(model, "name") ? node_text_at(model, "name") : NULL};
    Entries flags = {0}, extra = {0}, given = {0};
    take_facts(reader, &launch, root, model);
    for (size_t i = 0; i < COUNT_OF(valued); i++)
        launch_take(reader, &given, valued[i].flag, node_at(model, valued[i].keys));
    FOR_ENTRIES(each, &given) { // as words, so that they are searched for secrets
        char *word = text_format("--%s=%s", each->name, each->value);
        entries_add(&extra, "", word, each->place);
        free(word);
    }
    take_switches(reader, model, &flags);
    take_lmcache(reader, node_at(model, "lmcacheConfig"), &flags);
    note_unread_keys(reader, node_at(model, "vllmConfig"));
    bool ok = kubernetes_take_env(reader, &launch, node_at(root, "servingEngineSpec env")) &&
              kubernetes_take_env(reader, &launch, node_at(model, "env")) &&
              launch_take_words(reader, &launch, node_at(model, "vllmConfig extraArgs"),
                                SYNTAX_KUBERNETES, &extra);
    flags_from_words(DIALECT_VLLM, extra.items, extra.count, &flags);
    ok = ok && server_add(reader, &launch, DIALECT_VLLM, &flags);
    entries_free(&given);
    entries_free(&extra);
    entries_free(&flags);
    launch_free(&launch);
    return ok;
}

static bool read_example_chart(const Reader *reader, const Node *root) {
    Launch launch = {0};
    Entries command = {0};
    take_image(reader, &launch, node_at(root, "image"));
    launch_take(reader, &launch.facts, "replicas", node_at(root, "replicaCount"));
    const bool ok = kubernetes_take_env(reader, &launch, node_at(root, "image env")) &&
                    launch_take_words(reader, &launch, node_at(root, "image command"),
                                      SYNTAX_KUBERNETES, &command) &&
                    launch_container(reader, &launch, &command, &(Entries){0});
    entries_free(&command);
    launch_free(&launch);
    return ok;
}

bool helm_read(const Reader *reader, const Node *root) {
    if (!node_at(root, "servingEngineSpec"))
        return read_example_chart(reader, root);
    const Node *models = node_at(root, "servingEngineSpec modelSpec");
    FOR_CHILDREN(each, models)
        if (!node_is_false(node_at(each->value, "enabled")) &&
            !read_model(reader, root, each->value))
            return false;
    return true;
}
