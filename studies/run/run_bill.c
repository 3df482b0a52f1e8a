// Cost and carbon in a run's report.
#include "base/memory.h"
#include "report/document/json.h"
#include "sim/site/bill/rate.h"
#include "studies/run/run_document.h"
#include "traces/time/text.h"

#include <math.h>

#define FIGURE(value) number_rounded(value, 3).chars

static const char *const rate_names[] = {"Price", "Carbon intensity"};

static void add_figure(Table *table, double value) {
    table_add_shown(table, value, "%s", FIGURE(value));
}

static void add_cost(const Run *run, Text *text) {
    const double *of = run->results.metrics.of;
    const char *currency = run->config.site.bill.series[GRID_PRICE].currency.chars;
    text_add(text, "Cost: %s%s%s, or %s for a million output tokens (",
             FIGURE(of[METRIC_COST_TOTAL]), *currency ? " " : "", currency,
             FIGURE(of[METRIC_COST_PER_MILLION]));
    if (isnan(of[METRIC_COST_ELECTRICITY]))
        text_add(text, "electricity has no price");
    else
        text_add(text, "electricity %s at %s a kWh", FIGURE(of[METRIC_COST_ELECTRICITY]),
                 FIGURE(of[METRIC_COST_MEAN_PRICE]));
    if (isnan(of[METRIC_COST_GPUS]))
        text_add(text, ", GPUs have no price");
    else
        text_add(text, ", GPUs %s", FIGURE(of[METRIC_COST_GPUS]));
    if (!isnan(of[METRIC_COST_CAPACITY]))
        text_add(text, ", provisioned power %s", FIGURE(of[METRIC_COST_CAPACITY]));
    text_add(text, "). ");
}

static void add_summary(const Run *run, Document *document) {
    const double *of = run->results.metrics.of;
    Text text = {0};
    if (!isnan(of[METRIC_COST_TOTAL]))
        add_cost(run, &text);
    if (!isnan(of[METRIC_CARBON_KG]))
        text_add(&text, "Carbon: %s kg at %s g/kWh, or %s g for a million output tokens. ",
                 FIGURE(of[METRIC_CARBON_KG]), FIGURE(of[METRIC_CARBON_MEAN_INTENSITY]),
                 FIGURE(of[METRIC_CARBON_PER_MILLION]));
    if (of[METRIC_DEFERRED] > 0)
        text_add(&text, "%s requests wait for a better hour, for %s on average.",
                 number_count(of[METRIC_DEFERRED]).chars,
                 quantity_rounded(of[METRIC_DEFERRAL_DELAY], UNIT_SECONDS).chars);
    else if (of[METRIC_DEFERRED] == 0)
        text_add(&text, "No request finds a better hour within its deadline and the run.");
    document_add(document, BLOCK_PARAGRAPH, "%s", text_trim(text.chars));
    text_free(&text);
}

static void add_workloads(const Run *run, Document *document) {
    static const struct {
        const char *heading;
        MetricId id, idle; // METRIC_COUNT if the workloads share it
    } columns[] = {{"electricity", METRIC_COST_ELECTRICITY, METRIC_COST_IDLE},
                   {"total cost", METRIC_COST_TOTAL, METRIC_COUNT},
                   {"per 1M tokens", METRIC_COST_PER_MILLION, METRIC_COUNT},
                   {"kg CO2", METRIC_CARBON_KG, METRIC_CARBON_IDLE_KG},
                   {"g/kWh", METRIC_CARBON_MEAN_INTENSITY, METRIC_COUNT}};
    const double *whole = run->results.metrics.of;
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_column(table, "Workload");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (!isnan(whole[columns[i].id]))
            table_add_column(table, "%s", columns[i].heading);
    for (size_t row = 0; row <= run->config.tenant_count; row++) {
        const Part *part = row < run->config.tenant_count ? &run->results.parts[row] : NULL;
        table_add_text(table, "%s", part ? part->name : "(idle)");
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            const double idle = columns[i].idle == METRIC_COUNT ? NAN : whole[columns[i].idle];
            if (!isnan(whole[columns[i].id]))
                add_figure(table, part ? part->metrics.of[columns[i].id] : idle);
        }
    }
}

