#include "base/input.h"
#include "base/memory.h"
#include "tests/support/support.h"
#include "traces/metrics/rebuild.h"
#include "traces/power/measure.h"

#include <stdlib.h>

enum { START_S = 1772366400 };

static ServerMetrics metrics;
static MetricsOptions options;
static MetricsFile files[8];
static size_t file_count;
static Error error;

static void add_file(const char *name, const char *content) {
    files[file_count++] = (MetricsFile){scratch_file(name, content), NO_SPOOL};
}

// A series with a sample every 10 s from step `first`, each `times` as large; "-" leaves one out.
static const char *series(const char *name, const char *labels, int first, const char *values,
                          double times) {
    Text text = {0};
    text_add(&text, "{\"metric\":{\"__name__\":\"%s\",%s},\"values\":[", name, labels);
    char *rest = keep(memory_copy_text(values));
    for (int step = first; rest; step++) {
        const char *value = strsep(&rest, " ");
        if (!text_equal(value, "-"))
            text_add(&text, "%s[%d,\"%.15g\"]", text_ends_with(text.chars, "[") ? "" : ",",
                     START_S + 10 * step, times * strtod(value, NULL));
    }
    text_add(&text, "]}");
    return keep(text_take(&text));
}

// A server whose requests all have 100 tokens in and 10 out.
static const char *server(const char *labels, int first, const char *counts) {
    return keep(text_format("%s,%s,%s",
                            series("vllm:request_success_total", labels, first, counts, 1),
                            series("vllm:prompt_tokens_total", labels, first, counts, 100),
                            series("vllm:generation_tokens_total", labels, first, counts, 10)));
}
#define POD(name) "\"model_name\":\"m\",\"pod\":\"" name "\""

static void add_query(const char *result) {
    add_file(keep(text_format("query%zu.json", file_count)),
             keep(text_format(
                 "{\"status\":\"success\",\"data\":{\"resultType\":\"matrix\",\"result\":[%s]}}",
                 result)));
}

static const char *column_text(const Column *column) {
    Text text = {0};
    for (int64_t step = 0; step < metrics.steps; step++)
        text_add(&text, "%s%g", step ? " " : "", column_at(column, step));
    return keep(text_take(&text));
}

// Reads the files given so far. Gives the first model's requests in each step, or the error.
static const char *counts(void) {
    server_metrics_free(&metrics);
    const bool ok = server_metrics_read(files, file_count, &options, &metrics, &error);
    file_count = 0;
    return ok ? column_text(&metrics.models[0]->of[metrics.models[0]->requests]) : error.message;
}

static const char *counts_of(const char *values) {
    add_query(server(POD("a"), 0, values));
    return counts();
}

Test(server_metrics, a_counter_that_falls_has_restarted_unless_it_goes_on) {
    cr_expect_str_eq(counts_of("900 905 912 3 7"), "5 7 3 4");
    cr_expect_eq(metrics.restarts, 1);
    cr_expect_str_eq(counts_of("0 6 2 9 12"), "6 2 7 3"); // soon after its start
    cr_expect_str_eq(counts_of("900 905 0 913 915"), "5 4 4 2");
    cr_expect_str_eq(counts_of("900 905 0 0 911 915"), "5 2 2 2 4");
    cr_expect_str_eq(counts_of("900 905 880 913 915"), "5 4 4 2");
    cr_expect_eq(metrics.restarts, 0);
    assert_contains(metrics.notes.items[0], "dipped and then recovered: 1");
}

Test(server_metrics, a_gap_is_spread_unless_the_server_was_down) {
    cr_expect_str_eq(counts_of("50 52 55 - - NaN 63 64"), "2 3 2 2 2 2 1");
    cr_expect_str_eq(column_text(&metrics.models[0]->of[GAP_SECONDS]), "0 0 10 10 10 10 0");
    cr_expect_str_eq(counts_of("50 52 55 - - - 4 6"), "2 3 0 0 0 4 2");
    cr_expect_str_eq(column_text(&metrics.models[0]->of[SERVER_SECONDS]), "10 10 0 0 0 10 10");
}

Test(server_metrics, pieces_may_overlap_repeat_and_come_in_any_order) {
    static const struct {
        int first;
        const char *values;
    } pieces[] = {{0, "10 11 13 16"}, {2, "13 16 20 25"}, {6, "2 9 17"}};
    static const char *const orders[] = {"012", "210", "021", "1201", "2002112"};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        for (const char *at = orders[i]; *at; at++)
            add_query(server(POD("a"), pieces[*at - '0'].first, pieces[*at - '0'].values));
        cr_expect_str_eq(counts(), "1 2 3 4 5 2 7 8", "%s", orders[i]);
    }
}

