#include "models/hf_config.h"

#include "base/memory.h"
#include "models/hf_json.h"
#include "models/hf_quantization.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LAYERS = 10000 };

// These would be refused anyway, but less helpfully.
static void refuse_other_architectures(HfConfig *config) {
    for (const char *const *key = KEYS("encoder_layers", "num_decoder_layers", "type_vocab_size");
         *key; key++)
        if (hf_member(config, *key))
            REFUSE(config,
                   "this model (%.40s) has an encoder (see %s); choose a decoder-only one of like "
                   "size",
                   config->type, *key);
    for (const char *const *key = KEYS("state_size", "attn_layer_period"); *key; key++)
        if (hf_member(config, *key))
            hf_refuse_key(config, *key, "sets up Mamba layers of a kind");
}

static void read_basics(HfConfig *config, Llm *llm) {
    const int64_t listed = (int64_t)json_array_size(hf_member(config, "layers_block_type"));
    const char *const *depth = KEYS("num_hidden_layers", "n_layer", "num_layers");
    llm->layers = listed && !hf_optional(config, depth) ? listed : hf_needed(config, depth);
    if (llm->layers > MOST_LAYERS)
        REFUSE(config, "num_hidden_layers is %" PRId64 "; give at most %d", llm->layers,
               MOST_LAYERS);
    llm->mtp_layers = hf_optional(
        config, KEYS("num_nextn_predict_layers", "mtp_num_hidden_layers", "num_mtp_modules"));
    if (!llm->mtp_layers && hf_type_is(config, KEYS("qwen3_next"))) // no key announces its one
        llm->mtp_layers = 1;
    llm->hidden = hf_needed(config, KEYS("hidden_size", "n_embd"));
    llm->heads = hf_needed(config, KEYS("num_attention_heads", "n_head"));
    llm->vocab = hf_needed(config, KEYS("vocab_size", "padded_vocab_size"));
    llm->max_context =
        hf_needed(config, KEYS("max_position_embeddings", "n_positions", "seq_length"));
    llm->ffn =
        hf_optional(config, KEYS("dense_intermediate_size", "intermediate_size_mlp",
                                 "intermediate_size", "ffn_hidden_size", "ffn_dim", "n_inner"));
    const char *activation = json_member_text(config->shape, "hidden_act");
    const bool has_no_gate = (text_equal(activation, "relu2") || text_equal(activation, "xielu")) &&
                             !hf_type_is(config, KEYS("bitnet"));
    if (has_no_gate ||
        hf_type_is(config, KEYS("gpt2", "gpt_neo", "gptj", "gpt_bigcode", "opt", "falcon",
                                "starcoder2", "nemotron_h")) ||
        text_equal(config->type, "phi") || text_equal(config->type, "nemotron")) {
        llm->ffn_matrices = 2;
        llm->ffn = llm->ffn ? llm->ffn : 4 * llm->hidden;
    }
    const int64_t embedded = hf_optional(config, KEYS("word_embed_proj_dim", "embedding_size"));
    if (embedded && embedded != llm->hidden && embedded < llm->vocab)
        hf_refuse_key(
            config, hf_member(config, "embedding_size") ? "embedding_size" : "word_embed_proj_dim",
            "sizes the embeddings in a way");
    const json_t *tied = hf_member(config, "tie_word_embeddings");
    tied = tied ? tied : json_object_get(config->root, "tie_word_embeddings");
    llm->tied = tied ? json_is_true(tied)
                     : hf_type_is(config, KEYS("gemma", "gpt2", "opt", "cohere", "starcoder2",
                                               "smollm3", "ernie4_5"));
}

// Scaled rotary positions lengthen the context. This follows vLLM, for which the other kinds of
// scaling, and Gemma's, are already counted in max_position_embeddings.
static void stretch_context(HfConfig *config, Llm *llm) {
    const json_t *rope = hf_member(config, "rope_scaling");
    rope = rope ? rope : hf_member(config, "rope_parameters");
    const char *kind = json_member_text(rope, json_object_get(rope, "type") ? "type" : "rope_type");
    double tokens = json_number_value(json_object_get(rope, "original_max_position_embeddings"));
    if (!text_equal(kind, "yarn") || !(tokens > 0))
        tokens = (double)llm->max_context;
    tokens *= json_number_value(json_object_get(rope, "factor"));
    const bool stretches =
        text_equal(kind, "yarn") || text_equal(kind, "linear") || text_equal(kind, "dynamic");
    if (stretches && !hf_type_is(config, KEYS("gemma")))
        llm->max_context = (int64_t)fmin(fmax(tokens, (double)llm->max_context), 1e9);
}

