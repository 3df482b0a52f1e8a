// The parts of the screen. Each draws as much as its area has room for.
#pragma once

#include "report/charts/plot.h"
#include "report/live/cockpit.h"

typedef void Panel(const Cockpit *cockpit, Area area);

Panel panel_banner, panel_figures, panel_knobs, panel_coach, panel_key_bar, panel_help;
Panel panel_curve, panel_energy, panel_power, panel_latency, panel_replicas, panel_rows;

// The lines that each could use; 0 if it has nothing to add to the others.
int panel_replicas_height(const Cockpit *cockpit);
int panel_rows_height(const Cockpit *cockpit);

extern const char *const boundary_names[BOUNDARY_COUNT];

// Cuts a titled rule from the top of `area`, and gives it.
PRINTF_LIKE(3) Area panel_heading(Area *area, View view, const char *format, ...);
// Adds a remark at the right of a heading, if it fits.
PRINTF_LIKE(3) void panel_remark(Area heading, Ink ink, const char *format, ...);
