// Maps a stream's times to the run's, by playing it faster or slower: at the workload's speedup,
// times its shape, times the load asked for. The speed is constant over short stretches.
#pragma once

#include "traces/workload.h"

typedef struct {
    Ticks start, end;       // in the run
    Ticks played, play_end; // the same moments in the stream
    double speed;
} PaceStretch;

typedef struct {
    const Workload *workload;
    double load;
    PaceStretch stretch;
    PaceStretch at_last_change;
} Pace;

Pace pace_start(const Workload *workload);
// Ask for times in rising order. May give TICKS_LAST + 1 for one past the workload's duration, and
// does for one past the clock's range.
Ticks pace_time(Pace *pace, Ticks stream_time);
void pace_set_load(Pace *pace, double load, Ticks now);

#define PAST_CLOCK_ADVICE                                                                          \
    "the workload runs past 500 days, the longest time that can be simulated; set a duration, or " \
    "raise request_rate or speedup"
