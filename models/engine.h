// One release of a serving engine: its costs and its scheduler's defaults and rules.
#pragma once

#include "models/gpu.h"
#include "models/memory_rules.h"
#include "models/scheduler_rules.h"

#include <math.h>

typedef enum { FLAGS_VLLM, FLAGS_SGLANG, FLAGS_TRTLLM, FLAGS_NONE } EngineFlags;
extern const char *const engine_flags_names[];

typedef struct {
    char name[NAME_SIZE];
    char title[128];
    char version[NAME_SIZE], family[NAME_SIZE];
    EngineFlags flags;
    double age_years;
    bool pads_experts;
    Evidence evidence;
    Doubts doubts;

#define LOG(key, member, ...) double member;
#define LINEAR LOG
#include "models/engine_coefficient_list.h"
#undef LOG
#undef LINEAR

    MemoryRules memory;
    bool enable_chunked_prefill, enable_prefix_caching, scheduler_reserve_full_isl;
    double gpu_memory_utilization;
    int64_t max_num_seqs, max_num_batched_tokens, large_max_num_seqs, large_max_num_batched_tokens;
    int64_t huge_max_num_batched_tokens;
    SchedulerRules rules;
} Engine;

extern const Field engine_fields[];
extern const Coefficient engine_coefficients[];

// How many times longer something takes in this release, if it ages at that rate.
static inline double engine_aged(const Engine *engine, double ageing) {
    return exp(ageing * engine->age_years);
}

typedef struct {
    int64_t max_num_seqs, max_num_batched_tokens;
    double gpu_memory_utilization;
    bool enable_chunked_prefill, enable_prefix_caching, scheduler_reserve_full_isl;
} EngineDefaults;

EngineDefaults engine_defaults(const Engine *engine, const Gpu *gpu);
