#include "models/hf_keys.h"

#include "base/text.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

// Keys that change no size that matters here, as patterns between spaces.
static const char harmless_keys[] =
    // about the file, tokens and generation
    "_* architectures auto_map model_type *_version name_or_path *_token_id* *_token_index "
    "*_tokens tokenizer_class id2label label2id prefix problem_type finetuning_task task_* torch* "
    "tf_* use_cache cache_implementation return_* output_attentions output_hidden_states "
    "output_scores output_router_logits output_past is_decoder do_sample temperature top_k top_p "
    "typical_p *_penalty max_length min_length num_beam* num_return_sequences early_stopping "
    "*_ngram_size bad_words_ids remove_invalid_values num_logits_to_keep summary_* unsloth* "
    "for_llm_compressor is_llama_config quantization_config compression_config *vision* audio_* "
    "image_* video_* mm_* "
    // training, and arithmetic that costs next to nothing
    "*drop* *_eps *epsilon init* *_init_* *loss* *jitter* seq_aux gradient_checkpointing "
    "pretraining_tp ep_size *bias *scal* *multiplier *softcap* *_act *activation* swiglu_* "
    "*norm norm_topk_prob qk_norm_type *norm_before* clip_qkv scoring_func topk_group topk_method "
    "n_group moe_capacity moe_gate moe_use_aux_free moe_norm_min *_overlap *_affine *_in_fp32 "
    "reorder_and_upcast_attn dtype "
    "use_bfloat16 *_implementation use_flash_attn* use_mamba_kernels chunk_size* mamba_chunk_size "
    "time_step_* rescale_* parallel_attn use_parallel_* num_ln_in_parallel_attn hc_sinkhorn_iters "
    "num_hash_layers "
    // positions
    "*rope_theta rope_scaling rope_parameters rope_local_* rope_ratio *rope_interleave* no_rope_* "
    "original_rope *rotary* alibi position_embedding_type original_max_position_embeddings n_ctx "
    "max_sequence_length model_max_length attn_temperature_tuning "
    // said again by a key that is read, or in force only with one
    "expand mamba_expand qk_head_dim head_dim num_key_value_heads max_window_layers sliding_window "
    "sliding_window_pattern order_of_interleaved_layers multi_query_attention "
    "sliding_window_size full_attn_mod router_dtype use_embedding_sharing "
    "vocab_size_per_layer_input use_mtp mtp_* moe_intermediate_size "
    "num_experts_per_tok top_k_experts moe_topk decoder_sparse_step expert_intermediate_size";

// Any other key with one of these in its name is taken to change the shape.
static const char shaping_keys[] =
    "*expert* *moe* *mamba* *ssm* *linear* *conv* *attn* *attention* *head* *layer* *kv* *lora* "
    "*rank* *window* swa* *index* *sparse* *compress* *latent* *ffn* *mlp* *hidden* *dim* *size* "
    "*width* *depth* *block* *chunk* *recurr* *state* *topk* *top_k* *share* *dtype* *quant* "
    "*hybrid* *pattern* *encoder* *embed* *loop* *gate* *_mult num_* n_*";

static bool matches_any(const char *patterns, const char *key) {
    char pattern[64];
    for (const char *at = patterns; *at; at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, at);
        if (fnmatch(pattern, key, 0) == 0)
            return true;
        at += length;
    }
    return false;
}

const json_t *hf_member(HfConfig *config, const char *key) {
    json_object_set(config->asked, key, json_true());
    const json_t *value = json_object_get(config->shape, key);
    return json_is_null(value) ? NULL : value;
}

int64_t hf_whole_number(HfConfig *config, const char *key, const json_t *value) {
    if (!value || json_is_null(value))
        return 0;
    const double number = json_is_number(value) ? json_number_value(value) : NAN;
    if (number >= 0 && number <= 1e9 && number == floor(number))
        return (int64_t)number;
    REFUSE(config,
           json_is_array(value) ? "%s differs by layer, which is not modelled"
                                : "%s must be a whole number, without quotes",
           key);
    return 0;
}

int64_t hf_optional(HfConfig *config, const char *const *keys) {
    const char *found = NULL;
    for (; *keys; keys++)
        if (hf_member(config, *keys) && !found)
            found = *keys;
    return found ? hf_whole_number(config, found, hf_member(config, found)) : 0;
}

int64_t hf_needed(HfConfig *config, const char *const *keys) {
    const int64_t value = hf_optional(config, keys);
    if (!value)
        REFUSE(config,
               "%s is missing; give the config.json of a decoder-only language model, "
               "with every size written out",
               *keys);
    return value;
}

bool hf_type_is(const HfConfig *config, const char *const *families) {
    for (; *families; families++)
        if (text_starts_with(config->type, *families))
            return true;
    return false;
}

void hf_refuse_key(HfConfig *config, const char *key, const char *meaning) {
    REFUSE(config,
           "%.80s %s that fleetwatt does not model; remove the key to run the model without it, "
           "or choose another of like size",
           key, meaning);
}

static bool is_switched_off(const json_t *value) {
    return json_is_null(value) || json_is_false(value) ||
           (json_is_number(value) && json_number_value(value) == 0) ||
           (json_is_string(value) && !json_string_length(value)) ||
           (json_is_array(value) && !json_array_size(value)) ||
           (json_is_object(value) && !json_object_size(value));
}

void hf_check_unread_keys(HfConfig *config) {
    enum { LONGEST_LIST = 400 };
    // A hybrid family's configs keep their mamba_ keys even where no layer is Mamba.
    const bool lacks_states =
        hf_member(config, "layer_types") && !json_object_get(config->asked, "conv_kernel");
    Text ignored = {0};
    json_t *shape = json_deep_copy(config->shape), *value = NULL; // the iterator is not const
    const char *key = NULL;
    json_object_foreach(shape, key, value) {
        if (json_object_get(config->asked, key) || is_switched_off(value) ||
            matches_any(harmless_keys, key) || (lacks_states && text_starts_with(key, "mamba_")))
            continue;
        if (matches_any(shaping_keys, key))
            hf_refuse_key(config, key, "seems to change the model's shape in a way");
        else if (ignored.length < LONGEST_LIST)
            text_add(&ignored, "%s%.80s", ignored.length ? ", " : "", key);
    }
    if (ignored.length)
        notes_add(config->notes,
                  "%s: these unknown keys are taken not to change the model's shape: %s",
                  config->path, text_chars(&ignored));
    text_free(&ignored);
    json_decref(shape);
}
