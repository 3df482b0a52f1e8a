// A card: its datasheet facts, fitted coefficients and usual node.
#pragma once

#include "models/coefficient.h"
#include "models/evidence.h"

enum { MOST_CLOCKS = 256 };

typedef enum { VENDOR_NVIDIA, VENDOR_AMD } Vendor;

typedef struct {
    char name[NAME_SIZE];
    char title[128];
    Vendor vendor;
    char family[NAME_SIZE];
    double memory_bytes; // as the driver reports it
    double bandwidth_bytes_per_s;
    double dense_bf16_tflops, tflops_mhz;
    // Over BF16; 1 where the card lacks the format.
    double fp8_speedup, int8_speedup, fp4_speedup, nvfp4_speedup;
    double link_bytes_per_s, network_bytes_per_s; // to another card, one way: near, and far
    int64_t linked_gpus;                          // that are near
    bool is_mesh;
    double rated_w, min_cap_w;
    double min_clock_mhz, max_clock_mhz, clock_step_mhz;
    Basis timing_basis, power_basis, clock_basis;
    Evidence evidence;
    Doubts doubts;

    // Node power = node_fixed_w + node_gpu_factor x the power of its GPUs.
    int64_t gpus_per_node;
    double node_fixed_w, node_gpu_factor, node_nameplate_w;
    bool has_small_batch_defaults;

    bool keeps_experts_whole;

#define LOG(key, member, ...) double member;
#define LINEAR LOG
#include "models/gpu_coefficient_list.h"
#undef LOG
#undef LINEAR
} Gpu;

extern const Field gpu_fields[];
extern const Coefficient gpu_coefficients[];

// The ladder: index 0 is the lowest clock, and there are at most MOST_CLOCKS.
int32_t gpu_clock_count(const Gpu *gpu);
double gpu_clock_mhz(const Gpu *gpu, int32_t clock);
int32_t gpu_nearest_clock(const Gpu *gpu, double mhz);
// With a CUDA context open. Never below bare_idle_w, and never falling as the clock rises.
double gpu_idle_w(const Gpu *gpu, double mhz);
// As a share of the voltage at the top clock.
double gpu_voltage(const Gpu *gpu, double mhz);

// BF16 operations a second at the top clock, were there no power limit.
double gpu_peak_flops(const Gpu *gpu);

// Pulls back coefficients that a fit or a draw has moved into contradiction.
void gpu_keep_sound(Gpu *gpu);
// Refuses facts that contradict each other. The error does not name the file.
bool gpu_finish(Gpu *gpu, Error *error);
