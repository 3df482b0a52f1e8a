// The settings that keys move, and the record of their moves.
#pragma once

#include "sim/sim.h"

typedef enum { KNOB_CAP, KNOB_CLOCK, KNOB_BATCH, KNOB_LOAD, KNOB_COUNT } LiveKnob;

typedef struct {
    const char *name;
    const char *axis; // what its numbers are, beside a chart's axis
    ChangeKind kind;
    bool is_logarithmic;
} KnobInfo;

extern const KnobInfo knob_infos[KNOB_COUNT];

enum { MOST_NOTCHES = 32 };

// Where a knob can stand, rising: in W, MHz, sequences, or multiples of the load.
typedef struct {
    double values[MOST_NOTCHES];
    int count;
} Notches;

typedef struct {
    Change *items;
    size_t count;
} Changes;

// Start with {.config = ...}.
typedef struct {
    const SimConfig *config;
    LiveKnob selected;
    size_t pool;      // that the cap, clock and batch knobs reach
    Changes in_force; // the latest of each kind and target, by schedule or by key, oldest first
    Changes moves;    // by key
    size_t moves_sent, scheduled_seen;
    Ticks last_change;
} Knobs;

double knobs_value(const Knobs *knobs, LiveKnob knob);
Notches knobs_notches(const Knobs *knobs, LiveKnob knob);
// The change, at time zero, that puts a knob at a value.
Change knobs_change(const Knobs *knobs, LiveKnob knob, double value);
// "400 W", "1.5×"
NumberText knob_text(LiveKnob knob, double value);

// Moves a knob by one notch, up or down. The error says why it cannot.
bool knobs_turn(Knobs *knobs, LiveKnob knob, bool up, Ticks now, Error *error);
// Call before advancing. Until then, turns of one knob make a single change.
void knobs_send(Knobs *knobs, Sim *sim);
// Takes note of what the scenario's own schedule has changed by `now`.
void knobs_follow_schedule(Knobs *knobs, Ticks now);
void knobs_free(Knobs *knobs);
