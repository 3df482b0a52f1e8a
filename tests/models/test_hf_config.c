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

Test(hf_config, a_pattern_gives_each_layer_one_half) {
#define MAMBA                                                                                      \
    "\"model_type\": \"nemotron_h\", \"mamba_num_heads\": 8, \"mamba_head_dim\": 16, "             \
    "\"ssm_state_size\": 4, \"n_groups\": 2, "
    const Llm llm = load(WITH(MAMBA "\"hybrid_override_pattern\": \"M-*M\""));
    const double mamba = 64 * (3 * 128 + 2 * 2 * 4 + 8) + 4 * (128 + 16);
    cr_assert_eq(llm_total_parameters(&llm),
                 2 * mamba + 2 * 64 * 200 + 4 * 64 * 64 + 64 * (200 + 5));
    cr_assert(llm.has_float32_state && llm_kv_bytes_per_token(&llm) == 2 * 2 * 64);
    const Llm listed = load(WITH(
        MAMBA
        "\"layers_block_type\": [\"mamba\", \"mlp\", \"full_attention\", \"linear_attention\"]"));
    cr_assert_eq(llm_total_parameters(&listed), llm_total_parameters(&llm));
}

#define INDEXER "\"index_topk\": 32, \"index_n_heads\": 2, \"index_head_dim\": 16"

Test(hf_config, sparse_layers_may_share_indexers_or_choose_blocks) {
    cr_assert_eq(load(WITH(INDEXER)).indexer_layers, 4);
    cr_assert_eq(load(WITH(INDEXER ", \"index_topk_freq\": 4")).indexer_layers, 2);
    cr_assert_eq(
        load(WITH(INDEXER ", \"indexer_types\": [\"full\", \"shared\", \"shared\", \"shared\"]"))
            .indexer_layers,
        1);
    const Llm llm =
        load(WITH("\"sparse_attention_config\": {\"sparse_attention_freq\": [0, 1, 1, 1], "
                  "\"sparse_topk_blocks\": 4, \"sparse_block_size\": 8, "
                  "\"sparse_num_index_heads\": 2, \"sparse_index_dim\": 16}"));
    cr_assert(llm.sparse_layers == 3 && llm.index_topk == 32);
}

Test(hf_config, compressed_layers_come_from_ratios_or_from_named_rates) {
#define COMPRESSED                                                                                 \
    INDEXER ", \"head_dim\": 32, \"qk_rope_head_dim\": 8, \"o_groups\": 2, \"o_lora_rank\": 8, "   \
            "\"sliding_window\": 16, "
    const char *const spellings[] = {
        WITH(COMPRESSED "\"compress_ratios\": [0, 4, 128, 4, 0]"),
        WITH(COMPRESSED "\"compress_rates\": {\"a\": 4, \"b\": 128}, \"layer_types\": "
                        "[\"sliding_attention\", \"a\", \"b\", \"a\"]")};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const Llm llm = load(spellings[i]);
        cr_assert(llm.window_layers == 1 && layer_edge_tokens(&llm, EDGE_TOP_K) == 128);
        cr_assert_eq(llm_kv_bytes_per_token(&llm), 2 * (48 + 20) / 4.0 + 48 / 128.0);
    }
}

// The blocks are 256 and 512 wide.
Test(hf_config, block_configs_drop_halves_and_vary_widths) {
#define BLOCK(no_attention, multiple)                                                              \
    "{\"attention\": {\"n_heads_in_group\": 4, \"no_op\": " #no_attention                          \
    "}, \"ffn\": {\"ffn_mult\": " #multiple "}}"
    const Llm llm = load(WITH("\"block_configs\": [" BLOCK(false, 5) "," BLOCK(true, 5) "," BLOCK(
        true, 5) "," BLOCK(true, 7) "]"));
    cr_assert_eq(llm_total_parameters(&llm),
                 64 * (2 * 64 + 2 * 16 + 3 * (3 * 256 + 512) + 200 + 6));
}

