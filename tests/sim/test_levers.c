#include "tests/support/runs.h"

static double j_per_token(const Recording *run) {
    return metric(run, "energy.gpu.j_per_token");
}

Test(routers, each_chooses_as_it_says) {
    const char *trace = "0,10,900\n0.1,10,2\n0.5,10,900\n0.6,10,900";
    static const struct {
        const char *router;
        int32_t replicas[4];
    } cases[] = {{"least-loaded", {0, 1, 1, 2}},
                 {"round-robin", {0, 1, 2, 0}},
                 {"pack\nrouter_pack_limit=2", {0, 0, 0, 1}}};
    for (size_t i = 0; i < 3; i++) {
        const Recording *run = record(trace, "[pool]\nreplicas=3\nrouter=%s", cases[i].router);
        for (size_t request = 0; request < 4; request++)
            cr_assert_eq(run->records[request].replica, cases[i].replicas[request], "%s",
                         cases[i].router);
    }
}

Test(routers, two_choices_balance_better_than_one) {
    int greatest[2] = {0};
    for (int i = 0; i < 2; i++) {
        const Recording *run = record(NULL,
                                      "[workload]\nrequest_rate=inf\nnum_prompts=1600\ninput_"
                                      "tokens=8\noutput_tokens=2\n[pool]\nreplicas=16\nrouter=%s",
                                      i ? "power-of-two" : "random");
        int counts[16] = {0};
        for (size_t request = 0; request < run->count; request++)
            greatest[i] = (int)fmax(greatest[i], ++counts[run->records[request].replica]);
    }
    cr_assert(greatest[1] <= 103 && greatest[0] > 103 && greatest[0] < 140);
}

static const char *const shared =
    "[workload]\nshared_prefix_tokens=1000\ninput_tokens=1200\noutput_"
    "tokens=10\nnum_prompts=300\n%s";

// The prefix has 62 whole blocks.
Test(prefix_cache, all_but_the_first_request_hit_whole_blocks) {
    const Recording *run = record(NULL, shared, "");
    cr_assert_eq(metric(run, "tokens.input"), 300 * 1200);
    cr_assert_eq(metric(run, "tokens.cached"), 299 * 992);
    cr_assert_eq(
        metric(record(NULL, shared, "[pool]\nenable_prefix_caching=false"), "tokens.cached"), 0);
}

Test(prefix_cache, requests_in_one_step_share_memory) {
    const Recording *run =
        record(NULL, shared, "request_rate=inf\n[pool]\nmax_num_seqs=10\nkv_cache_tokens=16016");
    assert_near(metric(run, "kv.peak_fraction"), (62 + 10 * 14) / 1000.0, 1e-12);
}

// Of 100 blocks, the first request leaves 64. The second takes 65, which evicts the last 29 of
// them.
Test(prefix_cache, eviction_takes_a_prefix_from_its_end) {
    scratch_file(
        "t.jsonl",
        "{\"timestamp\":0,\"input_length\":1024,\"output_length\":1,\"hash_ids\":[1,2]}\n"
        "{\"timestamp\":1000,\"input_length\":1024,\"output_length\":9,\"hash_ids\":[3,4]}\n"
        "{\"timestamp\":2000,\"input_length\":1024,\"output_length\":1,\"hash_ids\":[1,2]}\n");
    cr_assert_eq(
        record(NULL, "[workload]\ntrace=t.jsonl\n[pool]\nkv_cache_tokens=1616")->records[2].cached,
        35 * 16);
    cr_assert_eq(record(NULL, "[workload]\ntrace=t.jsonl")->records[2].cached, 63 * 16);
}

Test(prefix_cache, its_router_keeps_a_session_on_one_replica) {
    const char *format =
        "[workload]\nturns=8\nthink_time=2\nnum_prompts=600\n[pool]\nreplicas=8\nrouter=%s";
    cr_assert_gt(metric(record(NULL, format, "prefix"), "tokens.cached"),
                 1.3 * metric(record(NULL, format, "round-robin"), "tokens.cached"));
}

// With acceptance a, a step of k drafts gives 1 + a + ... + a^k tokens.
Test(speculation, a_step_gives_the_expected_tokens) {
    const Recording *run = record("0,100,2177", "[pool]\nspeculative_model=llama-3.2-1b");
    assert_near(metric(run, "latency.itl_ms.mean") / metric(run, "latency.tpot_ms.mean"),
                1 + 0.6 + 0.36 + 0.216, 0.002);
}

