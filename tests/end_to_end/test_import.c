#include "tests/support/support.h"

#include <stdlib.h>

static const char *source_path(const char *path) {
    return keep(realpath(path, NULL));
}

// Runs a scenario, and leaves what Prometheus would have seen of it in scrapes.txt.
static const json_t *run_and_scrape(const char *flags, const char *scraping) {
    const json_t *run = shell_json(
        "fleetwatt run %s --requests-csv r.csv --timeline-csv t.csv --format json", flags);
    cr_assert_eq(shell("sh '%s' r.csv t.csv %s >scrapes.txt",
                       source_path("tests/import/scrape_a_run.sh"), scraping)
                     .status,
                 0);
    return run;
}

static void assert_same(const json_t *imported, const json_t *original, const char *name,
                        double share) {
    assert_near(number_at(imported, name), number_at(original, name), share);
}

Test(import, a_run_survives_the_trip_through_scrapes_with_a_restart) {
    const json_t *original = run_and_scrape(
        "--duration 21min --request-rate 5 --cycle-amplitude 0.6 --cycle-period 10min --replicas 2 "
        "--tensor-parallel-size 2 --input-tokens 'lognormal(mean=900 cv=0.8)' "
        "--shared-prefix-tokens 256",
        "replicas=2 gpus=2 restart=602");
    const json_t *account = shell_json("fleetwatt import scrapes.txt --out o --format json");
    const json_t *imported = shell_json("fleetwatt run o/service.ini --format json");
    assert_same(imported, original, "tokens.input", 0.01);
    assert_same(imported, original, "tokens.output", 0.01);
    assert_same(imported, original, "tokens.cached", 0.05);
    assert_same(imported, original, "energy.gpu.j_per_token", 0.05);
    assert_same(imported, original, "latency.tpot_ms.mean", 0.1);
    assert_same(imported, original, "settings.replicas", 0);
    assert_same(imported, original, "settings.tensor_parallel_size", 0);
    assert_same(json_at(account, "workloads.llama-3-1-8b.observed"), original, "power.gpu.mean_w",
                0.02);
    const json_t *errors =
        json_at(shell_json("fleetwatt validate o/measured.csv --format json"), "errors");
    cr_assert_lt(number_at(json_object_get(errors, "energy.gpu.j"), "max"), 0.05);
    cr_assert_eq(shell("%s", json_string_value(json_at(account, "next"))).status, 0);
}

Test(import, calibrate_closes_the_gap_to_a_service_that_differs) {
    scratch_file("hot.ini", "[gpu]\nextends = h100-sxm\nbyte_pj = 45\nweight_efficiency = 0.6\n");
    run_and_scrape("--gpu hot.ini --duration 20min --request-rate 1 --ramp-factor 3", "");
    const json_t *before = shell_json("fleetwatt import scrapes.txt --out o --format json");
    assert_contains(json_string_value(json_at(before, "next")),
                    "calibrate o/measured.csv --out o/card.ini");
    cr_assert_eq(
        shell("fleetwatt calibrate o/measured.csv --out card.ini --no-cross-validation").status, 0);
    const json_t *after =
        json_at(shell_json("fleetwatt import scrapes.txt --gpu card.ini --out o --format json"),
                "workloads.llama-3-1-8b");
    assert_same(json_at(after, "simulated"), json_at(after, "observed"), "energy.gpu.j_per_token",
                0.05);
    assert_same(json_at(after, "simulated"), json_at(after, "observed"), "latency.tpot_ms.mean",
                0.05);
}

Test(import, each_models_metrics_go_to_its_servers) {
    run_and_scrape("--num-prompts 30", "model=small");
    shell("mkdir m; sed s/chat-/a-/ scrapes.txt >m/a; sed 's/small/stranger/; s/chat-/c-/; "
          "/DCGM/d' scrapes.txt >m/c");
    run_and_scrape("--num-prompts 50", "model=Qwen/Qwen3-8B");
    shell("sed s/GPU-/GPU-b/ scrapes.txt >m/b");
    scratch_file("m/run.sh", "vllm serve Qwen/Qwen3-8B --config q.yaml &\n"
                             "vllm serve llama-3.2-1b --served-model-name small --api-key HUSH\n");
    scratch_file("m/q.yaml", "max-num-seqs: 17\n");
    const Outcome outcome = shell("fleetwatt import m --out o --set qwen3-8b.power_cap=500W");
    assert_contains(outcome.err, "No deployment file serves 'stranger'");
    cr_assert_eq(shell("grep -r HUSH o").status, 1);
    const json_t *run = shell_json("fleetwatt run o/service.ini --format json");
    cr_assert_eq(number_at(run, "pool.qwen3-8b.requests.completed"), 50);
    cr_assert_eq(number_at(run, "pool.llama-3-2-1b.requests.completed"), 30);
    assert_contains(shell("grep max_num_seqs o/service.ini").out, "; from m/q.yaml:1");
    cr_assert_str_eq(
        shell("grep -c power_cap o/service.ini; grep = o/service.ini | grep -cv ' ; '").out,
        "1\n0\n");
    cr_assert_eq(shell("fleetwatt validate o/measured.csv").status, 0);
}

