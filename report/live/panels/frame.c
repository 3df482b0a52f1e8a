// What surrounds the panels: the banner, the main figures, the knobs, the key bar and the help.
#include "report/live/panels/panels.h"

#include "base/memory.h"
#include "report/live/keys.h"

#include <math.h>
#include <stdio.h>

const char *const boundary_names[BOUNDARY_COUNT] = {"GPU", "node", "facility"};

Area panel_heading(Area *area, View view, const char *format, ...) {
    const Area heading = area_cut_top(area, 1);
    Text title = {0};
    TEXT_ADD_ARGUMENTS(&title, format);
    area_repeat(heading, 0, 0, INK_FAINT, U'─', heading.width);
    const int x = area_text(heading, 0, 0, INK_PLAIN, "%d ", (int)view);
    area_text(heading, x, 0, INK_HEADING, "%s ", text_chars(&title));
    text_free(&title);
    return heading;
}

void panel_remark(Area heading, Ink ink, const char *format, ...) {
    int end = heading.width;
    while (end > 0 && area_ink(heading, end - 1, 0) != INK_FAINT)
        end--;
    int start = end;
    while (area_ink(heading, start - 1, 0) == INK_FAINT)
        start--;
    Text remark = {0};
    TEXT_ADD_ARGUMENTS(&remark, format);
    if ((int)text_width(text_chars(&remark)) + 1 < end - start)
        area_text_before(heading, end, 0, ink, " %s", text_chars(&remark));
    text_free(&remark);
}

// "1:02:03"
static NumberText clock_text(double seconds) {
    const long whole = (long)seconds;
    NumberText text;
    snprintf(text.chars, sizeof text.chars, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60,
             whole % 60);
    return text;
}

static int draw_pace(const Cockpit *cockpit, Area area, int end) {
    const double lagging = 0.7;
    if (cockpit->has_ended)
        return area_text_before(area, end, 0, INK_SELECTED, " FINISHED ");
    if (cockpit->is_paused)
        return area_text_before(
            area, area_text_before(area, end, 0, INK_BANNER, "  speed %g×", cockpit->speed), 0,
            INK_SELECTED, " PAUSED ");
    if (cockpit->reached_speed < lagging * cockpit->speed)
        return area_text_before(area, end, 0, INK_BANNER, "speed %s× of %g×",
                                number_rounded(cockpit->reached_speed, 2).chars, cockpit->speed);
    return area_text_before(area, end, 0, INK_BANNER, "speed %g×", cockpit->speed);
}

void panel_banner(const Cockpit *cockpit, Area area) {
    const SimConfig *config = cockpit->config;
    const Ticks now = sim_now(cockpit->sim);
    area_repeat(area, 0, 0, INK_BANNER, ' ', area.width);
    const int clock = area_text_before(area, area.width - 1, 0, INK_BANNER, "  %s.%03d",
                                       clock_text(ticks_to_s(now)).chars,
                                       (int)(now % TICKS_PER_S / (TICKS_PER_S / 1000)));
    area.width = draw_pace(cockpit, area, clock) - 1;
    const char *title = config->run.title;
    const int x = area_text(area, 1, 0, INK_BANNER, "fleetwatt  %s", title);
    const PoolConfig *pool = &config->pools[cockpit->knobs.pool];
    Text hardware = {0};
    text_add(&hardware, "%s%s, %s", title[0] ? "  ·  " : "", pool->deployment.gpu.name,
             pool->deployment.llm.name);
    if (x + (int)text_width(text_chars(&hardware)) < area.width)
        area_text(area, x, 0, INK_BANNER, "%s", text_chars(&hardware));
    text_free(&hardware);
}

static int draw_figure(Area area, int x, Ink ink, NumberText figure, const char *label) {
    if (x + (int)(text_width(figure.chars) + 1 + text_width(label)) > area.width)
        return area.width;
    x = area_text(area, x, 0, ink, "%s", figure.chars);
    return area_text(area, x, 0, INK_PLAIN, " %s", label) + 3;
}

