// The report on a power log, for people.
#include "base/memory.h"
#include "studies/meter/metering.h"

#include <math.h>

static void set_heading(const Metering *metering, Document *document) {
    const PowerLog *log = metering->log;
    const MeterFacts *facts = metering->facts;
    const double joules = metering->total.energy_j;
    document_set_title(document, "%s: %s, %zu %s%s", metering->path, log->format, log->device_count,
                       log->is_of_gpus ? "GPU" : "device", log->device_count == 1 ? "" : "s");
    Text text = {0};
    text_add(&text, "%s (%s kWh) in %s, at a mean of %s", SHOW(joules, UNIT_JOULES),
             SHOW(joules / 3.6e6, UNIT_NONE), SHOW(metering->total.seconds, UNIT_SECONDS),
             SHOW(metering->total.mean_w, UNIT_WATTS));
    if (!isnan(facts->tokens))
        text_add(&text, ": %s J/token", SHOW(joules / facts->tokens, UNIT_NONE));
    if (!isnan(facts->requests))
        text_add(&text, "%s %s J/request", isnan(facts->tokens) ? ":" : " and",
                 SHOW(joules / facts->requests, UNIT_NONE));
    text_add(&text, ".");
    if (!isnan(facts->idle_w))
        text_add(&text, " Above idle: %s%s", SHOW(metering_above_idle_j(metering), UNIT_JOULES),
                 isnan(facts->tokens) ? "." : ",");
    if (!isnan(facts->idle_w + facts->tokens))
        text_add(&text, " or %s J/token.",
                 SHOW(metering_above_idle_j(metering) / facts->tokens, UNIT_NONE));
    document_set_answer(document, "%s", text_chars(&text));
    text_free(&text);
}

void metering_add_row(Table *table, const char *name, const PowerMeasure *measure) {
    table_add_text(table, "%s", name);
    table_add_quantity(table, measure->energy_j, UNIT_JOULES);
    table_add_quantity(table, measure->mean_w, UNIT_WATTS);
    table_add_quantity(table, measure->peak_w, UNIT_WATTS);
    table_add_quantity(table, measure->seconds, UNIT_SECONDS);
    table_add_number(table, (double)measure->readings);
    table_add_quantity(table, measure->interval_s, UNIT_SECONDS);
    table_add_number(table, (double)measure->gaps);
}

static void add_table(const Metering *metering, Document *document) {
    const PowerLog *log = metering->log;
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_columns(table, log->is_of_gpus ? "GPU" : "Device", "energy", "mean", "peak", "over",
                      "readings", "every", "gaps", NULL);
    for (size_t i = 0; i < log->device_count; i++)
        metering_add_row(table, log->devices[i].name, &metering->each[i]);
    if (log->device_count > 1)
        metering_add_row(table, "All", &metering->total);
}

// Each point is the mean over its share of the window, so a long log stays small.
static void add_line(const Metering *metering, const PowerDevice *device, double unit_s,
                     Series *series) {
    enum { MOST_POINTS = 400 };
    const double step_s = (metering->to_s - metering->from_s) / MOST_POINTS;
    double sum_s = 0, sum_w = 0, count = 0, next_s = metering->from_s;
    for (const PowerReading *each = device->readings; each < device->readings + device->count;
         each++) {
        if (each->time_s < metering->from_s || each->time_s > metering->to_s || isnan(each->watts))
            continue;
        sum_s += each->time_s;
        sum_w += each->watts;
        count++;
        if (each->time_s >= next_s) {
            series_add(series, sum_s / count / unit_s, sum_w / count);
            sum_s = sum_w = count = 0;
            next_s = each->time_s + step_s;
        }
    }
}

static void add_chart(const Metering *metering, Document *document) {
    enum { MOST_LINES = 8 };
    const PowerLog *log = metering->log;
    if (isnan(metering->total.sampled_j))
        return;
    Block *block = document_add_chart(
        document, CHART_LINES,
        log->device_count > MOST_LINES ? "Power of the first eight devices" : "Power", "",
        "Power (W)");
    block->is_page_only = true;
    block->chart.y.has_zero = true;
    const double unit_s = axis_set_time(&block->chart.x, metering->to_s);
    for (size_t i = 0; i < LESSER(log->device_count, MOST_LINES); i++)
        add_line(metering, &log->devices[i], unit_s,
                 chart_add_series(&block->chart, log->devices[i].name));
}

static void add_trust(const Metering *metering, Document *document) {
    const PowerMeasure *total = &metering->total;
    const PowerLog *log = metering->log;
    Text text = {0};
    text_add(&text, "From %s, with idle power included.",
             total->uses_counter ? "the energy counter" : "readings of power");
    if (total->uses_counter && !isnan(total->sampled_j))
        text_add(&text, " Readings of power alone give %s.", SHOW(total->sampled_j, UNIT_JOULES));
    if (!total->uses_counter && total->error_j > 0)
        text_add(&text,
                 " Sampling adds a standard error of about %s%%, unless the load repeats in step "
                 "with the polls.",
                 number_rounded(100 * total->error_j / total->energy_j, 1).chars);
    if (text_equal(log->format, "rocm-smi"))
        text_add(&text, " Hosts and cooling are not in it.");
    else if (log->is_of_gpus)
        text_add(&text,
                 " NVIDIA's sensor is good to about 5%%, and %s, so true peaks may be higher. "
                 "Hosts and cooling are not in it.",
                 log->is_averaged ? "these readings are 1 s averages"
                                  : "on most cards its readings are 1 s averages");
    else if (metering->facts->boundary == FIELD_UNSET)
        text_add(&text, " The log does not say what it measures; it is reported as GPU energy "
                        "unless --boundary says node or facility.");
    document_add(document, BLOCK_PARAGRAPH, "%s", text_chars(&text));
    text_free(&text);
}

static void add_audit(const Metering *metering, Document *document) {
    document_add_fact(document, "Boundary", "%s", metering_boundary(metering));
    document_add_fact(document, "Idle", "Included");
    document_add_fact(document, "Window", "%g s to %g s after the log's first row",
                      metering->from_s, metering->to_s);
    document_add_fact(document, "Method", "%s",
                      metering->total.uses_counter ? "The energy counter"
                                                   : "Straight lines between readings of power");
}

void metering_add_text(const Metering *metering, Document *document) {
    set_heading(metering, document);
    add_table(metering, document);
    add_chart(metering, document);
    add_trust(metering, document);
    add_audit(metering, document);
}
