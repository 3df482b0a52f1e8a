// What GPUs have used and done over some time, in figures that add and subtract.
#pragma once

#include "sim/replica/leap.h"

// Times are summed over GPUs.
typedef enum {
    USAGE_GPU_J,
    USAGE_FLOOR_J, // this and the next four sum to USAGE_GPU_J
    USAGE_CONTEXT_J,
    USAGE_PREFILL_J,
    USAGE_DECODE_J,
    USAGE_OTHER_J,
    USAGE_NODE_J,
    USAGE_LOADED_IDLE_J, // what the GPUs would have used idle, with the model loaded
    USAGE_GPU_S,
    USAGE_DECODE_STEPS_S, // each pair is of steps without prompt tokens, then of steps with some
    USAGE_PREFILL_STEPS_S,
    USAGE_DECODE_STEPS_J,
    USAGE_PREFILL_STEPS_J,
    USAGE_DECODE_MHZ_S,
    USAGE_PREFILL_MHZ_S,
    USAGE_SEQUENCE_S, // each GPU counts the sequences of its own rank
    USAGE_CAPPED_S,
    USAGE_PARKED_S,
    USAGE_OUTPUT_TOKENS,
    USAGE_COUNT,
} UsageItem;

typedef struct {
    double of[USAGE_COUNT];
} Usage;

void usage_add(Usage *usage, const Usage *other, double times);
// Adds all that a lane of `gpus` cards has tallied, except its `floor` energy and the totals.
void usage_add_tally(Usage *usage, const GpuTally *tally, Energy floor, int64_t gpus);