static void read_latent_attention(HfConfig *config, Llm *llm) {
    llm->rope_head_dim = hf_needed(config, KEYS("qk_rope_head_dim"));
    llm->head_dim = hf_needed(config, KEYS("qk_nope_head_dim")) + llm->rope_head_dim;
}

static void read_compressed_attention(HfConfig *config, Llm *llm) {
    llm->rope_head_dim = hf_needed(config, KEYS("qk_rope_head_dim"));
    llm->output_groups = hf_needed(config, KEYS("o_groups"));
    llm->output_lora_rank = hf_needed(config, KEYS("o_lora_rank"));
    llm->window = hf_needed(config, KEYS("sliding_window"));
    if (hf_optional(config, KEYS("hc_mult")) > 1)
        notes_add(config->notes, "%s: its several residual streams (hc_mult) are priced as one",
                  config->path);
}

static void read_grouped_attention(HfConfig *config, Llm *llm) {
    llm->head_dim = hf_optional(config, KEYS("head_dim", "attention_head_dim", "kv_channels"));
    llm->kv_heads =
        hf_optional(config, KEYS("num_key_value_heads", "num_kv_heads", "multi_query_group_num"));
    const bool is_new_falcon = json_is_true(hf_member(config, "new_decoder_architecture"));
    if (json_is_true(hf_member(config, "multi_query")) && !is_new_falcon)
        llm->kv_heads = 1;
    const json_t *gate = hf_member(config, "attn_output_gate");
    llm->has_attention_gate =
        json_is_true(hf_member(config, "attention_output_gate")) ||
        (gate ? json_is_true(gate) : hf_type_is(config, KEYS("qwen3_next", "qwen3_5", "afmoe")));
    llm->full_head_dim = hf_optional(config, KEYS("global_head_dim"));
    llm->full_kv_heads = hf_optional(config, KEYS("num_global_key_value_heads"));
    llm->full_keys_are_values = json_is_true(hf_member(config, "attention_k_eq_v"));
    if (text_equal(json_member_text(config->shape, "use_bidirectional_attention"), "vision"))
        hf_member(config, "use_bidirectional_attention"); // only among an image's tokens
}

static void read_attention(HfConfig *config, Llm *llm) {
    llm->has_qk_norm = json_is_true(hf_member(config, "use_qk_norm")) ||
                       hf_type_is(config, KEYS("qwen3", "gemma3", "gemma4", "olmoe", "olmo2"));
    llm->kv_lora_rank = hf_optional(config, KEYS("kv_lora_rank"));
    llm->q_lora_rank = hf_optional(config, KEYS("q_lora_rank"));
    llm->value_head_dim = hf_optional(config, KEYS("v_head_dim"));
    llm->window = hf_optional(config, KEYS("sliding_window", "attention_chunk_size"));
    if (json_is_false(hf_member(config, "use_sliding_window")) || llm->window >= llm->max_context)
        llm->window = 0;
    if (llm->kv_lora_rank)
        read_latent_attention(config, llm);
    else
        read_grouped_attention(config, llm);
    if (hf_member(config, "compress_ratios") || hf_member(config, "compress_rates"))
        read_compressed_attention(config, llm);
}

static int64_t sparse_size(HfConfig *config, const json_t *sparse, const char *key) {
    const int64_t size = hf_whole_number(config, key, json_object_get(sparse, key));
    if (!size)
        REFUSE(config, "sparse_attention_config lacks %s; add it", key);
    return size;
}

