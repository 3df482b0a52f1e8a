// The account that ends an import: what was found, observed beside simulated, what was assumed,
// and what to run next.
#include "base/memory.h"
#include "models/catalog.h"
#include "report/document/json.h"
#include "studies/import/replay.h"
#include "traces/metrics/rebuild.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    MetricId id;
    const char *label;
    Unit unit;
    double per_unit;
} compared[] = {
    {METRIC_GPU_J_PER_TOKEN, "Energy for an output token", UNIT_JOULES, 1},
    {METRIC_GPU_W, "Power of each GPU", UNIT_WATTS, 1},
    {METRIC_TTFT_MEAN, "Mean time to first token", UNIT_SECONDS, 1e3},
    {METRIC_TPOT_MEAN, "Mean TPOT", UNIT_SECONDS, 1e3},
    {METRIC_ITL_MEAN, "Mean gap between tokens", UNIT_SECONDS, 1e3},
    {METRIC_E2E_MEAN, "Mean time to last token", UNIT_SECONDS, 1e3},
};

typedef struct {
    const Importing *importing;
    Document *document;
    Notes assumed;
    json_t *workloads;
    double worst_error; // of energy and of the time for a token
    Metrics busiest;    // as simulated, the worst of all loads
} Accounting;

static void list_pools(const Accounting *account) {
    const DeployedService *service = &account->importing->service;
    Table *table = &account->document->csv,
          *shown = &document_add(account->document, BLOCK_TABLE, "%s", "")->table;
    json_t *pools = json_object();
    table_add_columns(table, "pool", "setting", "value", "source", NULL);
    table_add_columns(shown, "Pool", "Model", "Engine", "Replicas", "Each on", NULL);
    for (const Server *server = service->servers; server < service->servers + service->count;
         server++) {
        const Entries *settings = &server->settings;
        json_t *pool = json_object();
        FOR_ENTRIES(each, settings) {
            const char *const cells[] = {server->name, each->name, each->value, each->place};
            for (size_t i = 0; i < COUNT_OF(cells); i++)
                table_add_text(table, "%s", cells[i]);
            json_put(pool, each->name, json_from_text(each->value));
        }
        json_put(pools, server->name, pool);
        table_add_text(shown, "%s", service->count > 1 ? server->name : DEFAULT_SECTION);
        table_add_text(shown, "%s", entries_value(settings, "model"));
        table_add_text(shown, "%s %s", entries_value(settings, "engine"),
                       entries_value(settings, "engine_version"));
        table_add_number(shown, (double)entries_count(settings, "replicas", 1));
        table_add_text(shown, "%.0f x %s",
                       (double)entries_count(settings, "tensor_parallel_size", 1) *
                           (double)entries_count(settings, "pipeline_parallel_size", 1) *
                           (double)entries_count(settings, "data_parallel_size", 1),
                       path_base_name(entries_value(settings, "gpu")));
    }
    json_put(account->document->json, "pools", pools);
}

static void list_comparison(Accounting *account, const Load *load, const Replayed *replayed,
                            json_t *json) {
    Table *table = NULL;
    for (size_t i = 0; i < COUNT_OF(compared); i++) {
        const MetricId id = compared[i].id;
        const double observed = replayed->observed.of[id], simulated = replayed->simulated.of[id];
        if (isnan(observed))
            continue;
        if (!table) {
            table = &document_add(account->document, BLOCK_TABLE, "%s",
                                  account->importing->load_count > 1 ? load->server->name : "")
                         ->table;
            table_add_columns(table, "", "Observed", "Simulated", "Error", NULL);
        }
        table_add_text(table, "%s", compared[i].label);
        table_add_quantity(table, observed / compared[i].per_unit, compared[i].unit);
        table_add_quantity(table, simulated / compared[i].per_unit, compared[i].unit);
        table_add_shown(table, simulated / observed - 1, "%+.1f%%",
                        100 * (simulated / observed - 1));
        json_put_path(json_object_get(json, "observed"), metric_table[id].name,
                      json_from_number(observed));
        json_put_path(json_object_get(json, "simulated"), metric_table[id].name,
                      json_from_number(simulated));
        if (id != METRIC_TTFT_MEAN && id != METRIC_E2E_MEAN)
            account->worst_error = fmax(account->worst_error, fabs(simulated / observed - 1));
    }
}

