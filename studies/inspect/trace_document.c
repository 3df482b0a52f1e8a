#include "studies/inspect/trace_document.h"

#include "base/memory.h"
#include "report/document/json.h"
#include "traces/inspect/stats.h"

#include <math.h>
#include <stdlib.h>

#define COUNT(value) number_count((double)(value)).chars

// A figure goes to the JSON and to the one row of the CSV. That row is filled last, since a table
// takes its columns first.
typedef struct {
    Document *document;
    double *values;
    size_t count;
} Figures;

static void add_figure(Figures *figures, const char *name, double value) {
    json_put_path(figures->document->json, name, json_from_number(value));
    table_add_column(&figures->document->csv, "%s", name);
    *APPEND(figures->values, figures->count) = value;
}

static void add_lengths(Figures *figures, const char *name, LengthStats lengths, Table *table) {
    static const char *const keys[] = {"mean", "min", "p10", "p50", "p90", "p99", "max", "cv"};
    const double values[] = {lengths.mean, lengths.min, lengths.p10, lengths.p50,
                             lengths.p90,  lengths.p99, lengths.max, lengths.cv};
    for (size_t i = 0; table->column_count <= COUNT_OF(keys); i++)
        table_add_column(table, "%s", i ? keys[i - 1] : "Tokens");
    table_add_text(table, "%s", name);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char *path = text_format("length.%s.%s", name, keys[i]);
        add_figure(figures, path, values[i]);
        free(path);
        if (i + 1 < COUNT_OF(keys))
            table_add_shown(table, values[i], "%s", COUNT(values[i]));
        else
            table_add_shown(table, values[i], "%.2f", values[i]);
    }
}

static void add_figures(const TraceStats *stats, Document *document) {
    const WalkSummary *summary = &stats->summary;
    Figures figures = {.document = document};
    add_figure(&figures, "requests.offered", (double)summary->requests);
    add_figure(&figures, "requests.skipped", (double)summary->counts.skipped);
    add_figure(&figures, "requests.clipped", (double)summary->counts.clipped);
    add_figure(&figures, "requests.sessions",
               summary->has_sessions ? (double)stats->sessions : NAN);
    add_figure(&figures, "tokens.input", (double)stats->input_tokens);
    add_figure(&figures, "tokens.output", (double)stats->output_tokens);
    add_figure(&figures, "tokens.reuse_ceiling", stats->reuse_ceiling);
    add_figure(&figures, "arrivals.span_s", stats->span_s);
    add_figure(&figures, "arrivals.mean_per_s", stats->mean_rate_per_s);
    add_figure(&figures, "arrivals.peak_per_s", stats->peak_rate_per_s);
    add_figure(&figures, "arrivals.bin_s", stats->bin_s);
    add_figure(&figures, "arrivals.gap_cv", stats->gap_cv);
    add_figure(&figures, "arrivals.burstiness", stats->burstiness);
    add_figure(&figures, "arrivals.tied_fraction", stats->tied_share);
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    add_lengths(&figures, "input", stats->input, table);
    add_lengths(&figures, "output", stats->output, table);
    add_lengths(&figures, "total", stats->total, table);
    for (size_t i = 0; i < figures.count; i++)
        table_add_number(&document->csv, figures.values[i]);
    free(figures.values);
}

static void add_load(const TraceStats *stats, Document *document) {
    Table bins = {0};
    table_add_columns(&bins, "start_s", "requests_per_s", "input_tokens_per_s",
                      "output_tokens_per_s", NULL);
    for (const LoadBin *bin = stats->bins; bin < stats->bins + stats->bin_count; bin++) {
        table_add_number(&bins, bin->start_s);
        table_add_number(&bins, bin->requests_per_s);
        table_add_number(&bins, bin->input_tokens_per_s);
        table_add_number(&bins, bin->output_tokens_per_s);
    }
    json_put(document->json, "load", json_from_table(&bins));
    table_free(&bins);
    if (stats->bin_count < 3)
        return;
    Chart *chart =
        &document_add_chart(document, CHART_LINES, "Load over time", "", "Requests/s")->chart;
    const double unit_s = axis_set_time(&chart->x, stats->span_s);
    chart->y.has_zero = true;
    Series *series = chart_add_series(chart, "requests/s");
    for (const LoadBin *bin = stats->bins; bin < stats->bins + stats->bin_count; bin++)
        series_add(series, (bin->start_s + stats->bin_s / 2) / unit_s, bin->requests_per_s);
}

