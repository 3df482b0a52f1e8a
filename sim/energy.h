// Energy in whole units of one milliwatt for one tick, so that sums are exact in any order.
#pragma once

#include "base/ticks.h"

typedef Int128 Energy;

// How much of the system a figure counts.
typedef enum { BOUNDARY_GPU, BOUNDARY_NODE, BOUNDARY_FACILITY, BOUNDARY_COUNT } Boundary;

#define ENERGY_PER_J (1e3 * (double)TICKS_PER_S)

// Conversions go through 64 bits where they can, which is several times faster.
static inline Energy energy_from_j(double joules) {
    const double units = joules * ENERGY_PER_J;
    return units < 0x1p62 ? (int64_t)units : (Energy)(units < 0x1p90 ? units : 0x1p90);
}

static inline double energy_to_j(Energy energy) {
    return (energy == (int64_t)energy ? (double)(int64_t)energy : (double)energy) *
           (1 / ENERGY_PER_J);
}

static inline int64_t milliwatts_from_w(double watts) {
    return (int64_t)(watts * 1e3 + 0.5);
}
