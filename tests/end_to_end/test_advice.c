// Advice that must not be given, each beside a neighbour that must.
#include "base/memory.h"
#include "tests/support/support.h"

#define SLO "--require 'slo.attainment >= 0.99' "
#define JSON " --format json"
#define QUICK "--seeds 4 "

// Joins the lines, so that wrapping cannot split a phrase.
PRINTF_LIKE(1) static const char *prose(const char *format, ...) {
    Text command = {0};
    TEXT_ADD_ARGUMENTS(&command, format);
    return shell("%s 2>&1 | tr -s '\\n ' ' '", (const char *)keep(text_take(&command))).out;
}

static const char *text_at(const json_t *root, const char *path) {
    return json_string_value(json_at(root, path));
}

// The requests a second that one full replica serves.
static double most_rate(const char *settings) {
    return number_at(
        shell_json("fleetwatt run --request-rate inf --num-prompts 6000 %s" JSON, settings),
        "throughput.requests_per_s");
}

Test(advice, clipping_or_shedding_is_no_saving) {
    static const char *const cheats[][2] = {
        {"max_model_len=256,1000,131072", "max_model_len"},
        {"max_model_len=256,131072 --max-model-len 256", "max_model_len"},
        {"max_queue_length=0,1000 --max-num-seqs 7", "max_queue_length"},
        {"queue_timeout=1ms,1h --max-num-seqs 8", "queue_timeout"}};
    for (size_t i = 0; i < COUNT_OF(cheats); i++) {
        const char *tune =
            keep(text_format("fleetwatt tune --duration 20s --request-rate 7 --replicas 2 "
                             "--minimize energy.facility.j " QUICK "--vary %s",
                             cheats[i][0]));
        const json_t *honest = shell_json("%s" JSON, tune),
                     *waived = shell_json("%s --waive all" JSON, tune);
        cr_assert_eq(number_at(honest, "best.metrics.requests.clipped"), 0, "%s", tune);
        cr_assert_eq(number_at(honest, "best.metrics.requests.rejected"), 0, "%s", tune);
        cr_assert_gt(number_at(json_at(honest, "safe.settings"), cheats[i][1]),
                     number_at(json_at(waived, "safe.settings"), cheats[i][1]), "%s", tune);
        assert_contains(prose("%s --waive all", tune), "But it ");
    }
    const json_t *report =
        shell_json("fleetwatt tune chat --duration 20s --request-rate 40 " SLO QUICK
                   "--vary max_model_len=256,1000,131072 --vary replicas=1:4" JSON);
    cr_assert_eq(number_at(report, "best.settings.max_model_len"), 131072);
}

Test(advice, a_loss_that_every_point_has_counts_against_none) {
    const json_t *report = shell_json("fleetwatt tune --num-prompts 100 --max-model-len 2000 " QUICK
                                      "--vary replicas=1:3" JSON);
    cr_assert_gt(number_at(report, "safe.metrics.requests.clipped"), 0);
    cr_assert_eq(number_at(report, "safe.settings.replicas"), 1);
    report = shell_json("fleetwatt tune --num-prompts 100 --vary max_model_len=256,131072 " QUICK
                        "--minimize energy.gpu.j --require 'requests.clipped <= 100'" JSON);
    cr_assert_eq(number_at(report, "safe.settings.max_model_len"), 256);
}

Test(advice, sweep_and_compare_show_unequal_work) {
    const char *load = "--num-prompts 100 --input-tokens 'uniform(3000 5000)' --vary max_model_len";
    const json_t *sweep = shell_json("fleetwatt sweep %s=256,1000,131072" JSON, load);
    cr_assert_eq(number_at(sweep, "minimum.gpu.settings.max_model_len"), 131072);
    cr_assert(json_is_true(json_at(sweep, "points.0.less_work")) &&
              json_is_false(json_at(sweep, "points.0.pareto")));
    // Both clip every request, but not to the same length.
    assert_contains(prose("fleetwatt sweep %s=256,1000", load),
                    "unequal: max_model_len=256 clips 100 of 100");
    assert_contains(prose("fleetwatt compare %s=131072,256 --seeds 2", load),
                    "unequal: max_model_len=256 clips 100 of 100");
    cr_assert_null(strstr(prose("fleetwatt sweep %s=65536,131072", load), "unequal"));
    cr_assert_null(strstr(prose("fleetwatt compare %s=65536,131072 --seeds 2", load), "unequal"));
}

