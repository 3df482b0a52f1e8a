// Where a run's energy went, as a table and as a chart's bars.
#include "studies/run/run_document.h"

#include "base/memory.h"

static const struct {
    const char *name;
    MetricId joules;
} parts[] = {{"floor", METRIC_FLOOR_J},     {"context tax", METRIC_CONTEXT_J},
             {"prefill", METRIC_PREFILL_J}, {"decode", METRIC_DECODE_J},
             {"waking", METRIC_OTHER_J},    {"host", METRIC_HOST_J},
             {"cooling", METRIC_COOLING_J}};

static bool is_shown(const double *of, MetricId joules) {
    return joules != METRIC_OTHER_J || of[joules] != 0;
}

void table_fill_split(Table *table, const double *of) {
    table_add_column(table, "Where it went");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (is_shown(of, parts[i].joules))
            table_add_column(table, "%s", parts[i].name);
    for (int is_power = 0; is_power < 2; is_power++) {
        table_add_text(table, is_power ? "Mean power" : "Share");
        const double whole = of[is_power ? METRIC_DURATION : METRIC_FACILITY_J];
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (is_shown(of, parts[i].joules))
                table_add_quantity(table, of[parts[i].joules] / whole,
                                   is_power ? UNIT_WATTS : UNIT_FRACTION);
    }
}

void series_fill_split(Series *series, const double *of, double tokens_per_j) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (is_shown(of, parts[i].joules))
            point_label(series_add(series, (double)i, of[parts[i].joules] * tokens_per_j), "%s",
                        parts[i].name);
}