void panel_figures(const Cockpit *cockpit, Area area) {
    const Recent *recent = &cockpit->recent;
    const double *of = recent->usage.of;
    const double busy_s = of[USAGE_DECODE_STEPS_S] + of[USAGE_PREFILL_STEPS_S];
    const double mhz_s = of[USAGE_DECODE_MHZ_S] + of[USAGE_PREFILL_MHZ_S];
    int x = draw_figure(area, 1, INK_NOW,
                        number_rounded(cockpit_j_per_token(cockpit, &recent->usage), 3), "J/token");
    x = draw_figure(area, x, INK_STRONG, number_count(of[USAGE_GPU_J] / of[USAGE_GPU_S]),
                    "W per GPU");
    x = draw_figure(area, x, INK_STRONG,
                    number_rounded(of[USAGE_OUTPUT_TOKENS] / recent->seconds, 3), "tokens/s");
    x = draw_figure(area, x, INK_STRONG, number_count((double)sim_requests(cockpit->sim)),
                    "in flight");
    x = draw_figure(area, x, INK_STRONG,
                    quantity_short(round(100 * busy_s / of[USAGE_GPU_S]) / 100, UNIT_FRACTION),
                    "busy");
    if (busy_s > 0)
        x = draw_figure(area, x, INK_STRONG, number_count(mhz_s / busy_s), "MHz");
    draw_figure(area, x, INK_STRONG, number_count((double)cockpit->monitor->ended),
                "requests ended");
}

void panel_knobs(const Cockpit *cockpit, Area area) {
    const Knobs *knobs = &cockpit->knobs;
    int x = 0;
    for (LiveKnob knob = 0; knob < KNOB_COUNT; knob++) {
        const bool is_selected = knob == knobs->selected;
        x = area_text(area, x, 0, is_selected ? INK_SELECTED : INK_PLAIN,
                      is_selected ? " ← %s %s → " : "   %s %s   ", knob_infos[knob].name,
                      knob_text(knob, knobs_value(knobs, knob)).chars);
    }
    if (cockpit->config->pool_count > 1)
        area_text(area, x, 0, INK_HEADING, "pool %s", cockpit->config->pools[knobs->pool].name);
}

void panel_key_bar(const Cockpit *cockpit, Area area) {
    const char *const hints[][2] = {
        {"q", "quit"},
        {"?", "help"},
        {"←→", "turn"},
        {"↑↓", "knob"},
        {"o", cockpit->config->pool_count > 1 ? "pool" : NULL},
        {"space", cockpit->is_paused ? "go on" : "pause"},
        {"-+", "speed"},
        {"m", "meter"},
        {"1-6", "zoom"},
        {".", "step"},
        {"cC", "cap"},
        {"kK", "clock"},
        {"bB", "batch"},
        {"lL", "load"},
    };
    int x = 0;
    area_repeat(area, 0, 0, INK_BANNER, ' ', area.width);
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        if (!hints[i][1])
            continue;
        if (x + (int)(text_width(hints[i][0]) + text_width(hints[i][1])) + 2 > area.width)
            break;
        x = area_text(area, x, 0, INK_STRONG, " %s ", hints[i][0]);
        x = area_text(area, x, 0, INK_BANNER, "%s", hints[i][1]) + 1;
    }
}

void panel_help(const Cockpit *cockpit, Area area) {
    enum { LABEL_WIDTH = 8, WIDEST_PROSE = 100 };
    (void)cockpit;
    area_cut_left(&area, 1);
    area.width = LESSER(area.width - 1, WIDEST_PROSE);
    for (const KeyBinding *binding = bindings; binding->label; binding++) {
        const Area line = area_cut_top(&area, 1);
        area_text(line, 0, 0, INK_HEADING, "%s", binding->label);
        area_text(line, LABEL_WIDTH, 0, INK_PLAIN, "%s", binding->help);
    }
    area_cut_top(&area, 1);
    area_paragraph(&area, INK_PLAIN,
                   "Why a U? A token costs watts × seconds. Near full power, a little more speed "
                   "takes much more voltage, so a cap saves more watts than it adds seconds. Far "
                   "down, the voltage can fall no further, and the watts that a machine draws just "
                   "for being on are paid for longer. The least energy lies in between.");
    area_cut_top(&area, 1);
    area_text(area, 0, 0, INK_FAINT, "Any key closes this help.");
}
