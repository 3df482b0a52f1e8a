#include "base/memory.h"
#include "tests/support/runs.h"

static double start_s(const Recording *run, size_t request) {
    return ticks_to_s(run->records[request].first_scheduled);
}

#define HOLD "[pool]\nbatcher=hold\nbatcher_hold_requests=3\nbatcher_hold_timeout=2s\n"

Test(batchers, hold_starts_at_the_count_or_at_the_time_whichever_is_first) {
    const Recording *run = record("0,100,5\n0.5,100,5\n0.75,100,5\n100,100,5\n101,100,5\n", HOLD);
    for (size_t i = 0; i < 3; i++)
        assert_near(start_s(run, i), 0.75, 1e-9);
    assert_near(start_s(run, 3), 102, 1e-9);
    assert_near(start_s(run, 4), 102, 1e-9);
}

Test(batchers, hold_lets_a_newcomer_join_a_running_batch) {
    const Recording *run = record("0,100,4000\n3,100,5\n", HOLD);
    cr_assert(start_s(run, 1) >= 3 && start_s(run, 1) < 3.1);
}

Test(batchers, a_held_replica_neither_parks_nor_leaves_service) {
    const char *trace = "0,100,5\n0,100,5\n";
    const Recording *parks = record(trace, HOLD "idle_policy=unload\nidle_timeout=1s");
    const Recording *leaves = record(trace, HOLD "replicas=2\n[schedule]\n1=replicas=1");
    for (size_t i = 0; i < 2; i++) {
        assert_near(start_s(parks, i), 2, 1e-9);
        assert_near(start_s(leaves, i), 2, 1e-9);
    }
}

static const Recording *light_load(const char *batcher, double rate) {
    return record(NULL,
                  "[workload]\npreset=chat\nnum_prompts=600\nrequest_rate=%g\n[pool]\nbatcher=%s\n"
                  "batcher_hold_timeout=2s",
                  rate, batcher);
}

// The guide's claims. Requests that come far apart find no company, and a busy replica is never
// idle.
Test(batchers, hold_saves_energy_only_at_a_middling_load_and_pays_in_ttft) {
    const double rates[] = {0.02, 0.5, 12};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        const Recording *greedy = light_load("greedy", rates[i]),
                        *hold = light_load("hold", rates[i]);
        const double saving = 1 - metric(hold, "energy.gpu.j") / metric(greedy, "energy.gpu.j");
        cr_assert(i == 1 ? saving > 0.05 : fabs(saving) < 0.01, "%g at %g", saving, rates[i]);
        if (i < 2)
            cr_assert_gt(metric(hold, "latency.ttft_ms.p99"), 2000);
    }
}

static const Recording *bursts(const char *batcher, const char *tpot) {
    return record(NULL,
                  "[workload]\ninput_tokens=1000\noutput_tokens=300\nnum_prompts=4000\n"
                  "request_rate=4\nburstiness=0.01\nslo_ttft=30s\nslo_tpot=%s\n[pool]\nbatcher=%s",
                  tpot, batcher);
}

Test(batchers, adaptive_trades_ttft_for_tpot_in_bursts) {
    const Recording *greedy = bursts("greedy", "20ms"), *adaptive = bursts("adaptive", "20ms");
    cr_assert_lt(metric(adaptive, "latency.tpot_ms.p50"),
                 0.9 * metric(greedy, "latency.tpot_ms.p50"));
    cr_assert_gt(metric(adaptive, "slo.attainment"), metric(greedy, "slo.attainment") + 0.1);
    cr_assert_gt(metric(adaptive, "latency.ttft_ms.p50"), metric(greedy, "latency.ttft_ms.p50"));
}

Test(batchers, adaptive_is_greedy_while_the_limit_is_far_off) {
    cr_assert_eq(metric(bursts("adaptive", "10s"), "energy.gpu.j"),
                 metric(bursts("greedy", "10s"), "energy.gpu.j"));
    assert_contains(refusal(NULL, "[pool]\nbatcher=adaptive"), "slo_tpot");
}

static const Recording *day(const char *pool) {
    return record(NULL,
                  "[workload]\npreset=chat\nrequest_rate=12\nduration=2h\ncycle_amplitude=80%%\n"
                  "cycle_period=2h\nslo_ttft=500ms\nslo_tpot=30ms\n[pool]\nreplicas=2\n%s",
                  pool);
}

Test(cap_governor, keeps_the_slo_over_a_cycle_and_saves_energy) {
    const Recording *governed = day("governor=cap");
    cr_assert_geq(metric(governed, "slo.attainment"), 0.99);
    cr_assert_lt(metric(governed, "energy.gpu.j"), 0.9 * metric(day(""), "energy.gpu.j"));
}

// The guide's comparison.
Test(cap_governor, is_near_the_best_fixed_cap_which_the_guides_script_beats) {
    const char *script =
        scratch_file("follow.lua", "parameters = { each_w = 6 }\n"
                                   "function govern(replica)\n"
                                   "local cap_w = 250 + parameters.each_w * replica.requests\n"
                                   "return { cap_w = math.min(cap_w, replica.max_cap_w) } end");
    const Recording *scripted = day(keep(text_format("policy_script=%s", script))), *fixed = NULL;
    for (int watts = 250; !fixed || metric(fixed, "slo.attainment") < 0.99; watts += 25)
        fixed = day(keep(text_format("power_cap=%d", watts)));
    cr_assert_geq(metric(scripted, "slo.attainment"), 0.99);
    cr_assert_lt(metric(scripted, "energy.gpu.j"), metric(fixed, "energy.gpu.j"));
    cr_assert_lt(metric(day("governor=cap"), "energy.gpu.j"), 1.1 * metric(fixed, "energy.gpu.j"));
    const Recording *clocked = day("governor=slo");
    cr_assert_geq(metric(clocked, "slo.attainment"), 0.99);
    cr_assert_lt(metric(clocked, "energy.gpu.j"), metric(scripted, "energy.gpu.j"));
    const Recording *untuned = day(keep(text_format("policy_script=%s\nscript_each_w=4", script)));
    cr_assert_lt(metric(untuned, "slo.attainment"), 0.99);
}

Test(cap_governor, moves_the_cap_and_never_the_clock) {
    const char *script = scratch_file(
        "watch.lua",
        "local lowest = math.huge\n"
        "function govern(replica)\n"
        "  assert(replica.clock_mhz == replica.max_clock_mhz, 'locked')\n"
        "  lowest = math.min(lowest, replica.cap_w)\n"
        "  assert(replica.time_s < 200 or lowest < 0.7 * replica.max_cap_w, 'never capped')\n"
        "end");
    const Recording *run = record(NULL,
                                  "[workload]\nrequest_rate=4\nduration=5min\nslo_tpot=100ms\n"
                                  "[pool]\ngovernor=cap\npolicy_script=%s",
                                  script);
    cr_assert_gt(metric(run, "time.duration_s"), 200);
}
