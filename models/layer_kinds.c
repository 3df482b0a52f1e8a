// Shapes follow the models' reference code in vLLM. Biases, and the norms inside attention, are
// left out: they are under 0.1% of the weights.
#include "models/layer_kinds.h"

#include "base/memory.h"

#include <math.h>

// A layer as it is being described.
typedef struct {
    const Llm *llm;
    LayerKind kind;
    Sharding sharding;
    double hidden, cards;
    Layer layer;
} Sketch;

static void add_matrix(Sketch *sketch, const char *name, ModelPart part, double parameters) {
    Layer *layer = &sketch->layer;
    if (parameters > 0)
        layer->matrices[layer->matrix_count++] = (LayerMatrix){name, part, parameters};
}

static void add_attention_matrix(Sketch *sketch, const char *name, double parameters) {
    add_matrix(sketch, name, PART_ATTENTION, parameters);
}

// Heads that are fewer than the cards are copied.
static double heads_on_card(const Sketch *sketch, int64_t heads) {
    return fmax((double)heads / sketch->cards, 1);
}

// Every card holds the matrix that makes a latent, and its own heads' part of the one after.
static void add_queries(Sketch *sketch, double width) {
    const double latent = (double)sketch->llm->q_lora_rank;
    add_attention_matrix(sketch, "self_attn.q_a_proj", sketch->hidden * latent);
    add_attention_matrix(sketch, latent > 0 ? "self_attn.q_b_proj" : "self_attn.q_proj",
                         (latent > 0 ? latent : sketch->hidden) * width);
}

// Each of the next three adds its matrices, and gives the cost of one entry of its cache.

static ContextCosts grouped_attention(Sketch *sketch) {
    const Llm *llm = sketch->llm;
    const bool is_full = sketch->kind != LAYER_WINDOWED, is_wider = is_full && llm->full_head_dim;
    const double key = (double)(is_wider ? llm->full_head_dim : llm->head_dim);
    const double value = is_wider ? key : (double)llm->value_head_dim;
    const double heads = heads_on_card(sketch, llm->heads);
    const double kv_heads =
        heads_on_card(sketch, is_full && llm->full_kv_heads ? llm->full_kv_heads : llm->kv_heads);
    add_queries(sketch, heads * (key + (llm->has_attention_gate ? value : 0)));
    add_attention_matrix(sketch, "self_attn.k_proj", sketch->hidden * kv_heads * key);
    if (!(is_full && llm->full_keys_are_values))
        add_attention_matrix(sketch, "self_attn.v_proj", sketch->hidden * kv_heads * value);
    add_attention_matrix(sketch, "self_attn.o_proj", heads * value * sketch->hidden);
    const double flops = 2 * heads * (key + value);
    return (ContextCosts){kv_heads * (key + value) * kv_format_bytes(sketch->sharding.kv_format),
                          flops, flops, heads};
}

// Every card keeps the whole latent. Decoding multiplies the latent itself, as key and as value; a
// prompt expands it into heads first, unless attention is sparse.
static ContextCosts latent_attention(Sketch *sketch) {
    const Llm *llm = sketch->llm;
    const double heads = heads_on_card(sketch, llm->heads), key = (double)llm->head_dim;
    const double value = (double)llm->value_head_dim, latent = (double)llm->kv_lora_rank;
    const double rope = (double)llm->rope_head_dim;
    add_queries(sketch, heads * key);
    add_attention_matrix(sketch, "self_attn.kv_a_proj_with_mqa", sketch->hidden * (latent + rope));
    add_attention_matrix(sketch, "self_attn.kv_b_proj", latent * heads * (key - rope + value));
    add_attention_matrix(sketch, "self_attn.o_proj", heads * value * sketch->hidden);
    ContextCosts entry = {(latent + rope) * kv_format_bytes(sketch->sharding.kv_format),
                          2 * heads * (2 * latent + rope), 2 * heads * (key + value), heads};
    if (sketch->kind != LAYER_SPARSE)
        return entry;
    entry.pair_flops = entry.decode_flops;
    // The sparse kernels keep a 4-byte scale for 128 values, and the rotary part in 16 bits.
    if (sketch->sharding.kv_format == KV_FORMAT_FP8)
        entry.cache_bytes = latent * (1 + 4.0 / 128) + 2 * rope;
    return entry;
}

