#include "base/memory.h"
#include "models/draw.h"
#include "scenarios/resolve.h"
#include "tests/support/support.h"

#include <gsl/gsl_sort_double.h>

#define LOAD "u-curve --num-prompts 64 "
#define ENERGY "energy.gpu.j_per_token"

static const json_t *range_in(const json_t *holder, const char *metric) {
    const json_t *range = json_object_get(json_at(holder, "ranges"), metric);
    cr_assert(range, "no range for %s", metric);
    return range;
}

static double width(const json_t *range) {
    return number_at(range, "high") - number_at(range, "low");
}

static double drawn_energy(int32_t draw, int32_t draws) {
    Scenario scenario = {0};
    Run run = {0};
    Error error;
    cr_assert(scenario_load(&scenario, "u-curve", &error) &&
              scenario_set(&scenario, "num_prompts", "64", "test", NULL, &error) &&
              scenario_resolve(&scenario, false, &run.config, NULL, &error));
    deployment_draw(&run.config.pools->deployment, draw, draws);
    cr_assert(simulate(&run.config, NULL, &run.results, &error));
    const double energy = run.results.metrics.of[METRIC_GPU_J_PER_TOKEN];
    run_free(&run);
    scenario_free(&scenario);
    return energy;
}

// The 5th percentile of 30 strata is the middle of the second.
Test(draws, a_runs_range_is_that_of_its_draws_run_one_by_one) {
    double energies[30];
    for (int32_t draw = 0; draw < 30; draw++)
        energies[draw] = drawn_energy(draw, 30);
    gsl_sort(energies, 1, 30);
    json_t *drawn = (json_t *)shell_json("fleetwatt run " LOAD "--draws 30 --format json");
    assert_near(number_at(range_in(drawn, ENERGY), "low"), energies[1], 1e-9);
    assert_near(number_at(range_in(drawn, ENERGY), "high"), energies[28], 1e-9);
    cr_assert_gt(width(range_in(drawn, ENERGY)), 0);
    cr_assert_eq(width(range_in(drawn, "kv.capacity_tokens")), 0);
    keep(json_incref((json_t *)json_at(drawn, "ranges")));
    json_object_del(drawn, "ranges");
    cr_assert(json_equal(drawn, shell_json("fleetwatt run " LOAD "--format json")));
}

Test(draws, every_command_gives_the_same_bytes_on_any_number_of_jobs) {
    static const char *const commands[] = {"run", "sweep --vary power_cap=300,500",
                                           "compare --vary power_cap=300,500",
                                           "tune --vary power_cap=200:700:100 --seeds 5 --slo-tpot "
                                           "120ms --require 'slo.attainment >= 0.5'"};
    static const char *const formats[] = {"text", "json", "csv"}, *const signs[] = {
                                                                      "nine times in ten",
                                                                      "\"ranges\"", "_low"};
    for (size_t i = 0; i < COUNT_OF(commands) * COUNT_OF(formats); i++) {
        const char *command = keep(text_format("fleetwatt %s " LOAD "--draws 5 --format %s",
                                               commands[i / 3], formats[i % 3]));
        const Outcome one = shell("%s --jobs 1", command);
        cr_assert_eq(one.status, 0, "%s: %s", command, one.err);
        cr_assert_str_eq(shell("%s --jobs 3", command).out, one.out);
        assert_contains(shell("%s | tr '\\n' ' '", command).out, signs[i % 3]);
    }
}

Test(draws, a_sweeps_points_have_the_ranges_of_their_runs_and_say_which_may_be_best) {
    const json_t *sweep =
        shell_json("fleetwatt sweep " LOAD "--vary power_cap=200:700:25 --draws 10 --format json");
    const json_t *run =
        shell_json("fleetwatt run " LOAD "--power-cap 300 --draws 10 --format json");
    cr_assert(json_equal(json_at(sweep, "points.4.ranges"), json_at(run, "ranges")));
    const json_t *possible = json_at(sweep, "minimum.facility.may_be_at");
    bool has_minimum = false;
    for (size_t i = 0; i < json_array_size(possible); i++)
        has_minimum |= json_equal(json_array_get(possible, i),
                                  json_at(sweep, "minimum.facility.settings")) != 0;
    cr_assert(has_minimum && json_array_size(possible) > 1 && json_array_size(possible) < 21);
}

