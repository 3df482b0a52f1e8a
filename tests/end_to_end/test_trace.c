#include "base/memory.h"
#include "tests/support/support.h"

#define HEADER "arrival_s,input_tokens,output_tokens\n"

static void assert_same_metrics(const json_t *a, const json_t *b) {
    const char *const groups[] = {"requests", "tokens", "time", "latency", "energy", "power"};
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        cr_assert(json_equal(json_at(a, groups[i]), json_at(b, groups[i])), "%s differs",
                  groups[i]);
}

Test(trace_command, a_generated_file_replays_to_the_same_metrics) {
    const char *const workloads[] = {"--num-prompts 200 --request-rate 60",
                                     "--num-prompts 200 --turns 4 --shared-prefix-tokens 200"};
    for (size_t i = 0; i < 2 * COUNT_OF(workloads); i++) {
        const char *workload = workloads[i / 2];
        cr_assert_eq(shell("fleetwatt trace generate %s --format %s --output t", workload,
                           i % 2 ? "json" : "csv")
                         .status,
                     0);
        assert_same_metrics(shell_json("fleetwatt run %s --max-num-seqs 8 --format json", workload),
                            shell_json("fleetwatt run --trace t --max-num-seqs 8 --format json"));
    }
}

Test(trace_command, stats_reads_a_gzip_from_a_pipe_and_counts_as_a_run_does) {
    scratch_file("t.csv", HEADER "0,100,0\n1,100,1\n2,0,0\n3,100,10\n");
    const char *const commands[] = {"trace stats -", "run --trace -"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const json_t *report = shell_json("gzip <t.csv | fleetwatt %s --format json", commands[i]);
        cr_assert(number_at(report, "requests.offered") == 2 &&
                  number_at(report, "requests.skipped") == 2);
        cr_assert(number_at(report, "tokens.input") == 200 &&
                  number_at(report, "tokens.output") == 11);
    }
    assert_contains(shell("fleetwatt trace stats t.csv").out,
                    "2 requests (200 tokens in, 11 out) over 2.00 s");
    assert_contains(shell("fleetwatt trace stats t.csv --format csv").out, "\n2,2,0,,200,11,,2,");
}

Test(trace_command, a_one_token_reply_has_a_first_token_and_no_time_per_token) {
    scratch_file("t.csv", HEADER "0,100,1\n");
    const json_t *report = shell_json("fleetwatt run --trace t.csv --format json");
    cr_assert(number_at(report, "latency.ttft_ms.mean") > 0 &&
              isnan(number_at(report, "latency.tpot_ms.mean")));
}

Test(trace_command, a_reversed_file_runs_as_the_sorted_one) {
    shell("fleetwatt trace generate --num-prompts 3000 --output a.csv; (head -1 a.csv; tail -n +2 "
          "a.csv | tac) >b.csv");
    assert_same_metrics(shell_json("fleetwatt run --trace a.csv --format json"),
                        shell_json("cat b.csv | fleetwatt run --trace - --format json"));
    cr_assert(text_equal(shell("fleetwatt trace convert b.csv").out, scratch_read("a.csv")));
}

Test(trace_command, disorder_and_a_far_origin_change_nothing_but_a_note) {
    scratch_file("a.csv", HEADER "-1,4,9\n1,2,9\n3,3,9\n5,1,9\n");
    scratch_file("b.csv",
                 HEADER "1790000005,1,9\n1790000001,2,9\n1790000003,3,9\n1789999999,4,9\n");
    assert_same_metrics(shell_json("fleetwatt run --trace a.csv --format json"),
                        shell_json("fleetwatt run --trace b.csv --format json"));
    assert_contains(shell("fleetwatt run --trace b.csv --format json").out, "out of order");
}

Test(trace_command, a_shrinking_session_is_cached_no_further_than_its_prompts) {
    scratch_file("t.csv", "arrival_s,input_tokens,output_tokens,session\n0,50000,9,a\n60,90000,9,"
                          "a\n120,12000,9,a\n180,15000,9,a\n");
    const json_t *report = shell_json("fleetwatt run --trace t.csv --format json");
    const double cached = number_at(report, "tokens.cached"), ceiling = 50009 + 12000 + 12009;
    cr_assert(number_at(report, "tokens.input") == 167000 && cached <= ceiling &&
              cached >= ceiling - 3 * 16);
}

