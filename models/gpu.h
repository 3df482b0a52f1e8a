// A card: its datasheet facts, fitted coefficients and usual node.
#pragma once

#include "models/coefficient.h"
#include "models/evidence.h"
#include "models/number_format.h"

enum { MOST_CLOCKS = 256 };

typedef enum { VENDOR_NVIDIA, VENDOR_AMD } Vendor;
extern const char *const vendor_names[];

// How a weight format's kernels compare with the 16-bit ones, byte for byte and at the format's
// own arithmetic rate.
typedef struct {
    double read_speed, math_speed, byte_energy;
} FormatKernels;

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
    double bare_idle_w; // with no CUDA context
    double context_w;   // what a CUDA context adds to that at the top clock
    Basis timing_basis, power_basis, clock_basis;
    Evidence evidence;
    Doubts doubts;

    // Node power = node_fixed_w + node_gpu_factor x the power of its GPUs.
    int64_t gpus_per_node;
    double node_fixed_w, node_gpu_factor, node_nameplate_w;
    bool has_small_batch_defaults;

    // Voltage and idle power over the clock.
    double knee_mhz, plateau_mhz, low_voltage, voltage_bend, idle_clock_share;

    // Time. gpu_coefficient_list.h explains each coefficient.
    double weight_efficiency, kv_efficiency, weight_knee, kv_knee;
    double matmul_efficiency, attention_efficiency;
    double layer_s, qk_norm_s, layer_clock_share, activation_bytes, sampler_bytes, sequence_tokens;
    double all_reduce_s, link_efficiency, host_slowdown;
    double expert_read_efficiency, expert_efficiency, moe_layer_s, dispatch_bytes;
    double routing_skew, expert_imbalance, padded_rows;
    FormatKernels formats[WEIGHT_FORMAT_COUNT]; // FORMAT_NONE's is unused

    // Energy.
    double busy_w, work_w, wait_w, byte_pj, byte_core_share, flop_pj;
    double stream_energy, padded_row_energy;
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
