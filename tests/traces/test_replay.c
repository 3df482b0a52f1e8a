#include "base/random.h"
#include "tests/traces/play.h"
#include "traces/flow/order.h"
#include "traces/read/sorted_spool.h"

#include <stdlib.h>

#define HEADER "arrival_s,input_tokens,output_tokens\n"
#define TRACE(rows) .trace = scratch_file("t.csv", HEADER rows)

Test(replay, disorder_is_sorted_with_a_note_and_ties_keep_their_order) {
    const Played played = PLAY(TRACE("5,1,1\n1,2,1\n3,3,1\n-1,4,1\n1,5,1\n"));
    assert_rows(played, "0 4 1; 2 2 1; 2 5 1; 4 3 1; 6 1 1");
    assert_contains(played.notes, "4 rows are out of order");
    cr_assert_not(played.sorted_first);
}

Test(replay, the_clock_starts_at_the_first_arrival_and_keeps_every_digit) {
    const Played played = PLAY(TRACE("1790000000,1,1\n1790000001.000000001,1,1\n"));
    cr_assert_eq(played.requests[0].arrival, 0);
    cr_assert_eq(played.requests[1].arrival, TICKS_PER_S + 100);
    cr_assert_str_empty(played.notes);
}

Test(replay, rows_without_tokens_are_skipped_and_counted) {
    const Played played = PLAY(TRACE("0,100,0\n1,100,1\n2,0,0\n3,100,10\n"));
    assert_rows(played, "0 100 1; 2 100 10");
    cr_assert_eq(played.counts.skipped, 2);
}

Test(replay, a_trace_without_requests_is_refused) {
    assert_contains(REFUSAL(TRACE("")), "no requests");
    assert_contains(REFUSAL(TRACE("0,5,0\n")), "every row failed");
    assert_contains(REFUSAL(.trace = scratch_file("e.csv", "")), "e.csv: the file is empty");
    assert_contains(REFUSAL(.trace = scratch_path("absent.csv")), "No such file");
    assert_contains(REFUSAL(TRACE("0,1,1\n9,1,1\n"), .settings = "window = 1h..2h"), "at 9.00 s");
}

// Two servers' logs, one after the other: even seconds, then odd.
static const char *two_logs(int rows_each) {
    Text text = {0};
    text_add(&text, HEADER);
    for (int i = 0; i < 2 * rows_each; i++) {
        const int second = 2 * (i % rows_each) + i / rows_each;
        text_add(&text, "%d,%d,1\n", second, second + 1);
    }
    const char *path = scratch_file("two.csv", text_chars(&text));
    text_free(&text);
    return path;
}

Test(replay, disorder_beyond_the_buffer_is_found_however_the_run_ends) {
    const char *path = two_logs(3 * REORDER_ROWS);
    const char *const endings[] = {"", "num_prompts = 10", "duration = 10s", "window = 0..10s"};
    for (size_t i = 0; i < 4; i++) {
        const Played played = PLAY(.trace = path, .settings = endings[i]);
        cr_assert(played.sorted_first);
        cr_assert_eq(played.count, i ? 10 : 6 * REORDER_ROWS);
        for (size_t k = 0; k < played.count; k++)
            cr_assert_eq(played.requests[k].input_tokens, (int)k + 1);
    }
}

Test(replay, the_spool_sorts_stably_across_runs_and_keeps_prefixes) {
    enum { ROWS = 3000 };
    SortedSpool *spool = sorted_spool_new(5000);
    Error error;
    for (int i = 0; i < ROWS; i++) {
        const TraceRow row = {.time = (Ticks)(random_mix((uint64_t)i) % 100),
                              .input_tokens = i,
                              .prefix = prefix_add(NULL, (uint64_t)i, i % 3)};
        cr_assert(sorted_spool_add(spool, &row, &error));
    }
    TraceRow last = {.time = -1}, row;
    int count = 0;
    for (; sorted_spool_next(spool, &row, &error) == READ_OK; last = row, count++) {
        cr_assert(row.time > last.time ||
                  (row.time == last.time && row.input_tokens > last.input_tokens));
        cr_assert(row.input_tokens % 3 ? row.prefix->spans[0].id == (uint64_t)row.input_tokens
                                       : !row.prefix);
        free(row.prefix);
    }
    cr_assert_eq(count, ROWS);
    sorted_spool_free(spool);
}

