// Each engine's defaults and rules, on cases small enough to follow. test_second_opinion.c tries
// the rules in every combination.
#include "base/memory.h"
#include "tests/support/runs.h"

static const PoolConfig *resolved(const char *settings) {
    return record("0,10,2", "[pool]\n%s", settings)->run.config.pools;
}

Test(engines, a_version_brings_its_defaults_and_the_run_names_it) {
    const PoolConfig *older = resolved("engine_version=0.15.1");
    cr_assert_str_eq(older->engine_version, "0.15.1");
    cr_assert(older->gpu_memory_utilization == 0.9 && !older->scheduler_reserve_full_isl);
    const PoolConfig *newer = resolved("engine_version=0.22.1");
    cr_assert(newer->gpu_memory_utilization == 0.92 && newer->scheduler_reserve_full_isl);
    const PoolConfig *newest = resolved("");
    cr_assert_str_not_empty(newest->engine_version);
    const Recording *unknown = record("0,10,2", "[pool]\nengine_version=7.0");
    cr_assert_str_eq(unknown->run.config.pools->engine_version, newest->engine_version);
    assert_contains(remarks(unknown), "the nearest");
    assert_contains(refusal("0,10,2", "[pool]\nengine_version=latest"), "engine_version");
}

Test(engines, blocks_follow_the_engine_and_the_attention) {
    const char *latent = "model=deepseek-v3\ngpu=h200-sxm\ntensor_parallel_size=8\n";
    cr_assert_eq(resolved("")->block_size, 16);
    cr_assert_eq(resolved("engine=sglang")->block_size, 1);
    cr_assert_eq(resolved("engine=trtllm")->block_size, 32);
    cr_assert_eq(resolved(latent)->block_size, 64);
    cr_assert_eq(resolved(keep(text_format("%skv_cache_tokens=100", latent)))->block_size, 16);
    assert_contains(refusal("0,10,2", "[pool]\nblock_size=48"), "power of two");
}

// 130 tokens are shared, and the second prompt's last token is always computed.
Test(engines, only_whole_blocks_of_a_prefix_are_reused) {
    const int sizes[] = {1, 16, 256}, cached[] = {130, 128, 0};
    const char *trace = scratch_file(
        "shared.csv",
        "arrival_s,input_tokens,output_tokens,prefix_spans\n0,300,2,a:130\n1,300,2,a:130\n");
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        cr_assert_eq(
            metric(record(NULL, "[workload]\ntrace=%s\n[pool]\nblock_size=%d", trace, sizes[i]),
                   "tokens.cached"),
            cached[i]);
}

Test(engines, default_batch_limits_are_cut_to_each_other) {
    cr_assert_eq(resolved("max_num_batched_tokens=100")->max_num_seqs, 100);
    cr_assert_eq(resolved("max_num_seqs=2\nmax_model_len=500")->max_num_batched_tokens, 1000);
    cr_assert_eq(resolved("max_num_seqs=2\nkv_cache_tokens=416")->max_num_batched_tokens, 800);
    cr_assert_eq(resolved("engine=sglang\nspeculative_model=llama-3.2-1b")->max_num_seqs, 48);
}

Test(engines, v0_pauses_decoding_for_prompts_unless_it_chunks_them) {
    cr_assert_eq(resolved("engine=vllm-v0")->batching, BATCHING_CONTINUOUS);
    const PoolConfig *whole =
        resolved("engine=vllm-v0\nenable_chunked_prefill=false\nmax_model_len=9000");
    cr_assert(whole->batching == BATCHING_PREFILL_FIRST && whole->max_num_batched_tokens == 9000);
    cr_assert_str_empty(whole->refusal);
}

Test(engines, sglang_runs_every_chunk_of_a_prompt_before_it_decodes_again) {
    const Recording *run =
        record("0,10,400\n0.1,5000,1", "[pool]\nengine=sglang\nmax_num_batched_tokens=500");
    const Record *late = &run->records[1];
    const double prefill_ms = 1e3 * ticks_to_s(late->first_token - late->first_scheduled);
    cr_assert_gt(metric(run, "latency.itl_ms.max"), prefill_ms);
    const Recording *whole = record("0,10,400\n0.1,5000,1", "[pool]\nengine=sglang");
    cr_assert_gt(prefill_ms, metric(whole, "latency.ttft_ms.max"));
}

