// The rows that a fleet stands in, and their meters, as the event loop sees them.
#pragma once

#include "sim/site/bill/bill.h"
#include "sim/site/pue.h"
#include "sim/site/sensor/sensor.h"
#include "sim/site/watch/watch.h"

struct Site {
    Fleet *fleet;
    const Observer *observer;
    Rows rows;
    RowMeter meter, shown; // the second is the observer's
    Timeline *timeline;
    double *peak_w;            // by row
    Energy *energy_at_opening; // by segment
    PueMeter pue;
    Watch *watch; // NULL without a budget or heat
    Bill *bill;
    Sensor *sensor;
};

// Gives each replica its segment; the replicas start afterwards.
Site *site_new(Fleet *fleet, const Traffic *traffic, const Observer *observer);
void site_free(Site *site);

// Passive meters: reads them up to `now`, before that tick's events, and says when to call again.
// `has_control` is whether a change, a controller or an edge of the window is due now.
Ticks site_sample_until(Site *site, Ticks now, bool has_control);
// For a pause between events: reads only what an onlooker sees. The other meters sum an idle
// stretch at once, and would round differently in pieces.
void site_show_until(Site *site, Ticks now, bool has_control);
// Controllers, which may limit replicas. They run after changes and before arrivals.
Ticks site_next_wake(const Site *site);
// True if they now sleep, so that site_sample_until is due at the next event.
bool site_wake(Site *site);
void site_apply_change(Site *site, const Change *change);

// When a request that arrives at `now` is to be offered to the fleet.
Ticks site_release_time(Site *site, const Sequence *sequence, Ticks now);
// The routable replica that takes a request for which the router has `chosen` one.
int32_t site_reroute(Site *site, const Pool *pool, int32_t chosen, Priority priority);
void site_on_request(Site *site, const RequestEnd *end);

// Forgets the warm-up. Not called if there is none.
void site_open_window(Site *site, Ticks now);
// Reads the meters for the last time, and gives facility energy over node energy in the window.
double site_finish(Site *site, Ticks end);
