#include "base/memory.h"
#include "scenarios/deployment/server_flags.h"
#include "scenarios/resolve.h"
#include "tests/support/support.h"

// The command for a launch line's pool, after one more setting, unless `key` is NULL.
static const char *command_for(const char *line, const char *key, const char *value,
                               int32_t server) {
    Scenario scenario = {0};
    SimConfig config;
    Notes settings = {0}, warnings = {0};
    Text command = {0};
    Error error;
    cr_assert(scenario_set(&scenario, VLLM_CONFIG, scratch_file("line", line), "-", NULL, &error) &&
                  (!key || scenario_set(&scenario, key, value, "-", NULL, &error)) &&
                  scenario_resolve(&scenario, false, &config, &warnings, &error),
              "%s\n%s", line, error.message);
    for (size_t i = 0; i < scenario.count; i++)
        notes_add(&settings, "%s", scenario.assignments[i].key);
    server_command(config.pools, config.pools->model, server, &settings, &command, NULL);
    notes_free(&settings);
    notes_free(&warnings);
    config_free(&config);
    scenario_free(&scenario);
    return keep(text_take(&command));
}

static const json_t *settings_from(const char *line) {
    scratch_file("line", line);
    return json_at(shell_json("fleetwatt run --num-prompts 1 --vllm-config line --format json"),
                   "settings");
}

Test(server_command, reads_back_as_the_same_settings) {
    static const char *const lines[] = {
        "VLLM_X='a b' vllm serve qwen3-30b-a3b -dp 2 -ep --max-num-seqs 9 -q fp8 --max-loras 2 "
        "--no-enable-prefix-caching --kv-cache-dtype fp8_e5m2 --num-gpu-blocks-override 9000",
        "vllm serve llama-3.1-8b --api-key x --chat-template \"it's ;\\$(odd)\" "
        "--speculative-config '{\"method\": \"eagle3\", \"model\": \"o/h\", "
        "\"num_speculative_tokens\": 2}'",
        "python -m sglang.launch_server --model qwen3-30b-a3b --tp 4 --dp 2 --enable-dp-attention "
        "--ep 4 --max-running-requests 64 --disable-radix-cache",
        "cat >o <<E\nenable_attention_dp: true\nkv_cache_config: {enable_block_reuse: false}\nE\n"
        "trtllm-serve qwen3-30b-a3b --tp_size 2 --max_batch_size 7 --config o",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        const char *command = command_for(lines[i], NULL, NULL, -1);
        cr_expect(json_equal(settings_from(lines[i]), settings_from(command)), "%s", command);
    }
}

Test(server_command, a_shell_gets_the_users_words) {
    scratch_file(
        "launch",
        command_for("vllm serve llama-3.1-8b --port 80 --api-key HUSH --also \"\\$(id) $Y\"", NULL,
                    NULL, 2));
    cr_assert_str_eq(shell("vllm() { printf '[%%s]' \"$@\"; }; API_KEY=k Y=y; . ./launch").out,
                     "[serve][llama-3.1-8b][--port][82][--api-key][k][--also][$(id) y]");
}

Test(server_command, the_users_spelling_lasts_only_while_it_is_true) {
    const char *line = "vllm serve llama-3.1-8b --quantization gptq";
    assert_contains(command_for(line, "max_num_seqs", "3", -1), "--quantization gptq");
    const char *changed = command_for(line, "quantization", "fp8", -1);
    cr_assert(strstr(changed, "--quantization fp8") && !strstr(changed, "gptq"), "%s", changed);
}
