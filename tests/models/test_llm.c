#include "base/memory.h"
#include "models/catalog.h"
#include "tests/support/support.h"

#include <stdio.h>

static Llm llm_named(const char *name) {
    Llm llm;
    Error error;
    cr_assert(catalog_load_llm(name, &llm, &error), "%s", error.message);
    return llm;
}

// In billions, from each model's card or paper.
Test(llm, parameter_counts_match_the_published_ones) {
    static const struct {
        const char *name;
        double total, active;
    } published[] = {
        {"llama-2-7b", 6.74, 6.74},
        {"llama-3.2-1b", 1.24, 1.24},
        {"llama-3.1-8b", 8.03, 8.03},
        {"llama-3.1-70b", 70.6, 70.6},
        {"llama-3.1-405b", 405, 405},
        {"qwen3-32b", 32.8, 32.8},
        {"mixtral-8x7b", 46.7, 12.9},
        {"mixtral-8x22b", 141, 39},
        {"qwen3-30b-a3b", 30.5, 3.3},
        {"qwen3-235b-a22b", 235, 22},
        {"deepseek-v3", 671, 37},
        {"llama-4-maverick", 400, 17},
        {"qwen1.5-moe-a2.7b", 14.3, 2.7},
        {"nemotron-nano-9b-v2", 8.89, 8.89},
        {"nemotron-nano-12b-v2", 12.3, 12.3},
        {"nemotron-super-49b", 49.9, 49.9},
        {"gemma-4-26b-a4b", 25.2, 3.8},
    };
    for (size_t i = 0; i < COUNT_OF(published); i++) {
        const Llm llm = llm_named(published[i].name);
        assert_near(llm_total_parameters(&llm), published[i].total * 1e9, 0.004);
        assert_near(llm_active_parameters(&llm), published[i].active * 1e9, 0.02);
    }
}

static CacheSizes cache_on(const Llm *llm, int64_t cards, KvFormat format) {
    return layer_costs_of(llm, FORMAT_NONE, (Sharding){cards, cards, false, format}, 1).cache;
}

// Worked from the shapes of vLLM's cache specifications.
Test(llm, sparse_and_compressed_caches_take_what_vllm_gives_them) {
    const Llm sparse = llm_named("deepseek-v3.2"), compressed = llm_named("deepseek-v4-flash");
    cr_assert_eq(cache_on(&sparse, 8, KV_FORMAT_AUTO).token_bytes, 61 * (1152 + 132));
    cr_assert_eq(cache_on(&sparse, 8, KV_FORMAT_FP8).token_bytes, 61 * (656 + 132));
    const CacheSizes cache = cache_on(&compressed, 8, KV_FORMAT_AUTO);
    cr_assert_eq(cache.token_bytes, 21 * (584 + 132) / 4.0 + 20 * 584 / 128.0);
    cr_assert_eq(cache.fixed_bytes, 43 * 128 * 584);
}

Test(llm, recurrent_states_take_what_vllm_gives_them) {
    static const struct {
        const char *name;
        double mebibytes;
    } states[] = {{"qwen3.5-27b", 146.8}, {"qwen3-next-80b-a3b", 37.7}, {"nemotron-h-56b", 870.3}};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        const Llm llm = llm_named(states[i].name);
        assert_near(cache_on(&llm, 1, KV_FORMAT_FP8).state_bytes, states[i].mebibytes * 0x1p20,
                    0.001);
        assert_near(cache_on(&llm, 4, KV_FORMAT_AUTO).state_bytes, states[i].mebibytes * 0x1p18,
                    0.001);
    }
}

Test(llm, kv_follows_the_kind_of_attention) {
    const Llm grouped = llm_named("llama-3.1-8b"), latent = llm_named("deepseek-v3");
    cr_assert_eq(llm_kv_bytes_per_token(&grouped), 128 * 1024);
    cr_assert_eq(cache_on(&grouped, 16, KV_FORMAT_AUTO).token_bytes, 16 * 1024,
                 "a KV head cannot be split");
    cr_assert_eq(cache_on(&latent, 8, KV_FORMAT_AUTO).token_bytes, 61 * 2 * (512 + 64));
}

Test(llm, a_hub_id_gives_the_shape_and_the_format) {
    cr_assert_str_eq(llm_named("meta-llama/llama-3.1-8b-instruct").name, "llama-3.1-8b");
    cr_assert_eq(llm_named("meta-llama/Llama-3.1-405B-Instruct").format, FORMAT_NONE);
    cr_assert_eq(llm_named("meta-llama/Llama-3.1-405B-Instruct-FP8").format, FORMAT_FP8);
}

