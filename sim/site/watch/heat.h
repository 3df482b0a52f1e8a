// First-order temperatures: a row's inlet follows the row's power, and a GPU's rise above the inlet
// follows its own.
#pragma once

#include "models/gpu.h"
#include "sim/config/site/site_config.h"

// The share of the way to their settled values that temperatures still have to go after some time.
typedef struct {
    double inlet, gpu;
} HeatDecay;

HeatDecay heat_decay(const HeatConfig *config, double seconds);
// `load` is the row's power over its cooling limit.
double heat_settled_inlet_c(const HeatConfig *config, double load);
// Of the replica with this id. Some sit in better air than others.
double heat_rise_c_per_w(const HeatConfig *config, const Gpu *gpu, size_t id);
// The share of its top clock that a GPU allows itself for the next second.
double heat_next_clock_share(const HeatConfig *config, double share, double gpu_c);

static inline double heat_approach(double from_c, double settled_c, double decay) {
    return settled_c + (from_c - settled_c) * decay;
}
