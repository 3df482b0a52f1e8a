// The highest row's metered power, scrolling against its budget and nameplate.
#include "report/live/panels/panels.h"

#include "base/memory.h"
#include "report/live/panels/row_summary.h"

#include <math.h>
#include <stdlib.h>

// The chart spans this much real time.
static const double span_real_s = 30;
enum { AXIS_WIDTH = 7, ROOMY_HEIGHT = 6 };

typedef struct {
    double watts;
    bool is_over_budget;
} Peak;

// The highest reading in each column; the last column holds the present.
static void gather_peaks(const Monitor *monitor, double column_s, int width, Peak *peaks) {
    const RowSnapshot *reading = monitor_reading(monitor, 0), *earlier = NULL;
    const double first = ceil(ticks_to_s(reading->at) / column_s) - width;
    for (int64_t age = 1; (earlier = monitor_reading(monitor, age)); age++, reading = earlier) {
        const double from = fmax(floor(ticks_to_s(earlier->at) / column_s) - first, 0);
        const double to = fmax(ceil(ticks_to_s(reading->at) / column_s) - first, 0);
        for (int x = (int)from; x < (int)to; x++) {
            peaks[x].watts = fmax(peaks[x].watts, reading->row_w);
            peaks[x].is_over_budget |= reading->row_w > reading->budget_w;
        }
    }
}

static void draw_limit(const Plot *plot, Ink ink, const char *name, double watts) {
    if (isnan(watts))
        return;
    const Area area = plot->area;
    const int y = plot_row(plot, watts);
    char *label = text_format("%s %s ", name, quantity_short(watts, UNIT_WATTS).chars);
    const int width = (int)text_width(label);
    int start = 0;
    while (start + width < area.width && area_ink(area, start, y) == INK_STRONG)
        start++;
    for (int x = start; x < area.width; x++)
        if (area_is_blank(area, x, y, 1))
            area_put(area, x, y, ink, U'╌');
    area_text(area, start, y, ink == INK_FAINT ? INK_STRONG : ink, "%s", label);
    free(label);
}

static void draw_chart(const Cockpit *cockpit, Area area, const RowSummary *rows) {
    const Area x_axis = area_cut_bottom(&area, area.height >= ROOMY_HEIGHT);
    const int width = GREATER(area.width - AXIS_WIDTH, 1);
    const double column_s = cockpit->speed * span_real_s / width;
    Peak *peaks = NEW(Peak, (size_t)width);
    double top_w = fmax(rows->nameplate_w, rows->budget_w);
    gather_peaks(cockpit->monitor, column_s, width, peaks);
    for (int x = 0; x < width; x++)
        top_w = fmax(top_w, peaks[x].watts);
    Plot plot = {.area = area, .y = {.high = top_w}, .has_columns = true};
    plot_add_y_axis(&plot, AXIS_WIDTH, UNIT_WATTS);
    for (int x = 0; x < width; x++)
        area_column(plot.area, x, peaks[x].is_over_budget ? INK_BAD : INK_LINE,
                    peaks[x].watts / top_w);
    draw_limit(&plot, INK_FAINT, "nameplate", rows->nameplate_w);
    draw_limit(&plot, INK_WARNING, "budget", rows->budget_w);
    area_text(x_axis, AXIS_WIDTH, 0, INK_FAINT, "%s ago",
              quantity_short(column_s * width, UNIT_SECONDS).chars);
    area_text_before(x_axis, x_axis.width, 0, INK_FAINT, "now");
    free(peaks);
}

void panel_power(const Cockpit *cockpit, Area area) {
    const RowSummary rows = row_summary(cockpit);
    const double watts = cockpit->monitor->last_row_w;
    const Area heading =
        panel_heading(&area, VIEW_POWER, "%s %s", rows.count > 1 ? "Highest row" : "Row power",
                      isnan(watts) ? "not yet metered" : quantity_rounded(watts, UNIT_WATTS).chars);
    row_summary_remark(&rows, heading);
    draw_chart(cockpit, area, &rows);
}