// One head is both key and value. It is always cached in FP8, with 8 bytes of scales and the
// rotary part in 16 bits.
static ContextCosts compressed_attention(Sketch *sketch) {
    const Llm *llm = sketch->llm;
    const double heads = heads_on_card(sketch, llm->heads), size = (double)llm->head_dim;
    const double rank = (double)llm->output_lora_rank;
    add_queries(sketch, heads * size);
    add_attention_matrix(sketch, "self_attn.wkv", sketch->hidden * size);
    add_attention_matrix(sketch, "self_attn.wo_a", heads * size * rank);
    add_attention_matrix(sketch, "self_attn.wo_b",
                         heads_on_card(sketch, llm->output_groups) * rank * sketch->hidden);
    return (ContextCosts){size + (double)llm->rope_head_dim + 8, 4 * heads * size, 4 * heads * size,
                          heads};
}

static ContextCosts per_token(ContextCosts entry, int64_t tokens_per_entry) {
    const double share = 1 / (double)tokens_per_entry;
    return (ContextCosts){entry.cache_bytes * share, entry.decode_flops * share,
                          entry.pair_flops * share, entry.pair_scores * share};
}

// A value and a gate for each token; twice both in a sparse layer, whose entries overlap.
static void add_compressor(Sketch *sketch, const char *name, int64_t size, int64_t ratio) {
    const double copies = sketch->kind == LAYER_COMPRESSED ? 2 : 4;
    if (ratio > 1)
        add_attention_matrix(sketch, name, copies * sketch->hidden * (double)size);
}

static void describe_attention(Sketch *sketch) {
    const Llm *llm = sketch->llm;
    Layer *layer = &sketch->layer;
    const ContextCosts entry = llm->output_groups  ? compressed_attention(sketch)
                               : llm->kv_lora_rank ? latent_attention(sketch)
                                                   : grouped_attention(sketch);
    if (llm->output_groups) { // every layer has the window too, which is short and soon full
        layer->edges[EDGE_WINDOW] = entry;
        layer->cache.fixed_bytes = entry.cache_bytes * (double)llm->window;
    } else if (sketch->kind == LAYER_WINDOWED) {
        layer->edges[EDGE_WINDOW] = entry;
        layer->cache.window_token_bytes = entry.cache_bytes;
    }
    if (sketch->kind == LAYER_WINDOWED)
        return;
    const bool is_sparse = sketch->kind == LAYER_SPARSE;
    const int64_t ratio = is_sparse                          ? llm->sparse_ratio
                          : sketch->kind == LAYER_COMPRESSED ? llm->compress_ratio
                                                             : 1;
    add_compressor(sketch, "self_attn.compressor", llm->head_dim, ratio);
    *(is_sparse ? &layer->edges[EDGE_TOP_K] : &layer->whole) = per_token(entry, ratio);
    layer->cache.token_bytes = entry.cache_bytes / (double)ratio;
}

// All its heads share one key. Beside a latent, every card runs the whole indexer and keeps the key
// in FP8 with a 4-byte scale. Beside KV heads, it is split and cached as they are.
static void describe_indexer(Sketch *sketch) {
    const Llm *llm = sketch->llm;
    const bool is_grouped = !llm->kv_lora_rank && !llm->output_groups;
    const double size = (double)llm->index_head_dim;
    const double heads =
        is_grouped ? heads_on_card(sketch, llm->index_heads) : (double)llm->index_heads;
    const double source = llm->q_lora_rank ? (double)llm->q_lora_rank : sketch->hidden;
    add_attention_matrix(sketch, "self_attn.indexer.wq_b", source * heads * size);
    if (llm->sparse_ratio == 1)
        add_attention_matrix(sketch, "self_attn.indexer.wk", sketch->hidden * size);
    add_compressor(sketch, "self_attn.indexer.compressor", llm->index_head_dim, llm->sparse_ratio);
    add_matrix(sketch, "self_attn.indexer.weights_proj", PART_SMALL, sketch->hidden * heads);
    const double bytes = is_grouped ? size * kv_format_bytes(sketch->sharding.kv_format) : size + 4;
    sketch->layer.whole =
        per_token((ContextCosts){bytes, 2 * heads * size, 2 * heads * size, 1}, llm->sparse_ratio);
    sketch->layer.cache.token_bytes = sketch->layer.whole.cache_bytes;
}

