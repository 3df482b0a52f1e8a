#include "base/memory.h"
#include "models/speculation.h"
#include "tests/support/runs.h"

static double usual_length(SpeculativeMethod method, int32_t drafts) {
    return speculation_tokens_per_step(speculation_usual_acceptance(method, drafts), drafts);
}

// InferenceX's lengths: the mean of DeepSeek-V4-Pro, GLM-5.2 and Qwen3.5 for MTP; Kimi-K2.5 for
// EAGLE-3.
Test(speculation, usual_acceptance_gives_the_published_lengths) {
    static const struct {
        int32_t drafts;
        double mtp, eagle;
    } published[] = {{1, 1.853, 1.83}, {2, 2.5, 2.43}, {3, 2.957, 2.88}, {5, 3.523, 3.46}};
    for (size_t i = 0; i < COUNT_OF(published); i++) {
        assert_near(usual_length(SPECULATE_MTP, published[i].drafts), published[i].mtp, 0.03);
        assert_near(usual_length(SPECULATE_EAGLE, published[i].drafts), published[i].eagle, 0.05);
    }
    for (int32_t drafts = 1; drafts <= 32; drafts++)
        cr_assert_eq(speculation_usual_acceptance(SPECULATE_DRAFT, drafts), 0.6);
}

static double figure(const char *name, const char *model, const char *method) {
    return metric(
        record("0,100,10",
               "[pool]\ngpu=b200\ntensor_parallel_size=8\nmodel=%s\nspeculative_method=%s", model,
               method),
        name);
}

// DeepSeek-V3's extra layer has 257 experts of 3 x 7168 x 2048 and 187M weights of attention in
// FP8, and in 16 bits a router and the matrix that joins two hidden states.
Test(speculation, mtp_weights_are_loaded_only_to_draft) {
    const double plain_gb = figure("memory.weights_gb", "deepseek-v3", "");
    assert_near(figure("memory.weights_gb", "deepseek-v3", "mtp") - plain_gb,
                (257 * 3 * 7168 * 2048.0 + 187.1e6 + 2 * 7168 * (256 + 2 * 7168.0)) / 1e9, 1e-4);
    cr_assert_eq(figure("memory.weights_gb", "deepseek-v3", "ngram"), plain_gb);
}

// One Llama layer of 218.1M weights, and a matrix from three hidden states to one.
Test(speculation, an_eagle_head_is_one_dense_layer_with_a_cache_of_its_own) {
    assert_near(figure("memory.weights_gb", "llama-3.1-8b", "eagle") -
                    figure("memory.weights_gb", "llama-3.1-8b", ""),
                2 * (218.1e6 + 3 * 4096 * 4096) / 1e9, 1e-3);
    assert_near(figure("kv.capacity_tokens", "llama-3.1-8b", "eagle"),
                figure("kv.capacity_tokens", "llama-3.1-8b", "") * 32 / 33, 0.005);
}

// A state of Qwen3.5-27B takes 146.8 MiB, as much as 2,349 tokens. The request adds 7 blocks.
Test(speculation, each_draft_needs_one_more_recurrent_state) {
    const char *pool = "[pool]\nmodel=qwen3.5-27b\nkv_cache_tokens=16016\n%s";
    assert_near(metric(record("0,100,1", pool, ""), "kv.peak_fraction"), (2349 + 112) / 16000.0,
                1e-3);
    assert_near(metric(record("0,100,1", pool, "speculative_method=ngram"), "kv.peak_fraction"),
                (4 * 2349 + 112) / 16000.0, 1e-3);
}