Test(advice, the_scenarios_own_limits_hold_until_they_are_waived) {
    const char *tune =
        keep(text_format("fleetwatt tune chat --duration 1min --replicas 1 --request-rate %g " QUICK
                         "--vary power_cap=200W:700W:100W",
                         0.45 * most_rate("")));
    const json_t *held = shell_json("%s" JSON, tune),
                 *waived = shell_json("%s --waive all" JSON, tune);
    cr_assert_geq(number_at(held, "best.metrics.slo.attainment"), 0.99);
    cr_assert_lt(number_at(waived, "best.metrics.slo.attainment"), 0.99);
    cr_assert_geq(
        number_at(shell_json("%s --waive expect" JSON, tune), "best.metrics.slo.attainment"), 0.99);
    const json_t *lowered =
        shell_json("%s --require 'slo.attainment >= 0' --waive overload" JSON, tune);
    cr_assert(json_equal(json_at(lowered, "best.settings"), json_at(waived, "best.settings")));
    assert_contains(shell("%s --waive physics", tune).err, "cannot be waived");
}

Test(advice, a_bound_under_expect_holds_in_tune) {
    scratch_file("s.ini", "[workload]\nnum_prompts = 20\n[expect]\nclock.mean_mhz = >= 1100\n");
    const char *tune = "fleetwatt tune s.ini --minimize clock.mean_mhz " QUICK "--vary clock=900";
    cr_assert_eq(number_at(shell_json("%s,1200" JSON, tune), "safe.settings.clock"), 1200);
    cr_assert_eq(number_at(shell_json("%s,1200 --waive expect" JSON, tune), "safe.settings.clock"),
                 900);
    const Outcome outcome = shell("%s", tune);
    cr_assert_eq(outcome.status, 1);
    cr_assert_null(strstr(outcome.out, "nvidia-smi"));
    assert_contains(prose("%s", tune), "--waive expect");
}

Test(advice, an_overloaded_fleet_is_not_advised_even_without_an_slo) {
    const char *tune = keep(
        text_format("fleetwatt tune --duration 2min --request-rate %g --vary replicas=1:3 " QUICK,
                    1.3 * most_rate("")));
    cr_assert_eq(number_at(shell_json("%s" JSON, tune), "best.settings.replicas"), 2);
    assert_contains(prose("%s --waive overload", tune), "But there the fleet is overloaded");
    // A batch queues by design.
    cr_assert_eq(
        number_at(shell_json("fleetwatt tune --request-rate inf --num-prompts 200 --max-num-seqs 4 "
                             "--vary power_cap=400 " QUICK JSON),
                  "safe.settings.power_cap"),
        400);
}

Test(advice, a_server_that_would_not_start_is_passed_over) {
    const char *tune =
        "fleetwatt tune --num-prompts 5 --max-num-seqs 256 --maximize latency.ttft_ms.mean --waive "
        "all " QUICK "--vary max_num_batched_tokens=128";
    cr_assert_eq(number_at(shell_json("%s,256" JSON, tune), "best.settings.max_num_batched_tokens"),
                 256);
    assert_contains(prose("%s,256", tune),
                    "1 that scores better was passed over for settings that the engine");
    cr_assert_eq(shell("%s", tune).status, 1);
    assert_contains(prose("%s", tune), "where the engine would refuse to start");
}

Test(advice, every_study_says_which_server_would_not_start) {
    static const char *const studies[] = {"sweep --vary max_num_seqs=256 --shard 1/1 >1.jsonl "
                                          "$BUDGET; fleetwatt sweep --merge 1.jsonl",
                                          "compare --vary max_num_seqs=64,256 --seeds 1 $BUDGET",
                                          "capacity --max-num-seqs 256 --row-budget 11kW "
                                          "--policies none --burst 0 --seeds 1 $BUDGET"};
    for (size_t i = 0; i < COUNT_OF(studies); i++)
        for (int budget = 128; budget <= 256; budget *= 2) {
            const char *report =
                prose("BUDGET='--num-prompts 5 --max-num-batched-tokens %d'; fleetwatt %s", budget,
                      studies[i]);
            cr_assert_eq(strstr(report, "the engine would refuse") != NULL, budget < 256, "%s",
                         report);
        }
}