// Their makers differ in whether the embeddings count as active, so only totals are compared.
Test(llm, newer_families_have_their_published_totals) {
    static const struct {
        const char *name;
        double billions;
    } published[] = {
        {"qwen3.5-397b-a17b", 397}, {"qwen3-next-80b-a3b", 80}, {"glm-5", 744},
        {"deepseek-v4-flash", 284}, {"deepseek-v4-pro", 1600},  {"minimax-m2.5", 229},
        {"nemotron-h-56b", 56},     {"qwen3.5-27b", 27},        {"deepseek-v2-lite", 15.7},
        {"qwen2.5-32b", 32.5},      {"qwen2.5-72b", 72.7},      {"codellama-34b", 34}};
    for (size_t i = 0; i < COUNT_OF(published); i++) {
        const Llm llm = llm_named(published[i].name);
        assert_near(llm_total_parameters(&llm), published[i].billions * 1e9, 0.02);
    }
}

Test(llm, a_hub_id_may_have_any_owner_and_lack_its_usual_words) {
    static const struct {
        const char *id, *name;
        WeightFormat format;
    } ids[] = {
        {"nvidia/Llama-3.3-70B-Instruct-FP4", "llama-3.3-70b", FORMAT_NVFP4},
        {"amd/Llama-3.3-70B-Instruct-FP8-KV", "llama-3.3-70b", FORMAT_FP8},
        {"google/gemma-3-27b", "gemma-3-27b", FORMAT_NONE},
        {"x/Qwen3-32B-FP8-W8A8", "qwen3-32b", FORMAT_FP8},
        {"x/Qwen3-32B-AWQ-8bit", "qwen3-32b", FORMAT_INT8},
        {"/hub/models--Qwen--Qwen3-32B-FP8/snapshots/1a2b", "qwen3-32b", FORMAT_FP8},
        {"google/gemma-3-27b-pt", "gemma-3-27b", FORMAT_NONE},
        {"neuralmagic/DeepSeek-R1-Distill-Llama-70B-FP8-dynamic", "llama-3.3-70b", FORMAT_FP8},
        {"Qwen/Qwen2.5-7B-Instruct-GPTQ-Int8", "qwen2.5-7b", FORMAT_INT8},
        {"/models/Meta-Llama-3.1-8B-Instruct/", "llama-3.1-8b", FORMAT_NONE},
        {"DeepSeek-V3.2", "deepseek-v3.2", FORMAT_FP8},
        {"nvidia/DeepSeek-R1-0528-FP4-V2", "deepseek-v3", FORMAT_NVFP4},
        {"nvidia/NVIDIA-Nemotron-Nano-9B-v2", "nemotron-nano-9b-v2", FORMAT_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        const Llm llm = llm_named(ids[i].id);
        cr_assert(text_equal(llm.name, ids[i].name) && llm.format == ids[i].format, "%s",
                  ids[i].id);
    }
    Llm llm;
    Error error;
    cr_assert_not(catalog_load_llm("Qwen/Qwen3-8B-Embedding", &llm, &error));
}

Test(llm, a_shape_that_contradicts_itself_is_refused) {
    static const char *const cases[][2] = {
        {"kv_heads = 5", "multiple of kv_heads"},
        {"window = 8\nwindow_layers = 33", "window_layers (33) is more than layers (32)"},
        {"experts = 4", "experts_per_token is missing"},
        {"experts = 4\nexperts_per_token = 5", "experts_per_token (5) is more than experts (4)"},
        {"ffn = 0", "ffn is missing"},
        {"kv_lora_rank = 512\nrope_head_dim = 128", "no size"},
        {"rope_head_dim = 64", "rope_head_dim has no effect without kv_lora_rank"},
        {"window_layers = 8", "window_layers has no effect without window"},
        {"experts_per_token = 2", "experts_per_token has no effect without experts"},
        {"expert_ffn = 2", "expert_ffn has no effect"},
        {"shared_ffn = 2", "shared_ffn has no effect"},
        {"mamba_layers = 4", "state_heads"},
        {"ffn_only_layers = 32", "no layer is left for attention"},
        {"index_topk = 64", "index_topk has no effect without index_heads"},
        {"compress_ratio = 4", "compress_ratio has no effect"},
        {"fp8_parts = heads:none", "the parts are attention"},
        {"fp8_parts = dense:none dense:int4:0.5", "more than 1"},
        {"moe_layers = 2", "moe_layers has no effect"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char content[200];
        snprintf(content, sizeof content, "[model]\nextends = llama-3.1-8b\n%s\n", cases[i][0]);
        Llm llm;
        Error error;
        cr_assert_not(catalog_load_llm(scratch_file("m.ini", content), &llm, &error));
        assert_contains(error.message, "m.ini");
        assert_contains(error.message, cases[i][1]);
    }
}
