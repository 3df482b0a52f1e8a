#include "base/memory.h"
#include "models/hf_config.h"
#include "models/layer_costs.h"
#include "tests/support/support.h"

// Small enough to count by hand: a layer's attention has 4 x 64 x 64 weights.
#define SHAPE                                                                                      \
    "\"num_hidden_layers\": 4, \"hidden_size\": 64, \"num_attention_heads\": 8, "                  \
    "\"vocab_size\": 100, \"max_position_embeddings\": 512, \"intermediate_size\": 200"
#define WITH(more) "{" SHAPE ", " more "}"

static Error error;
static Notes notes;

static Llm load(const char *json) {
    Llm llm;
    notes_free(&notes);
    cr_assert(hf_config_load(scratch_file("config.json", json), &llm, &notes, &error), "%s",
              error.message);
    return llm;
}

static const char *refusal(const char *json) {
    Llm llm;
    return hf_config_load(scratch_file("config.json", json), &llm, NULL, &error) ? ""
                                                                                 : error.message;
}

Test(hf_config, a_dense_model_is_counted_and_a_given_head_size_wins) {
    Llm llm = load("\ufeff{" SHAPE "}");
    cr_assert_eq(llm_total_parameters(&llm), 4 * (4 * 64 * 64 + 3 * 64 * 200) + 2 * 6400 + 9 * 64);
    llm =
        load(WITH("\"head_dim\": 16.0, \"num_key_value_heads\": 2, \"tie_word_embeddings\": true"));
    cr_assert(llm.tied && llm_kv_bytes_per_token(&llm) == 2 * 4 * 2 * 16 * 2);
}

Test(hf_config, experts_go_by_several_names) {
    Llm llm = load(WITH("\"num_local_experts\": 8, \"experts_per_token\": 2"));
    cr_assert(llm.experts == 8 && llm.expert_ffn == 200 && llm.moe_layers == 4 && !llm.shared_ffn);
    llm =
        load(WITH("\"n_routed_experts\": 16, \"num_experts_per_tok\": 4, \"n_shared_experts\": 2, "
                  "\"moe_intermediate_size\": 30, \"first_k_dense_replace\": 1"));
    cr_assert(llm.experts_per_token == 4 && llm.expert_ffn == 30 && llm.moe_layers == 3 &&
              llm.shared_ffn == 60);
    llm = load(WITH("\"moe_num_experts\": 64, \"moe_k\": 6, \"moe_num_shared_experts\": 2, "
                    "\"moe_intermediate_size\": 30, \"moe_layer_start_index\": 1"));
    cr_assert(llm.experts == 64 && llm.experts_per_token == 6 && llm.moe_layers == 3 &&
              llm.shared_ffn == 60);
    cr_assert_eq(load(WITH("\"num_experts\": null, \"num_experts_per_tok\": 1")).experts, 0);
}

Test(hf_config, scaled_positions_lengthen_the_context_as_in_vllm) {
#define CONTEXT(rope, more) load(WITH("\"rope_scaling\": {" rope "}" more)).max_context
#define ORIGINAL "\"original_max_position_embeddings\": 256, \"factor\": 8"
    cr_assert_eq(CONTEXT("\"type\": \"yarn\", " ORIGINAL, ""), 2048);
    cr_assert_eq(CONTEXT("\"rope_type\": \"linear\", " ORIGINAL, ""), 4096);
    cr_assert_eq(CONTEXT("\"rope_type\": \"llama3\", " ORIGINAL, ""), 512);
    cr_assert_eq(CONTEXT("\"type\": \"linear\", " ORIGINAL, ", \"model_type\": \"gemma3\""), 512);
}

Test(hf_config, latent_attention_caches_the_latent_whatever_the_kv_heads) {
    const Llm llm =
        load(WITH("\"kv_lora_rank\": 20, \"qk_rope_head_dim\": 4, \"qk_nope_head_dim\": 8, "
                  "\"q_lora_rank\": null, \"num_key_value_heads\": 8"));
    cr_assert_eq(llm_kv_bytes_per_token(&llm), 2 * 4 * (20 + 4));
}

Test(hf_config, query_and_key_norms_follow_the_family_or_their_key) {
    cr_assert(load(WITH("\"model_type\": \"qwen3_vl\"")).has_qk_norm &&
              load(WITH("\"use_qk_norm\": true")).has_qk_norm);
    cr_assert_not(load(WITH("\"model_type\": \"qwen2\"")).has_qk_norm);
}

