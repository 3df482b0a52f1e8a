// Where everything stands on the screen.
#pragma once

#include "report/charts/area.h"
#include "report/live/cockpit.h"

void layout_draw(const Cockpit *cockpit, Area area);
