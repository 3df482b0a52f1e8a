// Charts for a terminal: Unicode where it has that, and ASCII elsewhere. None needs colour.
// The chart must not be empty.
#pragma once

#include "report/charts/scale.h"
#include "report/terminal.h"

// Lines and scatter charts.
void text_write_plot(const Chart *chart, const Terminal *terminal, FILE *stream);
// Bars and waterfalls.
void text_write_bars(const Chart *chart, const Terminal *terminal, FILE *stream);