Test(speculation, saves_energy_in_a_small_batch_and_costs_it_in_a_large_one) {
    const char *format = "[scenario]\nsteady_state=true\n[workload]\nmax_concurrency=%d\n[pool]"
                         "\nspeculative_model=%s";
    cr_assert_lt(j_per_token(record(NULL, format, 4, "llama-3.2-1b")),
                 j_per_token(record(NULL, format, 4, "")));
    cr_assert_gt(j_per_token(record(NULL, format, 256, "llama-3.2-1b")),
                 j_per_token(record(NULL, format, 256, "")));
}

Test(quantisation, fp8_saves_energy_and_frees_cache) {
    const char *format =
        "[workload]\nmax_concurrency=64\n[pool]\nmodel=llama-3.1-70b\ntensor_parallel_size=4\n%s";
    const Recording *plain = record(NULL, format, ""),
                    *fp8 = record(NULL, format, "quantization=fp8");
    cr_assert_lt(j_per_token(fp8), 0.9 * j_per_token(plain));
    // A byte for each of the 68.4 billion weights in its layers, at 327,680 bytes a token.
    assert_near(metric(fp8, "kv.capacity_tokens") - metric(plain, "kv.capacity_tokens"),
                68.4e9 / 327680, 0.03);
    assert_near(metric(record(NULL, format, "kv_cache_dtype=fp8"), "kv.capacity_tokens"),
                2 * metric(plain, "kv.capacity_tokens"), 0.001);
    assert_contains(remarks(fp8), "quality is not modelled");
}

Test(governors, a_clock_change_waits_for_its_delay) {
    const char *format = "[pool]\ngovernor=phase\ngovernor_phase_prefill_clock=1200\ngovernor_"
                         "phase_decode_clock=900\ngovernor_delay=%s";
    const Recording *at_once = record("0,10,2\n9,2000,100", format, "0"),
                    *late = record("0,10,2\n9,2000,100", format, "50ms");
    assert_near(metric(at_once, "clock.prefill.mean_mhz"), 1200, 1e-9);
    assert_near(metric(at_once, "clock.decode.mean_mhz"), 900, 1e-9);
    cr_assert_gt(late->records[1].first_token, at_once->records[1].first_token);
}

Test(governors, a_request_handed_over_is_no_prompt) {
    const Recording *run = record(NULL, "[workload]\nnum_prompts=50\n[pool p]\ndecode_pool=d\n"
                                        "[pool d]\ngovernor=phase\ngovernor_delay=0\n"
                                        "governor_phase_decode_clock=900");
    assert_near(metric(run, "pool.d.clock.mean_mhz"), 900, 1e-9);
}

Test(governors, keep_the_slo_on_less_energy) {
    const char *format =
        "[scenario]\nextends=chat\n[workload]\nduration=10min\n[pool]\ngovernor=%s";
    const double full_j = metric(record(NULL, format, "none"), "energy.gpu.j");
    for (int i = 0; i < 2; i++) {
        const Recording *run = record(NULL, format, i ? "slo" : "predictive");
        cr_assert_lt(metric(run, "energy.gpu.j"), 0.8 * full_j);
        cr_assert_geq(metric(run, "slo.attainment"), 0.98);
    }
}

Test(governors, predictive_does_not_slow_a_replica_until_requests_find_no_seat) {
    static const char *const limits[] = {"max_num_seqs=24", "kv_cache_tokens=32000"};
    const char *format = "[workload]\nslo_ttft=500ms\nslo_tpot=50ms\n[pool]\n%s\ngovernor=%s";
    for (size_t i = 0; i < 2; i++) {
        const Recording *plain = record(NULL, format, limits[i], "none"),
                        *governed = record(NULL, format, limits[i], "predictive");
        cr_assert_geq(metric(governed, "slo.attainment"), metric(plain, "slo.attainment") - 0.02);
        cr_assert_lt(j_per_token(governed), 0.9 * j_per_token(plain));
    }
}

