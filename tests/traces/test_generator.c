#include "base/memory.h"
#include "tests/traces/play.h"

#include <gsl/gsl_statistics_double.h>

#define FIXED "input_tokens = 5\noutput_tokens = 2\n"
#define EVEN FIXED "burstiness = inf\n"

static int arrivals_between(const Played *played, double from_s, double to_s) {
    int count = 0;
    for (size_t i = 0; i < played->count; i++)
        count += ticks_to_s(played->requests[i].arrival) >= from_s &&
                 ticks_to_s(played->requests[i].arrival) < to_s;
    return count;
}

Test(generator, the_default_is_a_thousand_chat_requests_at_five_a_second) {
    const Played played = PLAY(.settings = "");
    cr_assert_eq(played.count, 1000);
    assert_near(ticks_to_s(played.requests[999].arrival), 200, 0.1);
    assert_near((double)played.input_tokens, 1155e3, 0.1);
    cr_assert_null(played.requests[0].prefix);
    cr_assert_str_empty(played.notes);
}

Test(generator, gaps_and_lengths_have_the_moments_asked_for) {
    enum { COUNT = 40000 };
    static double gaps[COUNT], inputs[COUNT];
    const Played played =
        PLAY(.settings =
                 "request_rate = 20\nburstiness = 0.25\nnum_prompts = 40001\n"
                 "input_tokens = lognormal(mean=650, cv=0.9)\noutput_tokens = uniform(1 4)");
    for (size_t i = 0; i < COUNT; i++) {
        gaps[i] = ticks_to_s(played.requests[i + 1].arrival - played.requests[i].arrival);
        inputs[i] = played.requests[i].input_tokens;
    }
    assert_near(gsl_stats_mean(gaps, 1, COUNT), 0.05, 0.03);
    assert_near(gsl_stats_sd(gaps, 1, COUNT), 0.1, 0.05);
    assert_near(gsl_stats_mean(inputs, 1, COUNT), 650, 0.02);
    assert_near(gsl_stats_sd(inputs, 1, COUNT), 585, 0.05);
    assert_near((double)played.output_tokens / COUNT, 2.5, 0.01);
}

Test(generator, lengths_depend_on_the_seed_and_not_on_the_load) {
    const int64_t tokens = PLAY(.settings = "request_rate = 1").input_tokens;
    cr_assert_eq(PLAY(.settings = "max_concurrency = 7", .service_s = 3).input_tokens, tokens);
    cr_assert_neq(PLAY(.options.seed = 2).input_tokens, tokens);
    cr_assert_neq(PLAY(.options.workload_index = 1).input_tokens, tokens);
}

Test(generator, only_drawn_lengths_are_clipped_to_the_model) {
    Played played = PLAY(.options.max_model_len = 1000);
    int64_t full = 0;
    for (size_t i = 0; i < played.count; i++) {
        cr_assert_leq(played.requests[i].input_tokens + played.requests[i].output_tokens, 1000);
        full += played.requests[i].input_tokens + played.requests[i].output_tokens == 1000;
    }
    cr_assert(played.counts.clipped > 400 && full - played.counts.clipped < 5);
    played = PLAY(.settings = "input_tokens = 2000", .options.max_model_len = 1000);
    cr_assert(played.input_tokens == 2000000 && played.counts.clipped == 0);
}

Test(generator, a_closed_loop_sends_on_each_reply_until_the_duration) {
    assert_rows(PLAY(.settings = FIXED "max_concurrency = 2\nduration = 6s", .service_s = 3),
                "0 5 2; 0 5 2; 3 5 2; 3 5 2");
    assert_rows(
        PLAY(.settings =
                 "input_tokens = 5\noutput_tokens = 8\nmax_concurrency = 4\nnum_prompts = 5",
             .service_s = 1, .options.stagger = true),
        "0 11 2; 0 9 4; 0 7 6; 0 5 8; 1 5 8");
}

Test(generator, a_change_of_load_acts_from_its_moment) {
    assert_rows(
        PLAY(.settings = EVEN "request_rate = 0.1\nnum_prompts = 4", .load = 5, .load_at_s = 15),
        "0 5 2; 10 5 2; 16 5 2; 18 5 2");
    assert_rows(PLAY(.settings = FIXED "max_concurrency = 1\nnum_prompts = 3", .service_s = 9,
                     .load = 3, .load_at_s = 1),
                "0 5 2; 1 5 2; 1 5 2");
    const Played played =
        PLAY(.settings = EVEN "request_rate = 1\nduration = 100\nburst_factor = 3\n"
                              "burst_at = 50\nburst_duration = 10",
             .load = 2);
    cr_assert_eq(arrivals_between(&played, 50, 60), 60);
}

Test(generator, a_higher_load_brings_forward_what_was_due_after_the_end) {
    assert_rows(PLAY(.settings = EVEN "request_rate = 0.01\nduration = 25", .service_s = 20,
                     .load = 10, .load_at_s = 10),
                "0 5 2; 19 5 2");
}

