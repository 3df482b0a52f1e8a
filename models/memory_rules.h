// How an engine divides a card's memory. These are keys of an engine's file, and each one's
// fallback takes nothing.
#pragma once

#include "base/field.h"

// What gpu_memory_utilization is a share of.
typedef enum {
    MEMORY_SHARE_OF_ALL,    // vLLM: weights, overheads and KV together
    MEMORY_SHARE_OF_STATIC, // SGLang: weights and KV; overheads come out of the rest
    MEMORY_SHARE_OF_FREE,   // TensorRT-LLM: KV alone, of what weights and overheads leave
} MemoryShare;
extern const char *const memory_share_names[];

typedef struct {
    MemoryShare share;
    double driver_bytes, reserved_bytes, parallel_bytes, graph_bytes, logit_bytes;
} MemoryRules;

// Rows for the table of a Type that has these as its member `memory`.
// clang-format off
#define MEMORY_RULE(Type, key, member, unit, most, text)                                           \
    FIELD_NUMBER(Type, key, memory.member, unit, 0, most, .fallback = "0", .help = (text))
#define MEMORY_RULE_FIELDS(Type)                                                                   \
    FIELD_CHOICE(Type, "memory_share", memory.share, memory_share_names, .fallback = "all",        \
        .help = "What gpu_memory_utilization covers: all that the engine takes, only its weights " \
                "and KV, or the KV's part of what is left free"),                                  \
    MEMORY_RULE(Type, "driver_memory", driver_bytes, UNIT_BYTES, 1e11,                             \
        "What the engine sees less of a card's memory than nvidia-smi reports"),                   \
    MEMORY_RULE(Type, "reserved_memory", reserved_bytes, UNIT_BYTES, 1e11,                         \
        "Memory that the engine takes beside weights, activations and KV"),                        \
    MEMORY_RULE(Type, "parallel_memory", parallel_bytes, UNIT_BYTES, 1e11,                         \
        "Further memory for communication, where cards share a layer"),                            \
    MEMORY_RULE(Type, "graph_memory", graph_bytes, UNIT_BYTES, 1e11,                               \
        "What it counts for CUDA graphs, at a max_num_seqs of 256 or more"),                       \
    MEMORY_RULE(Type, "logit_memory", logit_bytes, UNIT_NONE, 1e3,                                 \
        "Bytes that its sampler needs for each logit of a full batch")
// clang-format on