// At the lowest clock each step is within the limit, but 16 seats no longer keep up.
Test(governors, see_a_queue_at_a_decode_pool) {
    const char *format = "[workload]\nslo_tpot=50ms\nduration=10min\n[pool p]\ndecode_pool=d\n"
                         "[pool d]\nmax_num_seqs=16\ngovernor=%s";
    for (int i = 0; i < 2; i++)
        cr_assert_geq(metric(record(NULL, format, i ? "slo" : "predictive"), "slo.attainment"),
                      0.95);
}

Test(parking, unloading_saves_the_tax_and_shows_in_ttft) {
    const char *trace = "0,100,2\n600,100,2";
    const Recording *stays = record(trace, "[pool]"),
                    *unloads = record(
                        trace, "[pool]\nidle_policy=unload\nidle_timeout=100\ncold_start=30");
    const double wake_w = 71.8 + 0.3 * 49.9;
    assert_near(metric(unloads, "energy.gpu.j"), 100 * 121.7 + 500 * 71.8 + 30 * wake_w, 0.002);
    assert_near(metric(stays, "energy.gpu.j"), 600 * 121.7, 0.002);
    cr_assert_eq(unloads->records[1].first_token, stays->records[1].first_token + 30 * TICKS_PER_S);
    assert_near(metric(unloads, "idle.unload_break_even_s"), 30 * wake_w / 49.9, 1e-6);
    cr_assert_eq(metric(unloads, "idle.wakes"), 1);
}

Test(parking, the_break_even_time_follows_a_scheduled_lock) {
    const char *format =
        "[pool]\nidle_policy=unload\ncold_start=30\nclock=%s\n[schedule]\n10=clock=%s";
    const char *trace = "0,100,2\n1000,100,2";
    const Recording *lifted = record(trace, format, "345", "none");
    assert_near(metric(lifted, "idle.parked_fraction") * metric(lifted, "time.duration_s"),
                1000 - 10 - 30 * (71.8 + 0.3 * 49.9) / 49.9, 1e-4);
    cr_assert_eq(metric(record(trace, format, "100%", "345"), "idle.wakes"), 0);
}

Test(parking, only_downclocking_keeps_the_cache) {
    const char *format = "[workload]\nshared_prefix_tokens=160\nrequest_rate=0.01\nburstiness="
                         "inf\nnum_prompts=2\n[pool]\nidle_policy=%s";
    cr_assert_eq(metric(record(NULL, format, "downclock"), "tokens.cached"), 160);
    cr_assert_eq(metric(record(NULL, format, "sleep"), "tokens.cached"), 0);
}

Test(scaling, a_new_replica_takes_nothing_until_it_has_started) {
    const Recording *run = record("0,10,5000\n2,10,5000\n12,10,10\n21,10,10",
                                  "[pool]\ncold_start=10\n[schedule]\n1=replicas=2\n20=replicas=1");
    cr_assert(run->records[1].replica == 0 && run->records[2].replica == 1 &&
              run->records[3].replica == 0);
}

Test(scaling, the_autoscaler_follows_a_burst_up_and_down) {
    const Recording *run =
        record(NULL, "[workload]\nrequest_rate=2\nduration=30min\nburst_factor=15\nburst_at="
                     "5min\nburst_duration=5min\n"
                     "[pool]\nautoscaler=load\nmax_replicas=4\nrouter=round-robin");
    int32_t highest[6] = {0};
    for (const Record *each = run->records; each < run->records + run->count; each++) {
        int32_t *of_period = &highest[each->arrival / (300 * TICKS_PER_S)];
        *of_period = each->replica > *of_period ? each->replica : *of_period;
    }
    cr_assert(highest[0] == 0 && highest[1] >= 2 && highest[5] == 0);
}

Test(pools, prompts_go_to_the_tightest_pool_that_takes_them) {
    const Recording *run = record(
        "0,256,5\n1,257,5\n2,5000,5",
        "[pool long]\n[pool short]\nmax_input_tokens=256\n[pool medium]\nmax_input_tokens=1024");
    cr_assert(run->records[0].pool == 1 && run->records[1].pool == 2 && run->records[2].pool == 0);
}

