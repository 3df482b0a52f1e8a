// Recent requests' latencies, as histograms against their limits.
#include "report/live/panels/panels.h"

#include "base/memory.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

enum { ROOMY_HISTOGRAM = 4, WIDE = 56 };

typedef struct {
    const char *name, *long_name;
    Latency latency;
    double limit_s; // the tightest of any workload; NaN for none
} Measure;

typedef struct {
    double seconds[OUTCOMES_KEPT]; // sorted
    size_t count;
} Latencies;

static void take_sample(const Cockpit *cockpit, Latency latency, Latencies *sample) {
    sample->count = 0;
    for (int64_t age = 0; age < cockpit->recent.outcomes; age++) {
        const double seconds = monitor_outcome(cockpit->monitor, age)->latency_s[latency];
        if (!isnan(seconds))
            sample->seconds[sample->count++] = seconds;
    }
    gsl_sort(sample->seconds, 1, sample->count);
}

static double quantile_s(const Latencies *sample, double share) {
    return gsl_stats_quantile_from_sorted_data(sample->seconds, 1, sample->count, share);
}

static Scale time_scale(const Latencies *sample, double limit_s) {
    const double margin = 1.2;
    return (Scale){round_down_125(fmin(quantile_s(sample, 0), limit_s) / margin),
                   round_up_125(fmax(quantile_s(sample, 1), limit_s) * margin), .is_log = true};
}

// The limit has a column to itself, so that no bar mixes the prompt with the late.
static void draw_bars(const Plot *plot, const Latencies *sample, double limit_s) {
    const int width = plot->area.width, wall = isnan(limit_s) ? width : plot_column(plot, limit_s);
    int *counts = NEW(int, (size_t)width + 2), most = 1;
    for (size_t i = 0; i < sample->count; i++) {
        int column = plot_column(plot, sample->seconds[i]);
        if (column == wall)
            column += sample->seconds[i] > limit_s || !wall ? 1 : -1;
        counts[column]++;
        most = GREATER(most, counts[column]);
    }
    for (int x = 0; x < width; x++)
        area_column(plot->area, x, x > wall ? INK_BAD : INK_LINE, (double)counts[x] / most);
    for (int y = 0; y < plot->area.height; y++)
        area_put(plot->area, wall, y, INK_NOW, U'│');
    free(counts);
}

static void label_time(const Plot *plot, Area line, double seconds) {
    plot_label_x(plot, line, seconds, INK_FAINT, quantity_short(seconds, UNIT_SECONDS).chars);
}

static void draw_x_axis(const Plot *plot, Area line, double limit_s) {
    char *limit = text_format("SLO %s", quantity_short(limit_s, UNIT_SECONDS).chars);
    if (!isnan(limit_s))
        plot_label_x(plot, line, limit_s, INK_NOW, limit);
    free(limit);
    label_time(plot, line, plot->x.low);
    label_time(plot, line, plot->x.high);
    for (double seconds = plot->x.low; seconds < plot->x.high;) {
        label_time(plot, line, seconds);
        seconds = round_up_125(seconds * 1.1);
    }
}

static void draw_summary(Area line, const Measure *measure, const Latencies *sample) {
    const double p99_s = quantile_s(sample, 0.99);
    const bool is_wide = line.width >= WIDE;
    area_text(line, 0, 0, INK_STRONG, "%s", is_wide ? measure->long_name : measure->name);
    const int x =
        area_text_before(line, line.width, 0, p99_s > measure->limit_s ? INK_BAD : INK_PLAIN,
                         "p99 %s", quantity_rounded(p99_s, UNIT_SECONDS).chars);
    if (line.width > WIDE / 2)
        area_text_before(line, x - 2, 0, INK_PLAIN, "p50 %s",
                         quantity_rounded(quantile_s(sample, 0.5), UNIT_SECONDS).chars);
}

static void draw_measure(const Cockpit *cockpit, Area area, const Measure *measure) {
    Latencies sample;
    take_sample(cockpit, measure->latency, &sample);
    if (!sample.count) {
        area_text(area, 0, 0, INK_FAINT, "%s: none",
                  area.width >= WIDE ? measure->long_name : measure->name);
        return;
    }
    draw_summary(area_cut_top(&area, 1), measure, &sample);
    const Area x_axis = area_cut_bottom(&area, area.height > 1);
    const Plot plot = {.area = area, .x = time_scale(&sample, measure->limit_s)};
    draw_bars(&plot, &sample, measure->limit_s);
    draw_x_axis(&plot, x_axis, measure->limit_s);
}

static void remark_on_slo(const Cockpit *cockpit, Area heading) {
    const double good = 0.99, poor = 0.9;
    int bound = 0, met = 0, rejected = 0;
    for (int64_t age = 0; age < cockpit->recent.outcomes; age++) {
        const RequestOutcome *outcome = monitor_outcome(cockpit->monitor, age);
        bound += outcome->has_slo;
        met += outcome->has_slo && outcome->met_slo;
        rejected += outcome->is_rejected;
    }
    const double share = bound ? (double)met / bound : NAN;
    if (bound)
        panel_remark(heading,
                     share >= good   ? INK_GOOD
                     : share >= poor ? INK_WARNING
                                     : INK_BAD,
                     "%s meet the SLO", quantity_short(share, UNIT_FRACTION).chars);
    if (rejected)
        panel_remark(heading, INK_BAD, "%d rejected%s", rejected, bound ? "," : "");
}

void panel_latency(const Cockpit *cockpit, Area area) {
    Slo slo = {NAN, NAN, NAN};
    for (size_t i = 0; i < cockpit->config->tenant_count; i++) {
        const Slo *own = &cockpit->config->tenants[i].slo;
        slo = (Slo){fmin(slo.ttft_s, own->ttft_s), fmin(slo.tpot_s, own->tpot_s),
                    fmin(slo.e2e_s, own->e2e_s)};
    }
    const Measure measures[] = {
        {"TTFT", "Time to first token (TTFT)", LATENCY_TTFT, slo.ttft_s},
        {"TPOT", "Time per output token (TPOT)", LATENCY_TPOT, slo.tpot_s},
        {"E2E", "Whole request (E2E)", LATENCY_E2E, slo.e2e_s},
    };
    remark_on_slo(cockpit, panel_heading(&area, VIEW_LATENCY, "Latency"));
    if (area.height < 2 * ROOMY_HISTOGRAM) {
        draw_measure(cockpit, area_cut_left(&area, area.width / 2 - 1), &measures[0]);
        draw_measure(cockpit, area_cut_right(&area, area.width - 2), &measures[1]);
        return;
    }
    const int count = area.height >= 3 * (ROOMY_HISTOGRAM + 1) ? 3 : 2;
    for (int i = 0; i < count; i++) {
        Area part = area_cut_top(&area, area.height / (count - i));
        area_cut_bottom(&part, i + 1 < count && part.height > ROOMY_HISTOGRAM + 1);
        draw_measure(cockpit, part, &measures[i]);
    }
}
