// An engine's coefficients, in the form of gpu_coefficient_list.h. Each falls back to no effect.
// clang-format off
#define HOST(key, member, most, spread, text)                                                      \
LOG(key, member, UNIT_SECONDS, 0, most, spread, SHARED_IN_PART, .fallback = "0", .help = (text))
HOST("sync_time", sync_s, 0.1, 0.7, "Host time in each step that the card always waits for")
HOST("sync_sequence_time", sequence_sync_s, 0.01, 0.7, "The same for each sequence")
HOST("draft_time", draft_s, 0.1, 0.7, "The same for each token that is drafted")
HOST("step_time", step_s, 0.1, 0.5,
    "Host time for each step; like those below, it overlaps the card's work")
HOST("sequence_time", sequence_s, 0.01, 0.7, "Host time for each sequence")
HOST("prompt_time", prompt_s, 0.1, 0.7, "Host time for each prompt chunk")
HOST("layer_time", layer_s, 0.01, 0.7, "Host time to launch a layer")
HOST("prompt_layer_time", prompt_layer_s, 0.01, 0.7,
    "Further host time for each layer, in a step that no CUDA graph covers")
HOST("eager_layer_time", eager_layer_s, 0.01, 0.3,
    "The least that this takes under enforce_eager, on any host")
HOST("route_time", route_s, 0.01, 1,
    "Host time in each layer for each of the experts that a token is routed to")
HOST("used_expert_time", used_expert_s, 0.01, 1,
    "Further host time for each expert that gets a token")
#undef HOST

#define FACTOR(key, spread, text)                                                                  \
LOG(#key, key, UNIT_NONE, 0, 100, spread, SHARED_IN_PART, .fallback = "1", .help = (text))
FACTOR(small_kernel_factor, 0.25, "On the time of the card's small kernels")
FACTOR(exchange_factor, 0.7, "On the time to send tokens to other ranks' experts")
FACTOR(quantized_factor, 0.1, "On the time of dense matrices in 8 or 4 bits")
FACTOR(expert_read_factor, 0.15, "On the time to read routed experts")
FACTOR(expert_math_factor, 0.3, "On the time to multiply them")
FACTOR(stream_factor, 0.4, "On the bytes of activations that a layer streams")
FACTOR(greedy_sampling, 0.5, "On sampler_bytes, when the likeliest token is taken")
FACTOR(top_p_sampling, 0.7, "On sampler_bytes, when the logits are sorted for top-p")
#undef FACTOR
LINEAR("dispatch_repeat", dispatch_repeat, UNIT_NONE, 0, 1, 0.3, SHARED_IN_PART, .fallback = "1",
    .help = "The share of dispatch_bytes that every card streams when experts lie whole on one")

#define AGEING(key, text)                                                                          \
LINEAR(#key, key, UNIT_NONE, 0, 3, 0.3, SHARED_BY_FAMILY, .fallback = "0", .help = (text))
AGEING(host_ageing, "Host times are e to this power longer for each year of a release's age")
AGEING(kernel_ageing, "The same for small kernels and all-reduces")
AGEING(expert_ageing, "The same for routed experts and recurrent layers")
#undef AGEING

LOG("kv_copies", kv_copies, UNIT_NONE, 0, 100, 0.7, SHARED_BY_FAMILY, .fallback = "0",
    .help = "Further passes over the KV cache, for each query head that shares it")
LOG("score_bytes", score_bytes, UNIT_NONE, 0, 1e3, 0.7, SHARED_BY_FAMILY, .fallback = "0",
    .help = "Bytes streamed for each attention score of a prompt")
LOG("unfused_bytes", unfused_bytes, UNIT_NONE, 0, 2e3, 0.7, SHARED_BY_FAMILY, .fallback = "0",
    .help = "Further bytes that a layer streams for each value of the residual stream")
// clang-format on
