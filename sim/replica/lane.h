// A lane is a set of GPUs that step together: it plans a leap, prices it, and keeps the tally of
// what they have done, at work or at rest.
#pragma once

#include "sim/replica/rank.h"

enum { CLOCK_GUESSES = 48 };

// A time without steps, at one power for each GPU.
typedef struct {
    Ticks since;
    int64_t mw, waking_mw; // the second is the part that waking adds
    bool is_parked;
} Rest;

typedef struct Lane Lane;
struct Lane {
    const ReplicaSpec *spec;
    Rank *ranks; // spec->pricing.ranks of them
    Lane *next;  // in the replica

    Leap leap;
    Ticks leap_end;     // TICKS_NEVER if there is none, or if it would pass the clock's range
    double drafts_owed; // the fraction of an accepted draft carried to the next step
    // Where the search for a capped clock starts: at the clock of the last step of a similar size.
    uint8_t decode_clock_guess, clock_guesses[CLOCK_GUESSES];
    bool is_resting;
    Rest rest;
    GpuTally tally; // up to the start of the leap or the rest

    int64_t steps_awake; // since the last rest
    Step pace;           // of a round
};

void lane_init(Lane *lane, Rank *ranks, Lane *next);

// Starts a leap; false if there is nothing to run.
bool lane_plan(Lane *lane, const BatchLimits *limits, Limit limit, Ticks now);
// As rank_finish_step. Takes those that leave off `requests`.
bool lane_end_leap(Lane *lane, Ticks now, SequenceList *left, int32_t *requests);
// Makes the leap end at most `more_steps` after the step in flight, or after one that has just
// ended.
void lane_cut_short(Lane *lane, int64_t more_steps, Ticks now);
// Books all but the last step of the leap.
void lane_catch_up(Lane *lane);
void lane_rest(Lane *lane, Rest rest);

// Of its mean GPU, for any time from the last event up to the next.
Energy lane_energy(const Lane *lane, Ticks now);
GpuTally lane_tally(const Lane *lane, Ticks now);
