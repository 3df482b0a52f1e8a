// J/token over the notches of one knob, with the others where they stand. Each point is a short
// simulation of the whole fleet, run on a thread so that keys never wait for it.
#pragma once

#include "report/live/knobs.h"
#include "sim/site/site_view.h"

// From best to worst.
typedef enum {
    SERVICE_GOOD,
    SERVICE_LATE,       // too many requests missed their SLO, or were turned away
    SERVICE_OVERLOADED, // the queue was growing
    SERVICE_COUNT,
} Service;

typedef struct {
    Usage usage;
    double tokens_per_s, mean_e2e_s;
    Service service;
    bool is_throttled; // at times, by a row policy or by heat
} CurvePoint;

static inline bool row_is_throttled(const RowStatus *row) {
    return row->throttled_share > 0 || row->heat_throttled_share > 0 || row->is_braked;
}

// Starts zeroed.
typedef struct {
    LiveKnob knob;
    size_t pool;
    Notches notches; // none until a curve is ready
    CurvePoint points[MOST_NOTCHES];
    bool is_stale;    // a newer one is on its way
    int percent_done; // of the newer one
    struct CurveJob *job;
} Curve;

// Starts a new curve if the knobs call for one, and takes one that is ready. True if it changed.
bool curve_follow(Curve *curve, const Knobs *knobs);
void curve_free(Curve *curve);

int curve_nearest(const Curve *curve, double value);
