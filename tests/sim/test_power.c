#include "tests/support/runs.h"

static const char *const busy =
    "[scenario]\nextends=u-curve\n[workload]\nnum_prompts=150\n[pool]\n%s=%d";

Test(power, an_idle_hour_pays_the_floor_and_the_context_tax) {
    const Recording *run = record("0,100,10", "[workload]\nduration=1h");
    assert_near(metric(run, "power.gpu.mean_w"), 121.7, 0.002);
    assert_near(metric(run, "energy.split.context_j") / 3600, 49.9, 0.002);
    assert_contains(remarks(run), "mostly idle");
    cr_assert_lt(metric(record("0,100,10", "[workload]\nduration=1h\n[pool]\nclock=600"),
                        "power.gpu.mean_w"),
                 75);
}

Test(power, energy_against_the_cap_is_a_u_and_time_only_falls) {
    double joules[11], last_s = INFINITY;
    size_t least = 0;
    for (size_t i = 0; i < 11; i++) {
        const Recording *run = record(NULL, busy, "power_cap", 200 + 50 * (int)i);
        joules[i] = metric(run, "energy.gpu.j_per_token");
        least = joules[i] < joules[least] ? i : least;
        cr_assert_leq(metric(run, "time.duration_s"), last_s);
        last_s = metric(run, "time.duration_s");
    }
    cr_assert(least > 0 && least < 10);
}

Test(power, a_cap_overrides_a_lock_and_a_lock_snaps_to_the_ladder) {
    assert_near(metric(record(NULL, busy, "clock", 1004), "clock.mean_mhz"), 1005, 1e-12);
    const Recording *both = record(NULL, busy, "clock=1800\npower_cap", 250);
    cr_assert_lt(metric(both, "clock.mean_mhz"), 1500);
    cr_assert_leq(metric(both, "power.prefill.mean_w"), 250);
}

Test(power, remarks_name_an_idle_cap_and_an_overload) {
    assert_contains(remarks(record("0,10,10", "[pool]\npower_cap=690\nclock=900")),
                    "cap never acts");
    cr_assert(
        record(NULL, "[workload]\nrequest_rate=200\nnum_prompts=3000")->run.results.is_overloaded);
    cr_assert_not(record(NULL, "[workload]\nrequest_rate=5")->run.results.is_overloaded);
}

