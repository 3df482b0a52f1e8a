// The rows' part of a run's report.
#include "studies/run/run_document.h"

#include "base/memory.h"

#include <math.h>

static const char *plural(double count) {
    return count == 1 ? "" : "s";
}

static void describe_peak(const Run *run, Text *text) {
    const double *of = run->results.metrics.of;
    const bool has_budget = site_has_budget(&run->config.site);
    const double whole_w = of[has_budget ? METRIC_ROW_BUDGET_W : METRIC_ROW_NAMEPLATE_W];
    text_add(text, "Row peak");
    if (run->results.site.row_count > 1)
        text_add(text, " (the highest of %zu rows)", run->results.site.row_count);
    text_add(text, ": %s over %g s, %s of its %s %s", SHOW(of[METRIC_ROW_PEAK_W], UNIT_WATTS),
             run->config.site.peak_window_s, SHOW(of[METRIC_ROW_PEAK_W] / whole_w, UNIT_FRACTION),
             SHOW(whole_w, UNIT_WATTS), has_budget ? "budget" : "nameplate");
    if (has_budget)
        text_add(text, " (nameplate %s)", SHOW(of[METRIC_ROW_NAMEPLATE_W], UNIT_WATTS));
    text_add(text, ".");
}

// The shares above are of the budget as it was set, which is not the one in force throughout.
static void describe_schedule(const SimConfig *config, Text *text) {
    for (size_t i = 0; i < config->change_count; i++)
        if (config->changes[i].kind == CHANGE_ROW_BUDGET) {
            text_add(text, " The schedule changes that budget.");
            return;
        }
}

static void describe_breaker(const double *of, Text *text) {
    if (of[METRIC_ROW_OVER_BUDGET] > 0)
        text_add(text, " The row is over budget for %s,",
                 SHOW(of[METRIC_ROW_OVER_BUDGET], UNIT_SECONDS));
    else
        text_add(text, " The row never passes its budget,");
    if (of[METRIC_ROW_TRIPS] > 0)
        text_add(text, " and the breaker has %s trip%s.", number_count(of[METRIC_ROW_TRIPS]).chars,
                 plural(of[METRIC_ROW_TRIPS]));
    else if (of[METRIC_ROW_BREAKER_PEAK] > 0)
        text_add(text, " and the breaker goes %s of the way to tripping.",
                 SHOW(of[METRIC_ROW_BREAKER_PEAK], UNIT_FRACTION));
    else
        text_add(text, " and the breaker stays cold.");
}

static void describe_priorities(const Results *results, Text *text) {
    double shares[PRIORITY_COUNT] = {NAN, NAN};
    for (const Part *part = results->parts; part < results->parts + results->part_count; part++)
        for (int priority = 0; priority < PRIORITY_COUNT; priority++)
            if (part->kind == PART_PRIORITY && text_equal(part->name, priority_names[priority]))
                shares[priority] = part->metrics.of[METRIC_ROW_THROTTLED];
    if (fabs(shares[PRIORITY_HIGH] - shares[PRIORITY_LOW]) > 0)
        text_add(text, " (high priority %s, low %s)", SHOW(shares[PRIORITY_HIGH], UNIT_FRACTION),
                 SHOW(shares[PRIORITY_LOW], UNIT_FRACTION));
}

static void describe_policy(const Run *run, Text *text) {
    const double *of = run->results.metrics.of;
    text_add(text, " The %s policy", run->config.site.row_policy.policy->name);
    if (of[METRIC_ROW_THROTTLED] > 0)
        text_add(text, " throttles %s of GPU time", SHOW(of[METRIC_ROW_THROTTLED], UNIT_FRACTION));
    else
        text_add(text, " never throttles");
    describe_priorities(&run->results, text);
    if (of[METRIC_ROW_BRAKES] > 0)
        text_add(text, " and brakes %s time%s", number_count(of[METRIC_ROW_BRAKES]).chars,
                 plural(of[METRIC_ROW_BRAKES]));
    if (of[METRIC_ROW_REROUTED] > 0)
        text_add(text, " and reroutes %s request%s", number_count(of[METRIC_ROW_REROUTED]).chars,
                 plural(of[METRIC_ROW_REROUTED]));
    text_add(text, ".");
}

