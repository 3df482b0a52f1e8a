#include "studies/calibration/error_report.h"

#include "base/memory.h"
#include "studies/calibration/tables/metric_roles.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WORST_ROWS = 5, MOST_METRICS_IN_FULL = 12 };

// The metric of time and the metric of energy that a reader would look at first.
typedef struct {
    MetricId ids[2];
    size_t count;
} Headlines;

static size_t reading_count(const Predictions *predictions, MetricId id) {
    return errors_of_metric(predictions, id, GROUP_TABLE, NULL).count;
}

static void add_commonest(const Predictions *predictions, const MetricId *choices, size_t count,
                          Headlines *headlines) {
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        if (reading_count(predictions, choices[i]) > most) {
            most = reading_count(predictions, choices[i]);
            headlines->ids[headlines->count] = choices[i];
        }
    }
    headlines->count += most > 0;
}

static Headlines headlines_of(const Predictions *predictions) {
    static const MetricId times[] = {METRIC_TOKEN_RATE,   METRIC_TPOT_MEAN, METRIC_ITL_P50,
                                     METRIC_TPOT_P50,     METRIC_ITL_MEAN,  METRIC_E2E_MEAN,
                                     METRIC_REQUEST_RATE, METRIC_TTFT_MEAN, METRIC_DURATION};
    static const MetricId energies[] = {METRIC_GPU_J_PER_TOKEN, METRIC_GPU_J,
                                        METRIC_GPU_W,           METRIC_GPU_J_PER_REQUEST,
                                        METRIC_DECODE_W,        METRIC_PREFILL_W};
    Headlines headlines = {0};
    add_commonest(predictions, times, COUNT_OF(times), &headlines);
    add_commonest(predictions, energies, COUNT_OF(energies), &headlines);
    for (MetricId id = 0; !headlines.count && id < METRIC_COUNT; id++)
        add_commonest(predictions, &id, 1, &headlines);
    return headlines;
}

void describe_headline_errors(const Predictions *predictions, Text *text) {
    const Headlines headlines = headlines_of(predictions);
    for (size_t i = 0; i < headlines.count; i++)
        text_add(text, "%s%.1f%% in %s", i ? " and " : "",
                 100 * errors_of_metric(predictions, headlines.ids[i], GROUP_TABLE, NULL).median,
                 metric_table[headlines.ids[i]].name);
    if (!headlines.count)
        text_add(text, "unknown, since the simulator gives none of these metrics for these rows");
}

void table_add_percent(Table *table, double share, bool is_signed) {
    const double percent = fabs(share) < 5e-4 ? 0 : 100 * share; // never "-0.0%"
    table_add_shown(table, share, is_signed ? "%+.1f%%" : "%.1f%%", percent);
}

static void add_summary(Table *table, const ErrorSummary *summary) {
    table_add_number(table, (double)summary->count);
    table_add_percent(table, summary->median, false);
    table_add_percent(table, summary->p90, false);
    table_add_percent(table, summary->signed_median, true);
}

// A sweep's table holds every metric, and most of them follow from these few.
static void choose_metrics(const Predictions *predictions, bool is_shown[METRIC_COUNT]) {
    static const MetricId main_metrics[] = {
        METRIC_TOKEN_RATE,      METRIC_TTFT_MEAN, METRIC_TTFT_P99,
        METRIC_TPOT_MEAN,       METRIC_ITL_P50,   METRIC_E2E_MEAN,
        METRIC_GPU_J_PER_TOKEN, METRIC_GPU_W,     METRIC_CLOCK};
    size_t count = 0;
    for (MetricId id = 0; id < METRIC_COUNT; id++)
        count += reading_count(predictions, id) > 0;
    for (MetricId id = 0; id < METRIC_COUNT; id++)
        is_shown[id] = count <= MOST_METRICS_IN_FULL;
    for (size_t i = 0; i < COUNT_OF(main_metrics); i++)
        is_shown[main_metrics[i]] = true;
    const Headlines headlines = headlines_of(predictions);
    for (size_t i = 0; i < headlines.count; i++)
        is_shown[headlines.ids[i]] = true;
}

