// Reads the rows once a second, for their breakers, temperatures and policy. While the fleet rests
// and none of those has anything to do, it sleeps, and covers the stretch in closed form
// afterwards.
#pragma once

#include "sim/site/row_meter.h"
#include "sim/site/site_view.h"
#include "sim/site/timeline.h"

typedef struct Watch Watch;

Watch *watch_new(Fleet *fleet, const Rows *rows);
void watch_free(Watch *watch);

Ticks watch_next_wake(const Watch *watch);
// True if it has gone to sleep.
bool watch_wake(Watch *watch);
// Call it before the events of each tick for as long as it gives true. An event ends the sleep.
bool watch_sleeps_through(Watch *watch, Ticks now, bool has_control);
void watch_apply_change(Watch *watch, const Change *change);
int32_t watch_route(Watch *watch, const Pool *pool, int32_t chosen, Priority priority);
void watch_finish(Watch *watch, Ticks end);
// `watch` may be NULL.
RowStatus watch_row_status(const Watch *watch, const Rows *rows, size_t index);
