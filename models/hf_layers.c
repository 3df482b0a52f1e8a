#include "models/hf_layers.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define FEED_FORWARD (KIND_BIT(LAYER_DENSE) | KIND_BIT(LAYER_EXPERTS))
#define MIXER (~FEED_FORWARD)
#define PATTERN_KEYS KEYS("sliding_window_pattern", "layer_switch", "global_attn_every_n_layers")
#define INDEXED (KIND_BIT(LAYER_SPARSE) | KIND_BIT(LAYER_INDEXER))

// Every layer starts as full attention with a dense block, and each key then rewrites some.
typedef struct {
    HfConfig *config;
    Llm *llm;
    LayerKinds *layers;
    int64_t count;
} Stack;

static void replace(Stack *stack, int64_t layer, LayerKinds old_kinds, LayerKinds new_kinds) {
    stack->layers[layer] = (stack->layers[layer] & ~old_kinds) | new_kinds;
}

// NULL unless the value lists every layer. Items for multi-token prediction may follow.
static const json_t *check_list(Stack *stack, const char *key, const json_t *list) {
    if (!list || (int64_t)json_array_size(list) >= stack->count)
        return list;
    REFUSE(stack->config, "%s must be a list with an item for each of the %" PRId64 " layers", key,
           stack->count);
    return NULL;
}

static const json_t *layer_list(Stack *stack, const char *key) {
    return check_list(stack, key, hf_member(stack->config, key));
}

static int64_t number_at(Stack *stack, const char *key, const json_t *list, int64_t layer) {
    return hf_whole_number(stack->config, key, json_array_get(list, (size_t)layer));
}

static const char *text_at(const json_t *list, int64_t layer) {
    const char *text = json_string_value(json_array_get(list, (size_t)layer));
    return text ? text : "";
}

typedef struct {
    const char *name;
    LayerKinds kinds;
} KindName;

static LayerKinds kinds_named(Stack *stack, const char *key, const KindName *names,
                              const char *name) {
    for (; names->name; names++)
        if (text_equal(names->name, name))
            return names->kinds;
    REFUSE(stack->config,
           "%s lists a layer of kind '%.40s', which fleetwatt does not model; choose "
           "another model of like size",
           key, name);
    return 0;
}

// False if the key is absent.
static bool read_names(Stack *stack, const char *key, const KindName *names, LayerKinds old_kinds) {
    const json_t *list = layer_list(stack, key);
    for (int64_t i = 0; list && i < stack->count; i++)
        replace(stack, i, old_kinds, kinds_named(stack, key, names, text_at(list, i)));
    return list;
}

// For a list of layer numbers.
static void set_listed(Stack *stack, const char *key, LayerKinds old_kinds, LayerKinds new_kinds) {
    const json_t *list = hf_member(stack->config, key);
    for (int64_t i = 0; i < (int64_t)json_array_size(list); i++)
        if (number_at(stack, key, list, i) < stack->count)
            replace(stack, number_at(stack, key, list, i), old_kinds, new_kinds);
}

// DeepSeek begins with dense layers, Qwen2 and Llama 4 skip by a step, and others give a list.
static void place_experts(Stack *stack) {
    static const KindName names[] = {{"dense", KIND_BIT(LAYER_DENSE)},
                                     {"sparse", KIND_BIT(LAYER_EXPERTS)},
                                     {"moe", KIND_BIT(LAYER_EXPERTS)},
                                     {"hash_moe", KIND_BIT(LAYER_EXPERTS)},
                                     {0}};
    HfConfig *config = stack->config;
    const bool has_flags = json_is_array(hf_member(config, "moe_layer_freq"));
    const json_t *flags = has_flags ? layer_list(stack, "moe_layer_freq") : NULL;
    const int64_t step =
        has_flags ? 1
                  : hf_optional(config, KEYS("decoder_sparse_step", "interleave_moe_layer_step",
                                             "moe_layer_freq", "moe_layer_interval"));
    const int64_t first = hf_optional(
        config, KEYS("first_k_dense_replace", "moe_layer_start_index", "num_dense_layers"));
    const double last = json_number_value(hf_member(config, "moe_layer_end_index"));
    for (int64_t i = first; i < stack->count && (last <= 0 || (double)i <= last); i++)
        if (flags ? number_at(stack, "moe_layer_freq", flags, i)
                  : (i + 1 - first) % GREATER(step, 1) == 0)
            replace(stack, i, FEED_FORWARD, KIND_BIT(LAYER_EXPERTS));
    set_listed(stack, "moe_layers", FEED_FORWARD, KIND_BIT(LAYER_EXPERTS));
    set_listed(stack, "mlp_only_layers", FEED_FORWARD, KIND_BIT(LAYER_DENSE));
    read_names(stack, "mlp_layer_types", names, FEED_FORWARD);
}