Test(hf_config, an_unknown_key_is_refused_if_it_may_shape_the_model_and_else_noted) {
    static const char *const shaping[] = {
        "num_kv_shared_layers", "zero_expert_num", "swa_head_dim",     "mamba_d_ssm",
        "linear_attn_config",   "n_loops",         "engram_vocab_size"};
    for (size_t i = 0; i < COUNT_OF(shaping); i++) {
        assert_contains(refusal(keep(text_format(WITH("\"%s\": 3"), shaping[i]))), shaping[i]);
        cr_assert_str_empty(refusal(keep(text_format(WITH("\"%s\": 0"), shaping[i]))));
    }
    load(WITH("\"rms_norm_eps\": 1e-5, \"attention_dropout\": 0.1, \"rope_theta\": 1e4"));
    cr_assert_eq(notes.count, 0);
    load(WITH("\"colour\": 3"));
    assert_contains(notes.items[0], "colour");
}

// Its first layer is dense, and the other three have 4 experts and a shared one, all 200 wide.
static double bytes_in(const char *scheme, const char *more) {
    const Llm llm = load(keep(text_format(
        WITH("\"n_routed_experts\": 4, \"num_experts_per_tok\": 1, \"n_shared_experts\": 1, "
             "\"first_k_dense_replace\": 1, \"quantization_config\": {%s}%s"),
        scheme, more)));
    const LayerCosts costs = layer_costs_of(&llm, llm.format, ONE_CARD, 1);
    double bytes = 0;
    for (int part = 0; part < QUANTISED_PART_COUNT; part++)
        bytes += layer_costs_part(&costs, (ModelPart)part).bytes;
    return bytes;
}

#define ATTENTION (4 * 64 * 64.0)
#define FFN (3 * 64 * 200.0)

