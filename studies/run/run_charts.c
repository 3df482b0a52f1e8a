// What a run's page shows beyond its text report.
#include "studies/run/run_document.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static Chart *add_chart(Document *document, ChartKind kind, const char *title, const char *x_label,
                        const char *y_label) {
    Block *block = document_add_chart(document, kind, title, x_label, y_label);
    block->is_page_only = true;
    block->chart.y.has_zero = true;
    return &block->chart;
}

static void add_power(const Timeline *timeline, Document *document) {
    double span_s = 0, highest_w = 0;
    const TimelineBucket *first = timeline->buckets, *end = first + timeline->count;
    for (const TimelineBucket *bucket = first; bucket < end; bucket++) {
        span_s += bucket->seconds;
        highest_w = fmax(highest_w, bucket->node_j / bucket->seconds);
    }
    const double unit_w = highest_w < 1e4 ? 1 : 1e3;
    char *title = text_format("Power over time: the whole fleet, in means over %s",
                              quantity_rounded(first->seconds, UNIT_SECONDS).chars);
    Chart *chart =
        add_chart(document, CHART_LINES, title, "", unit_w > 1 ? "Power (kW)" : "Power (W)");
    free(title);
    const double unit_s = axis_set_time(&chart->x, span_s);
    chart->x.has_zero = true;
    for (int is_gpu = 0; is_gpu < 2; is_gpu++) {
        Series *series = chart_add_series(chart, is_gpu ? "GPUs" : "Nodes");
        double start_s = 0;
        for (const TimelineBucket *bucket = first; bucket < end; start_s += bucket++->seconds)
            series_add(series, (start_s + bucket->seconds / 2) / unit_s,
                       (is_gpu ? bucket->gpu_j : bucket->node_j) / bucket->seconds / unit_w);
    }
}

static void add_split(const double *of, Document *document) {
    const double tokens_per_j = of[METRIC_FACILITY_J_PER_TOKEN] / of[METRIC_FACILITY_J];
    if (!isfinite(tokens_per_j))
        return;
    Series *series = chart_add_series(
        add_chart(document, CHART_BARS, "Where a token's energy goes", "", "Energy (J/token)"),
        "Energy");
    series_fill_split(series, of, tokens_per_j);
}

static double limit_s(const Slo *slo, Latency latency) {
    return latency == LATENCY_TTFT   ? slo->ttft_s
           : latency == LATENCY_TPOT ? slo->tpot_s
                                     : slo->e2e_s;
}

static void add_limits(const SimConfig *config, Latency latency, Chart *chart) {
    for (size_t i = 0; i < config->tenant_count; i++) {
        const double seconds = limit_s(&config->tenants[i].slo, latency);
        bool is_new = isfinite(seconds);
        for (size_t earlier = 0; earlier < i; earlier++)
            is_new &= limit_s(&config->tenants[earlier].slo, latency) != seconds;
        char *label = text_format("SLO %s", quantity_rounded(seconds, UNIT_SECONDS).chars);
        if (is_new)
            chart_add_rule(chart, true, 1e3 * seconds, label);
        free(label);
    }
}

static void add_distribution(const Run *run, Latency latency, const char *title, const char *axis,
                             Document *document) {
    const Histogram *histogram = &run->results.requests->latencies[latency];
    if (!histogram->count)
        return;
    Chart *chart = add_chart(document, CHART_LINES, title, axis, "Requests within it (%)");
    Series *series = chart_add_series(chart, axis);
    // Whole percentiles, and then tenths through the tail.
    for (int thousandths = 0; thousandths <= 1000; thousandths += thousandths < 990 ? 10 : 1) {
        double seconds = 0;
        histogram_quantiles_s(histogram, &(double){thousandths / 1e3}, 1, &seconds);
        Point *point = series_add(series, 1e3 * seconds, thousandths / 10.0);
        point->is_marked = thousandths == 500 || thousandths == 990;
        if (point->is_marked)
            point_label(point, "p%d %s", thousandths / 10,
                        quantity_rounded(seconds, UNIT_SECONDS).chars);
    }
    chart->x.is_log = histogram->least > 0;
    add_limits(&run->config, latency, chart);
}

void run_add_charts(const Run *run, Document *document) {
    add_power(run->results.site.timeline, document);
    add_split(run->results.metrics.of, document);
    add_distribution(run, LATENCY_TTFT, "Time to the first token", "TTFT (ms)", document);
    add_distribution(run, LATENCY_TPOT, "Time for each later token", "TPOT (ms)", document);
    add_distribution(run, LATENCY_E2E, "Time to the last token", "End to end (ms)", document);
}