// For each token, each value of the state decays (1 FLOP), gains a product (2) and is read out
// (2). A delta net also reads it out by the key, to find what to correct (2).
static void describe_recurrence(Sketch *sketch) {
    const Llm *llm = sketch->llm;
    const bool is_mamba = sketch->kind == LAYER_MAMBA2;
    const double heads = heads_on_card(sketch, llm->state_heads), size = (double)llm->state_size;
    const double inner = heads * (double)llm->state_head_dim, kernel = (double)llm->conv_kernel;
    const double convolved = inner + 2 * heads_on_card(sketch, llm->state_groups) * size;
    if (is_mamba) {
        add_matrix(sketch, "linear_attn.in_proj", PART_RECURRENT,
                   sketch->hidden * (convolved + inner + heads));
    } else {
        add_matrix(sketch, "linear_attn.in_proj_qkv", PART_RECURRENT, sketch->hidden * convolved);
        add_matrix(sketch, "linear_attn.in_proj_z", PART_RECURRENT, sketch->hidden * inner);
        add_matrix(sketch, "linear_attn.in_proj_ba", PART_SMALL, sketch->hidden * 2 * heads);
    }
    add_matrix(sketch, "linear_attn.conv1d", PART_SMALL, convolved * kernel);
    add_matrix(sketch, "linear_attn.out_proj", PART_RECURRENT, inner * sketch->hidden);
    sketch->layer.cache.state_bytes =
        inner * size * (llm->has_float32_state ? 4 : 2) + convolved * (kernel - 1) * 2;
    sketch->layer.recurrent_flops = (is_mamba ? 5 : 7) * inner * size + 2 * convolved * kernel;
}

#define BLOCK(path) ((const char *const[]){path ".up_proj", path ".down_proj", path ".gate_proj"})

static void add_block(Sketch *sketch, const char *const names[static 3], ModelPart part,
                      double each) {
    for (int64_t i = 0; i < LESSER(sketch->llm->ffn_matrices, 3); i++)
        add_matrix(sketch, names[i], part, each);
}

static void describe_dense(Sketch *sketch) {
    add_block(sketch, BLOCK("mlp"), PART_DENSE,
              sketch->hidden * (double)sketch->llm->ffn / sketch->cards);
}

static void describe_experts(Sketch *sketch) {
    const Llm *llm = sketch->llm;
    const double even_share = (double)llm->experts / (double)sketch->sharding.expert_cards;
    const double experts = sketch->sharding.keeps_experts_whole ? ceil(even_share) : even_share;
    const double latent = (double)llm->expert_hidden;
    add_block(sketch, BLOCK("mlp.experts.0"), PART_EXPERTS,
              experts * (latent > 0 ? latent : sketch->hidden) * (double)llm->expert_ffn);
    add_block(sketch, BLOCK("mlp.shared_expert"), PART_SHARED_EXPERTS,
              sketch->hidden * (double)llm->shared_ffn / sketch->cards);
    add_matrix(sketch, "mlp.fc1_latent_proj", PART_SHARED_EXPERTS, sketch->hidden * latent);
    add_matrix(sketch, "mlp.fc2_latent_proj", PART_SHARED_EXPERTS, sketch->hidden * latent);
    add_matrix(sketch, "mlp.gate", PART_SMALL, sketch->hidden * (double)llm->experts);
}

int64_t layer_count(const Llm *llm, LayerKind kind) {
    const int64_t counts[LAYER_KIND_COUNT] = {
        [LAYER_FULL] = llm_attention_layers(llm) - llm->window_layers - llm->sparse_layers -
                       llm->compressed_layers,
        [LAYER_WINDOWED] = llm->window_layers,
        [LAYER_SPARSE] = llm->sparse_layers,
        [LAYER_COMPRESSED] = llm->compressed_layers,
        [LAYER_MAMBA2] = llm->mamba_layers,
        [LAYER_DELTA_NET] = llm->delta_net_layers,
        [LAYER_INDEXER] = llm->indexer_layers,
        [LAYER_DENSE] = llm_dense_layers(llm),
        [LAYER_EXPERTS] = llm->moe_layers,
    };
    return counts[kind];
}

Layer layer_describe(const Llm *llm, LayerKind kind, Sharding sharding) {
    static void (*const describe[LAYER_KIND_COUNT])(Sketch *) = {
        [LAYER_FULL] = describe_attention,    [LAYER_WINDOWED] = describe_attention,
        [LAYER_SPARSE] = describe_attention,  [LAYER_COMPRESSED] = describe_attention,
        [LAYER_MAMBA2] = describe_recurrence, [LAYER_DELTA_NET] = describe_recurrence,
        [LAYER_INDEXER] = describe_indexer,   [LAYER_DENSE] = describe_dense,
        [LAYER_EXPERTS] = describe_experts,
    };
    Sketch sketch = {.llm = llm,
                     .kind = kind,
                     .sharding = sharding,
                     .hidden = (double)llm->hidden,
                     .cards = (double)sharding.tensor_cards};
    describe[kind](&sketch);
    if (kind != LAYER_INDEXER)
        add_matrix(&sketch, "norm", PART_SMALL, sketch.hidden);
    return sketch.layer;
}

int64_t layer_edge_tokens(const Llm *llm, ContextEdge edge) {
    return edge == EDGE_WINDOW ? llm->window : llm->index_topk * llm->sparse_ratio;
}
