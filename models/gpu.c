#include "models/gpu.h"

#include "base/memory.h"

#include <math.h>

#define FACT(key, member, unit, least, most, text)                                                 \
    FIELD_NUMBER(Gpu, key, member, unit, least, most, .required = true, .help = (text))
#define USUAL(key, member, unit, least, most, value, text)                                         \
    FIELD_NUMBER(Gpu, key, member, unit, least, most, .fallback = (value), .help = (text))
#define BASIS(member, text)                                                                        \
    FIELD_CHOICE(Gpu, #member, member, basis_names, .fallback = "datasheet", .help = (text))

static const char *const vendor_names[] = {"nvidia", "amd", NULL};

const Field gpu_fields[] = {
    FIELD_TEXT(Gpu, "name", name, .unset_means = "the file's name", .help = "The name in reports"),
    FIELD_TEXT(Gpu, "title", title, .help = "The product's full name"),
    FIELD_CHOICE(Gpu, "vendor", vendor, vendor_names, .fallback = "nvidia",
                 .help = "Whose tools set its cap and its clock"),
    FIELD_TEXT(Gpu, "family", family,
               .help = "Its architecture; the catalog fits a family together"),
    FACT("memory", memory_bytes, UNIT_BYTES, 1e8, 1e13, "Memory, as the driver reports it"),
    FACT("bandwidth", bandwidth_bytes_per_s, UNIT_BYTES_PER_S, 1e10, 1e15, "Memory bandwidth"),
    FACT("dense_bf16_tflops", dense_bf16_tflops, UNIT_NONE, 1, 1e6, "BF16 rate without sparsity"),
    FIELD_NUMBER(Gpu, "tflops_clock", tflops_mhz, UNIT_MHZ, 50, 1e4, .unset_means = "max_clock",
                 .help = "The clock at which the datasheet's rates hold"),
    USUAL("fp8_speedup", fp8_speedup, UNIT_NONE, 1, 16, "1", "The FP8 rate over the BF16 rate"),
    USUAL("int8_speedup", int8_speedup, UNIT_NONE, 0.01, 16, "1",
          "The INT8 rate over the BF16 rate"),
    USUAL("fp4_speedup", fp4_speedup, UNIT_NONE, 1, 16, "1",
          "The rate on MXFP4 weights over the BF16 rate"),
    USUAL("nvfp4_speedup", nvfp4_speedup, UNIT_NONE, 1, 16, "1",
          "The rate on NVFP4 weights and activations over the BF16 rate"),
    USUAL("link", link_bytes_per_s, UNIT_BYTES_PER_S, 1e8, 1e14, "32GB/s",
          "Bandwidth to another card, one way"),
    FIELD_BOOL(Gpu, "link_is_mesh", is_mesh, .fallback = "false",
               .help = "Whether that bandwidth is split evenly among the node's other cards"),
    FIELD_INTEGER(Gpu, "linked_gpus", linked_gpus, 1, 4096, .unset_means = "gpus_per_node",
                  .help = "Cards that reach one another over that link"),
    USUAL("network", network_bytes_per_s, UNIT_BYTES_PER_S, 1e8, 1e14, "50GB/s",
          "Bandwidth to a card beyond those, one way"),
    FACT("rated_power", rated_w, UNIT_WATTS, 10, 1e4, "The highest power cap"),
    FACT("min_power_cap", min_cap_w, UNIT_WATTS, 1, 1e4, "The lowest power cap"),
    FACT("min_clock", min_clock_mhz, UNIT_MHZ, 50, 1e4, "The lowest SM clock"),
    FACT("max_clock", max_clock_mhz, UNIT_MHZ, 50, 1e4, "The highest SM clock"),
    USUAL("clock_step", clock_step_mhz, UNIT_MHZ, 1, 1e3, "15MHz", "The gap between two clocks"),
    BASIS(timing_basis, "What step times rest on"),
    BASIS(power_basis, "What power rests on"),
    BASIS(clock_basis, "What the response to clocks and caps rests on"),
    EVIDENCE_FIELDS(Gpu),

    FIELD_INTEGER(Gpu, "gpus_per_node", gpus_per_node, 1, 1024, .fallback = "8",
                  .help = "Cards in the usual node"),
    FACT("node_fixed_power", node_fixed_w, UNIT_WATTS, 0, 1e6, "Node power apart from its cards'"),
    USUAL("node_gpu_factor", node_gpu_factor, UNIT_NONE, 1, 3, "1.15",
          "Node watts for each watt of its cards"),
    FACT("node_nameplate_power", node_nameplate_w, UNIT_WATTS, 10, 1e7, "The node's rating"),
    FIELD_BOOL(Gpu, "small_batch_defaults", has_small_batch_defaults, .fallback = "false",
               .help = "Whether engines use their small-card defaults whatever the memory"),
    FIELD_BOOL(Gpu, "whole_experts", keeps_experts_whole, .fallback = "false",
               .help = "Whether experts are priced as with enable_expert_parallel whatever its "
                       "value, as cards of schema 1 were fitted"),

#define LOG(key, member, unit, least, most, spread, sharing, ...)                                  \
    FIELD_NUMBER(Gpu, key, member, unit, least, most, __VA_ARGS__),
#define LINEAR LOG
#include "models/gpu_coefficient_list.h"
#undef LOG
#undef LINEAR
    {0},
};

const Coefficient gpu_coefficients[] = {
#define LOG(...) COEFFICIENT(Gpu, false, __VA_ARGS__),
#define LINEAR(...) COEFFICIENT(Gpu, true, __VA_ARGS__),
#include "models/gpu_coefficient_list.h"
    {.spread = 0},
};
_Static_assert(COUNT_OF(gpu_coefficients) <= MOST_COEFFICIENTS, "raise MOST_COEFFICIENTS");

int32_t gpu_clock_count(const Gpu *gpu) {
    return 1 + (int32_t)((gpu->max_clock_mhz - gpu->min_clock_mhz) / gpu->clock_step_mhz + 1e-9);
}

// Counted from the top, so that the top clock is always on the ladder.
double gpu_clock_mhz(const Gpu *gpu, int32_t clock) {
    return gpu->max_clock_mhz - (gpu_clock_count(gpu) - 1 - clock) * gpu->clock_step_mhz;
}

int32_t gpu_nearest_clock(const Gpu *gpu, double mhz) {
    const double steps = round((mhz - gpu_clock_mhz(gpu, 0)) / gpu->clock_step_mhz);
    return (int32_t)fmin(fmax(steps, 0), gpu_clock_count(gpu) - 1);
}

static double plateau_mhz(const Gpu *gpu) {
    return fmin(gpu->plateau_mhz, gpu->max_clock_mhz); // fmin passes over an unset plateau
}

double gpu_voltage(const Gpu *gpu, double mhz) {
    const double along = (mhz - gpu->knee_mhz) / (plateau_mhz(gpu) - gpu->knee_mhz);
    const double part = fmin(fmax(along, 0), 1);
    return gpu->low_voltage + (1 - gpu->low_voltage) * part * (1 - gpu->voltage_bend * (1 - part));
}

// How far `value` has come from `lowest` toward 1.
static double rise(double value, double lowest) {
    return lowest < 1 ? fmin(fmax((value - lowest) / (1 - lowest), 0), 1) : 1;
}

double gpu_idle_w(const Gpu *gpu, double mhz) {
    const double voltage = gpu_voltage(gpu, mhz), lowest = gpu_voltage(gpu, gpu->min_clock_mhz);
    const double leakage = rise(voltage * voltage, lowest * lowest);
    const double switching = rise(mhz / gpu->max_clock_mhz * voltage * voltage,
                                  gpu->min_clock_mhz / gpu->max_clock_mhz * lowest * lowest);
    const double share = gpu->idle_clock_share;
    return gpu->bare_idle_w + gpu->context_w * (share * switching + (1 - share) * leakage);
}

double gpu_peak_flops(const Gpu *gpu) {
    const double rated_mhz = isnan(gpu->tflops_mhz) ? gpu->max_clock_mhz : gpu->tflops_mhz;
    return 1e12 * gpu->dense_bf16_tflops * (gpu->max_clock_mhz / rated_mhz);
}

void gpu_keep_sound(Gpu *gpu) {
    gpu->knee_mhz = fmin(gpu->knee_mhz, 0.97 * plateau_mhz(gpu));
    const double excess = (gpu->bare_idle_w + gpu->context_w) / (0.9 * gpu->rated_w);
    gpu->bare_idle_w /= fmax(excess, 1);
    gpu->context_w /= fmax(excess, 1);
}

bool gpu_finish(Gpu *gpu, Error *error) {
    if (gpu->min_clock_mhz > gpu->max_clock_mhz)
        return FAIL(error, "min_clock is above max_clock; correct one");
    if (gpu_clock_count(gpu) > MOST_CLOCKS)
        return FAIL(error, "the card has more than %d clocks; raise clock_step", MOST_CLOCKS);
    if (gpu->knee_mhz >= plateau_mhz(gpu))
        return FAIL(error, "knee_clock must be below plateau_clock and max_clock; lower it");
    if (gpu->min_cap_w > gpu->rated_w)
        return FAIL(error, "min_power_cap is above rated_power; correct one");
    return gpu->bare_idle_w + gpu->context_w < gpu->rated_w ||
           FAIL(error,
                "bare_idle_power and context_power add up to rated_power or more; lower them");
}