Test(hf_config, a_window_counts_only_where_it_is_used) {
    cr_assert_eq(load(WITH("\"sliding_window\": 32")).window_layers, 4);
    cr_assert_eq(load(WITH("\"sliding_window\": 32, \"use_sliding_window\": false")).window, 0);
    cr_assert_eq(load(WITH("\"sliding_window\": 32, \"model_type\": \"gemma2\"")).window_layers, 2);
    cr_assert_eq(load(WITH("\"sliding_window\": 32, \"layer_types\": [\"sliding_attention\", "
                           "\"full_attention\", \"full_attention\", \"full_attention\"]"))
                     .window_layers,
                 1);
}

#define DELTA_NET                                                                                  \
    "\"linear_num_key_heads\": 4, \"linear_num_value_heads\": 8, \"linear_key_head_dim\": 16, "    \
    "\"linear_value_head_dim\": 16"

Test(hf_config, a_delta_net_replaces_all_but_every_few_layers_attention) {
    const Llm llm =
        load(WITH("\"full_attention_interval\": 4, \"head_dim\": 8, \"num_key_value_heads\": 2, "
                  "\"attn_output_gate\": true, " DELTA_NET));
    cr_assert(llm.delta_net_layers == 3 && !llm.has_float32_state);
    cr_assert_eq(llm_total_parameters(&llm),
                 64 * (3 * (2 * 64 + 3 * 128 + 16) + (3 * 64 + 32) + 4 * 3 * 200 + 200 + 9) +
                     3 * 256 * 4);
}

Test(hf_config, a_nested_shape_is_not_mixed_with_the_vision_part) {
    const Llm llm = load(
        "{\"hidden_size\": 7, \"vision_config\": {\"hidden_size\": 9}, \"text_config\": {" SHAPE
        "}}");
    cr_assert_eq(llm.hidden, 64);
    assert_contains(notes.items[0], "vision");
}

Test(hf_config, quantization_comes_from_the_config_or_the_file_beside_it) {
#define SCHEME(members) load(WITH("\"quantization_config\": {" members "}")).format
    cr_assert_eq(SCHEME("\"quant_method\": \"fp8\""), FORMAT_FP8);
    cr_assert_eq(SCHEME("\"quant_method\": \"awq\", \"bits\": 4"), FORMAT_INT4);
    cr_assert_eq(
        SCHEME("\"config_groups\": {\"g\": {\"weights\": {\"num_bits\": 8, \"type\": \"int\"}}}"),
        FORMAT_INT8);
    cr_assert(load(WITH("\"quantization_config\": {\"quant_method\": \"fp8\", "
                        "\"weight_block_size\": [128, 128]}"))
                  .has_fp8_blocks);
    cr_assert(load(WITH("\"quantization_config\": {\"config_groups\": {\"g\": {\"weights\": "
                        "{\"num_bits\": 8, \"type\": \"float\", \"strategy\": \"block\"}}}}"))
                  .has_fp8_blocks);
    cr_assert_eq(SCHEME("\"config_groups\": {\"a\": {\"weights\": {\"num_bits\": 4}}, "
                        "\"b\": {\"weights\": {\"num_bits\": 8}}}"),
                 FORMAT_INT8);
    scratch_file("hf_quant_config.json", "{\"quantization\": {\"quant_algo\": \"NVFP4\"}}");
    cr_assert_eq(load("{" SHAPE "}").format, FORMAT_NVFP4);
    Llm llm;
    cr_assert(hf_config_is_at(scratch_path("")) &&
              hf_config_load(scratch_path(""), &llm, NULL, &error));
}

Test(hf_config, what_cannot_be_represented_is_refused_by_name) {
    static const char *const cases[][2] = {
        {WITH("\"limit\": [0, Infinity], \"hybrid_override_pattern\": \"M-M?\""),
         "hybrid_override_pattern"},
        {WITH("\"type_vocab_size\": 2"), "an encoder"},
        {WITH("\"expert_count\": 8, \"moe_intermediate_size\": 30"), "add num_experts"},
        {WITH("\"expert_count\": 8, \"model_type\": \"new_moe\""), "add num_experts"},
        {WITH("\"block_configs\": [{}]"), "block_configs"},
        {WITH("\"layer_types\": [\"conv\"]"), "layer_types"},
        {WITH("\"num_key_value_heads\": [1, 2]"), "differs by layer"},
        {WITH("\"num_key_value_heads\": 3"), "multiple of kv_heads"},
        {WITH("\"quantization_config\": {\"quant_method\": \"gptq\", \"bits\": 2}"),
         "'gptq' is not modelled"},
        {"{\"hidden_size\": 64}", "num_hidden_layers is missing"},
        {"{\n\"hidden_size\": 64", "config.json:2:"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(refusal(cases[i][0]), cases[i][1]);
}