Test(server_metrics, only_a_new_pod_counts_from_zero) {
    add_query(server(POD("leaves"), 0, "100 101 102"));
    add_query(server(POD("new"), 2, "20 40 60"));
    add_query(server(POD("was-unseen"), 3, "90000 90300"));
    cr_expect_str_eq(counts(), "1 21 20 320");
    cr_expect_str_eq(column_text(&metrics.models[0]->of[SERVER_SECONDS]), "10 20 10 20");
}

Test(server_metrics, copies_of_a_server_count_once_and_its_parts_add_up) {
    add_query(server(POD("a") ",\"job\":\"x\",\"engine\":\"0\"", 0, "0 1 2"));
    add_query(server(POD("a") ",\"job\":\"y\",\"engine\":\"0\"", 0, "0 1 2"));
    add_query(server(POD("a") ",\"engine\":\"1\",\"tp_rank\":\"0\"", 0, "0 10 20"));
    add_query(server(POD("a") ",\"engine\":\"1\",\"tp_rank\":\"1\"", 0, "0 10 20"));
    add_query(series("vllm:request_success_total",
                     POD("a") ",\"engine\":\"1\",\"finished_reason\":\"length\"", 2, "3", 1));
    add_query(server(POD("a-prefill"), 0, "0 500 900"));
    add_query(server("\"model_name\":\"other\",\"pod\":\"b\"", 0, "0 7 7"));
    cr_expect_str_eq(counts(), "11 14");
    cr_expect_eq(metrics.models[0]->ranks, 2);
    cr_expect_str_eq(column_text(&metrics.models[0]->of[SERVER_SECONDS]), "10 10");
    cr_expect_str_eq(column_text(&metrics.models[1]->of[FINISHED]), "7 0");
}

Test(server_metrics, a_step_shorter_than_the_scrapes_makes_no_false_bursts) {
    cr_expect_str_eq(counts_of("0 0 8 8 16 16 24 24 32 32 40 40 48 48 56 56 64"),
                     "4 4 4 4 4 4 4 4 4 4 4 4 4 4 4 4");
}

Test(server_metrics, what_went_through_rate_or_sum_is_read_or_refused_by_name) {
    add_query("{\"metric\":{\"pod\":\"a\"},\"values\":[[1,\"2\"]]}");
    assert_contains(counts(), "has no name, as after rate()");
    assert_contains(counts_of("1.5 1.75 1.25"), "through rate()");
    assert_contains(counts_of("2.5 2.5 2.5"), "through rate()");
    assert_contains(counts_of("5 2 6 1 7 3 8 2 9 4 8 1 7 2"), "load balancer");
    add_query(series("pod:vllm_tokens:rate5m", POD("a"), 0, "1 2", 1));
    assert_contains(counts(), "only the likes of pod:vllm_tokens:rate5m");
    add_query(series("vllm:request_prompt_tokens_bucket", POD("a"), 0, "1 2", 1));
    assert_contains(counts(), "as after sum()");
    add_query(series("vllm:request_success_total", POD("a"), 0, "1 2", 1));
    assert_contains(counts(), "no count of prompt tokens");
    add_file("e.json",
             "{\"status\":\"error\",\"errorType\":\"bad_data\",\"error\":\"11,000 points\"}");
    assert_contains(counts(), "e.json:1: Prometheus refused this query: 11,000 points");
    add_query(server("\"model_name\":\"m\"", 0, "9000 9010 5000 5010 5020"));
    cr_expect_str_eq(counts(), "10 0 10 10");
    assert_contains(metrics.notes.items[0], "a sum over servers fell");
}

static const char *scrape(const char *before, int count, const char *stamp) {
    return keep(text_format("%s# TYPE sglang:num_requests_total counter\n"
                            "sglang:num_requests_total{model_name=\"m\"} %d.0%s\n"
                            "sglang:prompt_tokens_total{model_name=\"m\"} %de+02%s\n"
                            "sglang:generation_tokens_total{model_name=\"m\"} %d0%s\n",
                            before, count, stamp, count, stamp, count, stamp));
}

static const char *joined(const char *a, const char *b, const char *c) {
    return keep(text_format("%s%s%s", a, b, c));
}

