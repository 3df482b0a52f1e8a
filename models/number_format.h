// The number formats that weights and the KV cache are stored in.
#pragma once

typedef enum {
    FORMAT_NONE,
    FORMAT_FP8,
    FORMAT_INT8,
    FORMAT_INT4,
    FORMAT_MXFP4,
    FORMAT_NVFP4
} WeightFormat;
enum { WEIGHT_FORMAT_COUNT = FORMAT_NVFP4 + 1 };
// KV_FORMAT_AUTO is 16 bits, unless the checkpoint asks for FP8.
typedef enum { KV_FORMAT_AUTO, KV_FORMAT_FP8, KV_FORMAT_BFLOAT16 } KvFormat;
extern const char *const weight_format_names[];
extern const char *const kv_format_names[];

// For one value, with its usual share of the scales.
double weight_format_bytes(WeightFormat format);
double kv_format_bytes(KvFormat format);