// Without a list of layers, a family's own pattern holds: one full layer in so many.
static void place_by_pattern(Stack *stack, int64_t linear_interval) {
    HfConfig *config = stack->config;
    int64_t pattern = linear_interval ? linear_interval : hf_optional(config, PATTERN_KEYS);
    if (!pattern)
        pattern = hf_type_is(config, KEYS("gemma2"))   ? 2
                  : hf_type_is(config, KEYS("llama4")) ? 4
                  : hf_type_is(config, KEYS("gemma3")) ? 6
                                                       : 0;
    const int64_t first = pattern ? 0 : hf_optional(config, KEYS("max_window_layers"));
    for (int64_t i = first; i < stack->count; i++)
        if (!pattern || (i + 1) % pattern)
            replace(stack, i, MIXER, KIND_BIT(linear_interval ? LAYER_DELTA_NET : LAYER_WINDOWED));
}

static void place_mixers(Stack *stack) {
    const bool has_mamba = hf_type_is(stack->config, KEYS("granite", "nemotron_h"));
    const KindName names[] = {
        {"full_attention", KIND_BIT(LAYER_FULL)},
        {"attention", KIND_BIT(LAYER_FULL)},
        {"sliding_attention", KIND_BIT(LAYER_WINDOWED)},
        {"chunked_attention", KIND_BIT(LAYER_WINDOWED)},
        {"deepseek_sparse_attention", INDEXED},
        {"linear_attention", KIND_BIT(has_mamba ? LAYER_MAMBA2 : LAYER_DELTA_NET)},
        {"mamba", KIND_BIT(LAYER_MAMBA2)},
        {0}};
    const int64_t interval = hf_optional(stack->config, KEYS("full_attention_interval"));
    for (const char *const *key = PATTERN_KEYS; *key; key++) // layer_types overrules them
        hf_member(stack->config, *key);
    if (!read_names(stack, "layer_types", names, MIXER))
        place_by_pattern(stack, interval);
    for (int64_t i = 0; !stack->llm->window && i < stack->count; i++)
        if (stack->layers[i] & KIND_BIT(LAYER_WINDOWED))
            replace(stack, i, MIXER, KIND_BIT(LAYER_FULL));
    const json_t *types = layer_list(stack, "attn_type_list");
    for (int64_t i = 0; types && i < stack->count; i++)
        if (number_at(stack, "attn_type_list", types, i) != 1)
            hf_refuse_key(stack->config, "attn_type_list", "lists linear attention of a kind");
}

// Nemotron-H gives each layer one half only.
static void place_single_halves(Stack *stack) {
    static const KindName names[] = {{"linear_attention", KIND_BIT(LAYER_MAMBA2)},
                                     {"full_attention", KIND_BIT(LAYER_FULL)},
                                     {"M", KIND_BIT(LAYER_MAMBA2)},
                                     {"mamba", KIND_BIT(LAYER_MAMBA2)},
                                     {"*", KIND_BIT(LAYER_FULL)},
                                     {"attention", KIND_BIT(LAYER_FULL)},
                                     {"-", KIND_BIT(LAYER_DENSE)},
                                     {"mlp", KIND_BIT(LAYER_DENSE)},
                                     {"E", KIND_BIT(LAYER_EXPERTS)},
                                     {"moe", KIND_BIT(LAYER_EXPERTS)},
                                     {0}};
    const char *key = "hybrid_override_pattern";
    const json_t *pattern = hf_member(stack->config, key);
    if (read_names(stack, "layers_block_type", names, MIXER | FEED_FORWARD) || !pattern)
        return;
    if ((int64_t)json_string_length(pattern) != stack->count)
        REFUSE(stack->config, "%s must have a letter for each of the %" PRId64 " layers", key,
               stack->count);
    for (int64_t i = 0; !stack->config->failed && i < stack->count; i++)
        stack->layers[i] =
            kinds_named(stack, key, names, (char[]){json_string_value(pattern)[i], '\0'});
}