static void add_tenants(const TraceStats *stats, Document *document) {
    enum { MOST_IN_TERMINAL = 20 };
    Block *block = document_add(document, BLOCK_TABLE, "%s", "");
    block->is_page_only = stats->tenant_count > MOST_IN_TERMINAL;
    table_add_columns(&block->table, "tenant", "requests", "input_tokens", "output_tokens", NULL);
    for (const TenantStats *tenant = stats->tenants; tenant < stats->tenants + stats->tenant_count;
         tenant++) {
        const int64_t counts[] = {tenant->requests, tenant->input_tokens, tenant->output_tokens};
        table_add_text(&block->table, "%s", tenant->name);
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            table_add_shown(&block->table, (double)counts[i], "%s", COUNT(counts[i]));
    }
    json_put(document->json, "tenants", json_from_table(&block->table));
    if (block->is_page_only)
        document_add(document, BLOCK_PARAGRAPH, "There are %s tenants; --format json lists them.",
                     COUNT(stats->tenant_count));
}

static void describe_arrivals(const TraceStats *stats, Text *text) {
    if (stats->bin_count > 1)
        text_add(text, "The busiest %s has %s requests/s. ", SHOW(stats->bin_s, UNIT_SECONDS),
                 SHOW(stats->peak_rate_per_s, UNIT_NONE));
    if (!isnan(stats->burstiness))
        text_add(text,
                 "Gaps between arrivals have a cv of %.2f, like burstiness = %.2g (Poisson is 1). ",
                 stats->gap_cv, stats->burstiness);
    else if (stats->gap_cv == 0)
        text_add(text, "Arrivals are evenly spaced. ");
    if (stats->tied_share >= 0.01)
        text_add(text, "%s share a time with the one before. ",
                 SHOW(stats->tied_share, UNIT_FRACTION));
}

static void add_findings(const TraceStats *stats, Document *document) {
    const WalkSummary *summary = &stats->summary;
    Text text = {0};
    describe_arrivals(stats, &text);
    if (stats->sessions)
        text_add(&text, "Sessions: %s%s. ", COUNT(stats->sessions),
                 summary->has_waits ? ", whose turns wait for replies" : "");
    if (isnan(stats->reuse_ceiling))
        text_add(&text, "Nothing tells which prompts share a prefix. ");
    else
        text_add(&text, "A prefix cache could supply at most %s of input tokens. ",
                 SHOW(stats->reuse_ceiling, UNIT_FRACTION));
    if (summary->counts.skipped)
        text_add(&text, "Rows skipped as failed or without tokens: %s.",
                 COUNT(summary->counts.skipped));
    document_add(document, BLOCK_PARAGRAPH, "%s", text_trim(text.chars));
    text_free(&text);
}

static void set_heading(const SimConfig *config, const TraceStats *stats, Document *document) {
    Text text = {0};
    if (config->tenant_count == 1)
        workload_describe(&config->tenants->workload, &text);
    else
        text_add(&text, "%zu workloads", config->tenant_count);
    if (config->tenant_count == 1 && *config->tenants->workload.trace)
        text_add(&text, " (%s format)", stats->summary.format);
    document_set_title(document, "%s", text_chars(&text));
    text_clear(&text);
    if (stats->span_s > 0)
        text_add(&text, " over %s, or %s a second", SHOW(stats->span_s, UNIT_SECONDS),
                 SHOW(stats->mean_rate_per_s, UNIT_NONE));
    document_set_answer(document, "%s request%s (%s tokens in, %s out)%s.",
                        COUNT(stats->summary.requests), stats->summary.requests == 1 ? "" : "s",
                        COUNT(stats->input_tokens), COUNT(stats->output_tokens), text_chars(&text));
    text_free(&text);
}

bool trace_describe(ScenarioWalk *requests, Document *document, Error *error) {
    TraceStats stats;
    const bool ok = trace_stats(requests->walk, &stats, error);
    if (ok) {
        document->json = json_new_report();
        json_put(document->json, "format", json_from_text(stats.summary.format));
        set_heading(&requests->config, &stats, document);
        add_figures(&stats, document);
        add_load(&stats, document);
        if (stats.tenant_count)
            add_tenants(&stats, document);
        add_findings(&stats, document);
        notes_add_all(&document->warnings, &requests->warnings);
    }
    trace_stats_free(&stats);
    return ok;
}