#define FIVE TRACE("100,1,1\n110,2,1\n120,3,1\n121,4,0\n122,5,1\n140,6,1\n")

Test(replay, a_window_counts_from_the_first_arrival_and_leaves_out_its_end) {
    const Played played = PLAY(FIVE, .settings = "window = 15s..40s");
    assert_rows(played, "0 3 1; 2 5 1");
    cr_assert_eq(played.counts.skipped, 1);
    cr_assert_eq(PLAY(FIVE, .settings = "window = ..15s").counts.skipped, 0);
    assert_rows(PLAY(FIVE, .settings = "window = 21s.."), "0 5 1; 18 6 1");
}

Test(replay, the_busiest_window_holds_the_most_requests) {
    const Played played = PLAY(FIVE, .settings = "window = busiest:15s");
    assert_rows(played, "0 2 1; 10 3 1; 12 5 1");
    assert_contains(played.notes, "10s..25s");
}

Test(replay, speedup_duration_and_count_cut_as_stated) {
    assert_rows(PLAY(FIVE, .settings = "speedup = 4\nduration = 5.5s"), "0 1 1; 2.5 2 1; 5 3 1");
    assert_rows(PLAY(FIVE, .settings = "num_prompts = 2"), "0 1 1; 10 2 1");
    assert_contains(PLAY(FIVE, .settings = "num_prompts = 9").notes, "ends after 5 requests");
}

Test(replay, a_load_from_time_zero_is_a_speedup) {
    const char *const settings[] = {"", "window = 15s..", "window = busiest:15s",
                                    "loops = 3\nduration = 1min"};
    for (size_t i = 0; i < 4; i++) {
        char sped_up[100], expected[500];
        snprintf(sped_up, sizeof sped_up, "%s\nspeedup = 1.37", settings[i]);
        const Played reference = PLAY(FIVE, .settings = sped_up);
        snprintf(expected, sizeof expected, "%s", played_rows(&reference));
        assert_rows(PLAY(FIVE, .settings = settings[i], .load = 1.37), expected);
    }
}

Test(replay, a_trace_that_was_cut_by_its_duration_goes_on_under_a_higher_load) {
    enum { ROWS = 3 * REORDER_ROWS };
    Text text = {0};
    text_add(&text, HEADER);
    for (int i = 0; i < ROWS; i++)
        text_add(&text, "%d,%d,1\n", 100 * i, i + 1);
    const Played played =
        PLAY(.trace = scratch_file("t.csv", text_chars(&text)), .settings = "duration = 10s",
             .service_s = 5, .load = 1e6, .load_at_s = 1);
    text_free(&text);
    cr_assert(played.count == ROWS && played.input_tokens == ROWS * (ROWS + 1) / 2);
}

Test(replay, loops_follow_after_one_mean_gap) {
    assert_rows(PLAY(TRACE("0,1,1\n1,2,1\n4,3,1\n"), .settings = "loops = 2"),
                "0 1 1; 1 2 1; 4 3 1; 6 1 1; 7 2 1; 10 3 1");
    cr_assert_eq(PLAY(TRACE("0,1,1\n1,2,1\n"), .settings = "loops = inf\nduration = 1min").count,
                 60);
    assert_contains(REFUSAL(TRACE("0,1,1\n"), .settings = "loops = inf"), "never ends");
    assert_contains(REFUSAL(TRACE("0,1,1\n"), .settings = "loops = inf\nduration = 1s"), "at once");
}

