// A range query or scrapes, through to the requests that are rebuilt from them. An option
// `interval` gives the time between scrapes.
#include "tests/fuzz/harness.h"

#include "base/input.h"
#include "traces/metrics/rebuild.h"

static void check_requests(const ServerMetrics *metrics, size_t model) {
    const ModelTraffic *traffic = metrics->models[model];
    const double counted = column_sum(&traffic->of[traffic->requests], 0, metrics->steps);
    if (counted > 1e4 || metrics->steps > 10000)
        return;
    Rebuilder rebuilder;
    Error error = {0};
    double rebuilt = 0;
    const bool ok =
        fuzz_check(rebuilder_start(&rebuilder, metrics, model, 4096, 1, &error), &error);
    for (int64_t step = 0; ok && step < metrics->steps; step++) {
        rebuilder_step(&rebuilder, step);
        for (size_t i = 0; i < rebuilder.count; i++, rebuilt++) {
            const RebuiltRequest *each = &rebuilder.requests[i];
            REQUIRE(each->share >= 0 && each->share < 1 && each->output_tokens >= 1 &&
                        each->cached_tokens >= 0 && each->cached_tokens < each->input_tokens,
                    "request %zu of step %d", i, (int)step);
        }
    }
    REQUIRE(!ok || (rebuilt > counted - 1.01 && rebuilt < counted + 1.01), "%g of %g", rebuilt,
            counted);
    rebuilder_free(&rebuilder);
}

void fuzz_one(const FuzzInput *input) {
    const MetricsFile file = {fuzz_file("metrics", input->bytes, input->size), NO_SPOOL};
    const MetricsOptions options = {.interval_s = fuzz_option(input, "interval") ? 15 : 0};
    ServerMetrics metrics;
    Error error = {0};
    if (fuzz_check(server_metrics_read(&file, 1, &options, &metrics, &error), &error))
        for (size_t i = 0; i < metrics.model_count; i++)
            check_requests(&metrics, i);
    server_metrics_free(&metrics);
}
