// A card's coefficients. LOG and LINEAR take: key, member, unit, bounds, spread, sharing, and the
// rest of a Field. Every fallback is assumed. A term that schema 1 lacked falls back to no effect.
// clang-format off
LOG("bare_idle_power", bare_idle_w, UNIT_WATTS, 1, 1e4, 0.15, SHARED_BY_NONE, .required = true,
    .help = "Idle power with no CUDA context")
LOG("context_power", context_w, UNIT_WATTS, 0, 1e4, 0.3, SHARED_BY_NONE, .required = true,
    .help = "What a CUDA context adds to idle power")

LOG("knee_clock", knee_mhz, UNIT_MHZ, 50, 1e4, 0.08, SHARED_IN_PART, .required = true,
    .help = "The clock at which voltage starts to rise")
LOG("plateau_clock", plateau_mhz, UNIT_MHZ, 50, 1e4, 0.05, SHARED_BY_FAMILY,
    .unset_means = "max_clock", .help = "The clock at which voltage stops rising")
LOG("low_voltage", low_voltage, UNIT_NONE, 0.5, 1, 0.06, SHARED_IN_PART, .fallback = "0.75",
    .help = "Voltage below the knee, over the top voltage")
LINEAR("voltage_bend", voltage_bend, UNIT_NONE, -1, 1, 0.3, SHARED_BY_FAMILY, .fallback = "0",
    .help = "Above 0 if voltage rises late, below 0 if early")
LINEAR("idle_clock_share", idle_clock_share, UNIT_NONE, 0, 1, 0.15, SHARED_BY_FAMILY,
    .fallback = "0.4", .help = "The share of context_power that is switching and not leakage")

LOG("weight_efficiency", weight_efficiency, UNIT_NONE, 0.1, 1, 0.1, SHARED_IN_PART,
    .fallback = "0.9", .help = "The share of the bandwidth reached on weights")
LOG("kv_efficiency", kv_efficiency, UNIT_NONE, 0.1, 1, 0.15, SHARED_IN_PART, .fallback = "0.9",
    .help = "The share of the bandwidth reached on the KV cache")
LOG("fp8_kv_speed", fp8_kv_speed, UNIT_NONE, 0.1, 2, 0.2, SHARED_BY_FAMILY, .fallback = "1",
    .help = "Bandwidth reached on an FP8 cache, against a 16-bit one")
LOG("state_efficiency", state_efficiency, UNIT_NONE, 0.05, 1, 0.3, SHARED_BY_FAMILY,
    .fallback = "0.7", .help = "The share of the bandwidth reached on recurrent states")
LOG("weight_knee", weight_knee, UNIT_NONE, 0.05, 2, 0.3, SHARED_IN_PART, .fallback = "0.5",
    .help = "The share of the top clock below which reading weights slows")
LOG("kv_knee", kv_knee, UNIT_NONE, 0.05, 2, 0.25, SHARED_BY_FAMILY, .fallback = "0.6",
    .help = "The share of the top clock below which reading the KV cache slows")
LOG("matmul_efficiency", matmul_efficiency, UNIT_NONE, 0.05, 1, 0.1, SHARED_BY_FAMILY,
    .fallback = "0.8", .help = "The share of the arithmetic rate reached on dense matrices")
LOG("attention_efficiency", attention_efficiency, UNIT_NONE, 0.05, 1, 0.3, SHARED_BY_FAMILY,
    .fallback = "0.55", .help = "The share of the arithmetic rate reached in attention")
LOG("scan_efficiency", scan_efficiency, UNIT_NONE, 0.001, 1, 0.7, SHARED_BY_FAMILY,
    .fallback = "0.05", .help = "The share of the arithmetic rate reached in recurrent layers")
LOG("overlap_loss", overlap_loss, UNIT_NONE, 0, 2.4, 0.4, SHARED_BY_FAMILY, .fallback = "1",
    .help = "Reading and arithmetic together take the longer of the two at 0, and the root of their squares at 1")
LOG("layer_time", layer_s, UNIT_SECONDS, 0, 1e-3, 0.4, SHARED_BY_FAMILY, .fallback = "40us",
    .help = "The time of a layer's small kernels at the top clock")