// MiniMax-M3 chooses blocks of tokens, and DeepSeek single ones.
static void read_indexer(HfConfig *config, Llm *llm) {
    const json_t *sparse = hf_member(config, "sparse_attention_config");
    if (sparse && !json_is_false(json_object_get(sparse, "use_sparse_attention"))) {
        llm->index_topk = sparse_size(config, sparse, "sparse_topk_blocks") *
                          sparse_size(config, sparse, "sparse_block_size");
        llm->index_heads = sparse_size(config, sparse, "sparse_num_index_heads");
        llm->index_head_dim = sparse_size(config, sparse, "sparse_index_dim");
    } else if (hf_member(config, "index_topk")) {
        llm->index_topk = hf_needed(config, KEYS("index_topk"));
        llm->index_heads = hf_needed(config, KEYS("index_n_heads"));
        llm->index_head_dim = hf_needed(config, KEYS("index_head_dim"));
    }
}

// A mixture whose count has a name that is not known here must not pass for a small dense model.
static int64_t count_experts(HfConfig *config) {
    if (json_is_false(hf_member(config, "enable_moe_block")))
        return 0;
    const char *const *keys =
        KEYS("num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts");
    for (const char *const *key = keys; *key; key++)
        if (json_object_get(config->shape, *key))
            return hf_optional(config, keys);
    if (text_mentions(config->type, "moe") || hf_member(config, "moe_intermediate_size") ||
        hf_member(config, "num_experts_per_tok"))
        REFUSE(config, "this is a mixture of experts, but their count is missing; add num_experts");
    return 0;
}

static void read_experts(HfConfig *config, Llm *llm) {
    const int64_t experts = count_experts(config);
    if (experts <= 1) {
        if (hf_type_is(config, KEYS("granitemoe")) && hf_member(config, "shared_intermediate_size"))
            llm->ffn = hf_needed(
                config, KEYS("shared_intermediate_size")); // with no experts, all is shared
        return;
    }
    llm->experts = experts;
    llm->has_sigmoid_routing =
        text_equal(json_member_text(config->shape, "scoring_func"), "sigmoid");
    llm->expert_hidden = hf_optional(config, KEYS("moe_latent_size"));
    llm->experts_per_token = hf_needed(config, KEYS("num_experts_per_tok", "experts_per_token",
                                                    "top_k_experts", "moe_k", "moe_topk"));
    llm->expert_ffn = hf_needed(
        config, KEYS("moe_intermediate_size", "expert_intermediate_size", "intermediate_size"));
    const int64_t shared = hf_optional(
        config, KEYS("n_shared_experts", "num_shared_experts", "moe_num_shared_experts"));
    llm->shared_ffn =
        hf_optional(config, KEYS("shared_expert_intermediate_size", "shared_intermediate_size",
                                 "moe_shared_expert_intermediate_size"));
    if (hf_type_is(config, KEYS("llama4", "gemma4"))) // one shared block, which no key announces
        llm->shared_ffn = hf_optional(config, KEYS("intermediate_size"));
    if (!llm->shared_ffn)
        llm->shared_ffn = llm->expert_ffn * shared;
}

static void read_states(HfConfig *config, Llm *llm) {
    if (llm->mamba_layers) {
        llm->state_heads = hf_needed(config, KEYS("mamba_num_heads", "mamba_n_heads"));
        llm->state_head_dim = hf_needed(config, KEYS("mamba_head_dim", "mamba_d_head"));
        llm->state_size =
            hf_needed(config, KEYS("ssm_state_size", "mamba_state_dim", "mamba_d_state"));
        llm->state_groups =
            hf_needed(config, KEYS("n_groups", "mamba_num_groups", "mamba_n_groups"));
    } else {
        llm->state_heads = hf_needed(config, KEYS("linear_num_value_heads"));
        llm->state_head_dim = hf_needed(config, KEYS("linear_value_head_dim"));
        llm->state_size = hf_needed(config, KEYS("linear_key_head_dim"));
        llm->state_groups = hf_needed(config, KEYS("linear_num_key_heads"));
    }
    llm->conv_kernel =
        hf_optional(config, KEYS("conv_kernel", "mamba_d_conv", "linear_conv_kernel_dim"));
    const char *dtype = json_string_value(hf_member(config, "mamba_ssm_dtype"));
    const char *cache_dtype = json_string_value(hf_member(config, "mamba_ssm_cache_dtype"));
    dtype = cache_dtype ? cache_dtype : dtype;
    llm->has_float32_state =
        dtype ? text_equal(dtype, "float32") : hf_type_is(config, KEYS("nemotron_h"));
}