Test(server_metrics, a_scrapes_time_may_be_on_its_lines_before_it_or_in_its_name) {
    static const char *const ways[][6] = {
        {"", "", "", " 1772366400000", " 1772366410000", " 1772366420000"},
        {"", "", "", " 1772366400", " 1772366410.0", " 1772366420"},
        {"Sun Mar  1 12:00:00 UTC 2026\n", "# Sun Mar 01 12:00:10 UTC 2026\n",
         "Sun, 01 Mar 2026 12:00:20 +0000\n", "", "", ""},
        {"# 1772366400\n", "# 1772366410\n", "# 1772366420\n", "", "", ""},
        {"== 2026-03-01T13:00:00+01:00\n", "== 2026-03-01T12:00:10Z\n", "2026-03-01 12:00:20\n", "",
         "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        add_file("s", joined(scrape(ways[i][0], 5, ways[i][3]), scrape(ways[i][1], 7, ways[i][4]),
                             scrape(ways[i][2], 10, ways[i][5])));
        cr_expect_str_eq(counts(), "2 3", "way %zu", i);
        cr_expect(metrics.start_s == START_S && metrics.step_s == 10, "way %zu", i);
    }
    add_file("pod1-20260301T120010.txt", scrape("", 7, ""));
    add_file("pod1-20260301T120000.txt", scrape("", 5, ""));
    add_file("pod2-1772366400.txt", scrape("", 100, ""));
    add_file("pod2-1772366410.txt", scrape("", 130, ""));
    cr_expect_str_eq(counts(), "32");
}

Test(server_metrics, scrapes_without_times_need_an_interval) {
    const char *three = joined(scrape("", 5, ""), scrape("", 7, ""), scrape("", 10, ""));
    add_file("s", three);
    assert_contains(counts(), "s:6: a second scrape begins here");
    add_file("s", joined(scrape("", 5, " 1000"), scrape("", 70, " 1000"), ""));
    assert_contains(counts(), "two values at one time");
    add_file("s", scrape("", 5, ""));
    cr_expect(text_equal(counts(), "5") && metrics.is_snapshot);
    options.interval_s = 30;
    add_file("s1", three);
    add_file("s2", scrape("", 14, ""));
    cr_expect_str_eq(counts(), "2 3 4");
}

Test(server_metrics, each_gpu_goes_to_its_pods_model_once) {
    const char *power = "DCGM_FI_DEV_POWER_USAGE";
    add_query(server(POD("a"), 0, "0 1 2"));
    add_query(series(
        power, "\"UUID\":\"GPU-1\",\"GPU_I_ID\":\"1\",\"exported_pod\":\"a\",\"pod\":\"dcgm\"", 0,
        "200 200 200", 1));
    add_query(series(
        power, "\"UUID\":\"GPU-1\",\"GPU_I_ID\":\"2\",\"exported_pod\":\"a\",\"pod\":\"dcgm\"", 0,
        "200 200 200", 1));
    add_query(series(power, "\"UUID\":\"GPU-2\",\"pod\":\"training\"", 0, "700 700 700", 1));
    counts();
    PowerMeasure total;
    cr_assert(power_measure_log(&metrics.models[0]->power, 0, INFINITY, &total, NULL, &error));
    assert_near(total.energy_j, 200 * 20, 1e-9);
}

Test(server_metrics, series_whose_labels_differ_by_a_digit_stay_apart) {
    enum { GPUS = 40 };
    Text all = {0};
    text_add(&all, "%s", server(POD("a"), 0, "0 1 2"));
    for (int i = 0; i < GPUS; i++) {
        const char *labels = keep(text_format("\"UUID\":\"GPU-%d\",\"pod\":\"chat-%d\"", i, i));
        text_add(&all, ",%s", series("DCGM_FI_DEV_POWER_USAGE", labels, 0, "200 200 200", 1));
        text_add(&all, ",%s",
                 series("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", labels, 0, "1 3 5", 1e6));
    }
    add_query(keep(text_take(&all)));
    counts();
    cr_assert_eq(metrics.models[0]->power.device_count, GPUS);
    cr_assert_eq(metrics.notes.count, 0);
}

