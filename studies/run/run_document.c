#include "studies/run/run_document.h"

#include "base/memory.h"
#include "studies/trials/run_data.h"

#include <inttypes.h>
#include <math.h>

static void add_policy(const PolicyChoice *choice, const char *usual, const char *kind,
                       Text *text) {
    if (!text_equal(choice->policy->name, usual))
        text_add(text, ", %s %s", choice->policy->name, kind);
}

// "4 x h100-sxm, llama-3.1-8b, capped at 400 W"
static void describe_pool(const PoolConfig *pool, Text *text) {
    const Deployment *deployment = &pool->deployment;
    text_add(text, "%" PRId64 " x ", pool->replicas);
    if (pool_replica_gpus(pool) > 1)
        text_add(text, "%" PRId64 " ", pool_replica_gpus(pool));
    text_add(text, "%s, %s", deployment->gpu.name, deployment->llm.name);
    if (deployment->weight_format != FORMAT_NONE)
        text_add(text, " in %s", weight_format_names[deployment->weight_format]);
    if (!isnan(pool->power_cap.value))
        text_add(text, ", capped at %g W", pool->power_cap.value);
    if (!isnan(pool->clock.value))
        text_add(text, ", locked at %g MHz", pool->clock.value);
    if (pool->batching == BATCHING_STATIC)
        text_add(text, ", static batches");
    add_policy(&pool->batcher, "greedy", "batcher", text);
    add_policy(&pool->governor, "none", "governor", text);
    add_policy(&pool->idle_policy, "stay", "when idle", text);
    if (pool->policy_script[0])
        text_add(text, ", under %s", path_base_name(pool->policy_script));
}

static void add_figure(const Run *run, const Repeats *draws, MetricId id, const char *lead,
                       const char *unit, Text *text) {
    const double value = run->results.metrics.of[id];
    text_add(text, "%s%s%s", lead, SHOW(value, UNIT_NONE), unit);
    const Range range = repeats_range(draws, &(MetricPath){.id = id}, value);
    if (range.low < range.high)
        text_add(text, " (%s to %s)", SHOW(range.low, UNIT_NONE), SHOW(range.high, UNIT_NONE));
}

static void set_answer(const Run *run, const Repeats *draws, Document *document) {
    const double *of = run->results.metrics.of;
    const bool lost_any = of[METRIC_REJECTED] > 0;
    const char *currency = run->config.site.bill.series[GRID_PRICE].currency.chars;
    Text text = {0};
    text_add(&text, "%s%s%s request%s in %s", number_count(of[METRIC_COMPLETED]).chars,
             lost_any ? " of " : "", lost_any ? number_count(of[METRIC_OFFERED]).chars : "",
             of[METRIC_OFFERED] == 1 ? "" : "s", SHOW(of[METRIC_DURATION], UNIT_SECONDS));
    add_figure(run, draws, METRIC_GPU_J_PER_TOKEN, ": ", " J/token", &text);
    add_figure(run, draws, METRIC_FACILITY_J_PER_TOKEN, " at the GPU, ", "", &text);
    text_add(&text, " at the facility.");
    if (!isnan(of[METRIC_COST_PER_MILLION])) {
        add_figure(run, draws, METRIC_COST_PER_MILLION, " A million output tokens cost ", "",
                   &text);
        text_add(&text, "%s%s.", currency[0] ? " " : ", in the currency of your prices", currency);
    }
    document_set_answer(document, "%s", text_chars(&text));
    text_free(&text);
}

static void set_title(const Run *run, Document *document) {
    const SimConfig *config = &run->config;
    Text title = {0};
    if (config->run.title[0])
        text_add(&title, "%s%s", config->run.title, config->pool_count == 1 ? ": " : "");
    else if (config->pool_count > 1)
        text_add(&title, "A fleet of %zu pools", config->pool_count);
    if (config->pool_count == 1)
        describe_pool(config->pools, &title);
    document_set_title(document, "%s", text_chars(&title));
    text_free(&title);
}