Test(hf_config, listed_modules_stay_in_16_bits_however_they_are_named) {
    static const struct {
        const char *list;
        double wide;
    } cases[] = {
        {"\"lm_head\", \"gate\", \"model.layers.1.mlp.gate\", \"re:.*mlp.gate$\"", 0},
        {"\"vision_model.model.layers.0.self_attn.q_proj\", \"mtp.layers.0*\", \"model.layers.9\"",
         0},
        {"\"model.layers.*.self_attn\"", 4 * ATTENTION},
        {"\"re:.*self_attn.*\", \"*self_attn*\"", 4 * ATTENTION},
        {"\"language_model.model.layers.2.self_attn.o_proj\"", ATTENTION / 4},
        {"\"model.language_model.layers.3*\"", ATTENTION + 5 * FFN},
        {"\"re:.*mlp\\\\.(gate|up|gate_up|down)_proj.*\"", FFN},
        {"\"re:model\\\\.layers\\\\.\\\\d+\\\\.mlp\\\\.shared_experts\"", 3 * FFN},
        {"\"*.feed_forward.shared_expert.gate_up_proj\"", 2 * FFN},
        {"\"model.layers.1.block_sparse_moe.experts\"", 4 * FFN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *scheme =
            keep(text_format("\"quant_method\": \"fp8\", \"ignore\": [%s]", cases[i].list));
        assert_near(bytes_in(scheme, ""), 4 * ATTENTION + 16 * FFN + cases[i].wide, 1e-12);
    }
}

Test(hf_config, parts_may_differ_in_format) {
    const double others = 4 * ATTENTION + 4 * FFN, experts = 12 * FFN;
    assert_near(bytes_in("\"quant_method\": \"fp8\"", ", \"expert_dtype\": \"fp4\""),
                others + experts * 0.53125, 1e-12);
    assert_near(bytes_in("\"quant_method\": \"mxfp4\"", ""), 2 * others + experts * 0.53125, 1e-12);
    assert_near(bytes_in("\"quant_algo\": \"NVFP4\"", ""), (others + experts) * 0.5625, 1e-12);
    assert_near(bytes_in("\"quant_algo\": \"MIXED_PRECISION\", \"quantized_layers\": {"
                         "\"model.layers.0.mlp\": {\"quant_algo\": \"FP8\"}, \"*.experts\": "
                         "{\"quant_algo\": \"NVFP4\"}}",
                         ""),
                2 * others - FFN + experts * 0.5625, 1e-12);
    assert_near(bytes_in("\"config_groups\": {\"a\": {\"targets\": [\"re:.*\\\\.experts\"], "
                         "\"weights\": {\"num_bits\": 4, "
                         "\"group_size\": 32, \"symmetric\": true}}, \"b\": {\"targets\": "
                         "[\"Linear\"], \"weights\": {\"num_bits\": 8}}}",
                         ""),
                others + experts * 0.5625, 1e-12);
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
        {WITH("\"attn_type_list\": [1, 0, 1, 1]"), "attn_type_list"},
        {WITH("\"expert_dtype\": \"fp2\""), "expert_dtype"},
        {WITH("\"quantization_config\": {\"bits\": 4, \"ignore\": [\"re:(?!a)b\"]}"),
         "ignore: cannot follow"},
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

Test(hf_config, each_quantizer_has_its_own_words_for_the_same_things) {
    const double all = 4 * ATTENTION + 16 * FFN;
    assert_near(bytes_in("\"bits\": 8, \"dynamic\": {\"lm_head\": {}, \"-:.*attn.*\": {}}", ""),
                all + 4 * ATTENTION, 1e-12);
    assert_near(
        bytes_in("\"bits\": 8, \"extra_config\": {\"model.layers.0.mlp\": {\"bits\": 16}}", ""),
        all + FFN, 1e-12);
    assert_near(
        bytes_in("\"quant_method\": \"fp8\", \"sparsity_config\": {\"format\": \"dense\"}", ""),
        all, 1e-12);
    assert_near(bytes_in("\"quantization\": {\"quant_algo\": \"FP8\"}", ""), all, 1e-12);
    assert_near(bytes_in("\"quant_method\": \"fp8\", \"expert_dtype\": \"fp4\"", ""),
                all - 12 * FFN * (1 - 0.53125), 1e-12);
    assert_near(bytes_in("\"w_bit\": 4, \"q_group_size\": 20", ""), all * 5 / 8, 1e-12);
    assert_near(
        bytes_in("\"quant_method\": \"compressed-tensors\", \"kv_cache_scheme\": {\"num_bits\": 8}",
                 ""),
        2 * all, 1e-12);
}

Test(hf_config, what_a_family_leaves_unsaid_is_filled_in) {
    cr_expect_eq(load(WITH("\"hidden_act\": \"relu2\"")).ffn_matrices, 2);
    cr_expect_eq(load(WITH("\"hidden_act\": \"relu2\", \"model_type\": \"bitnet\"")).ffn_matrices,
                 3);
    const Llm gemma =
        load("{\"text_config\": {\"model_type\": \"gemma3_text\", \"hidden_size\": 2560, "
             "\"intermediate_size\": 10240, \"num_hidden_layers\": 34, \"sliding_window\": 1024}}");
    assert_near(llm_total_parameters(&gemma), 3.88e9, 0.002); // Gemma 3 4B, without its vision part
    cr_expect_eq(load(WITH("\"model_type\": \"granitemoehybrid\", \"shared_intermediate_size\": "
                           "300, \"num_local_experts\": 0, "
                           "\"mamba_d_state\": 8, \"layer_types\": [\"attention\", \"attention\", "
                           "\"attention\", \"attention\"]"))
                     .ffn,
                 300);
}

Test(hf_config, a_float8_dtype_is_a_format_and_int8_scales_count) {
    cr_expect_eq(load(WITH("\"torch_dtype\": \"float8_e4m3fn\"")).format, FORMAT_FP8);
    assert_contains(notes.count ? notes.items[0] : "", "quantization = none");
    cr_expect_eq(load(WITH("\"torch_dtype\": \"float16\"")).format, FORMAT_NONE);
    // 32 weights of a byte, with a scale of two bytes and a zero of one.
    const Llm grouped = load(WITH("\"quantization_config\": {\"bits\": 8, \"group_size\": 32}"));
    cr_expect_eq(llm_weight_bytes(&grouped, FORMAT_INT8), 35.0 / 32);
}
