// A deployment file of any kind, through to the launch line that it gives back.
#include "tests/fuzz/harness.h"

#include "scenarios/deployment/server_flags.h"
#include "scenarios/resolve.h"

#include <string.h>

static void check_command(const Scenario *scenario, const PoolConfig *pool) {
    Notes settings = {0};
    Text command = {0};
    for (size_t i = 0; i < scenario->count; i++)
        notes_add(&settings, "%s", scenario->assignments[i].key);
    server_command(pool, "model", 1, &settings, &command, NULL);
    REQUIRE(!strpbrk(command.chars, "\033\r"), "a control code in %s", command.chars);
    text_free(&command);
    notes_free(&settings);
}

void fuzz_one(const FuzzInput *input) {
    const char *path = fuzz_file("deployment", input->bytes, input->size);
    Scenario scenario = {0};
    SimConfig config;
    Notes warnings = {0};
    Error error = {0};
    if (fuzz_check(scenario_set(&scenario, VLLM_CONFIG, path, "--vllm-config", NULL, &error),
                   &error) &&
        fuzz_check(scenario_resolve(&scenario, false, &config, &warnings, &error), &error)) {
        check_command(&scenario, config.pools);
        config_free(&config);
    }
    notes_free(&warnings);
    scenario_free(&scenario);
}
