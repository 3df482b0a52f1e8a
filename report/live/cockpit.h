// A running simulation, with all that keys can do to it and all that the panels show of it.
#pragma once

#include "report/live/curve.h"
#include "report/live/monitor.h"
#include "sim/energy.h"

typedef enum {
    VIEW_OVERVIEW,
    VIEW_CURVE,
    VIEW_ENERGY,
    VIEW_POWER,
    VIEW_LATENCY,
    VIEW_REPLICAS,
    VIEW_ROWS,
    VIEW_COUNT,
} View;

typedef struct {
    const SimConfig *config;
    Sim *sim;
    Monitor *monitor;
    Recent recent;
    Knobs knobs;
    Curve curve;

    double speed;         // simulated seconds to a real one
    double reached_speed; // less, where the processor cannot keep up
    Ticks slice;          // how far to advance between looks at the real clock
    bool is_paused, has_ended, has_failed, has_warned_of_queue, wants_to_quit;
    Error error;

    View view;
    Boundary boundary;
    bool shows_help;
    Error notice; // about the last key; empty for none
} Cockpit;

// Call cockpit_free if it succeeds.
bool cockpit_start(Cockpit *cockpit, const SimConfig *config, Error *error);
void cockpit_free(Cockpit *cockpit);

// Advances by whole milliseconds, so that a change's time can be written exactly. Stops short if
// that takes more than a frame's worth of real time.
void cockpit_advance(Cockpit *cockpit, double seconds);
double cockpit_joules(const Cockpit *cockpit, const Usage *usage, Boundary boundary);
// These are at the chosen boundary, and NaN without tokens. The second is of a point of the curve.
double cockpit_j_per_token(const Cockpit *cockpit, const Usage *usage);
double cockpit_cost_at(const Cockpit *cockpit, int index);
// Among the points with the best service. -1 if none has tokens, or the curve is another knob's.
int cockpit_best(const Cockpit *cockpit);

// From a clock that never jumps.
double real_time_s(void);
