#include "base/memory.h"
#include "tests/support/support.h"

#define SCENARIO                                                                                   \
    "--request-rate 30 --num-prompts 60 --output-tokens 30 --slo-ttft 600ms --replicas 4"
#define GRID "--vary power_cap=100:700:200 --vary replicas=1:4 --vary max_num_seqs=2,64"

Test(tune, picks_the_best_qualifying_point_of_the_sweep) {
    const json_t *points =
        json_at(shell_json("fleetwatt sweep " SCENARIO " " GRID " --format json"), "points");
    const json_t *best = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        if (json_is_null(json_at(point, "error")) &&
            number_at(point, "metrics.slo.attainment") >= 0.99 &&
            number_at(point, "metrics.energy.facility.j_per_token") <= least) {
            least = number_at(point, "metrics.energy.facility.j_per_token");
            best = point;
        }
    }
    const json_t *report = shell_json("fleetwatt tune " SCENARIO " " GRID
                                      " --require 'slo.attainment >= 0.99' --format json");
    cr_assert(best && json_equal(json_at(report, "best.settings"), json_at(best, "settings")));
    cr_assert(json_equal(json_at(report, "best.metrics"), json_at(best, "metrics")));
    const double start = number_at(shell_json("fleetwatt run " SCENARIO " --format json"),
                                   "energy.facility.j_per_token");
    assert_near(number_at(report, "saving"), 1 - least / start, 1e-9);
    cr_assert_gt(number_at(report, "runners_up.0.metrics.energy.facility.j_per_token"), least);
}

Test(tune, shows_the_nearest_miss_or_what_is_wrong) {
    const char *tune = "fleetwatt tune --num-prompts 5 --vary clock=50%,100%,70%";
    Outcome outcome = shell("%s --require 'latency.e2e_ms.mean < 1'", tune);
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.out, "The nearest miss is clock=100%");
    outcome = shell("%s --require 'slo.attainment > 0.9'", tune);
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "slo.attainment is null");
    assert_contains(shell("%s --maximize clock.mean_mhz", tune).out, "The best is clock=100%");
    assert_contains(shell("%s --gpu nothing", tune).err, "unknown gpu");
}

Test(tune, a_search_gives_the_same_bytes_on_any_number_of_jobs) {
    const char *tune = "fleetwatt tune --num-prompts 3 --output-tokens 5 --vary clock=600:1900:15 "
                       "--vary power_cap=200:700:100 --require 'latency.e2e_ms.mean < 120'";
    const Outcome one = shell("%s --jobs 1", tune);
    assert_contains(one.out, "best found");
    assert_contains(one.out, "of the 522 points were tried");
    cr_assert_str_eq(shell("%s --jobs 4", tune).out, one.out);
}