// 1,024 tokens of 131,072 bytes take 134 ms at 1 GB/s.
Test(pools, a_transfer_delays_the_second_token) {
    const Recording *run = record(
        "0,1024,30",
        "[pool p]\ndecode_pool=d\nkv_transfer_bandwidth=1GB/s\nkv_transfer_overlap=false\n[pool "
        "d]\nclock=1200");
    assert_near(metric(run, "latency.itl_ms.max") - metric(run, "latency.itl_ms.p50"), 134.2 + 5,
                0.01);
    cr_assert(metric(run, "pool.p.energy.split.decode_j") == 0 &&
              metric(run, "pool.d.energy.split.prefill_j") == 0);
}

Test(pools, tenants_and_idle_make_up_the_energy) {
    const Recording *run = record(NULL, "[workload]\nnum_prompts=50\n[workload "
                                        "a]\nslo_ttft=1us\n[workload b]\npool=small\n[pool a]\n"
                                        "[pool small]\ngpu=l40s\nmodel=llama-3.2-3b");
    assert_near(metric(run, "workload.a.energy.gpu.j") + metric(run, "workload.b.energy.gpu.j") +
                    metric(run, "energy.idle.j"),
                metric(run, "energy.gpu.j"), 1e-9);
    cr_assert(metric(run, "workload.a.slo.attainment") == 0 &&
              isnan(metric(run, "workload.b.slo.attainment")));
    cr_assert_eq(metric(run, "pool.small.requests.completed"), 50);
}

Test(pools, their_order_and_their_limits_lose_no_request) {
    static const char *const small[] = {
        "[pool small]\nmax_model_len=1024\nmax_input_tokens=512\n",
        "[pool small]\nkv_cache_tokens=1024\n",
        "[pool small]\ndecode_pool=tiny\n[pool tiny]\nmax_model_len=1024\n"};
    for (size_t i = 0; i < 6; i++) {
        const char *first = i % 2 ? "[pool large]\n" : small[i / 2],
                   *second = i % 2 ? small[i / 2] : "[pool large]\n";
        cr_assert_eq(metric(record("0,6000,9\n0,6000,9\n0,500,900", "%s%s", first, second),
                            "requests.rejected"),
                     0);
        if (i < 2)
            cr_assert_eq(metric(record(NULL, "[workload]\nnum_prompts=50\n%s%s", first, second),
                                "requests.clipped"),
                         0);
    }
}

Test(prefix_cache, other_traffic_pushes_out_a_rarely_used_prefix) {
    const char *format = "[workload "
                         "rare]\nshared_prefix_tokens=800\ninput_tokens=900\nrequest_rate=0."
                         "05\nburstiness=inf\nnum_prompts=2\n"
                         "[workload "
                         "other]\ninput_tokens=1000\noutput_tokens=2\nrequest_rate=%g\nburstiness="
                         "inf\nduration=20\n[pool]\nkv_cache_tokens=50000";
    cr_assert_eq(metric(record(NULL, format, 1.0), "tokens.cached"), 800);
    cr_assert_eq(metric(record(NULL, format, 5.0), "tokens.cached"), 0);
}

Test(levers, that_hinder_each_other_get_a_warning) {
    static const struct {
        const char *common, *hindered, *unhindered, *warning;
    } cases[] = {
        {"governor=phase\nclock=", "1200", "100%", "above the 1200 MHz lock"},
        {"governor=slo\n[workload]\nslo_ttft=1\n", "slo_e2e=9", "", "does not aim at slo_e2e"},
        {"autoscaler=load\nmax_replicas=2\nmax_num_seqs=8\nmax_queue_length=", "8", "9",
         "cannot see an overload"},
        {"speculative_model=llama-3.2-1b\nmodel=", "qwen3-8b", "llama-3.1-8b", "vocabulary"},
        {"max_num_batched_tokens=64\n[schedule]\n0=max_num_seqs=", "65", "64",
         "no effect above 64"},
        {"replicas=2\ncold_start=3\n", "", "[schedule]\n0=replicas=1", "cold_start has no effect"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *format = "[pool]\n%s%s";
        assert_contains(remarks(record("0,9,9", format, cases[i].common, cases[i].hindered)),
                        cases[i].warning);
        const char *quiet = remarks(record("0,9,9", format, cases[i].common, cases[i].unhindered));
        cr_assert_null(strstr(quiet, cases[i].warning), "%s", quiet);
    }
}
