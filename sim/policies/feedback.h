// The loop shared by the governors that know no model of the card, only the latency that they see.
// It moves one level, a clock or a cap, of which more is faster.
#pragma once

#include "sim/view.h"

typedef struct {
    double margin, period_s, memory_s;
} FeedbackSettings;

// Starts zeroed.
typedef struct {
    double level;
    Ticks last_look;
    int64_t decode_steps; // at the last look
    double decoding_s;
    double gap_s;         // between tokens, smoothed
    double worst_ttft_s;  // since the last look
    double held_pressure; // the recent peak, fading
} Feedback;

// Call it whenever the governor is asked. The level starts at `most`. Gives when it next looks.
Ticks feedback_follow(Feedback *state, const FeedbackSettings *settings, const Replica *replica,
                      Ticks now, double least, double most);