Test(draws, a_change_has_a_narrower_range_than_either_level) {
    const json_t *level =
        range_in(shell_json("fleetwatt run " LOAD "--draws 20 --format json"), ENERGY);
    const json_t *compared =
        shell_json("fleetwatt compare " LOAD
                   "--vary power_cap=none,500,700 --seeds 2 --draws 20 --format json");
    const json_t *change = range_in(compared, ENERGY);
    cr_assert(width(change) > 0 && width(change) < width(level));
    cr_assert_lt(number_at(change, "high"), 0);
    const double relative = number_at(compared, "scenarios.1.change." ENERGY ".relative");
    cr_assert(number_at(change, "relative.low") <= relative &&
              relative <= number_at(change, "relative.high"));
    cr_assert_eq(width(range_in(json_at(compared, "scenarios.2"), ENERGY)), 0, "700 W is no cap");
}

Test(draws, a_sweeps_table_keeps_its_columns_and_its_width) {
    const char *sweep = "fleetwatt sweep " LOAD "--vary power_cap=300,500,700";
    const char *rows = "sed -n '/^J.token at/,/^$/p'";
    const char *plain = shell("%s | %s", sweep, rows).out;
    assert_contains(plain, "TTFT p99");
    cr_assert_str_eq(shell("%s --draws 10 | %s", sweep, rows).out, plain);
    cr_assert_str_eq(shell("%s --draws 10 | grep -cE '^ +[357]00 .* to .* to '", sweep).out, "3\n");
}

Test(draws, a_verdict_is_in_doubt_exactly_where_its_range_holds_zero) {
    size_t doubted = 0;
    for (int watts = 250; watts <= 600; watts += 50) {
        const char *compare = keep(text_format(
            "fleetwatt compare " LOAD "--vary power_cap=none,%d --seeds 3 --draws 10", watts));
        const json_t *range =
            range_in(shell_json("%s --format json", compare), "energy.facility.j_per_token");
        const char *row = shell("%s | grep '^Facility J'", compare).out;
        const bool holds_zero = number_at(range, "low") < 0 && number_at(range, "high") > 0;
        cr_assert_eq(strstr(row, "perhaps") != NULL, holds_zero && !strstr(row, "noise"), "%s",
                     row);
        doubted += strstr(row, "perhaps") != NULL;
    }
    cr_assert(doubted > 0 && doubted < 8);
}

Test(draws, a_run_owns_up_to_a_feature_that_its_stated_error_does_not_cover) {
    static const char *const features[] = {
        "--pipeline-parallel-size 2",       "--kv-offloading-size 99",
        "--speculative-method ngram",       "--enforce-eager",
        "--speculative-model llama-3.2-1b", ""};
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        const char *report = shell("fleetwatt run " LOAD "--format json %s", features[i]).out;
        cr_expect_eq(strstr(report, "may be larger than stated") != NULL, features[i][0] != '\0',
                     "%s", features[i]);
    }
}

Test(draws, shares_stay_shares_and_tables_still_read_back) {
    const json_t *range = range_in(
        shell_json("fleetwatt run --num-prompts 50 --slo-tpot 8ms --draws 2 --format json"),
        "slo.attainment");
    cr_assert(number_at(range, "low") >= 0 && number_at(range, "high") <= 1);
    shell("fleetwatt sweep " LOAD "--vary power_cap=300,500 --draws 3 --format csv >t.csv");
    cr_assert_eq(shell("fleetwatt validate t.csv").status, 0);
}

Test(draws, a_piped_trace_serves_every_draw) {
    shell("fleetwatt trace generate --num-prompts 30 --output t.csv");
    cr_assert(json_equal(
        json_at(shell_json("cat t.csv | fleetwatt run --trace - --draws 4 --format json"),
                "ranges"),
        json_at(shell_json("fleetwatt run --trace t.csv --draws 4 --format json"), "ranges")));
}

Test(draws, are_refused_by_name_where_they_cannot_work) {
    static const char *const commands[] = {"run --draws 1",
                                           "run --draws 5 --live",
                                           "run --jobs 2",
                                           "sweep --vary pue=1,2 --draws 5 --shard 1/2",
                                           "sweep --vary pue=1,2 --draws 5 --resume r.jsonl",
                                           "sweep --vary seed=1:2000 --draws 1000"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const Outcome outcome = shell("fleetwatt %s", commands[i]);
        cr_assert_eq(outcome.status, 2, "%s", commands[i]);
        assert_contains(outcome.err, "--draws");
    }
}
