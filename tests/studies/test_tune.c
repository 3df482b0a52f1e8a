#include "base/memory.h"
#include "base/random.h"
#include "studies/tune/search.h"
#include "studies/tune/tune.h"
#include "tests/support/support.h"

typedef struct {
    Grid grid;
    double load, host_w;
} Toy;

// A fleet in miniature: cap and clock each limit the speed, and the answer lies on the boundary.
static bool score_toy(void *user, const size_t *points, size_t count, Score *scores) {
    const Toy *toy = user;
    for (size_t i = 0; i < count; i++) {
        const double cap = grid_value(&toy->grid, points[i], 0)->number;
        const double clock = grid_value(&toy->grid, points[i], 1)->number;
        const double replicas = grid_value(&toy->grid, points[i], 2)->number;
        const double batch = grid_value(&toy->grid, points[i], 3)->number;
        const double speed = fmin(clock / 2000, cbrt((cap - 100) / 600));
        const double capacity = replicas * speed * batch / (batch + 16) / (1 + batch / 1000);
        scores[i] = (Score){.shortfall = fmax(0, 1 - capacity / toy->load),
                            .objective = replicas * (toy->host_w + 600 * pow(speed, 3))};
    }
    return true;
}

Test(grid_search, finds_the_exhaustive_answer_on_a_boundary) {
    static const char *const varied[] = {"power_cap=200:700:25", "clock=600:2000:100",
                                         "replicas=1:12", "max_num_seqs=4:512:x2"};
    Toy toy = {0};
    Error error;
    for (size_t i = 0; i < COUNT_OF(varied); i++)
        cr_assert(grid_add(&toy.grid, &(Scenario){0}, varied[i], SIZE_MAX, &error));
    for (uint64_t seed = 1; seed <= 20; seed++) {
        toy.load = 0.5 + (double)(random_mix(seed) % 800) / 100;
        toy.host_w = 100 + (double)(random_mix(seed + 99) % 900);
        GridSearch local = {.grid = &toy.grid, .scorer = score_toy, .user = &toy}, whole = local;
        grid_search_locally(&local);
        grid_search_exhaustively(&whole);
        cr_assert_eq(local.visits->score.shortfall, whole.visits->score.shortfall);
        cr_assert_eq(local.visits->score.objective, whole.visits->score.objective, "seed %d",
                     (int)seed);
        cr_assert_lt(local.count, whole.count / 10);
        grid_search_free(&local);
        grid_search_free(&whole);
    }
    grid_free(&toy.grid);
}

// The first setting is the cost. Below 20 it misses the requirement, and but for one lucky point
// no other setting helps.
static bool score_needle(void *user, const size_t *points, size_t count, Score *scores) {
    const size_t *lucky = user;
    for (size_t i = 0; i < count; i++) {
        const size_t cost = points[i] / 30;
        scores[i] = (Score){.shortfall = cost >= 20 || points[i] == *lucky ? 0 : 20 - (double)cost,
                            .objective = (double)cost};
    }
    return true;
}

Test(grid_search, finds_a_lone_good_point_beside_the_boundary) {
    Grid grid = {0};
    Error error;
    cr_assert(grid_add(&grid, &(Scenario){0}, "replicas=1:30", SIZE_MAX, &error) &&
              grid_add(&grid, &(Scenario){0}, "max_num_seqs=1:30", SIZE_MAX, &error));
    for (size_t lucky = (size_t)19 * 30; lucky < (size_t)20 * 30; lucky++) {
        GridSearch search = {.grid = &grid, .scorer = score_needle, .user = &lucky};
        grid_search_locally(&search);
        cr_assert_eq(search.visits->point, lucky);
        cr_assert_lt(search.count, grid_size(&grid) / 2);
        grid_search_free(&search);
    }
    grid_free(&grid);
}

static Tuning tuned(const char *text, const char *const *varied, const char *requirement,
                    bool is_exhaustive) {
    Scenario scenario = {0};
    Tuning tuning = {.objective = {.id = METRIC_FACILITY_J_PER_TOKEN},
                     .is_exhaustive = is_exhaustive};
    Error error;
    Bound bound = {0};
    bool ok = scenario_load_text(&scenario, "test.ini", text, &error) &&
              bound_parse(requirement, &bound, &error);
    standards_add(&tuning.standards, &bound, NULL);
    for (; ok && *varied; varied++)
        ok = grid_add(&tuning.grid, &scenario, *varied, MOST_TUNED_POINTS, &error);
    cr_assert(ok && tuning_run(&tuning, &scenario, NULL, &error), "%s", error.message);
    scenario_free(&scenario);
    return tuning;
}

Test(grid_search, finds_the_exhaustive_answer_of_the_simulator) {
    static const char *const varied[] = {"power_cap=200:700:50", "clock=40%:100%:10%",
                                         "replicas=1:4", NULL};
    const char *text = "[workload]\nrequest_rate = 25\nnum_prompts = 80\noutput_tokens = 40\n"
                       "slo_ttft = 250ms\nslo_tpot = 25ms\n";
    Tuning local = tuned(text, varied, "slo.attainment >= 0.95", false);
    Tuning whole = tuned(text, varied, "slo.attainment >= 0.95", true);
    cr_assert(whole.is_met && local.visited < whole.visited);
    cr_assert_eq(local.candidates->point, whole.candidates->point);
    tuning_free(&local);
    tuning_free(&whole);
}

// One request at a time takes exactly as much longer as its steps do.
Test(grid_search, the_margin_is_the_slack_of_a_lone_request) {
    static const char *const varied[] = {"replicas=1,2", NULL};
    const char *text = "[workload]\nnum_prompts = 1\ninput_tokens = 100\noutput_tokens = 50\n";
    Tuning loose = tuned(text, varied, "latency.e2e_ms.mean < 1h", true);
    cr_assert(loose.margin == MOST_SLOWDOWN && !loose.beyond_margin.flaw);
    Text limit = {0};
    text_add(&limit, "latency.e2e_ms.mean < %.9g",
             1.232 * trial_value(&loose.start, METRIC_E2E_MEAN));
    Tuning tight = tuned(text, varied, text_chars(&limit), true);
    assert_near(tight.margin, 0.23, 1e-9);
    assert_contains(tight.beyond_margin.why, "latency.e2e_ms.mean is");
    text_free(&limit);
    tuning_free(&loose);
    tuning_free(&tight);
}
