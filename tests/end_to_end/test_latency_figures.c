// The report's latencies against those worked out from --requests-csv, by sorting.
#include "base/memory.h"
#include "tests/support/support.h"

#include <gsl/gsl_sort.h>
#include <stdlib.h>

enum { REQUESTS = 400 };

// Outputs are short, so that dividing by one token too many shows. Some have only one token.
static const json_t *run_with_requests_csv(void) {
    return shell_json("fleetwatt run --num-prompts %d --request-rate 30 --burstiness 0.3 "
                      "--max-num-seqs 4 --input-tokens 'lognormal(mean=600 cv=1.5)' "
                      "--output-tokens 'uniform(1 12)' --slo-ttft 150ms --slo-tpot 12ms "
                      "--requests-csv requests.csv --format json",
                      REQUESTS);
}

// Evaluates an awk expression for each row that meets a condition, and sorts the results. A column
// is written as cell["name"].
static size_t sorted_values(const char *condition, const char *expression, double *values) {
    const Outcome outcome =
        shell("awk -F, 'NR == 1 { split($0, names); next } { for (i in names) cell[names[i]] = $i }"
              " %s { printf \"%%.12g\\n\", %s }' requests.csv",
              condition, expression);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    size_t count = 0;
    for (const char *line = outcome.out; *line; line = strchr(line, '\n') + 1)
        values[count++] = strtod(line, NULL);
    gsl_sort(values, 1, count);
    return count;
}

// As NumPy does it by default.
static double percentile(const double *sorted, size_t count, double percent) {
    const double place = percent / 100 * (double)(count - 1), part = place - floor(place);
    return sorted[(size_t)floor(place)] * (1 - part) + sorted[(size_t)ceil(place)] * part;
}

static double reported(const json_t *report, const char *latency, const char *figure) {
    return number_at(report, keep(text_format("latency.%s_ms.%s", latency, figure)));
}

static void check_latency(const json_t *report, const char *name, const char *condition,
                          const char *seconds) {
    static const int percents[] = {50, 90, 95, 99};
    const double bucket_error = 0.004;
    double ms[REQUESTS], column[REQUESTS], sum = 0;
    const size_t count = sorted_values(condition, keep(text_format("1000 * (%s)", seconds)), ms);
    cr_assert_eq(sorted_values(condition, keep(text_format("cell[\"%s_ms\"]", name)), column),
                 count);
    for (size_t i = 0; i < count; i++) {
        cr_assert_float_eq(column[i], ms[i], 1e-4, "the column %s_ms", name);
        sum += ms[i];
    }
    assert_near(reported(report, name, "mean"), sum / (double)count, 1e-5);
    assert_near(reported(report, name, "max"), ms[count - 1], 1e-5);
    for (size_t i = 0; i < COUNT_OF(percents); i++)
        assert_near(reported(report, name, keep(text_format("p%d", percents[i]))),
                    percentile(ms, count, percents[i]), bucket_error);
    cr_assert_gt(percentile(ms, count, 99) / percentile(ms, count, 98), 1 + 2 * bucket_error,
                 "the tail of %s is too flat to tell one percentile from the next", name);
}

#define TTFT "(cell[\"first_token_s\"] - cell[\"arrival_s\"])"
#define TPOT "(cell[\"finish_s\"] - cell[\"first_token_s\"]) / (cell[\"output_tokens\"] - 1)"

Test(latency_figures, means_and_percentiles_are_those_of_the_sorted_requests) {
    const json_t *report = run_with_requests_csv();
    check_latency(report, "ttft", "1", TTFT);
    check_latency(report, "e2e", "1", "cell[\"finish_s\"] - cell[\"arrival_s\"]");
    check_latency(report, "queue", "1", "cell[\"queue_ms\"] / 1000");
    check_latency(report, "tpot", "cell[\"output_tokens\"] > 1", TPOT);
}

Test(latency_figures, goodput_counts_the_requests_within_every_limit) {
    const json_t *report = run_with_requests_csv();
    double ends_s[REQUESTS];
    const double good = (double)sorted_values(
        TTFT " <= 0.15 && (cell[\"output_tokens\"] == 1 || " TPOT " <= 0.012)", "1", ends_s);
    cr_assert(good > 0.1 * REQUESTS && good < 0.9 * REQUESTS, "%g are good", good);
    sorted_values("1", "cell[\"finish_s\"]", ends_s);
    assert_near(number_at(report, "slo.attainment"), good / REQUESTS, 1e-9);
    assert_near(number_at(report, "throughput.goodput_per_s"), good / ends_s[REQUESTS - 1], 1e-6);
}
