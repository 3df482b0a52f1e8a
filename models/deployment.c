#include "models/deployment.h"

#include "base/memory.h"

#include <inttypes.h>

const char *const sampling_names[] = {"greedy", "random", "top-p", NULL};

static bool splits_or_repeats(int64_t heads, int64_t cards) {
    return heads % cards == 0 || cards % heads == 0;
}

static bool heads_divide(const Llm *llm, int64_t cards) {
    return llm->heads % cards == 0 && llm->state_heads % cards == 0 &&
           (llm->kv_lora_rank || splits_or_repeats(llm->kv_heads, cards)) &&
           splits_or_repeats(llm->full_kv_heads, cards);
}

static bool fail_undivided(const Deployment *deployment, Error *error) {
    const Llm *llm = &deployment->llm;
    Text sizes = {0};
    for (int64_t cards = 1; cards <= llm->heads; cards++)
        if (heads_divide(llm, cards))
            text_add(&sizes, "%s%" PRId64, cards > 1 ? ", " : "", cards);
    error_set(error,
              "tensor_parallel_size: the %" PRId64 " heads and %" PRId64
              " KV heads of %s do not divide among %" PRId64 " cards; use one of %s",
              llm->heads, llm->kv_heads, llm->name, deployment->tensor_parallel_size,
              text_chars(&sizes));
    text_free(&sizes);
    return false;
}

// Says how the layers that are not plain attention are modelled.
static void note_layer_kinds(const Llm *llm, Notes *notes) {
    if (llm->sparse_layers)
        notes_add(
            notes,
            "%s has sparse attention: %" PRId64 " layers read at most %" PRId64
            " cache entries (index_topk), chosen by an indexer that scores the whole context.",
            llm->name, llm->sparse_layers, llm->index_topk);
}

bool deployment_check(const Deployment *deployment, Notes *notes, Error *error) {
    const Gpu *gpu = &deployment->gpu;
    const int64_t cards = deployment->tensor_parallel_size;
    if (cards < 1 || !heads_divide(&deployment->llm, cards))
        return fail_undivided(deployment, error);
    if (deployment->weight_format == FORMAT_FP8 && gpu->fp8_speedup == 1)
        notes_add(notes, "%s has no FP8 arithmetic, so fp8 saves memory traffic only", gpu->name);
    if (deployment->kv_format == KV_FORMAT_AUTO &&
        deployment_kv_format(deployment) == KV_FORMAT_FP8)
        notes_add(notes,
                  "The %s checkpoint of %s asks for an FP8 KV cache, so kv_cache_dtype = auto "
                  "means fp8; set it to bfloat16 for 16 bits.",
                  weight_format_names[deployment->weight_format], deployment->llm.name);
    note_layer_kinds(&deployment->llm, notes);
    return true;
}

int64_t deployment_expert_cards(const Deployment *deployment) {
    return deployment->tensor_parallel_size * GREATER(deployment->data_parallel_size, 1);
}

KvFormat deployment_kv_format(const Deployment *deployment) {
    if (deployment->kv_format != KV_FORMAT_AUTO)
        return deployment->kv_format;
    return deployment->llm.precisions[deployment->weight_format].has_fp8_kv ? KV_FORMAT_FP8
                                                                            : KV_FORMAT_BFLOAT16;
}

static int64_t stages_of(const Deployment *deployment) {
    return GREATER(deployment->pipeline_parallel_size, 1);
}

LayerCosts deployment_layer_costs(const Deployment *deployment) {
    const Sharding sharding = {.tensor_cards = deployment->tensor_parallel_size,
                               .expert_cards = deployment_expert_cards(deployment),
                               .keeps_experts_whole = deployment->is_expert_parallel,
                               .kv_format = deployment_kv_format(deployment)};
    return layer_costs_of(&deployment->llm, deployment->weight_format, sharding,
                          stages_of(deployment));
}

double deployment_replica_weight_bytes(const Deployment *deployment) {
    const LayerCosts costs =
        layer_costs_of(&deployment->llm, deployment->weight_format, ONE_CARD, 1);
    const double ranks = (double)GREATER(deployment->data_parallel_size, 1);
    double bytes = 0;
    for (int part = 0; part < (deployment->llm.fused_states ? PART_HEAD : PART_COUNT); part++)
        bytes +=
            layer_costs_part(&costs, (ModelPart)part).bytes * (part == PART_EXPERTS ? 1 : ranks);
    return bytes;
}

// The layers of the fullest pipeline stage, over those of the mean one.
static double fullest_stage(const Deployment *deployment) {
    const int64_t stages = stages_of(deployment), layers = deployment->llm.layers;
    const int64_t most_layers = (layers + stages - 1) / stages;
    return (double)(most_layers * stages) / (double)layers;
}

// In a pipeline, the first stage holds the embedding table and the last one the head.
double deployment_weight_bytes(const Deployment *deployment) {
    const LayerCosts costs = deployment_layer_costs(deployment);
    double bytes = 0;
    for (int part = 0; part < PART_HEAD; part++)
        bytes += layer_costs_part(&costs, (ModelPart)part).bytes * fullest_stage(deployment);
    if (deployment->llm.fused_states)
        return bytes;
    return bytes + layer_costs_part(&costs, PART_HEAD).bytes / costs.stage_share +
           (stages_of(deployment) == 1 ? layer_costs_part(&costs, PART_EMBEDDING).bytes : 0);
}

CacheSizes deployment_cache_sizes(const Deployment *deployment) {
    const CacheSizes mean = deployment_layer_costs(deployment).cache;
    const double scale = fullest_stage(deployment);
    return (CacheSizes){scale * mean.token_bytes, scale * mean.window_token_bytes,
                        scale * mean.fixed_bytes, scale * mean.state_bytes};
}

double deployment_kv_bytes_per_token(const Deployment *deployment) {
    const CacheSizes cache = deployment_cache_sizes(deployment);
    return cache.token_bytes + cache.window_token_bytes;
}