Test(advice, a_saving_that_comes_from_fewer_tokens_says_so) {
    const char *tune = "fleetwatt tune --duration 10s --output-tokens 20 --vary power_cap=200 "
                       "--minimize power.gpu.mean_w --seeds 1";
    assert_contains(prose("%s --max-concurrency 4", tune), "fewer tokens than the starting");
    cr_assert_null(strstr(prose("%s --request-rate 2", tune), "fewer tokens"));
}

static void write_two_tenants(void) {
    scratch_file(
        "two.ini",
        "[workload]\nduration = 30s\ninput_tokens = 20\noutput_tokens = 20\nslo_ttft = 1s\n"
        "[workload big]\nrequest_rate = 150\npool = a\n"
        "[workload small]\nrequest_rate = 0.5\npool = b\ninput_tokens = 3000\nslo_ttft = 250ms\n"
        "[pool a]\n[pool b]\n");
}

Test(advice, a_small_workload_cannot_hide_behind_a_large_one) {
    write_two_tenants();
    const char *tune = "fleetwatt tune two.ini --vary b.clock=345,1980 --minimize "
                       "pool.b.clock.mean_mhz --seeds 1 " SLO;
    cr_assert_eq(
        number_at(shell_json("%s" JSON, tune), "best.metrics.workload.small.slo.attainment"), 1);
    const json_t *own = shell_json("%s --require 'workload.small.slo.attainment >= 0'" JSON, tune);
    cr_assert_lt(number_at(own, "best.metrics.workload.small.slo.attainment"), 0.5);
    cr_assert_geq(number_at(own, "best.metrics.slo.attainment"), 0.99);
    assert_contains(prose("fleetwatt sweep two.ini --vary b.clock=345,1980"),
                    "a workload misses its SLO");
    assert_contains(prose("fleetwatt compare two.ini --vary b.clock=1980,345 --seeds 1"),
                    "of workload small's requests meet");
    const char *capacity = "fleetwatt capacity two.ini --gpus-per-node 1 --row-budget 2.6kW "
                           "--policies none --seeds 1 --burst 0";
    assert_contains(prose("%s --set b.clock=345", capacity), "of workload small's requests meet");
    cr_assert_eq(shell("%s", capacity).status, 0);
}

Test(advice, a_setting_with_next_to_no_effect_is_named) {
    static const char *const commands[] = {"tune " QUICK, "sweep", "compare --seeds 2"};
    const char *load = "chat --duration 1min --replicas 2";
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_contains(prose("fleetwatt %s %s --vary power_cap=300,700 --at '10s power_cap=700W'",
                              commands[i], load),
                        "varied power_cap has no effect from 10s on");
        cr_assert_null(strstr(prose("fleetwatt %s %s --vary power_cap=300,700 --at '10s load=0.9'",
                                    commands[i], load),
                              "no effect"));
    }
    assert_contains(prose("fleetwatt tune %s " QUICK "--vary max_num_seqs=256,512", load),
                    "Varying max_num_seqs has no effect");
    assert_contains(prose("fleetwatt tune %s " QUICK "--vary pue=1.2,1.201", load),
                    "Varying pue has next to no effect");
    assert_contains(prose("fleetwatt sweep %s --vary pue=1.2,1.201", load), "next to no effect");
    const char *sizes = "fleetwatt sweep --num-prompts 5 --max-replicas 2 --vary replicas=1,2";
    assert_contains(prose("%s --autoscaler load", sizes), "no effect once the autoscaler acts");
    cr_assert_null(strstr(prose("%s --autoscaler none", sizes), "once the autoscaler acts"));
}

// Nodes of one GPU under a steady load, whose breaker takes minutes to trip.
#define AISLE                                                                                      \
    "--gpus-per-node 1 --max-concurrency 8 --duration 1min --input-tokens 100 --output-tokens "    \
    "200 "

