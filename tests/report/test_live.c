#include "base/memory.h"
#include "report/live/keys.h"
#include "report/live/layout.h"
#include "report/live/screen.h"
#include "scenarios/resolve.h"
#include "sim/site/site_view.h"
#include "tests/support/support.h"

#include <locale.h>
#include <stdlib.h>
#include <time.h>

#define BUSY "[scenario]\nextends = u-curve\n"

// Criterion gives each test its own process.
static SimConfig config;
static Cockpit cockpit;

static void load(const char *text, bool endless, SimConfig *into) {
    Scenario scenario = {0};
    Error error;
    cr_assert(scenario_load_text(&scenario, "test.ini", text, &error) &&
                  scenario_resolve(&scenario, endless, into, NULL, &error),
              "%s", error.message);
    scenario_free(&scenario);
}

static void start(const char *text) {
    Error error;
    cr_assert(setlocale(LC_CTYPE, "C.UTF-8"));
    load(text, true, &config);
    cr_assert(cockpit_start(&cockpit, &config, &error), "%s", error.message);
}

static void stop(void) {
    cockpit_free(&cockpit);
    config_free(&config);
}

TestSuite(cockpit, .fini = stop);

// A slow machine may take several frames for each second.
static void run_for(int seconds) {
    for (int i = 0; i < seconds; i++) {
        const double until_s = ticks_to_s(sim_now(cockpit.sim)) + 1;
        while (!cockpit.has_ended && ticks_to_s(sim_now(cockpit.sim)) < until_s - 1e-6)
            cockpit_advance(&cockpit, until_s - ticks_to_s(sim_now(cockpit.sim)));
    }
}

static void press(const char *keys) {
    while (*keys)
        keys_press(&cockpit, *keys++);
}