static void add_chart(const Run *run, GridKind kind, Document *document) {
    enum { MOST_SLOTS = 2000 };
    const Rate *rate = &run->results.site.rates->of[kind];
    const double duration_s = run->results.metrics.of[METRIC_DURATION];
    const Ticks from = ticks_from_s(run->config.run.warmup_s), to = from + ticks_from_s(duration_s);
    Block *block = document_add_chart(document, CHART_LINES, rate_names[kind], "",
                                      kind == GRID_PRICE ? "For a kWh" : "g/kWh");
    block->is_page_only = true;
    const double unit_s = axis_set_time(&block->chart.x, ticks_to_s(to));
    Series *series = chart_add_series(&block->chart, rate_names[kind]);
    for (Ticks start = from; start < to;) {
        const Ticks end =
            LESSER(GREATER(rate_at(rate, start).end, start + (to - from) / MOST_SLOTS), to);
        series_add(series, ticks_to_s(start) / unit_s, rate_mean(rate, start, end));
        series_add(series, ticks_to_s(end) / unit_s, rate_mean(rate, start, end));
        start = end;
    }
}

void describe_grid_source(const BillConfig *bill, GridKind kind, Text *text) {
    const GridSeries *series = &bill->series[kind];
    if (*series->column)
        text_add(text, "'%s' in ", series->column);
    if (series->always_repeats)
        text_add(text, "a given cycle of %zu hours", series->count);
    else
        text_add(text, "%s%s", bill->source[kind],
                 grid_series_varies(series) && bill->repeats ? ", repeated" : "");
}

// The source and the hour of each series.
static void add_sources(const Run *run, Document *document) {
    static const char *const anchors[] = {"", ", as its trace does",
                                          ", with the series; grid_start moves it"};
    const Rates *rates = run->results.site.rates;
    Text text = {0};
    for (GridKind kind = 0; kind < GRID_KIND_COUNT; kind++) {
        if (!grid_series_varies(&run->config.site.bill.series[kind]))
            continue;
        text_add(&text, "%s: ", rate_names[kind]);
        describe_grid_source(&run->config.site.bill, kind, &text);
        text_add(&text, ". ");
        add_chart(run, kind, document);
    }
    if (text.length)
        document_add(document, BLOCK_PARAGRAPH, "%sThe run starts at %s%s.", text_chars(&text),
                     time_text(rates->zero).chars, anchors[rates->anchor]);
    text_free(&text);
}

void run_add_bill(const Run *run, Document *document) {
    if (!run->results.site.rates)
        return;
    add_summary(run, document);
    if (run->config.tenant_count > 1)
        add_workloads(run, document);
    add_sources(run, document);
}

static json_t *json_from_series(const BillConfig *bill, GridKind kind) {
    const GridSeries *series = &bill->series[kind];
    if (!series->count)
        return json_null();
    json_t *object = json_object();
    json_put(object, "source", json_from_text(bill->source[kind]));
    json_put(object, "column", *series->column ? json_from_text(series->column) : json_null());
    if (kind == GRID_PRICE)
        json_put(object, "currency",
                 *series->currency.chars ? json_from_text(series->currency.chars) : json_null());
    return object;
}

void json_put_grid(json_t *report, const Run *run) {
    const Rates *rates = run->results.site.rates;
    if (!rates)
        return;
    const BillConfig *bill = &run->config.site.bill;
    json_put_path(report, "grid.price", json_from_series(bill, GRID_PRICE));
    json_put_path(report, "grid.carbon_intensity", json_from_series(bill, GRID_CARBON));
    json_put_path(report, "grid.start",
                  rates->zero.has_date ? json_from_text(time_text(rates->zero).chars)
                                       : json_null());
}