static void add_other_metrics(const Predictions *predictions, const bool *is_shown,
                              Document *document) {
    size_t count = 0;
    MetricId furthest = 0;
    double largest = -1;
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        const ErrorSummary summary = errors_of_metric(predictions, id, GROUP_TABLE, NULL);
        if (is_shown[id] || !summary.count)
            continue;
        count++;
        if (summary.median > largest) {
            largest = summary.median;
            furthest = id;
        }
    }
    if (count)
        document_add(document, BLOCK_PARAGRAPH,
                     "Of %zu more metrics, the furthest off is %s, by a median of %.1f%%; "
                     "--format json gives them all.",
                     count, metric_table[furthest].name, 100 * largest);
}

void add_metric_errors(const Predictions *predictions, const char *title, Document *document) {
    bool is_shown[METRIC_COUNT];
    choose_metrics(predictions, is_shown);
    Table *table = &document_add(document, BLOCK_TABLE, "%s", title)->table;
    table_add_columns(table, "Metric", "Rows", "Median", "p90", "Signed", "Worst", NULL);
    if (predictions->ranges)
        table_add_columns(table, "In range", "High / low", NULL);
    for (MetricId id = 0; id < METRIC_COUNT; id++) {
        const ErrorSummary summary = errors_of_metric(predictions, id, GROUP_TABLE, NULL);
        if (!is_shown[id] || !summary.count)
            continue;
        table_add_text(table, "%s", metric_table[id].name);
        add_summary(table, &summary);
        table_add_percent(table, summary.worst, false);
        if (predictions->ranges) {
            table_add_percent(table, summary.coverage, false);
            table_add_shown(table, summary.range_ratio, "%.2f", summary.range_ratio);
        }
    }
    add_other_metrics(predictions, is_shown, document);
}

static void add_groups(const Predictions *predictions, Grouping grouping, Table *table) {
    const Headlines headlines = headlines_of(predictions);
    table_add_columns(table, "", "Metric", "Rows", "Median", "p90", "Signed", NULL);
    for (size_t i = 0; i < headlines.count; i++) {
        for (size_t row = 0; row < predictions->set->row_count; row++) {
            if (!opens_group(predictions->set, row, grouping))
                continue;
            const char *group = group_of(predictions->set, row, grouping);
            const ErrorSummary summary =
                errors_of_metric(predictions, headlines.ids[i], grouping, group);
            if (!summary.count)
                continue;
            table_add_text(table, "%s", path_base_name(group));
            table_add_text(table, "%s", metric_table[headlines.ids[i]].name);
            add_summary(table, &summary);
        }
    }
}

void add_group_errors(const Predictions *predictions, const char *suffix, Document *document) {
    for (Grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        size_t groups = 0;
        for (size_t row = 0; row < predictions->set->row_count; row++)
            groups += opens_group(predictions->set, row, grouping);
        if (groups > 1)
            add_groups(
                predictions, grouping,
                &document_add(document, BLOCK_TABLE, "By %s%s", grouping_names[grouping], suffix)
                     ->table);
    }
}

typedef struct {
    const Measurement *row;
    size_t reading;
    double size; // -1 if the row has no prediction
} Miss;

// Tails and counts give way to the metrics that the physics decides.
static Miss worst_of_row(const Predictions *predictions, const Measurement *row) {
    Miss worst = {row, 0, -1};
    bool is_main = false;
    for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
        const double size = fabs(reading_error(predictions, i));
        const bool counts = metric_weight(predictions->set->readings[i].metric) == 1;
        if (isfinite(size) && (counts > is_main || (counts == is_main && size > worst.size))) {
            worst = (Miss){row, i, size};
            is_main = counts;
        }
    }
    return worst;
}

static int larger_first(const void *a, const void *b) {
    const Miss *first = a, *second = b;
    if (first->size != second->size)
        return first->size > second->size ? -1 : 1;
    return (first->row > second->row) - (first->row < second->row);
}