static void await_curve(void) {
    for (curve_follow(&cockpit.curve, &cockpit.knobs); cockpit.curve.is_stale;
         curve_follow(&cockpit.curve, &cockpit.knobs))
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

// In ASCII. It lasts until the next call.
static const char *draw(int width, int height) {
    static Text text;
    Sheet sheet = {0};
    layout_draw(&cockpit, sheet_clear(&sheet, width, height));
    text_clear(&text);
    for (int i = 0; i < width * height; i++) {
        const uint32_t drawn = sheet.cells[i].code;
        const uint32_t code = !drawn || drawn > 0x2fff ? '?' : drawn; // users' wide characters
        cr_assert(code >= ' ' && code <= '~');
        text_add_bytes(&text, (char[]){(char)code, '\n'}, (i + 1) % width ? 1 : 2);
    }
    sheet_free(&sheet);
    return text_chars(&text);
}

static Metrics plain_run(const char *text) {
    SimConfig plain;
    Results results;
    Error error;
    load(text, false, &plain);
    cr_assert(simulate(&plain, NULL, &results, &error), "%s", error.message);
    const Metrics metrics = results.metrics;
    results_free(&results);
    config_free(&plain);
    return metrics;
}

Test(cockpit, the_curve_and_the_rolling_figure_agree_with_a_plain_run) {
    start(BUSY);
    run_for(60);
    press("bbbbbbbbcccccc");
    run_for(200);
    await_curve();
    const Metrics plain = plain_run(BUSY "[workload]\nnum_prompts = 3000\n"
                                         "[pool]\npower_cap = 400W\nmax_num_seqs = 4\n");
    const CurvePoint *point = &cockpit.curve.points[curve_nearest(&cockpit.curve, 400)];
    assert_near(cockpit_j_per_token(&cockpit, &point->usage), plain.of[METRIC_GPU_J + 1], 0.02);
    assert_near(point->tokens_per_s, plain.of[METRIC_TOKEN_RATE], 0.02);
    assert_near(point->mean_e2e_s, plain.of[METRIC_E2E_MEAN] / 1e3, 0.03);
    press("mm");
    assert_near(cockpit_j_per_token(&cockpit, &cockpit.recent.usage),
                plain.of[METRIC_FACILITY_J + 1], 0.05);
}

// The lesson tries other caps than the view does, so each must find its best on the other's bottom.
Test(cockpit, the_best_cap_is_on_the_lessons_flat_bottom) {
    start(BUSY);
    run_for(5);
    await_curve();
    const json_t *caps = json_at(shell_json("fleetwatt learn u-curve --format json"), "runs.caps");
    const double best_w = cockpit.curve.notches.values[cockpit_best(&cockpit)];
    double least = INFINITY, there = NAN;
    for (size_t i = 0; i < json_array_size(caps); i++) {
        const double joules = number_at(json_array_get(caps, i), "energy.gpu.j_per_token");
        least = fmin(least, joules);
        there = number_at(json_array_get(caps, i), "value") == best_w ? joules : there;
    }
    cr_assert_lt(there, 1.02 * least, "the view's best cap is %g W", best_w);
}

Test(cockpit, the_advice_leads_to_the_bottom_of_the_u) {
    start(BUSY);
    run_for(5);
    await_curve();
    assert_contains(draw(160, 50), "Press <: at");
    for (int i = 0; i < MOST_NOTCHES && strstr(draw(160, 50), "Press <: at"); i++)
        keys_press(&cockpit, PRESS_LEFT);
    assert_contains(draw(160, 50), "The bottom of the U");
    press("cccccccccc0");
    assert_contains(draw(160, 50), "Press >: at");
}

Test(cockpit, the_best_point_is_one_that_serves_in_time) {
    start("[workload]\nrequest_rate = 4\ninput_tokens = 100\noutput_tokens = 100\nslo_ttft = 1s\n");
    keys_press(&cockpit, PRESS_DOWN);
    keys_press(&cockpit, PRESS_DOWN);
    await_curve();
    // One request at a time takes over half a second, and four come each second.
    cr_assert_eq(cockpit.curve.points[0].service, SERVICE_OVERLOADED);
    const int best = cockpit_best(&cockpit);
    cr_assert_eq(cockpit.curve.points[best].service, SERVICE_GOOD);
    press("bbbbbbbbbbbb0");
    assert_contains(draw(160, 50), "Overloaded");
}

Test(cockpit, turns_in_a_pause_make_one_change_and_can_be_undone) {
    start(BUSY "[pool]\npower_cap = 333W\n[schedule]\n2s = load=4\n");
    run_for(3);
    press("cccCCC");
    cr_assert_eq(cockpit.knobs.moves.count, 1);
    cr_assert_eq(knobs_value(&cockpit.knobs, KNOB_CAP), 333);
    cr_assert_eq(knobs_value(&cockpit.knobs, KNOB_LOAD), 4);
    press("l.");
    cr_assert(cockpit.is_paused);
    cr_assert_eq(sim_now(cockpit.sim) % (TICKS_PER_S / 1000), 0);
    run_for(60);
    cr_assert_eq(sim_requests(cockpit.sim), 3 * config.tenants[0].workload.max_concurrency);
}

Test(cockpit, every_notch_of_every_card_is_a_valid_change) {
    start("[workload]\npool = a\n"
          "[pool a]\n[pool b]\ngpu = l4\nmodel = llama-3.2-1b\n[pool c]\ngpu = b200\n"
          "[pool d]\ngpu = rtx-4090\n[pool e]\ngpu = a100-pcie\nclock = 63%\n");
    for (size_t pool = 0; pool < config.pool_count; pool++, press("o")) {
        for (LiveKnob knob = 0; knob < KNOB_COUNT; knob++) {
            Error error;
            int turns = 0;
            while (knobs_turn(&cockpit.knobs, knob, false, 0, &error))
                continue;
            assert_contains(error.message, "cannot go lower");
            while (knobs_turn(&cockpit.knobs, knob, true, 0, &error))
                turns++;
            assert_contains(error.message, "cannot go higher");
            cr_assert_geq(turns, 5);
        }
    }
}

Test(cockpit, a_large_fleet_is_a_heat_map) {
    start("[workload]\nmax_concurrency = 5\noutput_tokens = 2000\n[pool]\nreplicas = 5000\n");
    run_for(1);
    assert_contains(draw(160, 50), "5,000 replicas");
    assert_contains(draw(160, 50), "4,995 idle  5 decode");
    assert_contains(draw(80, 24), " a cell");
}

Test(cockpit, rows_show_their_budget_throttling_and_temperature) {
    start("[workload]\nmax_concurrency = 256\n[pool]\nreplicas = 16\n"
          "[site]\nnodes_per_row = 1\nrow_budget = 5kW\nrow_policy = uniform\nrow_cooling = 8kW\n");
    run_for(120);
    const RowStatus row = site_row_status(sim_site(cockpit.sim), 1);
    cr_assert_gt(row.throttled_share, 0);
    assert_contains(draw(80, 24), "budget 5 kW");
    assert_contains(draw(80, 24), "throttled");
    char *temperatures = text_format("%.0f C  %.0f C", row.inlet_c, row.hottest_gpu_c);
    assert_contains(draw(160, 50), temperatures);
    press("6");
    assert_contains(draw(80, 24), temperatures);
    assert_contains(draw(80, 24), quantity_rounded(row.power_w, UNIT_WATTS).chars);
    free(temperatures);
}

Test(cockpit, advice_blames_the_row_policy_where_it_acts_and_ignores_its_noise) {
    start("[workload]\nmax_concurrency = 256\n[pool]\nreplicas = 8\n"
          "[site]\nrow_budget = 6kW\nrow_policy = uniform\n");
    await_curve();
    assert_contains(draw(160, 50), "being throttled here");
    cr_assert_not(cockpit.curve.points[0].is_throttled);
    const int top = cockpit.curve.notches.count - 1;
    for (int i = 0; i < top; i++) {
        cockpit.curve.points[i] = cockpit.curve.points[top];
        cockpit.curve.points[i].usage.of[USAGE_GPU_J] *= 0.97;
    }
    assert_contains(draw(160, 50), "no other cap is clearly better");
}

Test(cockpit, a_title_stays_text) {
    start("[scenario]\ntitle = 100%s \x1b[2J \xe6\x97\xa5\n");
    assert_contains(draw(80, 24), "100%s \\x1b[2J ?");
}

static void draw_everything(void) {
    static const int sizes[][2] = {{1, 1},   {59, 15}, {60, 16},  {80, 22},
                                   {80, 24}, {80, 34}, {121, 33}, {250, 70}};
    for (int view = 0; view < VIEW_COUNT; view++, press("\t")) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            const char *screen = draw(sizes[i][0], sizes[i][1]);
            cr_assert(!strstr(screen, "nan") && !strstr(screen, "inf"), "%s", screen);
        }
    }
}

Test(cockpit, every_view_draws_at_every_size_from_the_start_to_the_end) {
    start("[workload]\nnum_prompts = 40\nrequest_rate = 0.2\nslo_ttft = 20ms\noutput_tokens = 1\n"
          "[pool]\nreplicas = 20\nidle_policy = sleep\nidle_timeout = 1s\n"
          "[site]\nnodes_per_row = 1\n");
    cockpit_advance(&cockpit, 0);
    draw_everything();
    await_curve();
    run_for(1000);
    cr_assert(cockpit.has_ended);
    draw_everything();
}
