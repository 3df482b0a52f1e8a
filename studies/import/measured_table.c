// measured.csv: a row for each model in each stretch, with its settings and what was observed.
#include "base/csv_writer.h"
#include "base/memory.h"
#include "scenarios/deployment/server_flags.h"
#include "studies/import/importing.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

// Of a stretch, the share that may lack samples, or a GPU's readings. Assumed.
static const double most_missing = 0.1;

static size_t count_pools(const Importing *importing, const Load *load) {
    size_t count = 0;
    for (size_t i = 0; i < importing->service.count; i++)
        count += serves(&importing->service.servers[i], load);
    return importing->has_deployment ? count : 1;
}

static void take_pools(const Importing *importing, MeasuredRow *row) {
    const DeployedService *service = &importing->service;
    const bool is_alone = count_pools(importing, row->load) == 1;
    for (const Server *server = service->servers; server < service->servers + service->count;
         server++) {
        if (is_alone ? server != row->load->server : !serves(server, row->load))
            continue;
        FOR_ENTRIES(each, &server->settings) {
            char *key = text_format("%s%s%s", is_alone ? "" : server->name, is_alone ? "" : ".",
                                    each->name);
            if (!text_equal(each->name, SERVER_FLAGS))
                entries_add(&row->settings, key, each->value, each->place);
            free(key);
        }
    }
}

// A window counts from its trace's first arrival.
static void take_workload(const Importing *importing, MeasuredRow *row) {
    const double seconds = stretch_seconds(importing, row->stretch);
    const double from_s =
        stretch_seconds(importing, (Stretch){0, row->stretch.from}) - importing->first_arrival_s;
    char *window = text_format("%.3fs..%.3fs", fmax(from_s, 0), from_s + seconds);
    entries_add(&row->settings, "trace", importing->has_sample ? STRETCHES_FILE : REQUESTS_FILE,
                "");
    if (importing->load_count > 1)
        entries_add(&row->settings, "trace_tenant", row->load->server->name, "");
    entries_add(&row->settings, "window", window, "");
    entries_add(&row->settings, "duration", number_exact(round(seconds * 1e3) / 1e3).chars, "");
    free(window);
}

static double mean_ms(const MeasuredRow *row, Counted sum_s) {
    const double mean = 1e3 * counted_in(row->load, sum_s, row->stretch) /
                        counted_in(row->load, sum_s + 1, row->stretch);
    return isfinite(mean) && mean > 0 ? mean : NAN;
}

// Under speculation the engines' ITL counts steps, and at a decode server no request has waited
// for its prefill.
static void observe_latency(const Importing *importing, MeasuredRow *row) {
    double *of = row->observed.of;
    of[METRIC_TPOT_MEAN] = mean_ms(row, TPOT_SUM_S);
    if (counted_in(row->load, DRAFTS, row->stretch) == 0 &&
        !entries_find(&row->settings, "num_speculative_tokens"))
        of[METRIC_ITL_MEAN] = mean_ms(row, ITL_SUM_S);
    if (count_pools(importing, row->load) > 1 && row->load->server->phase == PHASE_PREFILL)
        return;
    of[METRIC_TTFT_MEAN] = mean_ms(row, TTFT_SUM_S);
    of[METRIC_E2E_MEAN] = mean_ms(row, E2E_SUM_S);
}

static void observe_power(Importing *importing, MeasuredRow *row, double needed, bool is_alone) {
    const StretchPower power = stretch_power(importing, row->load, row->stretch);
    const double gpus = round(power.gpus);
    Notes *warnings = &importing->document->warnings;
    if (!(power.mean_w > 0) || fabs(power.gpus / gpus - 1) > most_missing || gpus < 1) {
        if (row->load->traffic->power.device_count)
            notes_add(warnings, "In some stretches GPUs came, went or were not read; " MEASURED_FILE
                                " has no power for those.");
        return;
    }
    const bool has_spares = needed > 0 && gpus > needed;
    if (has_spares)
        notes_add(
            warnings,
            "DCGM shows more GPUs than the servers use. %s; --device keeps only the service's.",
            is_alone ? MEASURED_FILE " takes the others to be idle" : "Their power is left out");
    if (has_spares && !is_alone)
        return;
    if (has_spares)
        entries_set_count(&row->settings, "total_gpus", (int64_t)gpus, "");
    double *of = row->observed.of;
    of[METRIC_GPU_W] = power.mean_w;
    if (gpus < needed * (1 - most_missing)) {
        notes_add(warnings, "DCGM shows fewer GPUs than the servers use, so " MEASURED_FILE
                            " has their mean power and no energy.");
        return;
    }
    of[METRIC_GPU_J] = power.mean_w * fmax(gpus, needed) * stretch_seconds(importing, row->stretch);
    const double tokens = counted_in(row->load, row->load->traffic->replies, row->stretch);
    of[METRIC_GPU_J_PER_TOKEN] = tokens > 0 ? of[METRIC_GPU_J] / tokens : NAN;
}

