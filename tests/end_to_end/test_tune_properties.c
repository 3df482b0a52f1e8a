// On random scenarios, tune is judged by plain sweeps, whose JSON is read here.
#include "base/memory.h"
#include "base/random.h"
#include "tests/support/support.h"

#define GRID "--vary power_cap=200:700:100 --vary replicas=1:3"

enum { SCENARIOS = 8 };

static int between(uint64_t *state, int least, int most) {
    *state = random_mix(*state + 1);
    return least + (int)(*state % (uint64_t)(most - least + 1));
}

// The SLO is a little looser than what the largest fleet needs, so that it binds inside the grid.
static const char *random_scenario(uint64_t seed) {
    static const char *const gpus[] = {"h100-sxm", "h200-sxm"}, *const models[] = {"llama-3.1-8b",
                                                                                   "qwen3-14b",
                                                                                   "qwen3-4b"};
    const char *gpu = gpus[between(&seed, 0, 1)], *model = models[between(&seed, 0, 2)];
    const int rate = between(&seed, 5, 25), input = between(&seed, 200, 1500),
              output = between(&seed, 20, 80);
    const char *load =
        keep(text_format("--gpu %s --model %s --request-rate %d --num-prompts 200 --seed %d "
                         "--input-tokens 'lognormal(mean=%d cv=0.5)' --output-tokens %d",
                         gpu, model, rate, between(&seed, 100, 9999), input, output));
    const json_t *roomy = shell_json("fleetwatt run %s --replicas 3 --format json", load);
    const double slack = between(&seed, 20, 35) / 10.0;
    return keep(text_format("%s --slo-ttft %gms --slo-tpot %gms", load,
                            slack * number_at(roomy, "latency.ttft_ms.p99"),
                            slack * number_at(roomy, "latency.tpot_ms.p99")));
}

static bool qualifies(const json_t *point) {
    return number_at(point, "metrics.slo.attainment") >= 0.99;
}

static int fresh_passes(const char *scenario, const json_t *choice) {
    const json_t *points = json_at(
        shell_json("fleetwatt sweep %s --power-cap %g --replicas %g --vary seed=1:20 --format json",
                   scenario, number_at(choice, "settings.power_cap"),
                   number_at(choice, "settings.replicas")),
        "points");
    int passes = 0;
    for (size_t i = 0; i < json_array_size(points); i++)
        passes += qualifies(json_array_get(points, i));
    return passes;
}

Test(tune_properties, the_safe_point_holds_on_17_of_20_seeds_that_it_never_saw) {
    int lucky_bests = 0;
    for (uint64_t seed = 1; seed <= SCENARIOS; seed++) {
        const char *scenario = random_scenario(seed);
        const json_t *tuned = shell_json("fleetwatt tune %s " GRID " --format json", scenario);
        cr_assert_geq(fresh_passes(scenario, json_at(tuned, "safe")), 17, "%s", scenario);
        assert_near(1 + number_at(tuned, "margin_cost"),
                    number_at(tuned, "safe.metrics.energy.facility.j_per_token") /
                        number_at(tuned, "best.metrics.energy.facility.j_per_token"),
                    1e-9);
        lucky_bests += fresh_passes(scenario, json_at(tuned, "best")) < 17;
    }
    cr_assert_gt(lucky_bests, 0, "these scenarios do not tell safe from best");
}

Test(tune_properties, the_best_point_is_that_of_a_full_sweep) {
    for (uint64_t seed = 101; seed <= 100 + SCENARIOS; seed++) {
        const char *scenario = random_scenario(seed);
        const json_t *points =
            json_at(shell_json("fleetwatt sweep %s " GRID " --format json", scenario), "points");
        double least = INFINITY;
        for (size_t i = 0; i < json_array_size(points); i++)
            if (qualifies(json_array_get(points, i)))
                least = fmin(least, number_at(json_array_get(points, i),
                                              "metrics.energy.facility.j_per_token"));
        cr_assert_eq(
            number_at(shell_json("fleetwatt tune %s " GRID " --seeds 1 --format json", scenario),
                      "best.metrics.energy.facility.j_per_token"),
            least, "%s", scenario);
    }
}

// Nothing here is random, so only the draws can tell the two apart.
Test(tune_properties, draws_move_the_safe_point_away_from_the_edge) {
    const char *load = "--num-prompts 1 --input-tokens 4000 --output-tokens 2";
    const double ttft_ms = number_at(
        shell_json("fleetwatt run %s --clock 1005 --format json", load), "latency.ttft_ms.max");
    const char *tune = keep(text_format("fleetwatt tune %s --slo-ttft %gms --vary "
                                        "clock=705:1980:60 --minimize clock.mean_mhz --format json",
                                        load, 1.001 * ttft_ms));
    cr_assert_eq(number_at(shell_json("%s", tune), "safe.settings.clock"), 1005);
    const json_t *drawn = shell_json("%s --draws 20", tune);
    cr_assert_eq(number_at(drawn, "best.settings.clock"), 1005);
    cr_assert_gt(number_at(drawn, "safe.settings.clock"), 1005);
    cr_assert_gt(number_at(drawn, "best.draws.misses"), 1);
    cr_assert_leq(number_at(drawn, "safe.draws.misses"), 1);
    const json_t *none =
        shell_json("fleetwatt tune %s --slo-ttft %gms --vary clock=1005 --draws 20 --format json",
                   load, 1.001 * ttft_ms);
    cr_assert(json_is_null(json_at(none, "safe")) && !json_is_null(json_at(none, "best")));
}
