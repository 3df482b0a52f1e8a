// The U-curve, its lowest point, and where the fleet is now.
#include "report/live/panels/panels.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>

enum { AXIS_WIDTH = 7, ROOMY_HEIGHT = 14 };

static const Ink service_inks[SERVICE_COUNT] = {INK_LINE, INK_WARNING, INK_BAD};

// The scale follows the curve alone, so that a wavering fleet does not shake it. A flat curve must
// look flat, so it spans a quarter of its top at least.
static Scale cost_scale(const Cockpit *cockpit) {
    const double least_span = 0.25, room = 0.03, logarithmic_ratio = 8;
    double least = NAN, most = NAN;
    for (int i = 0; i < cockpit->curve.notches.count; i++) {
        least = fmin(least, cockpit_cost_at(cockpit, i));
        most = fmax(most, cockpit_cost_at(cockpit, i));
    }
    if (most > logarithmic_ratio * least)
        return (Scale){round_down_125(least), round_up_125(most), .is_log = true};
    const double margin = fmax((least_span * most - (most - least)) / 2, room * (most - least));
    return (Scale){least - margin, most + margin, .is_log = false};
}

static void draw_line(const Cockpit *cockpit, const Plot *plot) {
    const Curve *curve = &cockpit->curve;
    const double *values = curve->notches.values;
    for (int i = 1; i < curve->notches.count; i++) {
        const Service worse = GREATER(curve->points[i - 1].service, curve->points[i].service);
        const Ink ink = curve->is_stale ? INK_FAINT : service_inks[worse];
        if (!isnan(cockpit_cost_at(cockpit, i - 1)) && !isnan(cockpit_cost_at(cockpit, i)))
            plot_line(plot, ink, values[i - 1], cockpit_cost_at(cockpit, i - 1), values[i],
                      cockpit_cost_at(cockpit, i));
    }
}

static void draw_marks(const Cockpit *cockpit, const Plot *plot, int best, double now) {
    const double noise = 0.03;
    const int best_x = plot_column(plot, cockpit->curve.notches.values[best]);
    const int best_y = plot_row(plot, cockpit_cost_at(cockpit, best));
    const int x = plot_column(plot, knobs_value(&cockpit->knobs, cockpit->curve.knob));
    area_put(plot->area, best_x, best_y, INK_GOOD, U'◆');
    if (!isnan(now)) {
        area_put(plot->area, x, plot_row(plot, now), INK_NOW, U'●');
        area_label(plot->area, x, plot_row(plot, now), INK_NOW,
                   now > plot->y.high * (1 + noise)  ? "now ↑"
                   : now < plot->y.low * (1 - noise) ? "now ↓"
                                                     : "now");
    }
    if (!area_label(plot->area, best_x, best_y, INK_GOOD, "least energy"))
        area_label(plot->area, best_x, best_y, INK_GOOD, "least");
}

// Five columns at most, for all but the largest: "2,430", "24.3k".
static NumberText compact(double value) {
    const int thousands = value >= 1e6 ? 2 : value >= 1e4 ? 1 : 0;
    NumberText text;
    snprintf(text.chars, sizeof text.chars, "%.20s%s",
             number_rounded(value / pow(1e3, thousands), 3).chars,
             (const char *[]){"", "k", "M"}[thousands]);
    return text;
}

static void label_notch(const Cockpit *cockpit, const Plot *plot, Area lines, int index, Ink ink) {
    const CurvePoint *point = &cockpit->curve.points[index];
    const double value = cockpit->curve.notches.values[index];
    const NumberText labels[] = {quantity_short(value, UNIT_NONE), compact(point->tokens_per_s),
                                 compact(point->mean_e2e_s)};
    const Ink inks[] = {ink, ink, point->service ? service_inks[point->service] : ink};
    Area rest = lines;
    for (size_t i = 0; i < COUNT_OF(labels) && rest.height; i++)
        if (!plot_label_fits(plot, area_cut_top(&rest, 1), value, labels[i].chars))
            return;
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        plot_label_x(plot, area_cut_top(&lines, 1), value, inks[i], labels[i].chars);
}