static void tell_of_bursts(Accounting *account, const Load *load, const Replayed *replayed,
                           json_t *json) {
    const double *even = replayed->even.of, *bursty = replayed->bursty.of;
    const double step_s = account->importing->metrics.step_s;
    if (isnan(bursty[METRIC_GPU_J_PER_TOKEN]))
        return;
    const MetricId ids[] = {METRIC_GPU_J_PER_TOKEN, METRIC_TPOT_MEAN, METRIC_TTFT_P99};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        json_put_path(json_object_get(json, "change_with_bursts"), metric_table[ids[i]].name,
                      json_from_number(bursty[ids[i]] / even[ids[i]] - 1));
    notes_add(
        &account->assumed,
        "%s%sRequests arrive at random within each step of %s, since metrics cannot show bursts. "
        "If they were bunched into %s of it, the busiest stretch would change by %+.0f%% in "
        "J/token and %+.0f%% in mean TPOT, and its p99 TTFT would go from %s to %s.",
        account->importing->load_count > 1 ? load->server->name : "",
        account->importing->load_count > 1 ? ": " : "", SHOW(step_s, UNIT_SECONDS),
        SHOW(step_s / BURST_FACTOR, UNIT_SECONDS), 100 * (bursty[ids[0]] / even[ids[0]] - 1),
        100 * (bursty[ids[1]] / even[ids[1]] - 1), SHOW(even[ids[2]] / 1e3, UNIT_SECONDS),
        SHOW(bursty[ids[2]] / 1e3, UNIT_SECONDS));
    for (MetricId id = 0; id < METRIC_COUNT; id++)
        account->busiest.of[id] = fmax(account->busiest.of[id], even[id]);
}

static void tell_of_limits(Accounting *account, const Load *load) {
    const Importing *importing = account->importing;
    const Stretch whole = {0, importing->metrics.steps};
    const double gap_s = counted_in(load, GAP_SECONDS, whole);
    const double waited = counted_in(load, QUEUE_SUM_S, importing->busiest) /
                          counted_in(load, E2E_SUM_S, importing->busiest);
    notes_add(&account->assumed, "Each request arrives in the step in which it finished, and its "
                                 "reply's length is unrelated to its prompt's.");
    if (!load->traffic->prompt_lengths.count || !load->traffic->reply_lengths.count)
        notes_add(
            &account->assumed,
            "Without a histogram, lengths are spread about each step's mean as they are in chat.");
    if (isnan(traffic_cached_share(load->traffic, whole.to)))
        notes_add(&account->assumed, "The metrics do not count cache hits, so none are simulated.");
    if (gap_s > 0)
        notes_add(
            &account->assumed,
            "Servers went unsampled for %s in all; what they counted meanwhile is spread evenly.",
            SHOW(gap_s, UNIT_SECONDS));
    if (waited > 0.25 && waited <= 1)
        notes_add(&account->document->remarks,
                  "At the busiest time requests spent %s of their time queueing, so demand peaked "
                  "higher than the finished requests show.",
                  SHOW(waited, UNIT_FRACTION));
}

static void describe_load(Accounting *account, const Load *load) {
    json_t *json = json_pack("{s{}s{}s{}}", "observed", "simulated", "change_with_bursts");
    json_put(json, "requests", json_from_number(load->requests));
    json_put_path(json, "tokens.input", json_from_number(load->input_tokens));
    json_put_path(json, "tokens.output", json_from_number(load->output_tokens));
    json_put_path(json, "tokens.cached", json_from_number(load->cached_tokens));
    Replayed replayed;
    Error error;
    if (!account->importing->problem && load_replay(account->importing, load, &replayed, &error)) {
        list_comparison(account, load, &replayed, json);
        tell_of_bursts(account, load, &replayed, json);
        if (replayed.rejected > 0)
            notes_add(
                &account->document->remarks,
                "The simulation rejects %s requests that the service took; check max_model_len.",
                number_count(replayed.rejected).chars);
    } else if (!account->importing->problem) {
        notes_add(&account->document->warnings, "The measured stretches could not be simulated: %s",
                  error.message);
    }
    tell_of_limits(account, load);
    json_put(account->workloads, load->server->name, json);
}