Test(power, an_overload_is_told_from_a_wait_for_waking) {
    static const struct {
        const char *scenario;
        bool is_overloaded;
    } cases[] = {
        {"[pool p]\ndecode_pool=d\n[pool d]\nmax_num_seqs=4", true},
        {"[pool p]\ndecode_pool=d\n[pool d]\ntensor_parallel_size=2", false},
        {"[pool]\nmax_num_seqs=2\nmax_replicas=9\ncold_start=1\n[schedule]\n1=replicas=2", true},
        {"[pool]\nmax_num_seqs=2\ntotal_gpus=9\nreplicas=1\nidle_policy=downclock\nidle_timeout=0",
         true},
        {"request_rate=0.001\n[pool]\nidle_policy=unload", false},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_assert_eq(record(NULL, "[workload]\nnum_prompts=200\n%s", cases[i].scenario)
                         ->run.results.is_overloaded,
                     cases[i].is_overloaded, "%s", cases[i].scenario);
}

Test(power, remarks_name_the_pool_and_offer_only_what_is_left_to_try) {
    static const char *const cases[][2] = {
        {"[pool a]\n[pool b]\npower_cap=690\nclock=900", "[pool b] The 690 W cap never acts"},
        {"[pool]\npower_cap=690\nclock=900\n[schedule]\n1=max_num_seqs=9", "cap never acts"},
        {"[pool]\nidle_policy=unload\nidle_timeout=1h", "no replica stays idle"},
        {"[pool]\nidle_policy=downclock\nclock=345", "it would save nothing"},
        {"[pool]", "energy. An idle_policy would"},
        {"[pool]\nreplicas=2\nidle_policy=sleep", "Fewer replicas would"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(remarks(record("0,10,10\n0,10,10\n9,10,10", "%s", cases[i][0])),
                        cases[i][1]);
}

Test(power, the_host_counts_pro_rata_and_spare_gpus_idle_bare) {
    const Recording *run = record("0,100,10", "[workload]\nduration=1000s\n[pool]\ntotal_gpus="
                                              "5\ntensor_parallel_size=2\n[site]\npue=1.5");
    const Gpu *gpu = &run->run.config.pools[0].deployment.gpu;
    const double gpu_j = metric(run, "energy.gpu.j"),
                 node_j = 5.0 / 8 * gpu->node_fixed_w * 1000 + gpu->node_gpu_factor * gpu_j;
    assert_near(gpu_j / 1000, 4 * 121.7 + 71.8, 0.001);
    assert_near(metric(run, "energy.facility.j"), 1.5 * node_j, 1e-9);
    assert_near(metric(run, "power.row.mean_w"), node_j / 1000, 1e-9);
    assert_near(metric(run, "power.row.nameplate_w"), 10200.0 * 5 / 8, 1e-9);
    assert_near(metric(run, "energy.gpu.marginal_j_per_token") * 10, run->records[0].active_j, 0.2);
}

Test(power, a_warm_up_is_left_out) {
    const Recording *run =
        record("0,4000,100\n20,100,10", "[scenario]\nwarmup=10\n[workload]\nduration=30");
    cr_assert_eq(metric(run, "tokens.input"), 100);
    cr_assert_eq(metric(run, "time.duration_s"), 20);
    assert_near(metric(run, "throughput.output_tokens_per_s"), 0.5, 1e-12);
    assert_near(metric(run, "energy.gpu.j"), 20 * 121.7 + run->records[1].active_j, 0.001);
    assert_contains(refusal("0,10,10", "[scenario]\nwarmup=10"), "no request arrived after");
}

Test(power, a_steady_state_leaves_out_the_drain) {
    // In this release a new request takes the free seat in the very next step.
    const Recording *run =
        record(NULL, "[scenario]\nsteady_state=true\n[workload]\nmax_concurrency=64\ninput_tokens="
                     "100\n[pool]\nengine_version=0.13");
    assert_near(metric(run, "batch.mean"), 64, 1e-9);
    cr_assert_geq(metric(run, "requests.completed"), 640);
}

Test(power, a_scheduled_cap_acts_from_its_time_on) {
    const char *format = "[scenario]\nextends=u-curve\nwarmup=%d\n[schedule]\n20s=power_cap=300W";
    cr_assert_leq(metric(record(NULL, format, 21), "power.gpu.mean_w"), 300);
    cr_assert_gt(metric(record(NULL, format, 0), "power.gpu.mean_w"), 320);
}

Test(power, runs_that_cannot_end_say_why) {
    assert_contains(refusal(NULL, "[workload]\nmax_concurrency=2\nduration=1\ninput_tokens=5000\n["
                                  "pool]\nmax_model_len=100"),
                    "max_model_len");
    assert_contains(refusal("0,10,10\n43199999.9,10,1000", "[pool]"), "clock's range");
}

Test(power, a_looped_trace_that_is_all_rejected_ends_too) {
    Text trace = {0};
    for (int row = 0; row < 2000; row++) // each loop opens the file again, which is slow
        text_add(&trace, "0,5000,9\n");
    const char *message = refusal(keep(text_take(&trace)),
                                  "[workload]\nrequest_rate=inf\nmax_concurrency=8\nloops=inf\n"
                                  "duration=9\n[pool]\nmax_model_len=99");
    assert_contains(message, "no time passes");
}

Test(power, a_steady_state_that_is_cut_short_says_so) {
    assert_contains(
        remarks(record(
            NULL,
            "[scenario]\nsteady_state=true\n[workload]\nmax_concurrency=64\nnum_prompts=200")),
        "include the drain");
}

// One request a minute for 11 minutes, and those that are too long miss.
Test(power, the_worst_five_minutes_may_start_at_any_minute) {
    for (int first_bad = 0; first_bad <= 9; first_bad++) {
        Text trace = {0};
        for (int minute = 0; minute < 11; minute++)
            text_add(&trace, "%d,%d,2\n", 60 * minute,
                     minute == first_bad || minute == first_bad + 1 ? 999 : 9);
        assert_near(metric(record(keep(text_take(&trace)),
                                  "[workload]\nslo_ttft=1\n[pool]\nmax_model_len=99"),
                           "slo.worst_window_attainment"),
                    0.6, 1e-12);
    }
}