Test(generator, shapes_give_the_integral_of_their_rate) {
    Played played = PLAY(.settings = EVEN "request_rate = 10\nduration = 400\nburst_factor = 4\n"
                                          "burst_every = 100\nburst_duration = 10");
    cr_assert_eq(arrivals_between(&played, 0, 100), 1000);
    cr_assert_eq(arrivals_between(&played, 200, 210), 400);
    played = PLAY(.settings = EVEN "request_rate = 10\nduration = 400\nramp_factor = 3");
    assert_near(arrivals_between(&played, 0, 200), 3000, 0.001);
    assert_near((double)played.count, 8000, 0.001);
    played = PLAY(.settings = EVEN "request_rate = 0.1\nduration = 24h\ncycle_amplitude = 50%");
    assert_near((double)played.count, 8640, 0.001);
    assert_near(arrivals_between(&played, 6 * 3600, 18 * 3600), 4320 * (1 + 1 / M_PI), 0.001);
    played = PLAY(.settings = EVEN "request_rate = 0.1\nduration = 24h\ncycle_amplitude = 50%\n"
                                   "cycle_peak = 6h");
    assert_near(arrivals_between(&played, 0, 12 * 3600), 4320 * (1 + 1 / M_PI), 0.001);
}

Test(generator, a_session_grows_waits_and_shrinks) {
    const Played played =
        PLAY(.settings = "input_tokens = 100\noutput_tokens = 10\nturns = 4\nturn_tokens = 40\n"
                         "think_time = 2s\ncompact_at_tokens = 220\ncompact_to = 10%\n"
                         "max_concurrency = 1\nnum_prompts = 5",
             .service_s = 1);
    assert_rows(played, "0 100 10; 3 150 10; 6 200 10; 9 61 10; 10 100 10");
    const Request *turns = played.requests;
    cr_assert_eq(common_tokens(&turns[1], &turns[2]), 160);
    cr_assert_eq(common_tokens(&turns[2], &turns[3]), 0);
    cr_assert(turns[0].session == turns[3].session && turns[3].session != turns[4].session);
}

Test(generator, request_rate_counts_turns_and_the_agent_is_sequential) {
    cr_assert_eq(
        PLAY(.settings = EVEN "turns = 4\nthink_time = 0\nrequest_rate = 2\nduration = 100").count,
        200);
    const Played played =
        PLAY(.settings = "preset = agent", .service_s = 2, .options.max_model_len = 32768);
    for (size_t i = 1; i < played.count; i++) {
        cr_assert_geq(played.requests[i].arrival - played.requests[i - 1].arrival, 2 * TICKS_PER_S);
        cr_assert_leq(played.requests[i].input_tokens + played.requests[i].output_tokens, 32768);
    }
}

Test(generator, a_shared_prefix_is_part_of_the_prompt) {
    const Played played =
        PLAY(.settings = "input_tokens = 100\nshared_prefix_tokens = 60\nshared_prefix_groups = 4");
    int sharing = 0;
    for (size_t i = 0; i < played.count; i++)
        sharing += common_tokens(&played.requests[0], &played.requests[i]) == 60;
    assert_near(sharing, 250, 0.15);
    cr_assert_eq(played.input_tokens, 100000);
}

Test(generator, settings_that_cannot_work_are_refused_with_the_cure) {
    static const char *const cases[][2] = {
        {"request_rate = inf\nduration = 1s", "give num_prompts or max_concurrency"},
        {"request_rate = 1e-7", "past 500 days"},
        {"ramp_factor = 2", "give ramp_time or duration"},
        {"burst_factor = 2\nburst_every = 30s", "run together"},
        {"input_tokens = lognormal(650)", "like lognormal(mean=650 cv=0.9)"},
        {"input_tokens = unifrom(1 2)", "did you mean 'uniform'"},
        {"input_tokens = uniform(9 2)", "lesser end"},
        {"output_tokens = 0", "out of range"},
        {"window = 3h..2h", "no stretch of time"},
        {"trace_columns = inptu=a", "did you mean 'input'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(REFUSAL(.settings = cases[i][0]), cases[i][1]);
}

Test(generator, a_setting_without_effect_gets_a_note) {
    static const char *const cases[] = {"window = 1h..2h",
                                        "think_time = 1s",
                                        "cycle_period = 1h",
                                        "burst_at = 3s",
                                        "ramp_time = 3s",
                                        "shared_prefix_groups = 2",
                                        "loops = 2",
                                        "max_concurrency = 2\nburstiness = 2",
                                        "max_concurrency = 2\nspeedup = 2"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(PLAY(.settings = cases[i]).notes, "has no effect");
}

Test(generator, resolved_settings_read_back_the_same_and_without_notes) {
    for (size_t preset = 0; preset_names[preset]; preset++) {
        static Workload first, second;
        Notes notes = {0};
        Error error;
        fields_reset(workload_fields, &first);
        fields_reset(workload_fields, &second);
        first.preset = (Preset)preset;
        cr_assert(workload_resolve(&first, false, &notes, &error));
        for (const Field *field = workload_fields; field->name; field++) {
            Text text = {0};
            field_format(field, &first, &text);
            cr_assert(field_parse(field, text_chars(&text), &second, &error), "%s", error.message);
            text_free(&text);
        }
        cr_assert(workload_resolve(&second, false, &notes, &error));
        cr_assert(notes.count == 0 && first.input_tokens.kind && workload_is_random(&second));
        cr_assert_arr_eq(&first, &second, sizeof first);
    }
}

// Even arrivals 1,000.25 cycles apart: by the integral of 1 + cos, the second comes at the time
// where t + sin(2 pi t / 60) x 60 / (2 pi) = 60,015, which is 60,007.94 s.
Test(generator, a_gap_of_many_cycles_ends_where_the_integral_says) {
    const Played played = PLAY(.settings = "burstiness = inf\nrequest_rate = 1.66625010413e-5\n"
                                           "num_prompts = 2\ncycle_amplitude = 1\n"
                                           "cycle_period = 60s\ncycle_peak = 0");
    assert_near(ticks_to_s(played.requests[1].arrival) - 60000, 7.942, 0.001);
}
