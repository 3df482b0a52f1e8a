// The simulated sensor's part of a run's report.
#include "sim/site/sensor/sensor.h"
#include "studies/run/run_document.h"

#include <math.h>

static void add_row(Table *table, const char *name, double joules, double error, double peak_w) {
    table_add_text(table, "%s", name);
    table_add_shown(table, joules, "%s", quantity_rounded(joules, UNIT_JOULES).chars);
    if (isnan(error))
        table_add_number(table, NAN);
    else
        table_add_shown(table, error, "%+.2f%%", 100 * error);
    table_add_shown(table, peak_w, "%s", quantity_rounded(peak_w, UNIT_WATTS).chars);
}

static void add_line(Chart *chart, const char *name, const SensorLine *line, double until_s) {
    Series *series = chart_add_series(chart, name);
    for (size_t i = 0; i < line->count && line->points[i].time_s <= until_s; i++)
        series_add(series, line->points[i].time_s, line->points[i].watts);
}

static void add_chart(const Run *run, Document *document) {
    const SensorTrace *trace = run->results.site.sensor;
    Block *block = document_add_chart(document, CHART_SCATTER, "One GPU, and what polling it shows",
                                      "Time (s)", "Power (W)");
    const double until_s =
        trace->truth.count ? trace->truth.points[trace->truth.count - 1].time_s : 0;
    add_line(&block->chart, "true", &trace->truth, until_s);
    block->chart.series[0].is_joined = true;
    add_line(&block->chart, "instant", &trace->instant, until_s);
    add_line(&block->chart, "average", &trace->average, until_s);
    block->is_page_only = true;
}

void run_add_sensor(const Run *run, Document *document) {
    const double *of = run->results.metrics.of;
    if (!run->results.site.sensor)
        return;
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_column(table, "nvidia-smi, polled every %s",
                     quantity_rounded(run->config.site.sensor.interval_s, UNIT_SECONDS).chars);
    table_add_columns(table, "GPU energy", "error", "peak of a GPU", NULL);
    add_row(table, "The truth", of[METRIC_GPU_J], NAN, of[METRIC_SENSOR_TRUE_PEAK_W]);
    add_row(table, "power.draw.instant", of[METRIC_SENSOR_INSTANT_J],
            of[METRIC_SENSOR_INSTANT_ERROR], of[METRIC_SENSOR_INSTANT_PEAK_W]);
    add_row(table, "power.draw.average", of[METRIC_SENSOR_AVERAGE_J],
            of[METRIC_SENSOR_AVERAGE_ERROR], of[METRIC_SENSOR_AVERAGE_PEAK_W]);
    add_row(table, "NVML's energy counter", of[METRIC_SENSOR_COUNTER_J],
            of[METRIC_SENSOR_COUNTER_ERROR], NAN);
    add_chart(run, document);
}