Test(engines, sglangs_budget_does_not_limit_its_decoders) {
    const Recording *run = record(NULL, "[workload]\ninput_tokens=4\noutput_tokens=500\n"
                                        "request_rate=inf\nnum_prompts=40\n"
                                        "[pool]\nengine=sglang\nmax_num_batched_tokens=16");
    cr_assert_gt(metric(run, "batch.mean"), 35);
}

// Arrivals fall evenly within a step, so they wait half a step for the next, and one more if that
// has its plan already. One that finds the replica idle never waits.
Test(engines, an_arrival_misses_a_step_that_was_planned_ahead) {
    static const struct {
        const char *engine;
        double steps;
    } cases[] = {{"engine=vllm\nengine_version=0.13", 0.5},
                 {"engine=vllm\nengine_version=0.14", 1.5},
                 {"engine=vllm-v0", 0.5},
                 {"engine=sglang", 1.5},
                 {"engine=trtllm", 1.5}};
    enum { ARRIVALS = 100 };
    Text trace = {0};
    text_add(&trace, "0,10,6000");
    for (int i = 1; i <= ARRIVALS; i++)
        text_add(&trace, "\n%.4f,1,1", i * 0.2513);
    const char *rows = keep(text_take(&trace));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Recording *run = record(rows, "[pool]\n%s", cases[i].engine);
        cr_assert_eq(run->records[0].first_scheduled, 0);
        const double wait_ms = metric(run, "latency.queue_ms.mean") * (ARRIVALS + 1) / ARRIVALS;
        cr_expect_float_eq(wait_ms / metric(run, "latency.itl_ms.p50"), cases[i].steps, 0.12, "%s",
                           cases[i].engine);
    }
}

// The cache holds 1,500 tokens. At first the running request claims 100 + 0.7 x 1,000 of them,
// which leaves room for 600 but not for 910. After n steps it claims 100 + n + (0.7 - n / 997) x
// (1,000 - n), which is never under 670.
Test(engines, sglang_keeps_room_for_a_share_of_each_reply) {
    const char *pool = "[pool]\nengine=sglang\nkv_cache_tokens=1501";
    const Recording *small = record("0,100,1000\n0.5,590,10", "%s", pool);
    cr_assert_lt(ticks_to_s(small->records[1].first_scheduled), 0.52);
    const Recording *large = record("0,100,1000\n0.001,900,10", "%s", pool);
    cr_assert_eq(large->records[1].first_scheduled, large->records[0].end);
}

Test(engines, sglangs_share_starts_again_after_it_has_been_idle) {
    const Recording *run = record("0,100,1000\n100,100,1000\n100.001,900,10",
                                  "[pool]\nengine=sglang\nkv_cache_tokens=1501");
    cr_assert_eq(run->records[2].first_scheduled, run->records[1].end);
}

// Each of the two ends with 599 tokens in the cache, and 3 drafts.
Test(engines, the_reserve_has_room_for_drafts) {
    for (int tokens = 1203; tokens <= 1204; tokens++) {
        const Recording *run = record("0,400,200\n0,400,200",
                                      "[pool]\nengine=trtllm\nblock_size=1\nkv_cache_tokens=%d\n"
                                      "speculative_model=llama-3.2-1b\nnum_speculative_tokens=3",
                                      tokens + 1);
        cr_assert_eq(run->records[1].first_scheduled, tokens < 1204 ? run->records[0].end : 0);
    }
}

// The second request keeps all 640 tokens of the prefix in the cache after the first has gone.
Test(engines, the_reserve_counts_a_prefix_that_is_longer_than_its_holder) {
    const char *trace =
        scratch_file("shared.csv", "arrival_s,input_tokens,output_tokens,prefix_spans\n"
                                   "0,700,1,a:640\n0,100,200,a:640\n0.1,800,2,\n");
    const Recording *run =
        record(NULL, "[workload]\ntrace=%s\n[pool]\nengine=trtllm\nkv_cache_tokens=1312", trace);
    cr_assert_leq(metric(run, "kv.peak_fraction"), 1);
}

Test(engines, trtllm_waits_where_vllm_preempts) {
    const char *trace = "0,400,200\n0,400,200";
    cr_assert_eq(metric(record(trace, "[pool]\nkv_cache_tokens=1024"), "requests.preemptions"), 1);
    const Recording *run = record(trace, "[pool]\nengine=trtllm\nkv_cache_tokens=1024");
    cr_assert_eq(metric(run, "requests.preemptions"), 0);
    cr_assert_eq(run->records[1].first_scheduled, run->records[0].end);
}

