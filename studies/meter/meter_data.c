// The report on a power log, as JSON and CSV.
#include "base/memory.h"
#include "report/document/json.h"
#include "studies/meter/metering.h"

#include <math.h>
#include <stdlib.h>

static const char *method_of(const PowerMeasure *measure) {
    return measure->uses_counter ? "counter" : "samples";
}

// For CSV, `with_total`, and for JSON.
static void fill_data(const Metering *metering, bool with_total, Table *table) {
    const PowerLog *log = metering->log;
    table_add_columns(table, "device", "energy_j", "mean_w", "peak_w", "duration_s", "readings",
                      "interval_s", "gaps", "gap_s", "resets", "method", NULL);
    if (with_total)
        table_add_columns(table, "j_per_token", "j_per_request", NULL);
    for (size_t i = 0; i < log->device_count + with_total; i++) {
        const PowerMeasure *measure = i < log->device_count ? &metering->each[i] : &metering->total;
        metering_add_row(table, i < log->device_count ? log->devices[i].name : "all", measure);
        table_add_number(table, measure->gap_s);
        table_add_number(table, (double)measure->resets);
        table_add_text(table, "%s", method_of(measure));
        if (with_total) {
            table_add_number(table, measure->energy_j / metering->facts->tokens);
            table_add_number(table, measure->energy_j / metering->facts->requests);
        }
    }
}

static void put_number(json_t *report, const char *group, const char *boundary, const char *rest,
                       double value) {
    char *path = text_format("%s.%s.%s", group, boundary, rest);
    json_put_path(report, path, json_from_number(value));
    free(path);
}

static json_t *json_from_metering(const Metering *metering) {
    const PowerMeasure *total = &metering->total;
    const MeterFacts *facts = metering->facts;
    const char *boundary = metering_boundary(metering);
    json_t *report = json_new_report();
    json_put_path(report, "energy.gpu.j", json_null());
    put_number(report, "energy", boundary, "j", total->energy_j);
    put_number(report, "energy", boundary, "j_per_token", total->energy_j / facts->tokens);
    put_number(report, "energy", boundary, "j_per_request", total->energy_j / facts->requests);
    put_number(report, "energy", boundary, "marginal_j", metering_above_idle_j(metering));
    put_number(report, "energy", boundary, "marginal_j_per_token",
               metering_above_idle_j(metering) / facts->tokens);
    double peak_w = NAN;
    for (size_t i = 0; i < metering->log->device_count; i++)
        peak_w = fmax(peak_w, metering->each[i].peak_w);
    put_number(report, "power", boundary, "mean_w",
               total->mean_w / (double)metering->log->device_count);
    put_number(report, "power", boundary, "peak_w", peak_w);
    const struct {
        const char *path;
        double value;
    } figures[] = {{"power.total.mean_w", total->mean_w}, {"power.total.peak_w", total->peak_w},
                   {"time.duration_s", total->seconds},   {"time.from_s", metering->from_s},
                   {"time.to_s", metering->to_s},         {"log.readings", (double)total->readings},
                   {"log.interval_s", total->interval_s}, {"log.gaps", (double)total->gaps},
                   {"log.gap_s", total->gap_s},           {"log.resets", (double)total->resets},
                   {"log.sampled_j", total->sampled_j},   {"log.sampling_error_j", total->error_j}};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_put_path(report, figures[i].path, json_from_number(figures[i].value));
    json_put_path(report, "log.format", json_from_text(metering->log->format));
    json_put_path(report, "log.method", json_from_text(method_of(total)));
    Table devices = {0};
    fill_data(metering, false, &devices);
    json_put(report, "devices", json_from_table(&devices));
    table_free(&devices);
    return report;
}

void metering_add_data(const Metering *metering, Document *document) {
    document->json = json_from_metering(metering);
    fill_data(metering, true, &document->csv);
}