static void gather_assumed(const Entries *settings, Notes *list) {
    FOR_ENTRIES(each, settings)
        if (text_starts_with(each->place, ASSUMED))
            notes_add(list, "%s = %s", each->name, each->value);
}

static void tell_of_settings(Accounting *account) {
    const Importing *importing = account->importing;
    Notes settings = {0};
    Text list = {0};
    for (size_t i = 0; i < importing->service.count; i++)
        gather_assumed(&importing->service.servers[i].settings, &settings);
    for (size_t i = 0; i < settings.count; i++)
        text_add(&list, "%s%s", i ? ", " : "", settings.items[i]);
    if (settings.count)
        notes_add(&account->assumed, "No source gives these, so correct any with its flag: %s.",
                  list.chars);
    if (!importing->has_deployment)
        notes_add(&account->assumed, "The batch limits are the engine's defaults. Add the launch "
                                     "line or the manifest as a source.");
    text_free(&list);
    notes_free(&settings);
}

static void add_path(const Importing *importing, Text *line, const char *lead, const char *name) {
    char *path = output_path(importing, name);
    text_add_shell_word(line, lead, path);
    free(path);
}

// Twice what the busiest stretch shows, rounded up to one digit.
static double suggested_limit_ms(double simulated_ms, double fallback_ms) {
    const double limit = simulated_ms > 0 ? 2 * simulated_ms : fallback_ms;
    const double unit = pow(10, floor(log10(limit)));
    return ceil(limit / unit) * unit;
}

static void add_tuning(const Accounting *account, Text *next) {
    const Importing *importing = account->importing;
    const Entries *workload = &importing->loads->settings;
    Gpu gpu;
    Error unused;
    const bool has_card =
        catalog_load_gpu(entries_value(&importing->loads->server->settings, "gpu"), &gpu, &unused);
    add_path(importing, next, "fleetwatt tune ", SERVICE_FILE);
    text_add(next, " --vary power_cap=%.0f%%:100%%:10%%",
             has_card ? 10 * fmax(ceil(10 * gpu.min_cap_w / gpu.rated_w), 4) : 50);
    if (stretch_seconds(importing, (Stretch){0, importing->metrics.steps}) > 7200)
        text_add(next, " --window busiest:1h");
    text_add(next, " \\\n   ");
    if (!entries_find(workload, "slo_ttft") && !entries_find(workload, "slo_tpot") &&
        !entries_find(workload, "slo_e2e"))
        text_add(next, " --slo-ttft %gms --slo-tpot %gms",
                 suggested_limit_ms(account->busiest.of[METRIC_TTFT_P99], 2000),
                 suggested_limit_ms(account->busiest.of[METRIC_TPOT_P99], 50));
    text_add(next, " --require 'slo.attainment >= 0.99'\n");
}