// The knob's values and, where there are lines for them, the throughput and latency at each.
static void draw_x_axis(const Cockpit *cockpit, const Plot *plot, Area lines, int best) {
    const Curve *curve = &cockpit->curve;
    const int here = curve_nearest(curve, knobs_value(&cockpit->knobs, curve->knob));
    const Area names = area_cut_left(&lines, AXIS_WIDTH);
    area_text_before(names, AXIS_WIDTH - 1, 0, INK_PLAIN, "%s", knob_infos[curve->knob].axis);
    area_text_before(names, AXIS_WIDTH - 1, 1, INK_PLAIN, "tok/s");
    area_text_before(names, AXIS_WIDTH - 1, 2, INK_PLAIN, "E2E s");
    label_notch(cockpit, plot, lines, here, INK_NOW);
    label_notch(cockpit, plot, lines, best, INK_GOOD);
    label_notch(cockpit, plot, lines, curve->notches.count - 1, INK_FAINT);
    const int every = lines.width < 6 * curve->notches.count ? 2 : 1;
    for (int i = 0; i < curve->notches.count; i += every)
        label_notch(cockpit, plot, lines, i, INK_FAINT);
}

// Names the stretches of poor service by their place, so that no colour is needed to find them.
static void remark_on_service(const Curve *curve, Area heading, Service service) {
    static const char *const names[SERVICE_COUNT] = {NULL, "late", "overload"};
    int first = -1, last = -1;
    for (int i = 0; i < curve->notches.count; i++) {
        last = curve->points[i].service == service ? i : last;
        first = first < 0 ? last : first;
    }
    if (first < 0)
        return;
    const NumberText from = quantity_short(curve->notches.values[first], UNIT_NONE);
    panel_remark(heading, service_inks[service], "%s at %s%s%s", names[service],
                 first < last ? from.chars : "", first < last ? "-" : "",
                 knob_text(curve->knob, curve->notches.values[last]).chars);
}

static void remark_on_curve(const Curve *curve, Area heading) {
    if (curve->is_stale) {
        panel_remark(heading, INK_PLAIN, "updating, %d%%", curve->percent_done);
        return;
    }
    remark_on_service(curve, heading, SERVICE_LATE);
    remark_on_service(curve, heading, SERVICE_OVERLOADED);
}

void panel_curve(const Cockpit *cockpit, Area area) {
    const Curve *curve = &cockpit->curve;
    const LiveKnob knob = cockpit->knobs.selected;
    const Area heading = panel_heading(&area, VIEW_CURVE, "%s J/token by %s",
                                       boundary_names[cockpit->boundary], knob_infos[knob].name);
    const int best = cockpit_best(cockpit);
    if (best < 0) {
        area_text(area, AXIS_WIDTH, area.height / 2, INK_FAINT,
                  curve->is_stale ? "Simulating the curve, %d%% done"
                                  : "No setting gives any tokens.",
                  curve->percent_done);
        return;
    }
    remark_on_curve(curve, heading);
    const double now = cockpit_j_per_token(cockpit, &cockpit->recent.usage);
    const Area x_axis = area_cut_bottom(&area, area.height >= ROOMY_HEIGHT ? 3 : 1);
    Plot plot = {.area = area,
                 .x = {curve->notches.values[0], curve->notches.values[curve->notches.count - 1],
                       .is_log = knob_infos[knob].is_logarithmic},
                 .y = cost_scale(cockpit)};
    plot_add_y_axis(&plot, AXIS_WIDTH, UNIT_NONE);
    draw_line(cockpit, &plot);
    draw_marks(cockpit, &plot, best, now);
    draw_x_axis(cockpit, &plot, x_axis, best);
}