// In GLM-5.2 only every few layers have an indexer, and the others reuse its choice.
static void share_indexers(Stack *stack) {
    static const KindName names[] = {{"full", KIND_BIT(LAYER_INDEXER)}, {"shared", 0}, {0}};
    const int64_t every = hf_optional(stack->config, KEYS("index_topk_freq"));
    const int64_t offset = hf_optional(stack->config, KEYS("index_skip_topk_offset"));
    hf_member(stack->config, "index_share_for_mtp_iteration");
    if (read_names(stack, "indexer_types", names, KIND_BIT(LAYER_INDEXER)))
        return;
    for (int64_t i = 0; every > 1 && i < stack->count; i++)
        if (GREATER(i + 1 - (offset ? offset : 2), 0) % every)
            replace(stack, i, KIND_BIT(LAYER_INDEXER), 0);
}

static void place_sparse(Stack *stack) {
    const char *key = "sparse_attention_freq";
    const json_t *flags = check_list(
        stack, key, json_object_get(hf_member(stack->config, "sparse_attention_config"), key));
    for (int64_t i = 0; i < stack->count; i++)
        if (stack->layers[i] & KIND_BIT(LAYER_FULL) && (!flags || number_at(stack, key, flags, i)))
            replace(stack, i, MIXER, INDEXED);
    share_indexers(stack);
}

// DeepSeek lists the ratios; transformers names each layer's kind, and gives each kind's ratio.
static int64_t compress_ratio_at(Stack *stack, int64_t layer) {
    const json_t *ratios = layer_list(stack, "compress_ratios"),
                 *types = layer_list(stack, "layer_types");
    const json_t *rate =
        json_object_get(hf_member(stack->config, "compress_rates"), text_at(types, layer));
    if (ratios)
        return number_at(stack, "compress_ratios", ratios, layer);
    if (!rate && !text_equal(text_at(types, layer), "sliding_attention"))
        REFUSE(stack->config, "compress_rates must give a ratio for each kind in layer_types");
    return hf_whole_number(stack->config, "compress_rates", rate);
}

// DeepSeek V4: a ratio of 0 keeps only the window, and 4 has an indexer.
static void place_compressed(Stack *stack) {
    enum { SPARSE_RATIO = 4 };
    Llm *llm = stack->llm;
    for (int64_t i = 0; i < stack->count; i++) {
        const int64_t ratio = compress_ratio_at(stack, i);
        if (ratio <= 1) {
            replace(stack, i, MIXER, KIND_BIT(LAYER_WINDOWED));
        } else if (ratio == SPARSE_RATIO && llm->index_topk) {
            replace(stack, i, MIXER, INDEXED);
            llm->sparse_ratio = ratio;
        } else if (!llm->compress_ratio || ratio == llm->compress_ratio) {
            replace(stack, i, MIXER, KIND_BIT(LAYER_COMPRESSED));
            llm->compress_ratio = ratio;
        } else {
            hf_refuse_key(stack->config, "compress_ratios", "has a mix of ratios");
        }
    }
}

// Whether a half of a block_configs layer is there at all.
static bool keeps_half(Stack *stack, const json_t *half) {
    for (const char *const *key =
             KEYS("replace_with_linear", "window_length", "sparsify", "moe", "mamba");
         *key; key++) {
        const json_t *value = json_object_get(half, *key);
        if (value && !json_is_null(value) && !json_is_false(value))
            REFUSE(stack->config,
                   "block_configs sets %s, which fleetwatt does not model; choose another model of "
                   "like size",
                   *key);
    }
    if (!json_is_object(half))
        REFUSE(stack->config, "block_configs must give attention and ffn for each layer");
    return !json_is_true(json_object_get(half, "no_op"));
}