// Draws requests, reduces them to histograms by plain counting, and compares step by step.
Test(server_metrics, rebuilt_requests_keep_each_steps_counts_sums_and_hits) {
    enum { STEPS = 40, EDGES = 6, LONGEST = 1500 };
    static const double edges[EDGES] = {1, 10, 100, 200, 1000, INFINITY};
    static const char *const names[] = {"request_prompt_tokens", "request_generation_tokens"};
    int64_t totals[STEPS + 1][2][EDGES + 2] = {0}; // buckets, the sum, and hits
    Text text = {0};
    for (uint64_t step = 0, draw = 1; step <= STEPS; step++) {
        for (uint64_t left = step ? random_mix(step) % 30 : 0; left > 0; left--) {
            const int64_t lengths[] = {1 + (int64_t)(random_mix(draw) % 1200),
                                       1 + (int64_t)(random_mix(draw + 1) % 300)};
            draw += 2;
            totals[step][0][EDGES + 1] += lengths[0] / 3;
            for (int side = 0; side < 2; side++)
                for (int i = 0; i <= EDGES; i++)
                    totals[step][side][i] +=
                        i < EDGES ? (double)lengths[side] <= edges[i] : lengths[side];
        }
        text_add(&text, "# %d\n", START_S + 15 * (int)step);
        for (int side = 0; side < 2; side++) {
            const int64_t *now = totals[step][side];
            for (int i = 0; i < EDGES; i++)
                text_add(&text, "vllm:%s_bucket{le=\"%g\"} %ld\n", names[side], edges[i], now[i]);
            text_add(&text, "vllm:%s_count %ld\nvllm:%s_sum %ld\n", names[side], now[EDGES - 1],
                     names[side], now[EDGES]);
        }
        text_add(&text, "vllm:prompt_tokens_cached_total %ld\n", totals[step][0][EDGES + 1]);
        if (step < STEPS)
            memcpy(totals[step + 1], totals[step], sizeof totals[step]);
    }
    add_file("s", keep(text_take(&text)));
    counts();
    Rebuilder rebuilder;
    cr_assert(rebuilder_start(&rebuilder, &metrics, 0, LONGEST, 1, &error), "%s", error.message);
    int64_t rebuilt[2][EDGES + 2] = {0};
    for (int step = 0; step < STEPS; step++) {
        rebuilder_step(&rebuilder, step);
        for (const RebuiltRequest *each = rebuilder.requests;
             each != rebuilder.requests + rebuilder.count; each++) {
            const int64_t lengths[] = {each->input_tokens, each->output_tokens};
            cr_assert(lengths[0] + lengths[1] <= LONGEST && each->cached_tokens < lengths[0]);
            rebuilt[0][EDGES + 1] += each->cached_tokens;
            for (int side = 0; side < 2; side++)
                for (int i = 0; i <= EDGES; i++)
                    rebuilt[side][i] +=
                        i < EDGES ? (double)lengths[side] <= edges[i] : lengths[side];
        }
        cr_assert(memcmp(rebuilt, totals[step + 1], sizeof rebuilt) == 0, "step %d", step);
    }
    rebuilder_free(&rebuilder);
}

Test(server_metrics, a_span_past_the_limit_is_refused) {
    add_query(server(POD("a"), 0, "1 2 3"));
    add_query(server(POD("a"), 2000000, "4 5"));
    assert_contains(counts(), "over 1,000,000 steps");
}

Test(server_metrics, labels_added_on_the_way_neither_double_a_server_nor_hide_one) {
    static const struct {
        const char *first, *second, *counts;
        bool is_doubted;
    } cases[] = {
#define LABEL(name, value) ",\"" name "\":\"" value "\""
        {LABEL("replica", "0"), LABEL("replica", "1"), "5", false},
        {LABEL("exported_pod", "x"), LABEL("exported_pod", "y"), "10", false},
        {LABEL("namespace", "x"), LABEL("namespace", "y"), "10", false},
        {LABEL("app", "x"), LABEL("app", "chunked-prefill"), "10", true},
#define SCRAPED(job, address) LABEL("job", job) LABEL("instance", address)
        {SCRAPED("x", "a:8000"), SCRAPED("y", "a:15020"), "5", true},
        {SCRAPED("x", "a:8000"), SCRAPED("y", "a:8000"), "5", false},
        {SCRAPED("x", "a:8000"), SCRAPED("x", "a:8001"), "10", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        add_query(server(keep(text_format(POD("a") "%s", cases[i].first)), 0, "100 105"));
        add_query(server(keep(text_format(POD("a") "%s", cases[i].second)), 0, "100 105"));
        cr_expect_str_eq(counts(), cases[i].counts, "%s", cases[i].second);
        cr_expect_eq(metrics.notes.count, cases[i].is_doubted, "%s", cases[i].second);
    }
}

Test(server_metrics, power_may_come_from_other_exporters) {
    add_query(server(POD("a"), 0, "100 105"));
    add_query(
        series("gpu_power_usage", "\"gpu_id\":\"0\",\"card_model\":\"MI300X\"", 0, "300 500", 1));
    counts();
    cr_assert_eq(metrics.models[0]->power.device_count, 1);
    assert_near(power_measure_device(metrics.models[0]->power.devices, 0, INFINITY).energy_j, 4000,
                1e-9);
    cr_expect_str_eq(metrics.cards.items[0], "MI300X");
}
