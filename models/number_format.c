#include "models/number_format.h"

#include <stddef.h>

const char *const weight_format_names[] = {"none", "fp8", "int8", "int4", "mxfp4", "nvfp4", NULL};
const char *const kv_format_names[] = {"auto", "fp8", "bfloat16", NULL};

double weight_format_bytes(WeightFormat format) {
    static const double bits[WEIGHT_FORMAT_COUNT] = {
        [FORMAT_NONE] = 16,
        [FORMAT_FP8] = 8,
        [FORMAT_INT8] = 8,
        [FORMAT_INT4] = 4 + (16 + 4) / 128.0, // AWQ and GPTQ: a scale and a zero for 128 weights
        [FORMAT_MXFP4] = 4 + 8 / 32.0,        // OCP Microscaling 1.0: a scale for 32 weights
        [FORMAT_NVFP4] = 4 + 8 / 16.0,        // a scale for 16 weights
    };
    return bits[format] / 8;
}

double kv_format_bytes(KvFormat format) {
    return format == KV_FORMAT_FP8 ? 1 : 2;
}
