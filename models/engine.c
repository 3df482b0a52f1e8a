#include "models/engine.h"

#include "base/memory.h"

#include <math.h>

#define NUMBER(key, member, unit, least, most, value, text)                                        \
    FIELD_NUMBER(Engine, key, member, unit, least, most, .fallback = (value), .help = (text))
#define SWITCH(member, text)                                                                       \
    FIELD_BOOL(Engine, #member, member, .fallback = "false", .help = (text))
#define LIMIT(member, text)                                                                        \
    FIELD_INTEGER(Engine, #member, member, 1, 1e9, .required = true, .help = (text))

const char *const engine_flags_names[] = {"vllm", "sglang", "trtllm", "none", NULL};
const char *const prefill_first_names[] = {"never", "unless-chunked", "always", NULL};
const char *const memory_share_names[] = {"all", "static", "free", NULL};
const char *const victim_names[] = {"newest", "least-advanced", NULL};

const Field engine_fields[] = {
    FIELD_TEXT(Engine, "name", name, .unset_means = "the file's name",
               .help = "The name in reports"),
    FIELD_TEXT(Engine, "title", title, .help = "What the engine is"),
    FIELD_TEXT(Engine, "version", version, .help = "The release"),
    FIELD_TEXT(Engine, "family", family, .help = "Engines of one family share their kernels"),
    FIELD_CHOICE(Engine, "flags", flags, engine_flags_names, .fallback = "vllm",
                 .help = "Whose command line starts it"),
    EVIDENCE_FIELDS(Engine),
    FIELD_NUMBER(Engine, "age", age_years, UNIT_NONE, 0, 10, .fallback = "0",
                 .help = "Years from this release to the one that the coefficients describe"),
    FIELD_BOOL(Engine, "pads_experts", pads_experts, .fallback = "true",
               .help = "Whether it computes padded_rows and foreign_rows for whole experts in "
                       "block-scaled FP8"),
#define LOG(key, member, unit, least, most, spread, sharing, ...)                                  \
    FIELD_NUMBER(Engine, key, member, unit, least, most, __VA_ARGS__),
#define LINEAR LOG
#include "models/engine_coefficient_list.h"
#undef LOG
#undef LINEAR
    MEMORY_RULE_FIELDS(Engine),
    NUMBER("gpu_memory_utilization", gpu_memory_utilization, UNIT_FRACTION, 0.01, 1, "0.9",
           "The default of that setting; with memory_share = static it follows the card"),
    SWITCH(enable_chunked_prefill, "The default of that setting"),
    SWITCH(enable_prefix_caching, "The default of that setting"),
    SWITCH(scheduler_reserve_full_isl, "The default of that setting"),
    LIMIT(max_num_seqs, "The default of that setting"),
    LIMIT(max_num_batched_tokens, "The default of that setting"),
    LIMIT(large_max_num_seqs, "The default on cards of 70 GiB or more"),
    LIMIT(large_max_num_batched_tokens, "The default on cards of 70 GiB or more"),
    FIELD_INTEGER(Engine, "huge_max_num_batched_tokens", huge_max_num_batched_tokens, 1, 1e9,
                  .unset_means = "large_max_num_batched_tokens",
                  .help = "The default on cards of 160 GiB or more"),
    SCHEDULER_RULE_FIELDS(Engine),
    {0},
};

const Coefficient engine_coefficients[] = {
#define LOG(...) COEFFICIENT(Engine, false, __VA_ARGS__),
#define LINEAR(...) COEFFICIENT(Engine, true, __VA_ARGS__),
#include "models/engine_coefficient_list.h"
    {.spread = 0},
};
_Static_assert(COUNT_OF(engine_coefficients) <= MOST_COEFFICIENTS, "raise MOST_COEFFICIENTS");

// Close to SGLang's own rule: it keeps back 1.5 GiB, and 1.5 MiB for each token of a prompt chunk;
// on a card of over 60 GiB, 10 GiB at least.
static double usual_static_share(const Gpu *gpu, int64_t chunk_tokens) {
    const double memory_gib = gpu->memory_bytes / (1 << 30);
    const double kept_gib = fmax(1.5 + 1.5 / 1024 * (double)chunk_tokens, memory_gib > 60 ? 10 : 0);
    return fmax(round(100 * (1 - kept_gib / memory_gib)) / 100, 0.5);
}

EngineDefaults engine_defaults(const Engine *engine, const Gpu *gpu) {
    const bool large = gpu->memory_bytes >= 70.0 * (1 << 30) && !gpu->has_small_batch_defaults;
    const bool huge =
        gpu->memory_bytes >= 160.0 * (1 << 30) && engine->huge_max_num_batched_tokens > 0;
    EngineDefaults usual = {
        .max_num_seqs = large ? engine->large_max_num_seqs : engine->max_num_seqs,
        .max_num_batched_tokens = huge    ? engine->huge_max_num_batched_tokens
                                  : large ? engine->large_max_num_batched_tokens
                                          : engine->max_num_batched_tokens,
        .gpu_memory_utilization = engine->gpu_memory_utilization,
        .enable_chunked_prefill = engine->enable_chunked_prefill,
        .enable_prefix_caching = engine->enable_prefix_caching,
        .scheduler_reserve_full_isl = engine->scheduler_reserve_full_isl,
    };
    if (engine->memory.share == MEMORY_SHARE_OF_STATIC)
        usual.gpu_memory_utilization = usual_static_share(gpu, usual.max_num_batched_tokens);
    return usual;
}