// A file called config.json goes by its folder's name.
static void name_after_path(const char *path, Llm *llm) {
    char *full = realpath(path, NULL);
    char *name = memory_copy_text(text_equal(path, "config.json") && full ? full : path);
    const char *ending = text_ends_with(name, "/config.json") ? "/config.json" : ".json";
    if (text_ends_with(name, ending))
        name[strlen(name) - strlen(ending)] = '\0';
    const char *last = path_base_name(name);
    snprintf(llm->name, sizeof llm->name, "%s", last[strspn(last, ".")] ? last : "config.json");
    free(name);
    free(full);
}

// Gemma 3's files leave out the sizes that are transformers' defaults.
static void add_defaults(json_t *shape) {
    if (!text_equal(json_member_text(shape, "model_type"), "gemma3_text"))
        return;
    json_t *defaults = memory_checked(
        json_pack("{sisisisisi}", "vocab_size", 262208, "num_attention_heads", 8,
                  "num_key_value_heads", 4, "head_dim", 256, "max_position_embeddings", 131072));
    json_object_update_missing(shape, defaults);
    json_decref(defaults);
}

static json_t *find_shape(json_t *root) {
    if (json_is_object(json_object_get(root, "thinker_config")))
        root = json_object_get(root, "thinker_config");
    for (const char *const *key = KEYS("text_config", "llm_config", "language_config"); *key; key++)
        if (json_is_object(json_object_get(root, *key)))
            return json_object_get(root, *key);
    return root;
}

// Gives the kinds of each layer, to be freed; NULL if the sizes are at fault.
static LayerKinds *read_shape(HfConfig *config, Llm *llm) {
    refuse_other_architectures(config);
    read_basics(config, llm);
    stretch_context(config, llm);
    read_attention(config, llm);
    read_indexer(config, llm);
    read_experts(config, llm);
    if (config->failed)
        return NULL;
    LayerKinds *layers = hf_read_layers(config, llm);
    if (llm_recurrent_layers(llm))
        read_states(config, llm);
    return layers;
}

static bool read_config(HfConfig *config, Llm *llm) {
    LayerKinds *layers = read_shape(config, llm);
    hf_member(config, "expert_dtype"); // read with the quantization
    hf_check_unread_keys(config);
    const bool ok = ((!config->failed && llm_finish(llm, config->error)) ||
                     FAIL_AT(config->error, "%s", config->path)) &&
                    hf_read_quantization(config, layers, llm);
    if (ok && (json_is_object(json_object_get(config->root, "vision_config")) ||
               json_object_get(config->root, "thinker_config")))
        notes_add(config->notes, "%s: only the language model is counted, not its vision part",
                  config->path);
    free(layers);
    return ok;
}

// NULL unless `path` is a folder that has one.
static char *config_in_folder(const char *path) {
    char *inside = text_format("%s%sconfig.json", path, text_ends_with(path, "/") ? "" : "/");
    if (*path && access(inside, F_OK) == 0)
        return inside;
    free(inside);
    return NULL;
}

bool hf_config_is_at(const char *path) {
    char *inside = config_in_folder(path);
    const char *dot = strrchr(path, '.');
    const bool found = inside || (dot && text_same_name(dot, ".json"));
    free(inside);
    return found;
}

bool hf_config_load(const char *path, Llm *llm, Notes *notes, Error *error) {
    char *inside = config_in_folder(path);
    path = inside ? inside : path;
    *llm = (Llm){0};
    fields_reset(llm_fields, llm);
    name_after_path(path, llm);
    json_t *root = hf_json_load(path, error);
    json_t *shape = find_shape(root);
    add_defaults(shape);
    const char *type =
        json_member_text(*json_member_text(shape, "model_type") ? shape : root, "model_type");
    HfConfig config = {path, root, shape, type, memory_checked(json_object()), notes, error, false};
    const bool ok = root && read_config(&config, llm);
    json_decref(config.asked);
    json_decref(root);
    free(inside);
    return ok;
}