static void add_energy(const double *of, Document *document) {
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_columns(table, "Energy", "J/token", "J/request", "total", "mean power", NULL);
    static const MetricId boundaries[] = {METRIC_GPU_J, METRIC_NODE_J, METRIC_FACILITY_J};
    for (size_t i = 0; i < COUNT_OF(boundaries); i++) {
        const double *figures = &of[boundaries[i]];
        if (boundaries[i] == METRIC_FACILITY_J)
            table_add_text(table, "Facility (PUE %.3g)", of[METRIC_FACILITY_J] / of[METRIC_NODE_J]);
        else
            table_add_text(table, i ? "Node" : "GPU");
        table_add_quantity(table, figures[1], UNIT_NONE);
        table_add_quantity(table, figures[2], UNIT_NONE);
        table_add_quantity(table, figures[0], UNIT_JOULES);
        table_add_quantity(table, figures[0] / of[METRIC_DURATION], UNIT_WATTS);
    }
}

static void add_milliseconds(Table *table, double milliseconds) {
    if (milliseconds < 99.95)
        table_add_shown(table, milliseconds, "%.1f", milliseconds);
    else
        table_add_quantity(table, milliseconds, UNIT_NONE);
}

static void add_latencies(const double *of, Document *document) {
    static const char *const names[] = {"First token (TTFT)", "Per token (TPOT)", "Between tokens",
                                        "End to end", "In the queue"};
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_columns(table, "Latency (ms)", "mean", "p50", "p90", "p95", "p99", "max", NULL);
    const double *figure = &of[METRIC_TTFT_MEAN];
    for (int latency = 0; latency < LATENCY_COUNT; latency++) {
        table_add_text(table, "%s", names[latency]);
        for (size_t column = 1; column < table->column_count; column++, figure++)
            add_milliseconds(table, *figure);
    }
}

static void add_parts(const Results *results, PartKind kind, Document *document) {
    static const char *const headings[] = {"Workload", "Pool", "Priority"};
    const double *whole = results->metrics.of;
    size_t count = 0;
    for (size_t i = 0; i < results->part_count; i++)
        count += results->parts[i].kind == kind &&
                 (kind != PART_PRIORITY || results->parts[i].metrics.of[METRIC_OFFERED] > 0);
    if (count < 2)
        return;
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_columns(table, headings[kind], "done", "TTFT p99", "TPOT p99", "in SLO", "GPU energy",
                      "J/token", NULL);
    for (const Part *part = results->parts; part < results->parts + results->part_count; part++) {
        if (part->kind != kind)
            continue;
        const double *of = part->metrics.of;
        table_add_text(table, "%s", part->name);
        table_add_number(table, of[METRIC_COMPLETED]);
        table_add_quantity(table, of[METRIC_TTFT_P99] / 1e3, UNIT_SECONDS);
        table_add_quantity(table, of[METRIC_TPOT_P99] / 1e3, UNIT_SECONDS);
        table_add_quantity(table, of[METRIC_ATTAINMENT], UNIT_FRACTION);
        table_add_quantity(table, of[METRIC_GPU_J], UNIT_JOULES);
        table_add_quantity(table, of[METRIC_GPU_J_PER_TOKEN], UNIT_NONE);
    }
    if (kind != PART_WORKLOAD)
        return;
    table_add_text(table, "(idle)");
    for (size_t column = 1; column < table->column_count - 2; column++)
        table_add_number(table, NAN);
    table_add_quantity(table, whole[METRIC_IDLE_J], UNIT_JOULES);
    table_add_quantity(table,
                       whole[METRIC_GPU_J_PER_TOKEN] * whole[METRIC_IDLE_J] / whole[METRIC_GPU_J],
                       UNIT_NONE);
}