Test(replay, clumps_get_a_warning_and_spread_evenly_in_file_order) {
    enum { ROWS = 4000, CLUMP = 20 };
    Text text = {0};
    text_add(&text, HEADER);
    for (int i = 0; i < ROWS; i++)
        text_add(&text, "%d,%d,1\n", i / CLUMP * 3, i + 1);
    const char *path = scratch_file("clumps.csv", text_chars(&text));
    text_free(&text);
    assert_contains(PLAY(.trace = path).notes, "spread_ties = 3s");
    const Played played = PLAY(.trace = path, .settings = "spread_ties = 2s");
    cr_assert_str_empty(played.notes);
    cr_assert_eq(played.count, ROWS);
    double total_s = 0;
    for (int i = 0; i < ROWS; i++) {
        const int logged_s = i / CLUMP * 3;
        const double delay_s = ticks_to_s(played.requests[i].arrival) - logged_s;
        cr_assert(delay_s >= 0 && delay_s <= 2 && played.requests[i].input_tokens == i + 1);
        total_s += delay_s;
    }
    assert_near(total_s / ROWS, (CLUMP - 1.0) / CLUMP, 0.03);
}

Test(replay, a_closed_loop_holds_a_traces_requests_until_a_slot_frees) {
    assert_rows(PLAY(TRACE("0,1,1\n1,2,1\n2,3,1\n30,4,1\n"), .settings = "max_concurrency = 2",
                     .service_s = 10),
                "0 1 1; 1 2 1; 10 3 1; 30 4 1");
}

Test(replay, tenants_of_one_file_keep_one_clock) {
    const char *path =
        scratch_file("t.csv", "arrival_s,input_tokens,output_tokens,tenant,priority\n"
                              "5,1,1,a,low\n7,2,1,b,\n8,3,0,a,\n9,4,1,b,high\n");
    assert_contains(PLAY(.trace = path).notes, "tenants (a, b) run as one workload");
    const Played played = PLAY(.trace = path, .settings = "trace_tenant = b\npriority = low");
    assert_rows(played, "2 2 1; 4 4 1");
    cr_assert_eq(played.counts.skipped, 0);
    cr_assert(played.requests[0].priority == PRIORITY_LOW &&
              played.requests[1].priority == PRIORITY_HIGH);
    assert_contains(REFUSAL(.trace = path, .settings = "trace_tenant = c"), "tenant 'c'");
    assert_contains(REFUSAL(TRACE("0,1,1\n"), .settings = "trace_tenant = c"), "no tenant column");
}

Test(replay, a_session_that_shrinks_reuses_no_more_than_its_input) {
    const Played played =
        PLAY(.trace = scratch_file(
                 "t.csv", "arrival_s,input_tokens,output_tokens,session\n"
                          "0,50000,10,a\n1,90000,10,a\n2,12000,10,a\n3,15000,10,a\n4,9,9,b\n"));
    const Request *turns = played.requests;
    cr_assert_eq(played.input_tokens, 167009);
    cr_assert_eq(common_tokens(&turns[0], &turns[1]), 50010);
    cr_assert_eq(common_tokens(&turns[1], &turns[2]), 12000);
    cr_assert_eq(common_tokens(&turns[3], &turns[4]), 0);
}

Test(replay, a_turn_with_a_think_time_waits_for_the_reply_before_it) {
    const char *path =
        scratch_file("t.csv", "arrival_s,input_tokens,output_tokens,session,think_s\n"
                              "0,1,1,a,\n3,2,1,b,\n4,3,1,a,2\n,4,1,a,0.5\n");
    assert_rows(PLAY(.trace = path, .service_s = 10), "0 1 1; 3 2 1; 12 3 1; 22.5 4 1");
    assert_rows(PLAY(.trace = path, .service_s = 10, .settings = "max_concurrency = 1"),
                "0 1 1; 12 3 1; 22.5 4 1; 32.5 2 1");
    assert_rows(PLAY(.trace = path, .service_s = 10, .settings = "duration = 20s"),
                "0 1 1; 3 2 1; 12 3 1");
}
