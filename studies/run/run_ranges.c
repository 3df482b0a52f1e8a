// The ranges in a run's report.
#include "studies/run/run_document.h"

#include "base/memory.h"

#include <math.h>

static Range range_of_metric(const Run *run, const Repeats *draws, MetricId id) {
    return repeats_range(draws, &(MetricPath){.id = id}, run->results.metrics.of[id]);
}

static void add_energy_bars(const Run *run, const Repeats *draws, Document *document) {
    static const MainMetric boundaries[] = {{METRIC_GPU_J_PER_TOKEN, "GPU"},
                                            {METRIC_NODE_J_PER_TOKEN, "Node"},
                                            {METRIC_FACILITY_J_PER_TOKEN, "Facility"}};
    Block *block = document_add_chart(document, CHART_BARS, "Energy for a token, with its range",
                                      "", "Energy (J/token)");
    block->is_page_only = true;
    Series *series = chart_add_series(&block->chart, "Energy");
    for (size_t i = 0; i < COUNT_OF(boundaries); i++) {
        Point *bar = series_add(series, (double)i, run->results.metrics.of[boundaries[i].id]);
        point_label(bar, "%s", boundaries[i].label);
        point_set_range(bar, range_of_metric(run, draws, boundaries[i].id));
    }
}

void run_add_ranges(const Run *run, const Repeats *draws, Document *document) {
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_columns(table, "Range", "estimate", "low", "high", NULL);
    for (const MainMetric *metric = main_metrics; metric->label; metric++) {
        const Range range = range_of_metric(run, draws, metric->id);
        if (isnan(range.low) || range.high == 0)
            continue;
        table_add_text(table, "%s", metric->label);
        table_add_metric(table, metric->id, run->results.metrics.of[metric->id]);
        table_add_metric(table, metric->id, range.low);
        table_add_metric(table, metric->id, range.high);
    }
    document_explain_draws(document, draws->count, "");
    add_energy_bars(run, draws, document);
}

void run_put_ranges(const Run *run, const Repeats *draws, Document *document) {
    MetricList metrics = {0};
    metric_list_add_results(&metrics, &run->results);
    json_put(document->json, "ranges", json_from_repeats(draws, &run->results));
    table_add_range_columns(&document->csv, &metrics);
    table_add_ranges(&document->csv, &metrics, draws, &run->results);
    metric_list_free(&metrics);
}