void add_worst_rows(const Predictions *predictions, Document *document) {
    const Measurements *set = predictions->set;
    Miss *misses = NEW(Miss, set->row_count);
    for (size_t row = 0; row < set->row_count; row++)
        misses[row] = worst_of_row(predictions, &set->rows[row]);
    qsort(misses, set->row_count, sizeof *misses, larger_first);
    Table *table = &document_add(document, BLOCK_TABLE, "Worst rows")->table;
    table_add_columns(table, "Line", "Row", "Metric", "Measured", "Predicted", "Error", NULL);
    for (const Miss *miss = misses;
         miss < misses + LESSER(set->row_count, WORST_ROWS) && miss->size >= 0; miss++) {
        const bool has_several = set->table_count > 1;
        table_add_text(table, "%s%s%" PRId64,
                       has_several ? path_base_name(set->tables[miss->row->table].path) : "",
                       has_several ? ":" : "", miss->row->line);
        table_add_text(table, "%s", miss->row->label);
        table_add_text(table, "%s", metric_table[set->readings[miss->reading].metric].name);
        table_add_number(table, set->readings[miss->reading].measured);
        table_add_number(table, predictions->predicted[miss->reading]);
        table_add_percent(table, reading_error(predictions, miss->reading), true);
    }
    free(misses);
}

static void draw_scatter(const Predictions *predictions, MetricId id, Chart *chart) {
    const Measurements *set = predictions->set;
    double least = INFINITY, most = -INFINITY;
    Series *series = chart_add_series(chart, "rows");
    for (const Measurement *row = set->rows; row < set->rows + set->row_count; row++) {
        for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
            if (set->readings[i].metric != id || !isfinite(predictions->predicted[i]))
                continue;
            point_label(series_add(series, set->readings[i].measured, predictions->predicted[i]),
                        "%s", row->label);
            least = fmin(least, fmin(set->readings[i].measured, predictions->predicted[i]));
            most = fmax(most, fmax(set->readings[i].measured, predictions->predicted[i]));
        }
    }
    chart->x.is_log = chart->y.is_log = least > 0 && most > 10 * least;
    series = chart_add_series(chart, "no error");
    series->is_joined = true;
    series_add(series, least, least);
    series_add(series, most, most);
}

void add_scatter_charts(const Predictions *predictions, const char *suffix, Document *document) {
    const Headlines headlines = headlines_of(predictions);
    for (size_t i = 0; i < headlines.count; i++) {
        char *title = text_format("%s%s", metric_table[headlines.ids[i]].name, suffix);
        char *measured = text_format("Measured (%s)", metric_table[headlines.ids[i]].unit);
        char *predicted = text_format("Predicted (%s)", metric_table[headlines.ids[i]].unit);
        Block *block = document_add_chart(document, CHART_SCATTER, title, measured, predicted);
        block->is_page_only = true;
        draw_scatter(predictions, headlines.ids[i], &block->chart);
        free(title);
        free(measured);
        free(predicted);
    }
}

void add_comparison_facts(const Measurements *set, Document *document) {
    for (size_t i = 0; i < set->table_count; i++)
        document_add_fact(document, set->tables[i].is_relative ? "Table, shape only" : "Table",
                          "%s", set->tables[i].path);
    Notes pairings = {0};
    for (size_t row = 0; row < set->row_count; row++) {
        for (size_t pool = 0; pool < set->rows[row].config.pool_count; pool++) {
            const Deployment *each = &set->rows[row].config.pools[pool].deployment;
            notes_add(&pairings, "%s, %s %s", each->gpu.name, each->engine.name,
                      each->engine.version);
        }
    }
    for (size_t i = 0; i < pairings.count; i++)
        document_add_fact(document, "Card and engine", "%s", pairings.items[i]);
    notes_free(&pairings);
    document_add_fact(
        document, "Error",
        "An error is predicted over measured, minus 1. Median and p90 ignore its sign.");
}