static void add_activity(const double *of, Document *document) {
    Text text = {0};
    text_add(&text, "%s tokens in, %s out (%s/s). GPUs draw %s each, busy %s at batch %s.",
             number_count(of[METRIC_INPUT_TOKENS]).chars,
             number_count(of[METRIC_OUTPUT_TOKENS]).chars, SHOW(of[METRIC_TOKEN_RATE], UNIT_NONE),
             SHOW(of[METRIC_GPU_W], UNIT_WATTS), SHOW(of[METRIC_BUSY_FRACTION], UNIT_FRACTION),
             SHOW(of[METRIC_BATCH], UNIT_NONE));
    if (of[METRIC_CAPPED_FRACTION] > 0)
        text_add(&text, " Power limits the clock in %s of busy time.",
                 SHOW(of[METRIC_CAPPED_FRACTION], UNIT_FRACTION));
    if (!isnan(of[METRIC_ATTAINMENT]))
        text_add(&text, " %s of requests meet the SLO (%s in the worst five minutes).",
                 SHOW(of[METRIC_ATTAINMENT], UNIT_FRACTION),
                 SHOW(of[METRIC_WORST_ATTAINMENT], UNIT_FRACTION));
    if (of[METRIC_CACHED_TOKENS] > 0)
        text_add(&text, " The prefix cache supplies %s of prompt tokens.",
                 SHOW(of[METRIC_CACHED_TOKENS] / of[METRIC_INPUT_TOKENS], UNIT_FRACTION));
    if (of[METRIC_PREEMPTIONS] > 0)
        text_add(&text, " The KV cache runs out: %s preemptions recompute %s tokens.",
                 number_count(of[METRIC_PREEMPTIONS]).chars,
                 number_count(of[METRIC_RECOMPUTED_TOKENS]).chars);
    if (of[METRIC_WAKES] > 0)
        text_add(&text, " They are parked %s of the time, and wake %s times.",
                 SHOW(of[METRIC_PARKED_FRACTION], UNIT_FRACTION),
                 number_count(of[METRIC_WAKES]).chars);
    if ((of[METRIC_WAKES] > 0 || of[METRIC_BUSY_FRACTION] < 0.3) && !isnan(of[METRIC_BREAK_EVEN]))
        text_add(&text, " Unloading breaks even after %s of idling.",
                 SHOW(of[METRIC_BREAK_EVEN], UNIT_SECONDS));
    document_add(document, BLOCK_PARAGRAPH, "%s", text_chars(&text));
    text_free(&text);
}

void document_add_basis(Document *document, const SimConfig *config) {
    Notes bases = {0};
    notes_add_basis(&bases, config);
    for (size_t i = 0; i < bases.count; i++)
        document_add(document, BLOCK_PARAGRAPH, "%s", bases.items[i]);
    notes_free(&bases);
}

void run_describe(const Run *run, const Repeats *draws, Document *document) {
    const double *of = run->results.metrics.of;
    set_title(run, document);
    set_answer(run, draws, document);
    if (draws->count)
        run_add_ranges(run, draws, document);
    add_energy(of, document);
    table_fill_split(&document_add(document, BLOCK_TABLE, "%s", "")->table, of);
    add_latencies(of, document);
    for (int kind = 0; kind < PART_KIND_COUNT; kind++)
        add_parts(&run->results, (PartKind)kind, document);
    run_add_site(run, document);
    add_activity(of, document);
    run_add_bill(run, document);
    run_add_sensor(run, document);
    run_add_charts(run, document);
    document_add_basis(document, &run->config);
    document_add_audit(document, &run->config);
    notes_add_all(&document->warnings, &run->warnings);
    notes_add_all(&document->remarks, &run->results.notes);
    document->json = json_from_run(run);
    json_put_grid(document->json, run);
    run_fill_csv(run, &document->csv);
    if (draws->count)
        run_put_ranges(run, draws, document);
}