Test(advice, a_breaker_that_is_still_heating_is_not_safe) {
    const double node_w = number_at(shell_json("fleetwatt run " AISLE JSON), "power.row.mean_w");
    const char *row = keep(text_format(AISLE "--row-budget %g", 6.5 * node_w));
    const json_t *capacity =
        shell_json("fleetwatt capacity %s --policies none --burst 0" JSON, row);
    cr_assert_eq(number_at(capacity, "nodes.safe"), 6);
    assert_contains(text_at(capacity, "policies.none.why"), "still heating");
    const char *run = keep(text_format("fleetwatt run %s --replicas 7 --max-concurrency 56", row));
    const json_t *brief = shell_json("%s" JSON, run),
                 *whole = shell_json("%s --duration 40min" JSON, run);
    cr_assert_eq(number_at(brief, "row.trips"), 0);
    assert_near(number_at(brief, "row.next_trip_s"), number_at(whole, "row.first_trip_s"), 0.05);
    assert_contains(prose("%s", run), "still heating");
    cr_assert_null(strstr(prose("%s --at '30s power_cap=200W'", run), "still heating"));
    const char *grid =
        keep(text_format("%s --replicas 7 --max-concurrency 56 --vary power_cap=200,700", row));
    const char *tune = "fleetwatt tune --maximize throughput.output_tokens_per_s" JSON;
    cr_assert_eq(number_at(shell_json("%s %s", tune, grid), "best.settings.power_cap"), 200);
    cr_assert_eq(
        number_at(shell_json("%s %s --waive breaker", tune, grid), "best.settings.power_cap"), 700);
    assert_contains(prose("fleetwatt sweep %s", grid), "trips a breaker");
    assert_contains(prose("fleetwatt compare %s", grid), "still heating");
}

// Each burst heats it by more than the pause cools it, or with the larger budget by less.
Test(advice, a_breaker_that_bursts_heat_in_steps_is_still_heating) {
    const char *run = "fleetwatt run --gpus-per-node 1 --request-rate 0.5 --output-tokens 10 "
                      "--burst-factor 60 --burst-at 0 --burst-duration 15s --burst-every 30s "
                      "--breaker-trip-time 1h" JSON;
    const double peak_w =
        number_at(shell_json("%s --duration 2min --row-budget 9kW", run), "row.peak_10s_w");
    for (int is_tight = 0; is_tight < 2; is_tight++) {
        const char *row =
            keep(text_format("%s --row-budget %g", run, peak_w * (is_tight ? 0.6 : 0.9)));
        cr_assert_eq(number_at(shell_json("%s --duration 20min", row), "row.trips") > 0, is_tight);
        const json_t *brief = shell_json("%s --duration 2min", row);
        cr_assert_eq(number_at(brief, "row.trips"), 0);
        cr_assert_gt(number_at(brief, "row.breaker_peak_fraction"), 0);
        cr_assert_eq(!isnan(number_at(brief, "row.next_trip_s")), is_tight);
    }
}

Test(advice, capacity_holds_the_bounds_under_expect_that_suit_any_size) {
    scratch_file("s.ini", "[expect]\nrow.throttled_fraction = <= 0\npower.row.mean_w = <= 1W\n");
    const char *capacity = "fleetwatt capacity s.ini " AISLE
                           "--row-budget 7kW --row-policy uniform --policies uniform --burst 0";
    const json_t *held = shell_json("%s" JSON, capacity);
    assert_contains(text_at(held, "policies.uniform.why"), "row.throttled_fraction");
    cr_assert_gt(number_at(shell_json("%s --waive expect" JSON, capacity), "nodes.safe"),
                 number_at(held, "nodes.safe"));
    assert_contains(prose("%s", capacity), "left out: power.row.mean_w");
}

static size_t count_overloaded(const char *settings, double rate, const char *duration) {
    const json_t *points = json_at(
        shell_json("fleetwatt sweep %s --duration %s --request-rate %g --vary seed=1:6" JSON,
                   settings, duration, rate),
        "points");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(points); i++)
        count += json_is_true(json_at(json_array_get(points, i), "overloaded"));
    return count;
}

Test(advice, a_growing_queue_is_an_overload_and_a_passing_one_is_not) {
    static const char *const fleets[] = {"--power-cap 650W", "--max-num-seqs 32", "--gpu l4",
                                         "--preset code",
                                         "--preset reasoning --output-tokens 3000"};
    for (size_t i = 0; i < COUNT_OF(fleets); i++) {
        const double most = most_rate(fleets[i]);
        cr_assert_eq(count_overloaded(fleets[i], 1.25 * most, "2min"), 6, "%s", fleets[i]);
        cr_assert_eq(count_overloaded(fleets[i], 0.7 * most, "2min"), 0, "%s", fleets[i]);
    }
    const double rate = most_rate("");
    assert_contains(prose("fleetwatt run --duration 2min --request-rate %g", 1.25 * rate),
                    "overloaded");
    cr_assert_null(
        strstr(prose("fleetwatt run --duration 2min --request-rate %g --ramp-factor 7", 0.1 * rate),
               "overloaded"));
    assert_contains(prose("fleetwatt run --duration 10min --request-rate %g --burst-factor 10 "
                          "--burst-at 1min --burst-duration 30s",
                          0.3 * rate),
                    "catches up");
}

