#include "tests/support/runs.h"

Test(scenario, bad_settings_are_refused_with_their_place_and_cure) {
    static const char *const cases[][3] = {
        {"[pool]\npower_cp=1", "a.ini:2", "did you mean 'power_cap'"},
        {"[pool]\ngpu=h200", "a.ini:2: gpu", "did you mean 'h200-"},
        {"[pool]\ngpu=a100", "a.ini:2: gpu", "did you mean 'a100-"},
        {"[pool]\ngpu=h100", "a.ini:2: gpu", "did you mean 'h100-"},
        {"[pool]\n\npower_cap=90W", "a.ini:3: power_cap", "200W to 700W"},
        {"[pool]\nclock=3GHz", "a.ini:2: clock", "345MHz to 1980MHz"},
        {"[pool]\nmodel=llama-3.1-405b", "GB available", "tensor_parallel_size = 16"},
        {"[pool]\nkv_cache_tokens=1024\nmax_model_len=2000", "a.ini:3", "at most 1008"},
        {"[workload]\ngpu=b200", "a.ini:2", "move it under [pool]"},
        {"gpu=b200", "a.ini:1", "outside any section"},
        {"[pools]", "a.ini:1", "did you mean 'pool'"},
        {"[pool a.b]", "a.ini:1", "use letters"},
        {"[pool a]\n[pool a]", "a.ini:2", "already on line 1"},
        {"[pool a]\n[pool b]\ntotal_gpus=3\nreplicas=4", "a.ini:3: [pool b]", "at least 4"},
        {"[pool a]\n[pool b]\nmodel=qwen3-8b", "different models", "pool = a"},
        {"[pool]\ngovernor=slo", "a.ini:2", "slo_ttft"},
        {"[pool]\nautoscaler=load", "a.ini:2", "max_replicas"},
        {"[pool]\nrouter=prefix\nenable_prefix_caching=no", "a.ini:2", "no cache"},
        {"[pool]\nbatching=static\nenable_chunked_prefill=yes", "a.ini:3", "batching = continuous"},
        {"[pool]\nenable_chunked_prefill=no\nmax_num_batched_tokens=512", "a.ini:3",
         "at least 131072"},
        {"[pool]\nspeculative_model=llama-3.1-70b", "a.ini:2", "smaller draft"},
        {"[pool]\nspeculative_method=mtp", "a.ini:2", "no layers for multi-token"},
        {"[pool]\nspeculative_method=draft", "a.ini:2", "needs a speculative_model"},
        {"[pool a]\ndecode_pool=a", "a.ini:2", "only prefills"},
        {"[schedule]\n5s=power_cap=90W", "a.ini:2", "200W to 700W"},
        {"[schedule]\n5s=gpu=b200", "a.ini:2", "can change: power_cap"},
        {"[scenario]\nextends=chats", "a.ini:2", "did you mean 'chat'"},
        {"", "a.ini", "empty"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *message = refusal(NULL, "%s", cases[i][0]);
        assert_contains(message, cases[i][1]);
        assert_contains(message, cases[i][2]);
    }
}

Test(scenario, a_setting_in_vain_is_never_silent) {
    static const char *const settings[] = {"idle_timeout=5",
                                           "governor_delay=1",
                                           "governor_slo_margin=0.1",
                                           "num_speculative_tokens=2",
                                           "kv_transfer_latency=1",
                                           "router_pack_limit=3",
                                           "cold_start=3",
                                           "cold_start=3\nidle_policy=sleep",
                                           "max_num_seqs=99\nmax_num_batched_tokens=64",
                                           "[pool p]\ndecode_pool=d\n[pool d]\nqueue_timeout=1",
                                           "autoscaler_interval=9"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        assert_contains(remarks(record("0,9,9", "[pool]\n%s", settings[i])), "has no effect");
}

Test(scenario, a_shared_prefix_that_is_not_cached_gets_a_note) {
    const char *shared =
        "[workload]\nshared_prefix_tokens=64\nnum_prompts=2\n[pool]\nenable_prefix_caching=";
    assert_contains(remarks(record(NULL, "%sfalse", shared)), "saves no work");
    cr_assert_null(strstr(remarks(record(NULL, "%strue", shared)), "saves no work"));
}

Test(scenario, a_prefix_as_long_as_the_prompt_gets_a_note) {
    assert_contains(
        remarks(record(NULL, "[workload]\nshared_prefix_tokens=1000\ninput_tokens=200")),
        "set input_tokens to the sum");
}

Test(scenario, later_and_narrower_assignments_win) {
    scratch_file("base.ini",
                 "[pool a]\nreplicas=2\nclock=900\n[pool b]\npower_cap=300\n[pool]\nreplicas=3");
    const PoolConfig *pools =
        record("0,9,9",
               "[scenario]\nextends=base.ini\n[pool b]\npower_cap=none\n[pool]\nclock=50%%")
            ->run.config.pools;
    cr_assert(pools[0].replicas == 2 && pools[1].replicas == 3);
    cr_assert(pools[0].clock.value == 990 && isnan(pools[1].power_cap.value));
}

Test(scenario, a_circle_of_bases_is_refused) {
    scratch_file("b.ini", "[scenario]\nextends=./c.ini");
    scratch_file("c.ini", "[scenario]\nextends=b.ini");
    assert_contains(refusal(NULL, "[scenario]\nextends=b.ini"), "extends itself");
}

Test(scenario, every_setting_has_one_name_and_help) {
    for (Setting setting = {0}; settings_next(&setting);) {
        Setting found;
        Error error;
        cr_assert(settings_find(setting.field->name, &found, &error) &&
                      found.field == setting.field,
                  "%s", setting.field->name);
        cr_assert(setting.field->help && !text_ends_with(setting.field->help, "."), "%s",
                  setting.field->name);
        if (setting.policy)
            cr_assert(
                text_starts_with(setting.field->name, policy_kind_names[setting.policy->kind]) &&
                    setting.field->offset + setting.field->size <= POLICY_SETTINGS_SIZE,
                "%s", setting.field->name);
    }
}