Test(import, disaggregated_pools_are_measured_together) {
    run_and_scrape("--num-prompts 60", "gpus=2");
    scratch_file(
        "run.sh",
        "python -m sglang.launch_server --model llama-3.1-8b --disaggregation-mode prefill &\n"
        "python -m sglang.launch_server --model llama-3.1-8b --disaggregation-mode decode\n");
    cr_assert_eq(shell("fleetwatt import run.sh scrapes.txt --out o").status, 0);
    assert_contains(scratch_read("o/measured.csv"), "llama-3-1-8b.decode_pool");
    assert_contains(shell("fleetwatt validate o/measured.csv").out, "energy.gpu.j_per_token");
}

Test(import, one_scrape_gives_what_it_can_and_asks_for_the_rest) {
    scratch_file("s.txt", "vllm:request_success_total{model_name=\"ours\"} 10\n"
                          "vllm:prompt_tokens_total{model_name=\"ours\"} 3000\n"
                          "vllm:generation_tokens_total{model_name=\"ours\"} 500\n"
                          "vllm:spec_decode_num_drafts_total{model_name=\"ours\"} 100\n"
                          "vllm:spec_decode_num_draft_tokens_total{model_name=\"ours\"} 200\n"
                          "vllm:spec_decode_num_accepted_tokens_total{model_name=\"ours\"} 75\n"
                          "vllm:cache_config_info{block_size=\"32\",num_gpu_blocks=\"1000\"} 1\n");
    const Outcome first = shell("fleetwatt import s.txt --out o");
    assert_contains(first.err, "unknown model 'ours'");
    assert_contains(shell("fleetwatt import s.txt --model qwen3-8b --out o").out,
                    "One scrape cannot tell");
    cr_assert_null(scratch_read("o/requests.csv"));
    assert_contains(scratch_read("o/service.ini"), "input_tokens = lognormal(mean=300 ");
    const json_t *run = shell_json("fleetwatt run o/service.ini --num-prompts 3 --format json");
    cr_assert_eq(number_at(run, "settings.kv_cache_tokens"), 32000);
    assert_near(number_at(run, "settings.speculative_acceptance"), 0.5, 0.01); // 0.5 + 0.25 = 0.75
}

Test(import, flags_fill_what_a_file_leaves_open_and_odd_text_survives) {
    const char *import = "fleetwatt import 'vllm serve me/tuned -tp $TP --also \"a ;b\" --more "
                         "'\\''\"c\" ;d'\\' --out o";
    assert_contains(shell("%s", import).err, "variable TP no value");
    cr_assert_eq(shell("%s --tensor-parallel-size 2 --model qwen3-8b", import).status, 0);
    const json_t *tuned =
        shell_json("fleetwatt tune o/service.ini --num-prompts 2 --vary pue=1 --format json");
    scratch_file("words", json_string_value(json_at(tuned, "settings.server_flags")));
    cr_assert_str_eq(shell("eval \"printf '[%%s]' $(cat words)\"").out,
                     "[--also][a ;b][--more][\"c\" ;d][--model][me/tuned]");
}

Test(import, nothing_that_the_user_wrote_is_replaced) {
    const char *import = "fleetwatt import 'vllm serve qwen3-8b' --out";
    scratch_file("requests.csv", "mine");
    assert_contains(shell("%s .", import).err,
                    "requests.csv was edited, or not written by an import");
    cr_assert_eq(shell("%s a/b && %s a/b", import, import).status, 0);
    shell("echo 'replicas = 3' >>a/b/service.ini");
    cr_assert_eq(shell("%s a/b", import).status, 2);
    cr_assert_eq(shell("%s a/b --force && %s . --force", import, import).status, 0);
    cr_assert_str_eq(scratch_read("requests.csv"), "mine");
}
