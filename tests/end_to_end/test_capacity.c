#include "base/memory.h"
#include "scenarios/resolve.h"
#include "studies/capacity/sizing.h"
#include "tests/support/support.h"

// Nodes of one GPU, rated at 1,275 W: the budget holds six.
#define ROW "--gpus-per-node 1 --row-budget 7.7kW --max-num-seqs 32 --breaker-trip-time 20s "
#define TRAFFIC "--duration 30s --slo-ttft 1s --slo-tpot 12ms "
#define CAPACITY "fleetwatt capacity " ROW TRAFFIC "--request-rate 4 --burst 20s "

static bool run_is_safe(const char *policy, int nodes, int seed) {
    const char *run = "fleetwatt run " ROW "--format json";
    const json_t *ordinary =
        shell_json("%s " TRAFFIC "--row-policy %s --replicas %d --request-rate %d --seed %d", run,
                   policy, nodes, 4 * nodes, seed);
    const json_t *burst =
        shell_json("%s --duration 20s --row-policy %s --replicas %d --max-concurrency %d --seed %d",
                   run, policy, nodes, 32 * nodes, seed);
    return number_at(ordinary, "slo.attainment") >= 0.99 && number_at(ordinary, "row.trips") == 0 &&
           !(number_at(burst, "row.first_trip_s") <= 20);
}

Test(capacity, plain_runs_confirm_the_edge_that_it_finds) {
    const json_t *report = shell_json(CAPACITY "--seeds 2 --format json");
    cr_assert_eq(number_at(report, "nodes.nameplate"), 6);
    cr_assert_eq(number_at(report, "nodes.safe"), number_at(report, "policies.none.nodes"));
    cr_assert_gt(number_at(report, "nodes.safe"), 6);
    cr_assert_str_eq(json_string_value(json_at(report, "policies.none.binds")), "burst");
    assert_near(number_at(report, "policies.tapas.published_gain"), 0.4, 0);
    const char *name = NULL;
    json_t *line = NULL;
    json_object_foreach((json_t *)json_at(report, "policies"), name, line) {
        const int nodes = (int)number_at(line, "nodes");
        cr_assert_leq(nodes, number_at(report, "nodes.best"));
        cr_assert(run_is_safe(name, nodes, 1) && run_is_safe(name, nodes, 2), "%s", name);
        cr_assert_not(run_is_safe(name, nodes + 1, 1) && run_is_safe(name, nodes + 1, 2), "%s",
                      name);
    }
}

Test(capacity, bounds_on_request_lower_the_answer) {
    const char *uniform =
        CAPACITY "--seeds 1 --row-policy uniform --policies uniform --slo-tpot 1s "
                 "--breaker-trip-time 1h --format json";
    const json_t *unbounded = shell_json("%s", uniform);
    cr_assert_gt(number_at(unbounded, "policies.uniform.priority.high.slowdown.p50"), 0);
    const char *const metrics[] = {"row.throttled_fraction", "row.over_budget_s"};
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        const json_t *bounded = shell_json("%s --require '%s <= 0'", uniform, metrics[i]);
        const json_t *line = json_at(bounded, "policies.uniform");
        cr_assert_lt(number_at(bounded, "nodes.safe"), number_at(unbounded, "nodes.safe"));
        cr_assert_str_eq(json_string_value(json_at(line, "binds")), "requirement");
        assert_contains(json_string_value(json_at(line, "why")), metrics[i]);
        cr_assert_eq(number_at(line, metrics[i]), 0);
    }
}

Test(capacity, a_piped_trace_gives_the_same_bytes_on_any_number_of_threads) {
    shell("fleetwatt trace generate --request-rate 4 --duration 20s --output t.csv");
    const char *command =
        "fleetwatt capacity " ROW "--trace - --slo-tpot 12ms --burst 10s --format csv";
    const Outcome one = shell("cat t.csv | %s --jobs 1", command),
                  three = shell("cat t.csv | %s --jobs 3", command);
    cr_assert_eq(one.status, 0, "%s", one.err);
    assert_contains(one.out, "\nnameplate,6,");
    assert_contains(one.err, "too short");
    cr_assert_null(strstr(one.err, "gpus_per_node"), "%s", one.err);
    cr_assert_str_eq(one.out, three.out);
}

Test(capacity, an_slo_that_no_size_meets_exits_with_1) {
    const Outcome outcome = shell(CAPACITY "--slo-tpot 1ms --html page.html");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.out, "no size is safe");
    assert_contains(outcome.out, "fails even with only the nodes");
    assert_contains(scratch_read("page.html"), "What binds");
}

Test(capacity, bad_input_names_the_cure) {
    static const char *const cases[][2] = {
        {"", "--row-budget 408kW"},
        {"--row-budget 10W", "below the"},
        {"--row-budget 900000kW", "the budget of one row"},
        {"row --policies polka", "did you mean 'polca'"},
        {"row --require 'row.brake <= 0'", "did you mean 'row.brakes'"},
        {"--row-budget 20kW --burst 0 --require 'heat.gpu_peak_c <= 80'", "--require"},
        {"row --seeds 0", "--seeds"},
        {"row --burst 0 --burst-load 2", "no effect with --burst 0"},
        {"row --at '5s replicas=3'", "remove that change"},
        {"--row-budget 20kW --trace missing.csv", "missing.csv"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = shell("fleetwatt capacity %s", cases[i][0]);
        cr_assert_eq(outcome.status, 2, "%s", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
    }
}

Test(capacity, pools_keep_their_shares_and_replicas_their_load) {
    Scenario scenario = {0};
    SimConfig base;
    Error error;
    cr_assert(scenario_load_text(
        &scenario, "mix.ini",
        "[workload big]\nrequest_rate = 30\n[workload small]\nmax_concurrency = 10\n"
        "[pool big]\nreplicas = 6\ntensor_parallel_size = 4\n[pool small]\nreplicas = 8\n",
        &error));
    cr_assert(scenario_resolve(&scenario, false, &base, NULL, &error), "%s", error.message);
    cr_assert_eq(sizing_least_nodes(&base), 2);
    SimConfig sized = sizing_scale(&base, 12);
    cr_assert_eq(sized.pools[0].replicas, 18);
    cr_assert_eq(sized.pools[1].replicas, 24);
    assert_near(sized.tenants[0].workload.request_rate, 90, 1e-12);
    cr_assert_eq(sized.tenants[1].workload.max_concurrency, 30);
    sizing_free(&sized);
    config_free(&base);
    scenario_free(&scenario);
}

// Twice 16 requests for each node fill its 32 seats, as saturation does.
Test(capacity, a_burst_of_requests_sent_at_once_lasts_as_long_as_it_says) {
    const char *capacity = "fleetwatt capacity " ROW "--request-rate inf --num-prompts 16 "
                           "--output-tokens 50 --burst 60s --seeds 1 --policies none";
    const json_t *doubled = shell_json("%s --burst-load 2 --format json", capacity);
    const json_t *saturated = shell_json("%s --format json", capacity);
    cr_assert_eq(number_at(doubled, "nodes.safe"), number_at(saturated, "nodes.safe"));
    cr_assert_str_eq(json_string_value(json_at(doubled, "policies.none.binds")), "burst");
    assert_contains(shell("%s --at '1s clock=900' | tr '\\n' ' '", capacity).out,
                    "but not in the burst");
}