Test(advice, a_clear_overload_is_settled_by_a_thousand_requests) {
    assert_contains(
        prose("fleetwatt run --num-prompts 30 --request-rate 200 --kv-cache-tokens 60000"),
        "too short to show it: over 5.00 s at the same rate");
}

Test(advice, a_steady_state_does_not_depend_on_how_many_requests_wait) {
    const char *seats = "--max-num-seqs 16";
    assert_near(
        number_at(shell_json("fleetwatt run %s --max-concurrency 2000 --steady-state" JSON, seats),
                  "throughput.requests_per_s"),
        most_rate(seats), 0.1);
}

Test(advice, a_short_run_is_near_the_steady_state_or_names_the_drain) {
    static const char *const durations[] = {"1min", "2min", "5min", "20min", "1h"};
    const char *run = "fleetwatt run --request-rate 0.6 --output-tokens 'lognormal(mean=2000 "
                      "cv=1.2)' --replicas 2 "
                      "--model llama-3.1-70b --quantization fp8 --tensor-parallel-size 2 --gpu "
                      "h200-sxm --duration";
    const double steady = number_at(shell_json("%s 3h" JSON, run), "energy.gpu.j_per_token");
    for (size_t i = 0; i < COUNT_OF(durations); i++) {
        const double brief =
            number_at(shell_json("%s %s" JSON, run, durations[i]), "energy.gpu.j_per_token");
        cr_assert(fabs(brief / steady - 1) < 0.1 ||
                      strstr(prose("%s %s", run, durations[i]), "drain"),
                  "%s", durations[i]);
    }
    assert_contains(prose("%s 2min", run), "drain");
    assert_contains(prose("%s 10s", run), "drain");
    cr_assert_null(strstr(prose("%s 3h", run), "drain"));
}

Test(advice, a_run_that_draws_an_unusual_load_says_so) {
    const json_t *points = json_at(
        shell_json(
            "fleetwatt sweep --preset code --request-rate 2 --duration 5min --vary seed=1:12" JSON),
        "points");
    size_t unusual = 0;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        const double share = number_at(point, "metrics.requests.offered") / 600;
        const char *notes = keep(json_dumps(json_at(point, "warnings"), 0));
        cr_assert_eq(strstr(notes, "a lighter load") != NULL, share < 0.75, "%s", notes);
        cr_assert_eq(strstr(notes, "a heavier load") != NULL, share > 1.25, "%s", notes);
        unusual += fabs(share - 1) > 0.25;
    }
    cr_assert(unusual > 0 && unusual < json_array_size(points));
}

Test(advice, idle_time_left_by_an_inherited_duration_is_named) {
    shell("fleetwatt trace generate --duration 1min --output t.csv");
    assert_contains(prose("fleetwatt run chat --num-prompts 100"), "duration keeps the fleet idle");
    assert_contains(prose("fleetwatt run chat --trace t.csv --request-rate none"),
                    "duration keeps the fleet idle");
    assert_contains(prose("fleetwatt tune chat --num-prompts 100 --vary replicas=1,2 " QUICK),
                    "duration keeps the fleet idle");
    cr_assert_null(
        strstr(prose("fleetwatt run chat --num-prompts 100 --duration none"), "duration keeps"));
    cr_assert_null(strstr(prose("fleetwatt run chat --request-rate 0.002"), "duration keeps"));
}

Test(advice, a_priced_run_or_sweep_leads_with_its_cost) {
    const char *load = "u-curve --num-prompts 64 --price 0.12 --gpu-hourly-price 2.5";
    assert_contains(prose("fleetwatt run %s", load),
                    "at the facility. A million output tokens cost");
    assert_contains(prose("fleetwatt run %s", load), ", in the currency of your prices.");
    const char *sweep = prose("fleetwatt sweep %s --vary power_cap=300,700", load);
    assert_contains(sweep, "minimum is at power_cap=300");
    assert_contains(sweep, "A million tokens cost least at power_cap=700");
    cr_assert_null(strstr(
        prose("fleetwatt sweep u-curve --num-prompts 64 --vary power_cap=300,700"), "million"));
}