static void read_block_heads(Stack *stack, const json_t *attention) {
    Llm *llm = stack->llm;
    const int64_t group = hf_whole_number(stack->config, "n_heads_in_group",
                                          json_object_get(attention, "n_heads_in_group"));
    const int64_t kv_heads = llm->heads / GREATER(group, 1);
    if (llm->kv_heads && llm->kv_heads != kv_heads)
        hf_refuse_key(stack->config, "block_configs", "gives layers differing KV heads, in a way");
    llm->kv_heads = kv_heads;
}

// DeciLM drops halves of layers, and gives each block its own width: two thirds of ffn_mult x
// hidden, rounded up to 256. Costs are sums, so the mean width stands for all.
static void place_blocks(Stack *stack, const json_t *blocks) {
    double widths = 0, count = 0;
    for (int64_t i = 0; i < stack->count; i++) {
        const json_t *block = json_array_get(blocks, (size_t)i);
        const json_t *attention = json_object_get(block, "attention"),
                     *ffn = json_object_get(block, "ffn");
        const bool attends = keeps_half(stack, attention), feeds = keeps_half(stack, ffn);
        stack->layers[i] =
            (attends ? KIND_BIT(LAYER_FULL) : 0) | (feeds ? KIND_BIT(LAYER_DENSE) : 0);
        if (attends)
            read_block_heads(stack, attention);
        const double multiple = json_number_value(json_object_get(ffn, "ffn_mult"));
        widths +=
            feeds ? 256 * ceil(floor(2 * multiple * (double)stack->llm->hidden / 3) / 256) : 0;
        count += feeds;
    }
    stack->llm->ffn = (int64_t)fmin(fmax(round(widths / fmax(count, 1)), 0), 1e9);
}

static int64_t count_with(const Stack *stack, LayerKinds kinds) {
    int64_t count = 0;
    for (int64_t i = 0; i < stack->count; i++)
        count += (stack->layers[i] & kinds) != 0;
    return count;
}

static void count_kinds(const Stack *stack, Llm *llm) {
    llm->ffn_only_layers = stack->count - count_with(stack, MIXER);
    llm->no_ffn_layers = stack->count - count_with(stack, FEED_FORWARD);
    llm->window_layers = count_with(stack, KIND_BIT(LAYER_WINDOWED));
    llm->sparse_layers = count_with(stack, KIND_BIT(LAYER_SPARSE));
    llm->indexer_layers = count_with(stack, KIND_BIT(LAYER_INDEXER));
    llm->compressed_layers = count_with(stack, KIND_BIT(LAYER_COMPRESSED));
    llm->mamba_layers = count_with(stack, KIND_BIT(LAYER_MAMBA2));
    llm->delta_net_layers = count_with(stack, KIND_BIT(LAYER_DELTA_NET));
    llm->moe_layers = count_with(stack, KIND_BIT(LAYER_EXPERTS));
    if (!llm->window_layers && !llm->output_groups)
        llm->window = 0;
    if (llm->sparse_layers && !llm->indexer_layers)
        REFUSE(stack->config, "indexer_types gives no layer an indexer; mark the first one full");
    if (!llm->sparse_layers)
        llm->index_topk = llm->index_heads = llm->index_head_dim = 0;
    if (!llm->moe_layers)
        llm->experts = llm->experts_per_token = llm->expert_ffn = llm->expert_hidden =
            llm->shared_ffn = 0;
}

LayerKinds *hf_read_layers(HfConfig *config, Llm *llm) {
    Stack stack = {config, llm, NEW(LayerKinds, (size_t)llm->layers), llm->layers};
    for (int64_t i = 0; i < stack.count; i++)
        stack.layers[i] = KIND_BIT(LAYER_FULL) | KIND_BIT(LAYER_DENSE);
    if (llm->experts)
        place_experts(&stack);
    const json_t *blocks = layer_list(&stack, "block_configs");
    if (llm->output_groups)
        place_compressed(&stack);
    else
        place_mixers(&stack);
    place_single_halves(&stack);
    if (llm->index_topk && !llm->output_groups)
        place_sparse(&stack);
    if (blocks)
        place_blocks(&stack, blocks);
    count_kinds(&stack, llm);
    return stack.layers;
}