static bool has_readings(const MeasuredRow *row) {
    for (MetricId id = 0; id < METRIC_COUNT; id++)
        if (!isnan(row->observed.of[id]))
            return true;
    return false;
}

static void add_row(Importing *importing, const Load *load, Stretch stretch) {
    MeasuredRow row = {load, stretch,
                       .requests = counted_in(load, load->traffic->requests, stretch)};
    const bool is_alone = count_pools(importing, load) == 1;
    const double servers = round(stretch_servers(importing, load, stretch));
    if (row.requests < 2)
        return;
    if (counted_in(load, GAP_SECONDS, stretch) >
        most_missing * counted_in(load, SERVER_SECONDS, stretch)) {
        notes_add(&importing->document->warnings,
                  "Stretches with long gaps in the metrics are left out of " MEASURED_FILE ".");
        return;
    }
    metrics_clear(&row.observed);
    take_pools(importing, &row);
    const Entry *replicas = entries_find(&row.settings, "replicas");
    if (is_alone && servers >= 1 && !text_starts_with(replicas->place, "--"))
        entries_set_count(&row.settings, "replicas", (int64_t)servers, "");
    take_workload(importing, &row);
    observe_latency(importing, &row);
    observe_power(
        importing, &row,
        (double)(is_alone ? entries_count(&row.settings, "replicas", 1) * load->gpus_in_a_replica
                          : load->gpus),
        is_alone);
    if (has_readings(&row))
        *APPEND(importing->rows, importing->row_count) = row;
    else
        entries_free(&row.settings);
}

void measured_rows_make(Importing *importing) {
    for (const Load *load = importing->loads; load < importing->loads + importing->load_count;
         load++) {
        // A table's named pools are those of all its rows.
        const bool fits = importing->load_count == 1 || count_pools(importing, load) == 1;
        if (!fits)
            notes_add(&importing->document->warnings,
                      "%s has several pools, and is left out of " MEASURED_FILE
                      "; import it alone.",
                      load->server->name);
        for (size_t i = 0; fits && i < importing->stretch_count; i++)
            add_row(importing, load, importing->stretches[i]);
    }
}

static void put_start(const Importing *importing, const MeasuredRow *row, CsvWriter *csv) {
    const time_t start = (time_t)(importing->metrics.start_s +
                                  stretch_seconds(importing, (Stretch){0, row->stretch.from}));
    char text[64] = "";
    struct tm parts;
    if (gmtime_r(&start, &parts) && parts.tm_year > 80) // under --interval, time starts at 0
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    csv_put_text(csv, text);
}

void measured_rows_write(const Importing *importing, FILE *stream) {
    const MeasuredRow *const end = importing->rows + importing->row_count;
    Entries columns = {0};
    bool has_metric[METRIC_COUNT] = {0};
    for (const MeasuredRow *row = importing->rows; row < end; row++) {
        FOR_ENTRIES(each, &row->settings)
            entries_set(&columns, each->name, NULL, "");
        for (MetricId id = 0; id < METRIC_COUNT; id++)
            has_metric[id] |= !isnan(row->observed.of[id]);
    }
    CsvWriter csv = {.stream = stream};
    csv_put_text(&csv, "note_start");
    FOR_ENTRIES(column, &columns)
        csv_put_text(&csv, column->name);
    for (MetricId id = 0; id < METRIC_COUNT; id++)
        if (has_metric[id])
            csv_put_text(&csv, metric_table[id].name);
    csv_end_row(&csv);
    for (const MeasuredRow *row = importing->rows; row < end; row++) {
        put_start(importing, row, &csv);
        FOR_ENTRIES(column, &columns)
            csv_put_text(&csv, entries_value(&row->settings, column->name));
        for (MetricId id = 0; id < METRIC_COUNT; id++)
            if (has_metric[id])
                csv_put_number(&csv, row->observed.of[id]);
        csv_end_row(&csv);
    }
    entries_free(&columns);
}