LOG("qk_norm_time", qk_norm_s, UNIT_SECONDS, 0, 1e-3, 0.4, SHARED_BY_FAMILY, .fallback = "10us",
    .help = "Their further time in a model that normalises queries and keys")
LOG("latent_layer_time", latent_layer_s, UNIT_SECONDS, 0, 1e-3, 0.5, SHARED_BY_FAMILY,
    .fallback = "0", .help = "Their further time in a layer of latent attention")
LOG("indexer_layer_time", indexer_layer_s, UNIT_SECONDS, 0, 1e-3, 0.5, SHARED_BY_FAMILY,
    .fallback = "0", .help = "Their further time in a layer that picks which tokens to attend to")
LOG("recurrent_layer_time", recurrent_layer_s, UNIT_SECONDS, 0, 1e-3, 0.5, SHARED_BY_FAMILY,
    .fallback = "0", .help = "Their further time in a recurrent layer")
LOG("quantize_time", quantize_s, UNIT_SECONDS, 0, 1e-3, 0.7, SHARED_BY_FAMILY, .fallback = "0",
    .help = "Their further time in a layer that converts its activations to 8 or 4 bits")
LINEAR("layer_clock_share", layer_clock_share, UNIT_NONE, 0, 1, 0.2, SHARED_BY_FAMILY,
    .fallback = "0.7",
    .help = "The share of small kernels' and all-reduces' time that follows the clock")
LOG("activation_bytes", activation_bytes, UNIT_NONE, 0, 1e3, 0.5, SHARED_BY_FAMILY,
    .fallback = "50", .help = "Bytes that a layer streams for each value of the residual stream")
LOG("sampler_bytes", sampler_bytes, UNIT_NONE, 0, 5e3, 0.7, SHARED_BY_FAMILY, .fallback = "100",
    .help = "Bytes that random sampling streams for each logit")
LOG("sequence_tokens", sequence_tokens, UNIT_NONE, 0, 5e3, 0.5, SHARED_BY_FAMILY, .fallback = "64",
    .help = "Attention's fixed cost for a sequence, as tokens of context")
LOG("all_reduce_time", all_reduce_s, UNIT_SECONDS, 0, 1e-3, 0.5, SHARED_BY_FAMILY,
    .fallback = "5us", .help = "An all-reduce's latency, for each doubling of the cards")
LOG("link_efficiency", link_efficiency, UNIT_NONE, 0.05, 1, 0.3, SHARED_BY_FAMILY,
    .fallback = "0.6", .help = "The share of the link's bandwidth that an all-reduce reaches")
LOG("kernel_maturing", kernel_maturing, UNIT_NONE, 0, 10, 0.5, SHARED_BY_FAMILY, .fallback = "1",
    .help = "The factor on an engine's ageing of kernels: those for new cards improve fastest")
LOG("host_slowdown", host_slowdown, UNIT_NONE, 0.1, 10, 0.3, SHARED_BY_FAMILY, .fallback = "1",
    .help = "The factor on an engine's host times in this card's node")

LOG("expert_read_efficiency", expert_read_efficiency, UNIT_NONE, 0.1, 1, 0.2, SHARED_BY_FAMILY,
    .fallback = "0.75", .help = "The share of the bandwidth reached on routed experts")
LOG("expert_efficiency", expert_efficiency, UNIT_NONE, 0.02, 1, 0.4, SHARED_BY_FAMILY,
    .fallback = "0.5", .help = "The share of the arithmetic rate reached on routed experts")
LOG("moe_layer_time", moe_layer_s, UNIT_SECONDS, 0, 1e-3, 0.5, SHARED_BY_FAMILY,
    .fallback = "25us", .help = "The time of a layer's routing kernels")
LOG("dispatch_bytes", dispatch_bytes, UNIT_NONE, 0, 1e3, 0.5, SHARED_BY_FAMILY, .fallback = "40",
    .help = "Bytes streamed for each value sent to an expert and back")
LOG("routing_skew", routing_skew, UNIT_NONE, 0.3, 1, 0.1, SHARED_BY_ALL, .fallback = "0.85",
    .help = "T tokens reach as many experts as T to this power would at random")
LOG("expert_imbalance", expert_imbalance, UNIT_NONE, 0, 5, 0.3, SHARED_BY_ALL, .fallback = "1",
    .help = "The wait for the card with most experts to read, over that of random routing")