static const char *choose_next(const Accounting *account, Text *next) {
    const double close_enough = 0.1;
    const Importing *importing = account->importing;
    if (!has_timeline(importing) && !importing->problem) {
        const Entries *workload = &importing->loads->settings;
        const bool has_rate =
            entries_find(workload, "request_rate") || entries_find(workload, "trace");
        add_path(importing, next, "fleetwatt run ", SERVICE_FILE);
        text_add(next, "%s\n", has_rate ? "" : " --request-rate 1");
    }
    if (!has_timeline(importing))
        return importing->metrics.is_snapshot
                   ? "One scrape cannot tell the rate of requests, nor the energy. For those, add "
                     "a "
                     "range query or timed scrapes, of the servers and of DCGM."
                   : "The traffic is made up. For the real one, add a range query or timed scrapes "
                     "of the servers' metrics.";
    if (importing->problem)
        return "It will then set what was observed beside what is simulated.";
    const bool can_fit = importing->service.count <= importing->load_count; // one pool to a row
    if (account->worst_error <= close_enough || !can_fit) {
        add_tuning(account, next);
        return "To find the cap of least energy, put in your own limits on latency and run:";
    }
    add_path(importing, next, "fleetwatt calibrate ", MEASURED_FILE);
    add_path(importing, next, " --out ", "card.ini");
    text_add(next, "\n");
    add_tuning(account, next);
    next->chars[--next->length] = '\0';
    add_path(importing, next, " --gpu ", "card.ini");
    text_add(next, "\n");
    return "The simulation is over 10% off. If the settings are right, fit the card to this "
           "service, and then find the cap of least energy, with your own limits on latency:";
}

static void set_answer(const Importing *importing) {
    Text answer = {0};
    double requests = 0;
    bool has_power = false;
    for (size_t i = 0; i < importing->load_count; i++)
        requests += importing->loads[i].requests;
    for (size_t i = 0; i < importing->row_count; i++)
        has_power |= !isnan(importing->rows[i].observed.of[METRIC_GPU_W]);
    add_path(importing, &answer, "Wrote ", SERVICE_FILE);
    if (has_timeline(importing))
        text_add(
            &answer, ", and " REQUESTS_FILE " with %s requests over %s",
            number_count(requests).chars,
            SHOW(stretch_seconds(importing, (Stretch){0, importing->metrics.steps}), UNIT_SECONDS));
    if (has_timeline(importing) && importing->metrics.restarts)
        text_add(&answer, " (server restarts: %s)",
                 number_count((double)importing->metrics.restarts).chars);
    if (importing->row_count)
        text_add(&answer, ", and " MEASURED_FILE " with %zu row%s", importing->row_count,
                 importing->row_count == 1 ? "" : "s");
    text_add(&answer, ".");
    if (importing->problem)
        notes_add(&importing->document->warnings, "The scenario does not run yet: %s",
                  importing->problem);
    if (has_timeline(importing) && !has_power)
        notes_add(&importing->document->remarks, "Without DCGM's metrics for the same time, the "
                                                 "energy is not checked against the service.");
    document_set_answer(importing->document, "%s%s", answer.chars,
                        importing->problem ? " It does not run yet." : "");
    text_free(&answer);
}

void account_give(const Importing *importing) {
    Document *document = importing->document;
    Accounting account = {importing, document, .workloads = json_object()};
    document->json = json_new_report();
    document_set_title(document, "Import");
    set_answer(importing);
    list_pools(&account);
    tell_of_settings(&account);
    for (size_t i = 0; has_timeline(importing) && i < importing->load_count; i++)
        describe_load(&account, &importing->loads[i]);
    for (size_t i = 0; i < account.assumed.count; i++)
        document_add(document, BLOCK_PARAGRAPH, "%s%s", i ? "" : "Assumed. ",
                     account.assumed.items[i])
            ->stands_apart = !i;
    Text next = {0};
    const char *cure =
        "Import again with the setting that it lacks, as a flag such as --model or --gpu. ";
    char *advice =
        text_format("%s%s", importing->problem ? cure : "", choose_next(&account, &next));
    document_add(document, BLOCK_PARAGRAPH, "Next. %s", advice)->stands_apart = true;
    if (next.length)
        document_add(document, BLOCK_CODE, "%s", next.chars);
    json_put(document->json, "runs", json_boolean(!importing->problem));
    json_put(document->json, "workloads", account.workloads);
    json_put(document->json, "assumed", json_from_notes(&account.assumed));
    json_put(document->json, "advice", json_from_text(advice));
    json_put(document->json, "next", json_from_text(text_chars(&next)));
    free(advice);
    text_free(&next);
    notes_free(&account.assumed);
}
