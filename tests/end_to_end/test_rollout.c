// The lines that tune prints, run by a shell against stand-ins that log their calls.
#include "base/memory.h"
#include "tests/support/support.h"

static void set_up_machine(void) {
    shell("mkdir bin");
    scratch_file("bin/sudo", "#!/bin/sh\nexec \"$@\"\n");
    scratch_file("bin/logger",
                 "#!/bin/sh\nline=\"$CUDA_VISIBLE_DEVICES$HIP_VISIBLE_DEVICES|${0##*/}\"\n"
                 "for word; do line=\"$line $word\"; done\nprintf '%s\\n' \"$line\" >>calls\n");
    shell(
        "chmod +x bin/*; for name in nvidia-smi amd-smi vllm python python3 trtllm-serve sleep; do "
        "ln -s logger bin/$name; done");
}

TestSuite(rollout, .init = set_up_machine);

static const json_t *tune(const char *arguments) {
    return shell_json("fleetwatt tune --num-prompts 4 --output-tokens 4 --input-tokens 50 --seeds "
                      "1 --format json %s",
                      arguments);
}

static const char *lines_of(const json_t *report, const char *key) {
    return json_string_value(json_at(report, key));
}

// A line for each call: the GPUs that it may see, a bar, and its words.
static const char *calls_of(const json_t *report, const char *key, const char *variables) {
    scratch_file("lines.sh", lines_of(report, key));
    const Outcome outcome = shell(
        ": >calls; PATH=$PWD/bin:$PATH %s sh -ec '. ./lines.sh; wait' && cat calls", variables);
    cr_assert_eq(outcome.status, 0, "%s\n%s", outcome.err, lines_of(report, key));
    return outcome.out;
}

static const char *applied(const char *arguments) {
    return calls_of(tune(arguments), "commands", "");
}

static void write_two_pools(void) {
    scratch_file("two.ini", "[pool a]\nreplicas = 2\ntensor_parallel_size = 2\npower_cap = 600W\n"
                            "[pool b]\nclock = 1200\nrouter = pack\n");
}

Test(rollout, each_pool_sets_and_serves_on_its_own_gpus) {
    write_two_pools();
    const json_t *report = tune("two.ini --vary a.power_cap=400");
    const char *calls = calls_of(report, "commands", "");
    static const char *const expected[] = {"|nvidia-smi -i 0,1,2,3 -pm 1\n",
                                           "|nvidia-smi -i 0,1,2,3 -pl 400\n",
                                           "|nvidia-smi -i 0,1,2,3 -rgc\n",
                                           "|nvidia-smi -i 4 -pm 1\n",
                                           "|nvidia-smi -i 4 -pl 700\n",
                                           "|nvidia-smi -i 4 -lgc 1200,1200\n",
                                           "\n0,1|vllm serve",
                                           "\n2,3|vllm serve",
                                           "\n4|vllm serve",
                                           "--port 8000",
                                           "--port 8001",
                                           "--port 8002"};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_contains(calls, expected[i]);
    assert_contains(lines_of(report, "commands"), "# Not set by these commands: router = pack");
    cr_assert_str_eq(calls_of(report, "undo", ""),
                     "|nvidia-smi -i 0,1,2,3 -pl 600\n|nvidia-smi -i 0,1,2,3 -rgc\n"
                     "|nvidia-smi -i 4 -pl 700\n|nvidia-smi -i 4 -lgc 1200,1200\n");
    cr_assert_str_eq(lines_of(report, "canary.0.metric"), "pool.a.power.gpu.mean_w");
}

Test(rollout, the_undo_starts_the_old_servers_if_they_differ) {
    const char *calls = calls_of(tune("--max-num-seqs 64 --vary max_num_seqs=32"), "undo", "");
    assert_contains(calls, "--max-num-seqs 64");
    cr_assert_null(strstr(calls, "--max-num-seqs 32"));
}