LOG("expert_popularity", expert_popularity, UNIT_NONE, 0, 5, 0.5, SHARED_BY_ALL, .fallback = "0",
    .help = "How much the experts' shares of the tokens vary, over their mean")
LOG("expert_tile", expert_tile, UNIT_NONE, 0, 4096, 0.7, SHARED_BY_FAMILY, .fallback = "0",
    .help = "The width of an expert, or of its slice on one card, at which its kernels run at half speed")
LOG("padded_rows", padded_rows, UNIT_NONE, 0, 1e3, 0.3, SHARED_BY_FAMILY, .fallback = "0",
    .help = "Empty rows computed for each unused expert by an engine that pads them")
LOG("foreign_rows", foreign_rows, UNIT_NONE, 0, 2, 0.3, SHARED_BY_ALL, .fallback = "0",
    .help = "The share of the rows for other cards' experts that it computes too")

#define KERNELS(format, read, math, energy)                                                   \
LOG(#format "_read_speed", format##_read_speed, UNIT_NONE, 0.1, 3, 0.15, SHARED_BY_FAMILY,      \
    .fallback = (read), .help = "Bandwidth reached on " #format " weights, against 16-bit ones")       \
LOG(#format "_math_speed", format##_math_speed, UNIT_NONE, 0.1, 3, 0.25, SHARED_BY_FAMILY,      \
    .fallback = (math),                                                                            \
    .help = "The share of the arithmetic rate reached on " #format " weights, against 16-bit ones")    \
LOG(#format "_byte_energy", format##_byte_energy, UNIT_NONE, 0.5, 4, 0.25, SHARED_BY_FAMILY,    \
    .fallback = (energy),                                                                          \
    .help = "Energy to read and unpack a byte of " #format " weights, over byte_pj")
KERNELS(fp8, "0.8", "0.8", "1")
KERNELS(int8, "0.8", "0.7", "1")
KERNELS(int4, "0.8", "0.85", "1.5")
KERNELS(mxfp4, "1", "1", "1.5")
KERNELS(nvfp4, "0.8", "0.7", "1")
#undef KERNELS

LOG("busy_power", busy_w, UNIT_WATTS, 0, 1e3, 0.7, SHARED_IN_PART, .fallback = "5W",
    .help = "What a step adds at any clock")
LOG("work_power", work_w, UNIT_WATTS, 0, 1e4, 0.4, SHARED_IN_PART, .required = true,
    .help = "What large kernels add at the top clock, beside their bytes and operations")
LOG("wait_power", wait_w, UNIT_WATTS, 0, 1e4, 0.4, SHARED_IN_PART, .required = true,
    .help = "What small kernels add at the top clock")
LOG("link_power_share", link_power_share, UNIT_NONE, 0, 10, 0.5, SHARED_BY_FAMILY, .fallback = "1",
    .help = "What a card adds while it waits for other cards, over wait_power")
LOG("byte_pj", byte_pj, UNIT_NONE, 5, 1e3, 0.2, SHARED_IN_PART, .fallback = "90",
    .help = "Picojoules to move a byte of memory")
LINEAR("byte_core_share", byte_core_share, UNIT_NONE, 0, 1, 0.15, SHARED_BY_FAMILY,
    .fallback = "0.4", .help = "The share of byte_pj that follows the core's voltage")
LOG("flop_pj", flop_pj, UNIT_NONE, 0.02, 10, 0.25, SHARED_IN_PART, .fallback = "0.75",
    .help = "Picojoules for a BF16 operation")
LOG("stream_energy", stream_energy, UNIT_NONE, 0.1, 5, 0.4, SHARED_BY_FAMILY, .fallback = "1",
    .help = "Energy for a byte of activations or logits, over byte_pj")
LOG("cache_energy", cache_energy, UNIT_NONE, 0.1, 5, 0.25, SHARED_BY_FAMILY, .fallback = "1",
    .help = "Energy for a byte of the KV cache or of a recurrent state, over byte_pj")
LOG("padded_row_energy", padded_row_energy, UNIT_NONE, 0.1, 5, 0.4, SHARED_BY_FAMILY,
    .fallback = "1.5", .help = "Energy for an empty row, over the arithmetic of a real one")
// clang-format on