Test(trace_command, what_does_not_fit_stands_out_with_the_cure) {
#define MOONCAKE(tokens, ids)                                                                      \
    "{\"timestamp\": 0, \"input_length\": " #tokens ", \"output_length\": 5, \"hash_ids\": " ids   \
    "}\n"
    scratch_file("t.jsonl", MOONCAKE(20, "[1]") MOONCAKE(9000, "[]"));
    const Outcome outcome = shell("fleetwatt run --trace t.jsonl --max-model-len 8192");
    assert_contains(outcome.out, "REJECTED: 1 of 2");
    assert_contains(outcome.out, "max_model_len");
    scratch_file("t.jsonl", MOONCAKE(20, "[1]") MOONCAKE(20, "[1, 2]"));
    scratch_file("config.json",
                 "{\"model_type\": \"nemotron_h\", \"hybrid_override_pattern\": \"M*\"}");
    static const char *const refusals[][2] = {
        {"--trace t.jsonl", "t.jsonl:2: hash_ids"},
        {"--model config.json", "num_hidden_layers is missing"},
        {"--model llama-3.1-405b --gpu h100-sxm", "tensor_parallel_size"}};
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        const Outcome refused = shell("fleetwatt run %s", refusals[i][0]);
        cr_assert_eq(refused.status, 2);
        assert_contains(refused.err, refusals[i][1]);
    }
}

Test(trace_command, a_vllm_file_runs_as_its_flags_do) {
    scratch_file("v.yaml", "max-num-seqs: 2\nport: 80\nkv-cache-dtype: fp8_e5m2\nmax-loras: 4\n");
    assert_same_metrics(
        shell_json("fleetwatt run --num-prompts 50 --vllm-config v.yaml --format json"),
        shell_json(
            "fleetwatt run --num-prompts 50 --max-num-seqs 2 --kv-cache-dtype fp8 --format json"));
    assert_contains(shell("fleetwatt run --num-prompts 1 --vllm-config v.yaml").err,
                    "not modelled: --max-loras 4.");
}

Test(trace_command, several_workloads_become_tenants) {
    scratch_file("s.ini",
                 "[workload a]\nnum_prompts = 3\n[workload b]\nnum_prompts = 5\npriority = low\n");
    const json_t *stats =
        shell_json("fleetwatt trace generate s.ini | fleetwatt trace stats - --format json");
    cr_assert(number_at(stats, "tenants.0.requests") == 3 &&
              number_at(stats, "tenants.1.requests") == 5);
}

Test(trace_command, a_fault_writes_nothing_and_an_input_is_never_overwritten) {
    scratch_file("t.csv", HEADER "0,1,1\n1,x,1\n");
    const Outcome outcome = shell("fleetwatt trace convert t.csv");
    cr_assert(outcome.status == 2 && !*outcome.out);
    assert_contains(outcome.err, "t.csv:3: input_tokens");
    scratch_file("t.csv", HEADER "0,1,1\n");
    assert_contains(shell("fleetwatt trace convert t.csv --output ./t.csv").err,
                    "one of the inputs");
    assert_contains(shell("fleetwatt trace stat t.csv").err, "did you mean 'stats'");
    assert_contains(shell("fleetwatt trace convert").err, "name the trace");
    assert_contains(shell("fleetwatt trace stats t.csv --power-cap 400W").err, "no effect");
}

Test(trace_command, a_written_file_is_what_its_name_says) {
    cr_assert_eq(shell("fleetwatt trace generate --num-prompts 2 --output t.json").status, 0);
    cr_assert_eq(json_array_size(json_at(shell_json("cat t.json"), "requests")), 2);
    assert_contains(shell("fleetwatt trace generate --output t.csv.gz").err, "pipe to gzip");
    assert_contains(shell("fleetwatt trace generate --output t.jsonl").err, ".csv or .json");
    cr_assert(!scratch_read("t.csv.gz") && !scratch_read("t.jsonl"));
    assert_contains(shell("fleetwatt trace generate --max-concurrency 2 --num-prompts 3").err,
                    "give it again");
}