Test(rollout, a_large_fleet_is_set_up_a_machine_at_a_time) {
    const char *lines = lines_of(tune("--vary replicas=7 --tensor-parallel-size 4"), "commands");
    assert_contains(lines, "# On each of machines 1 to 3:");
    assert_contains(strstr(lines, "# On machine 4:"), "-i 0,1,2,3 -pm 1");
    lines = lines_of(tune("--vary replicas=2 --tensor-parallel-size 8 --pipeline-parallel-size 2"),
                     "commands");
    assert_contains(lines, "# On each of machines 1 to 4:");
    assert_contains(lines, "spans 2 machines");
    assert_contains(lines, "--distributed-executor-backend ray");
    assert_contains(calls_of(tune("--vary engine=sglang --tensor-parallel-size 16"), "commands",
                             "NODE_RANK=1 HEAD=h"),
                    "--nnodes 2 --node-rank 1 --dist-init-addr h:5000");
}

Test(rollout, amd_cards_get_amd_smi) {
    const json_t *report = tune("--gpu mi300x --replicas 2 --vary power_cap=500 --clock 100%");
    const char *calls = calls_of(report, "commands", "");
    assert_contains(calls, "|amd-smi set -g 0 1 -o 500\n|amd-smi set -g 0 1 -L sclk max 2100\n");
    assert_contains(calls, "\n1|vllm serve");
    cr_assert_null(strstr(lines_of(report, "commands"), "nvidia"));
    assert_contains(calls_of(report, "undo", ""), "amd-smi reset -g 0 1 --power-cap\n");
}

Test(rollout, the_schedule_follows_the_servers) {
    const json_t *report = tune("--duration 1min --vary power_cap=400 --at '10s power_cap=80%' "
                                "--at '25s clock=1200 max_num_seqs=8' --at '30s power_cap=none'");
    calls_of(report, "commands", "");
    cr_assert_str_eq(shell("grep -v vllm calls | tail -n 6").out,
                     "|sleep 10\n|nvidia-smi -i 0 -pl 560\n|sleep 15\n|nvidia-smi -i 0 -lgc "
                     "1200,1200\n|sleep 5\n|nvidia-smi -i 0 -pl 700\n");
    assert_contains(lines_of(report, "commands"), "at 25s, max_num_seqs=8");
}

Test(rollout, names_the_model_that_was_asked_for) {
    static const char *const cases[][2] = {
        {"", "meta-llama/Llama-3.1-8B-Instruct "},
        {"--model llama-3.2-1b", "meta-llama/Llama-3.2-1B-Instruct "},
        {"--model meta-llama/Llama-3.1-8B", "meta-llama/Llama-3.1-8B "},
        {"--model deepseek-v3 --gpu h200-sxm --tensor-parallel-size 8", "deepseek-ai/DeepSeek-V3 "},
        {"--model deepseek-ai/DeepSeek-R1-0528 --gpu h200-sxm --tensor-parallel-size 8",
         "deepseek-ai/DeepSeek-R1-0528 "},
        {"--model Qwen/Qwen3-32B-AWQ", "Qwen/Qwen3-32B-AWQ "},
        {"--model \"it's \\$(touch hit)/config.json\"", "it's $(touch hit) "}};
    shell("mkdir \"it's \\$(touch hit)\"");
    scratch_file(
        "it's $(touch hit)/config.json",
        "{\"model_type\": \"llama\", \"num_hidden_layers\": 2, \"hidden_size\": 64, "
        "\"num_attention_heads\": 2,"
        "\"intermediate_size\": 128, \"vocab_size\": 100, \"max_position_embeddings\": 1000}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *calls = applied(keep(text_format("--vary pue=1 %s", cases[i][0])));
        assert_contains(calls, (const char *)keep(text_format("vllm serve %s", cases[i][1])));
        cr_assert_null(strstr(calls, "--quantization"), "%s", calls);
    }
    cr_assert_null(scratch_read("hit"));
}

