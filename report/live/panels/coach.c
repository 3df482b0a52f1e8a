// Two lines on where the fleet stands on the curve, why, and what to try next.
#include "report/live/panels/panels.h"

#include <math.h>

// A difference in cost below this is not worth a word.
static const double slight = 0.015;
// The u-curve lesson calls the bottom flat as far as it stays within this share of its least.
static const double flat = 0.02;
// Throttling comes and goes over minutes, and a point of the curve is shorter, so it takes more.
static const double slight_if_throttled = 0.05;

// Why a token takes more energy below the best setting, and above it.
static const char *const reasons[KNOB_COUNT][2] = {
    [KNOB_CAP] = {"Too low: the GPU slows, so its fixed watts are paid for longer.",
                  "The last bit of speed takes the most watts."},
    [KNOB_CLOCK] = {"Too slow: the GPU's fixed watts are paid for longer.",
                    "A high clock needs a high voltage, which wastes watts."},
    [KNOB_BATCH] = {"Each step reads all the weights, for too few requests.",
                    "A larger batch gains nothing more here."},
    [KNOB_LOAD] = {"Few tokens share the watts that are drawn anyway.",
                   "More load gains nothing here."},
};

static void describe_ratio(double ratio, const char *times, const char *more, const char *less,
                           Text *text) {
    if (ratio >= 2)
        text_add(text, "%.1f× %s", ratio, times);
    else
        text_add(text, "%.0f%% %s", 100 * fabs(ratio - 1), ratio > 1 ? more : less);
}

// What is saved, and its price: in throughput if that changes, and in latency if not.
static void describe_gain(const Cockpit *cockpit, int here, int best, double saving, Text *text) {
    const Curve *curve = &cockpit->curve;
    const CurvePoint *from = &curve->points[here], *to = &curve->points[best];
    const double speed = to->tokens_per_s / from->tokens_per_s;
    const double delay = to->mean_e2e_s / from->mean_e2e_s;
    text_add(text, "%s Press %s: at %s a token takes %.0f%% less energy",
             from->is_throttled ? "The GPUs are being throttled here, so figures swing."
                                : reasons[curve->knob][here > best],
             here > best ? "←" : "→", knob_text(curve->knob, curve->notches.values[best]).chars,
             100 * saving);
    if (fabs(speed - 1) >= 2 * slight) {
        text_add(text, ", with ");
        describe_ratio(speed, "the tokens/s", "more tokens/s", "fewer tokens/s", text);
    } else if (fabs(delay - 1) >= slight) {
        text_add(text, ", and replies take ");
        describe_ratio(delay, "as long", "longer", "less time", text);
    }
    text_add(text, ".");
}

static void describe_trouble(const Curve *curve, int here, int best, Text *text) {
    const Service service = curve->points[here].service;
    text_add(text, service == SERVICE_LATE
                       ? "Late: over 1%% of requests miss their SLO or are turned away. "
                       : "Overloaded: requests come faster than they are served. ");
    if (curve->points[best].service < service)
        text_add(text, "Press %s: the fleet does better at %s.", here > best ? "←" : "→",
                 knob_text(curve->knob, curve->notches.values[best]).chars);
    else
        text_add(text, "No %s fixes that; press ↓ to try another knob.",
                 knob_infos[curve->knob].name);
}

static bool has_better(const Cockpit *cockpit, int here) {
    for (int i = 0; i < cockpit->curve.notches.count; i++)
        if (cockpit_cost_at(cockpit, i) < cockpit_cost_at(cockpit, here) * (1 - 2 * slight))
            return true;
    return false;
}

// A lesson or a sweep tries other values, and may find its least at any of these.
static void describe_flatness(const Cockpit *cockpit, Text *text) {
    const Curve *curve = &cockpit->curve;
    const int best = cockpit_best(cockpit);
    const double limit = cockpit_cost_at(cockpit, best) * (1 + flat);
    int from = best, to = best;
    while (from > 0 && cockpit_cost_at(cockpit, from - 1) < limit)
        from--;
    while (to + 1 < curve->notches.count && cockpit_cost_at(cockpit, to + 1) < limit)
        to++;
    if (from < to)
        text_add(text, " It is flat from %s to %s.",
                 knob_text(curve->knob, curve->notches.values[from]).chars,
                 knob_text(curve->knob, curve->notches.values[to]).chars);
    else
        text_add(text, " It is flat near here.");
}

static void describe_bottom(const Cockpit *cockpit, int here, Text *text) {
    const Curve *curve = &cockpit->curve;
    const char *name = knob_infos[curve->knob].name;
    const int last = curve->notches.count - 1;
    const double saving = 1 - cockpit_cost_at(cockpit, here) / cockpit_cost_at(cockpit, last);
    const bool is_u = cockpit_cost_at(cockpit, 0) > cockpit_cost_at(cockpit, here) * (1 + slight);
    if (has_better(cockpit, here)) {
        text_add(text,
                 "The best %s that serves requests in time. Beyond it, tokens take less energy "
                 "but come late.",
                 name);
    } else if (curve->knob > KNOB_CLOCK || saving < slight) {
        text_add(text, "No other %s saves much energy. Press ↓ to try another knob.", name);
    } else {
        text_add(text, "%s: %.0f%% less energy a token than at %s.",
                 is_u ? "The bottom of the U" : "As low as it goes", 100 * saving,
                 knob_text(curve->knob, curve->notches.values[last]).chars);
        if (is_u)
            describe_flatness(cockpit, text);
        text_add(text, "%s%s", is_u ? " Press ← to go on." : "",
                 cockpit->boundary == BOUNDARY_GPU ? " Press m to count the host too." : "");
    }
}

static Ink describe_place(const Cockpit *cockpit, Text *text) {
    const Curve *curve = &cockpit->curve;
    const int best = cockpit_best(cockpit);
    if (best < 0)
        return INK_PLAIN;
    const int here = curve_nearest(curve, knobs_value(&cockpit->knobs, curve->knob));
    const double saving = 1 - cockpit_cost_at(cockpit, best) / cockpit_cost_at(cockpit, here);
    if (curve->points[here].service != SERVICE_GOOD) {
        describe_trouble(curve, here, best, text);
        return curve->points[here].service == SERVICE_LATE ? INK_WARNING : INK_BAD;
    }
    const bool is_rough = curve->points[here].is_throttled || curve->points[best].is_throttled;
    const bool gains = saving >= (is_rough ? slight_if_throttled : slight);
    if (gains)
        describe_gain(cockpit, here, best, saving, text);
    else if (is_rough)
        text_add(text,
                 "Throttling makes this curve rough, and no other %s is clearly better. "
                 "Press 6 to see the rows.",
                 knob_infos[curve->knob].name);
    else if (!isnan(saving))
        describe_bottom(cockpit, here, text);
    return gains || is_rough ? INK_PLAIN : INK_GOOD;
}

void panel_coach(const Cockpit *cockpit, Area area) {
    Text text = {0};
    Ink ink = INK_NOW;
    if (cockpit->notice.message[0])
        text_add(&text, "%s", cockpit->notice.message);
    else if (cockpit->has_ended)
        text_add(&text, "The run has ended. These figures are of its last moments; press q for the "
                        "report on all of it.");
    else
        ink = describe_place(cockpit, &text);
    area_put(area, 0, 0, INK_NOW, text.length ? U'▸' : ' ');
    area_cut_left(&area, 2);
    area_paragraph(&area, ink, text_chars(&text));
    text_free(&text);
}
