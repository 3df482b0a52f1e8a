#include "models/layer_costs.h"

static void add_context(ContextCosts *sum, const ContextCosts *each, double count) {
    sum->cache_bytes += count * each->cache_bytes;
    sum->decode_flops += count * each->decode_flops;
    sum->pair_flops += count * each->pair_flops;
    sum->pair_scores += count * each->pair_scores;
}

static void add_layers(LayerCosts *costs, double *parameters, const Layer *layer, double count) {
    for (int i = 0; i < layer->matrix_count; i++)
        parameters[layer->matrices[i].part] += count * layer->matrices[i].parameters;
    add_context(&costs->whole, &layer->whole, count);
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        add_context(&costs->edges[edge], &layer->edges[edge], count);
    costs->cache.token_bytes += count * layer->cache.token_bytes;
    costs->cache.window_token_bytes += count * layer->cache.window_token_bytes;
    costs->cache.fixed_bytes += count * layer->cache.fixed_bytes;
    costs->cache.state_bytes += count * layer->cache.state_bytes;
    costs->recurrent_flops += count * layer->recurrent_flops;
}

static LayerCounts count_layers(const Llm *llm, double share) {
    LayerCounts layers = {.attention = share * (double)llm_attention_layers(llm),
                          .indexer = share * (double)llm->indexer_layers,
                          .recurrent = share * (double)llm_recurrent_layers(llm),
                          .dense = share * (double)llm_dense_layers(llm),
                          .experts = share * (double)llm->moe_layers};
    layers.all = (layers.attention + layers.recurrent + layers.dense + layers.experts) / 2;
    layers.latent = llm->kv_lora_rank || llm->output_groups ? layers.attention : 0;
    layers.qk_norm = llm->has_qk_norm ? layers.attention : 0;
    return layers;
}

static void store_part(LayerCosts *costs, const Llm *llm, WeightFormat named, ModelPart part,
                       double parameters) {
    const double met = part == PART_EXPERTS ? llm_expert_share(llm) : part != PART_EMBEDDING;
    for (int i = 0; parameters > 0 && i < WEIGHT_FORMAT_COUNT; i++) {
        const WeightFormat format = (WeightFormat)i;
        const double stored = parameters * precision_share(&llm->precisions[named], named,
                                                           llm->experts > 0, part, format);
        costs->weights[part][format] =
            (PartWeights){stored, stored * llm_weight_bytes(llm, format), stored * met};
    }
}

LayerCosts layer_costs_of(const Llm *llm, WeightFormat format, Sharding sharding, int64_t stages) {
    const double share = 1 / (double)stages, hidden = (double)llm->hidden;
    const double table = share * (double)llm->vocab * hidden / (double)sharding.tensor_cards;
    LayerCosts costs = {.layers = count_layers(llm, share), .stage_share = share};
    double parameters[PART_COUNT] = {[PART_SMALL] =
                                         share * hidden * (1 + (double)llm->fused_states * hidden),
                                     [PART_HEAD] = table,
                                     [PART_EMBEDDING] = llm->tied ? 0 : table};
    for (int kind = 0; kind < LAYER_KIND_COUNT; kind++) {
        const int64_t count = layer_count(llm, (LayerKind)kind);
        if (!count)
            continue;
        const Layer layer = layer_describe(llm, (LayerKind)kind, sharding);
        add_layers(&costs, parameters, &layer, share * (double)count);
    }
    for (int part = 0; part < PART_COUNT; part++)
        store_part(&costs, llm, format, (ModelPart)part, parameters[part]);
    return costs;
}

PartWeights layer_costs_part(const LayerCosts *costs, ModelPart part) {
    PartWeights sum = {0};
    for (int format = 0; format < WEIGHT_FORMAT_COUNT; format++) {
        sum.stored += costs->weights[part][format].stored;
        sum.bytes += costs->weights[part][format].bytes;
        sum.multiplied += costs->weights[part][format].multiplied;
    }
    return sum;
}

static double count_parameters(const Llm *llm, double expert_share) {
    const LayerCosts costs = layer_costs_of(llm, FORMAT_NONE, ONE_CARD, 1);
    double sum = 0;
    for (int part = 0; part < PART_COUNT; part++)
        sum += costs.weights[part][FORMAT_NONE].stored * (part == PART_EXPERTS ? expert_share : 1);
    return sum;
}

double llm_total_parameters(const Llm *llm) {
    return count_parameters(llm, 1);
}

double llm_active_parameters(const Llm *llm) {
    return count_parameters(llm, llm_expert_share(llm));
}

double llm_kv_bytes_per_token(const Llm *llm) {
    const CacheSizes cache = layer_costs_of(llm, FORMAT_NONE, ONE_CARD, 1).cache;
    return cache.token_bytes + cache.window_token_bytes;
}