Test(rollout, quantised_weights_are_made_on_loading_or_asked_for) {
    const char *calls = applied("--vary quantization=fp8");
    assert_contains(calls, "serve meta-llama/Llama-3.1-8B-Instruct ");
    assert_contains(calls, "--quantization fp8");
    const json_t *report = tune("--model llama-3.1-70b --vary quantization=int4");
    assert_contains(calls_of(report, "commands", "CHECKPOINT=me/70b-awq"),
                    "vllm serve me/70b-awq ");
    assert_contains(scratch_read("calls"), "--quantization awq");
    const Outcome unnamed = shell(": >calls; PATH=$PWD/bin:$PATH sh lines.sh");
    assert_contains(unnamed.err, "name a checkpoint of llama-3.1-70b in int4");
    cr_assert_null(strstr(scratch_read("calls"), "vllm"));
}

// Each engine's printed line is read back as a user's own launch script would be.
Test(rollout, the_printed_server_is_the_one_that_was_simulated) {
    static const char *const engines[] = {"vllm", "vllm --engine-version 0.11.0", "vllm-v0",
                                          "sglang", "trtllm"};
    static const char *const pools[] = {
        "--max-num-seqs 7 --max-num-batched-tokens 4096 --max-model-len 4000 "
        "--gpu-memory-utilization 0.8",
        "--no-enable-prefix-caching --kv-cache-dtype fp8 --block-size 32 --kv-cache-tokens 64000",
        "--model qwen3-30b-a3b --tensor-parallel-size 2 --pipeline-parallel-size 2 "
        "--enable-expert-parallel",
        "--model deepseek-v3 --gpu h200-sxm --data-parallel-size 8 --enable-expert-parallel "
        "--speculative-method mtp --num-speculative-tokens 1",
        "--speculative-method ngram --num-speculative-tokens 4 --enforce-eager "
        "--kv-offloading-size 40"};
    static const char *const keys[] = {"engine",
                                       "max_num_seqs",
                                       "max_num_batched_tokens",
                                       "max_model_len",
                                       "gpu_memory_utilization",
                                       "enable_prefix_caching",
                                       "enable_chunked_prefill",
                                       "kv_cache_dtype",
                                       "block_size",
                                       "kv_cache_tokens",
                                       "tensor_parallel_size",
                                       "pipeline_parallel_size",
                                       "data_parallel_size",
                                       "enable_expert_parallel",
                                       "speculative_method",
                                       "num_speculative_tokens",
                                       "enforce_eager",
                                       "kv_offloading_size",
                                       "quantization"};
    for (size_t i = 0; i < COUNT_OF(engines) * COUNT_OF(pools); i++) {
        const char *engine = engines[i / COUNT_OF(pools)];
        const json_t *tuned = tune(
            keep(text_format("--vary pue=1 --engine %s %s", engine, pools[i % COUNT_OF(pools)])));
        const char *lines = lines_of(tuned, "commands");
        calls_of(tuned, "commands", "");
        // We would read a unit back, but the engine would not.
        cr_expect_str_empty(shell("grep -E ' --[a-z_-]+ [0-9.]+[A-Za-z%%]' calls").out);
        const json_t *served = shell_json(
            "fleetwatt run --num-prompts 2 --vllm-config lines.sh --gpu %s %s --format json",
            lines_of(tuned, "settings.gpu"), strchr(engine, ' ') ? strchr(engine, ' ') : "");
        for (size_t key = 0; key < COUNT_OF(keys); key++) {
            const bool is_owned_up =
                strstr(lines, keep(text_format("these commands: %s =", keys[key])));
            cr_expect(is_owned_up || json_equal(json_at(json_at(tuned, "settings"), keys[key]),
                                                json_at(json_at(served, "settings"), keys[key])),
                      "%s in:\n%s", keys[key], lines);
            cr_expect(!is_owned_up || !text_equal(engine, "vllm"), "vLLM has a flag for %s",
                      keys[key]);
        }
    }
}

