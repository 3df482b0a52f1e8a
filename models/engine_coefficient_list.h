// An engine's coefficients, in the form of gpu_coefficient_list.h. Each falls back to no effect.
// clang-format off
#define HOST(key, member, most, spread, text)                                                      \
LOG(key, member, UNIT_SECONDS, 0, most, spread, SHARED_IN_PART, .fallback = "0", .help = (text))
HOST("sync_time", sync_s, 0.1, 0.7, "Host time in each step that the card always waits for")
HOST("step_time", step_s, 0.1, 0.5,
    "Host time for each step; like those below, it overlaps the card's work")
HOST("sequence_time", sequence_s, 0.01, 0.7, "Host time for each sequence")
HOST("prompt_time", prompt_s, 0.1, 0.7, "Host time for each prompt chunk")
HOST("layer_time", layer_s, 0.01, 0.7, "Host time to launch a layer")
HOST("prompt_layer_time", prompt_layer_s, 0.01, 0.7,
    "Further host time for each layer, in a step that no CUDA graph covers")
HOST("route_time", route_s, 0.01, 1,
    "Host time in each layer for each of the experts that a token is routed to")
HOST("used_expert_time", used_expert_s, 0.01, 1,
    "Further host time for each expert that gets a token")
#undef HOST

LOG("kv_copies", kv_copies, UNIT_NONE, 0, 100, 0.7, SHARED_BY_FAMILY, .fallback = "0",
    .help = "Further passes over the KV cache, for each query head that shares it")
LOG("score_bytes", score_bytes, UNIT_NONE, 0, 1e3, 0.7, SHARED_BY_FAMILY, .fallback = "0",
    .help = "Bytes streamed for each attention score of a prompt")
LOG("unfused_bytes", unfused_bytes, UNIT_NONE, 0, 2e3, 0.7, SHARED_BY_FAMILY, .fallback = "0",
    .help = "Further bytes that a layer streams for each value of the residual stream")
// clang-format on