Test(engines, trtllm_never_preempts_even_with_drafts_and_shared_prefixes) {
    const char *extras[] = {"", "speculative_model=llama-3.2-1b", "model=gemma-3-12b"};
    for (size_t i = 0; i < COUNT_OF(extras); i++) {
        const Recording *run = record(
            NULL,
            "[workload]\ninput_tokens=uniform(300 900)\noutput_tokens=uniform(1 900)\n"
            "shared_prefix_tokens=200\nshared_prefix_groups=3\nrequest_rate=inf\nnum_prompts=200\n"
            "[pool]\nengine=trtllm\nkv_cache_tokens=6000\n%s",
            extras[i]);
        cr_assert_eq(metric(run, "requests.preemptions"), 0, "%s", extras[i]);
        cr_assert_gt(metric(run, "kv.peak_fraction"), 0.85);
    }
}

Test(engines, a_decode_pool_does_not_pause_for_a_request_that_brings_its_kv) {
    const char *format = "[pool]\nengine=sglang\n[pool front]\ndecode_pool=back\n[pool back]\n%s";
    const char *trace = "0,100,300\n0.2,100,20\n0.4,100,20";
    cr_assert_eq(record(trace, format, "replicas=1")->records[0].end,
                 record(trace, format, "batching=continuous")->records[0].end);
}

Test(engines, what_vllm_would_not_start_with_still_runs_and_gives_the_reason) {
    static const struct {
        const char *settings, *reason;
    } cases[] = {
        {"max_num_seqs=512\nmax_num_batched_tokens=256", "must be at least max_num_seqs (512)"},
        {"gpu=a100-sxm\nmax_num_seqs=4096", "max_num_batched_tokens (2048)"},
        {"batching=prefill-first\nmax_num_batched_tokens=300", "must be at least max_model_len"},
        {"gpu_memory_utilization=1", "less memory is free"},
        {"kv_cache_tokens=5000000", "out of memory"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Recording *run = record("0,10,2", "[pool]\n%s", cases[i].settings);
        assert_contains(run->run.config.pools->refusal, cases[i].reason);
        assert_contains(remarks(run), "vllm would refuse to start");
        assert_contains(remarks(run), cases[i].reason);
    }
    cr_assert_str_empty(resolved("max_num_seqs=256\nmax_num_batched_tokens=256")->refusal);
    cr_assert_str_empty(resolved("batching=prefill-first")->refusal);
    cr_assert_str_empty(
        resolved("engine=sglang\nmax_num_seqs=512\nmax_num_batched_tokens=256")->refusal);
}

// The weights take 16.06 GB, and 1,000 tokens of KV cache 0.13 GB.
Test(engines, a_fit_that_only_the_engines_own_memory_spoils_is_a_refusal_and_no_error) {
    const char *engine = scratch_file("engine.ini", "[engine]\nextends=vllm\nreserved_memory=4GB");
    const char *format = "[pool]\nengine=%s\ngpu=%s\ngpu_memory_utilization=0.5\nmax_model_len=%d";
    const char *small = scratch_file("small.ini", "[gpu]\nextends=h100-sxm\nmemory=36GB");
    assert_contains(record("0,10,2", format, engine, small, 1000)->run.config.pools->refusal,
                    "no memory for the KV cache");
    const char *larger = scratch_file("larger.ini", "[gpu]\nextends=h100-sxm\nmemory=56GB");
    const Recording *run = record("0,79000,2", format, engine, larger, 80000);
    assert_contains(run->run.config.pools->refusal, "less than max_model_len");
    cr_assert_eq(metric(run, "kv.capacity_tokens"), 80000);
    assert_contains(refusal("0,10,2", format, engine, larger, 100000), "holds no request");
}

Test(engines, eager_and_sampling_reach_the_deployment) {
    const Deployment *deployment = &resolved("enforce_eager=true\nsampling=top-p")->deployment;
    cr_assert(deployment->is_eager && deployment->sampling == SAMPLING_TOP_P);
    assert_contains(remarks(record("0,10,2", "[pool]\nengine=eager\nenforce_eager=true")),
                    "enforce_eager has no effect");
}