Test(rollout, says_what_only_we_would_assume_and_nothing_that_a_release_lacks) {
    const char *calls = applied("--vary speculative_model=llama-3.2-1b");
    assert_contains(calls, "\"model\":\"meta-llama/Llama-3.2-1B-Instruct\"");
    assert_contains(calls, "\"num_speculative_tokens\":3");
    assert_contains(applied("--vary speculative_method=ngram"), "\"num_speculative_tokens\":");
    assert_contains(applied("--vary scheduler_reserve_full_isl=false"),
                    "--no-scheduler-reserve-full-isl");
    cr_assert_null(strstr(
        applied("--vary scheduler_reserve_full_isl=false --engine-version 0.11.0"), "full-isl"));
    assert_contains(applied("--vary kv_offloading_size=0.5"), "--kv-offloading-size 0.5\n");
    assert_contains(
        lines_of(tune("--vary kv_offloading_size=40 --engine-version 0.10.0"), "commands"),
        "these commands: kv_offloading_size =");
    assert_contains(lines_of(tune("--engine trtllm --vary quantization=fp8"), "commands"),
                    "llama-3.1-8b in fp8");
}

Test(rollout, gives_the_flags_without_which_the_engine_would_stop) {
    assert_contains(applied("--vary engine=vllm-v0 --max-model-len 8192"),
                    "--enable-chunked-prefill");
    const char *calls = applied("--vary engine=sglang --model deepseek-v3 --gpu h200-sxm "
                                "--tensor-parallel-size 8 --speculative-method mtp "
                                "--num-speculative-tokens 2");
    assert_contains(calls, "--speculative-eagle-topk 1 --speculative-num-draft-tokens 3");
    cr_assert_null(strstr(applied("--vary engine=sglang"), "speculative"));
}

Test(rollout, says_that_replicas_which_join_need_the_cap) {
    assert_contains(
        lines_of(tune("--vary power_cap=400 --autoscaler load --max-replicas 3"), "commands"),
        "may grow to 3 replicas");
    cr_assert_null(strstr(lines_of(tune("--vary power_cap=400"), "commands"), "may grow"));
}

Test(rollout, an_engine_of_other_defaults_is_spelt_out) {
    scratch_file("own.ini", "[engine]\nextends = vllm\nenable_prefix_caching = false\n");
    const json_t *report = tune("--vary pue=1 --engine own.ini");
    assert_contains(calls_of(report, "commands", ""), "--no-enable-prefix-caching");
    assert_contains(lines_of(report, "commands"), "these commands: engine = own.ini");
    scratch_file("fitted.ini", "[engine]\nextends = sglang\n");
    assert_contains(applied("--vary engine=fitted.ini"), "sglang.launch_server");
}

Test(rollout, keeps_the_users_own_model_and_flags) {
    scratch_file("serve.sh", "vllm serve meta-llama/Meta-Llama-3.1-8B-Instruct --port 9000 "
                             "--served-model-name 'our bot' "
                             "--api-key hunter2 --enable-lora --max-num-seqs 64\n");
    const json_t *report = tune("--vllm-config serve.sh --replicas 2 --vary max_num_seqs=32");
    const char *calls = calls_of(report, "commands", "API_KEY=k");
    static const char *const expected[] = {"serve meta-llama/Meta-Llama-3.1-8B-Instruct ",
                                           "--max-num-seqs 32",
                                           "--port 9000",
                                           "--port 9001",
                                           "--served-model-name our bot",
                                           "--api-key k",
                                           "--enable-lora"};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_contains(calls, expected[i]);
    cr_assert_null(strstr(lines_of(report, "commands"), "hunter2"));
    report = tune("--vllm-config serve.sh --vary engine=sglang");
    cr_assert_null(strstr(calls_of(report, "commands", ""), "--enable-lora"));
    assert_contains(lines_of(report, "commands"), "these commands: server_flags =");
}