static void describe_heat(const double *of, Text *text) {
    text_add(text,
             " On assumed thermal constants, the inlet reaches %.1f C and the hottest GPU %.1f C.",
             of[METRIC_HEAT_INLET_PEAK], of[METRIC_HEAT_GPU_PEAK]);
    if (of[METRIC_HEAT_OVER_COOLING] > 0)
        text_add(text, " Cooling falls short for %s.",
                 SHOW(of[METRIC_HEAT_OVER_COOLING], UNIT_SECONDS));
    if (of[METRIC_HEAT_THROTTLED] > 0)
        text_add(text, " Heat lowers the clock in %s of GPU time.",
                 SHOW(of[METRIC_HEAT_THROTTLED], UNIT_FRACTION));
}

static void add_profile(const double *of, Document *document) {
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_columns(table, "Row power", "peak 1 s", "peak 10 s", "peak 60 s", "rise in 2 s",
                      "rise in 40 s", NULL);
    for (int is_share = 0; is_share < 2; is_share++) {
        table_add_text(table, is_share ? "Of budget" : "Watts");
        for (int id = METRIC_ROW_PEAK_1S_W; id <= METRIC_ROW_RAMP_40S_W; id++) {
            const double value = is_share ? of[id] / of[METRIC_ROW_BUDGET_W] : of[id];
            table_add_shown(table, value, "%s", SHOW(value, is_share ? UNIT_FRACTION : UNIT_WATTS));
        }
    }
}

// One line of a chart: a member of TimelineBucket, which is left out where it has no name.
typedef struct {
    const char *name;
    size_t offset;
} Track;

#define TRACK(name, member) ((Track){name, offsetof(TimelineBucket, member)})

static Chart *add_tracks(Document *document, const Timeline *timeline, const char *title,
                         const char *y_label, double scale, const Track *tracks, size_t count) {
    const TimelineBucket *first = timeline->buckets, *end = first + timeline->count;
    Block *block = document_add_chart(document, CHART_LINES, title, "", y_label);
    block->is_page_only = true;
    Chart *chart = &block->chart;
    chart->x.has_zero = chart->y.has_zero = true;
    const double unit_s = axis_set_time(&chart->x, (double)timeline->windows);
    for (const Track *track = tracks; track < tracks + count; track++) {
        Series *series = track->name ? chart_add_series(chart, track->name) : NULL;
        double start_s = 0;
        for (const TimelineBucket *bucket = first; series && bucket < end;
             start_s += bucket++->seconds)
            series_add(series, (start_s + bucket->seconds / 2) / unit_s,
                       scale * *(const double *)((const char *)bucket + track->offset));
    }
    return chart;
}

static void add_charts(const Run *run, Document *document) {
    const SiteConfig *site = &run->config.site;
    const Timeline *timeline = run->results.site.watched;
    const double *of = run->results.metrics.of;
    if (site_has_budget(site)) {
        const Track tracks[] = {TRACK("Highest row", peak_row_w), TRACK("Budget", budget_w)};
        add_tracks(document, timeline, "Row power against its budget: the highest 1 s readings",
                   "Power (kW)", 1e-3, tracks, COUNT_OF(tracks));
    }
    const Track shares[] = {
        TRACK(of[METRIC_ROW_THROTTLED] > 0 ? "GPUs throttled by policy" : NULL, throttled_share),
        TRACK(of[METRIC_HEAT_THROTTLED] > 0 ? "GPUs throttled by heat" : NULL,
              heat_throttled_share),
        TRACK(of[METRIC_ROW_BREAKER_PEAK] > 0 ? "Breaker's way to tripping" : NULL, breaker_heat)};
    if (shares[0].name || shares[1].name || shares[2].name)
        add_tracks(document, timeline, "Throttling and the breaker, in the worst row", "Share (%)",
                   100, shares, COUNT_OF(shares));
    if (site_has_heat(site)) {
        const Track tracks[] = {TRACK("Hottest GPU", gpu_c), TRACK("Warmest inlet", inlet_c)};
        Chart *chart = add_tracks(document, timeline, "Temperature, on assumed constants",
                                  "Temperature (C)", 1, tracks, COUNT_OF(tracks));
        chart_add_rule(chart, false, site->heat.throttle_c, "Throttling");
    }
}

void run_add_site(const Run *run, Document *document) {
    const SiteConfig *site = &run->config.site;
    const double *of = run->results.metrics.of;
    Text text = {0};
    describe_peak(run, &text);
    if (site_has_budget(site)) {
        add_profile(of, document);
        describe_schedule(&run->config, &text);
        describe_breaker(of, &text);
    }
    if (site->row_policy.policy->row)
        describe_policy(run, &text);
    if (site_has_heat(site))
        describe_heat(of, &text);
    document_add(document, BLOCK_PARAGRAPH, "%s", text_chars(&text));
    text_free(&text);
    if (run->results.site.watched)
        add_charts(run, document);
}
