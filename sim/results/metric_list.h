// Every metric, once: METRIC(identifier, name, unit, which direction is worse, help).
// Included where METRIC is defined, so it has no guard.

// clang-format off
METRIC(OFFERED, "requests.offered", "count", NEITHER, "Completed plus rejected")
METRIC(COMPLETED, "requests.completed", "count", LOWER, "Requests that received all their tokens")
METRIC(REJECTED, "requests.rejected", "count", HIGHER, "Too long for the model or its cache, turned away by a full queue, or timed out in one")
METRIC(SKIPPED, "requests.skipped", "count", NEITHER, "Rows of a trace that failed or had no tokens; they are not offered. Includes the warm-up")
METRIC(CLIPPED, "requests.clipped", "count", NEITHER, "Generated requests whose drawn lengths were cut to fit the model. Includes the warm-up")
METRIC(PREEMPTIONS, "requests.preemptions", "count", HIGHER, "Times that a request lost its KV cache and had to recompute it")
METRIC(INPUT_TOKENS, "tokens.input", "count", NEITHER, "Prompt tokens of completed requests")
METRIC(OUTPUT_TOKENS, "tokens.output", "count", NEITHER, "Output tokens of completed requests")
METRIC(CACHED_TOKENS, "tokens.cached", "count", LOWER, "Prompt tokens found in the prefix cache")
METRIC(LOADED_TOKENS, "tokens.loaded", "count", NEITHER, "Tokens whose KV was loaded from host memory; null without kv_offloading_size")
METRIC(RECOMPUTED_TOKENS, "tokens.recomputed", "count", HIGHER, "Tokens computed again after a preemption")
METRIC(DURATION, "time.duration_s", "s", HIGHER, "From the first arrival, or the end of the warm-up, to the last completion or to `duration`")
METRIC(REQUEST_RATE, "throughput.requests_per_s", "1/s", LOWER, "Completed requests")
METRIC(TOKEN_RATE, "throughput.output_tokens_per_s", "1/s", LOWER, "Output tokens")
METRIC(GOODPUT, "throughput.goodput_per_s", "1/s", LOWER, "Requests a second that meet their SLO; null without an SLO")
METRIC(TOKENS_PER_W, "throughput.tokens_per_s_per_w", "1/s/W", LOWER, "Output tokens a second for each GPU watt")
METRIC(ATTAINMENT, "slo.attainment", "share", LOWER, "The share of offered requests that meet their SLO; null without an SLO")
METRIC(WORST_ATTAINMENT, "slo.worst_window_attainment", "share", LOWER, "Attainment in the worst five consecutive minutes of arrivals")

#define LATENCY_METRICS(ID, name, what) \
    METRIC(ID##_MEAN, "latency." name "_ms.mean", "ms", HIGHER, what ": the mean") \
    METRIC(ID##_P50, "latency." name "_ms.p50", "ms", HIGHER, what ": the median") \
    METRIC(ID##_P90, "latency." name "_ms.p90", "ms", HIGHER, what ": the 90th percentile") \
    METRIC(ID##_P95, "latency." name "_ms.p95", "ms", HIGHER, what ": the 95th percentile") \
    METRIC(ID##_P99, "latency." name "_ms.p99", "ms", HIGHER, what ": the 99th percentile") \
    METRIC(ID##_MAX, "latency." name "_ms.max", "ms", HIGHER, what ": the longest")
LATENCY_METRICS(TTFT, "ttft", "Arrival to first token")
LATENCY_METRICS(TPOT, "tpot", "A request's mean time for a token after its first")
LATENCY_METRICS(ITL, "itl", "Gaps between tokens, pooled over requests")
LATENCY_METRICS(E2E, "e2e", "Arrival to last token")
LATENCY_METRICS(QUEUE, "queue", "Arrival to first being scheduled")
#undef LATENCY_METRICS

#define ENERGY_METRICS(ID, name, what) \
    METRIC(ID##_J, "energy." name ".j", "J", HIGHER, what ", idle included") \
    METRIC(ID##_J_PER_TOKEN, "energy." name ".j_per_token", "J/token", HIGHER, what ", for each output token") \
    METRIC(ID##_J_PER_REQUEST, "energy." name ".j_per_request", "J/request", HIGHER, what ", for each completed request")
ENERGY_METRICS(GPU, "gpu", "The GPUs")
METRIC(MARGINAL_J_PER_TOKEN, "energy.gpu.marginal_j_per_token", "J/token", HIGHER, "The GPUs, less what they would draw idle with the model loaded")
ENERGY_METRICS(NODE, "node", "The GPUs and their hosts")
ENERGY_METRICS(FACILITY, "facility", "The nodes times PUE")
#undef ENERGY_METRICS
METRIC(FLOOR_J, "energy.split.floor_j", "J", HIGHER, "Bare idle power, paid busy or not")
METRIC(CONTEXT_J, "energy.split.context_j", "J", HIGHER, "The CUDA-context tax, paid busy or not")
METRIC(PREFILL_J, "energy.split.prefill_j", "J", HIGHER, "GPU energy above the floor and the context tax, for prompt tokens")
METRIC(DECODE_J, "energy.split.decode_j", "J", HIGHER, "GPU energy above the floor and the context tax, for output tokens and their drafts")
METRIC(OTHER_J, "energy.split.other_j", "J", HIGHER, "Waking, loading, and the dummy steps of idle data-parallel ranks")
METRIC(IDLE_J, "energy.idle.j", "J", HIGHER, "GPU energy that belongs to no request: floor, context and other")
METRIC(HOST_J, "energy.overhead.host_j", "J", HIGHER, "Node energy minus GPU energy")
METRIC(COOLING_J, "energy.overhead.cooling_j", "J", HIGHER, "Facility energy minus node energy")

METRIC(GPU_W, "power.gpu.mean_w", "W", HIGHER, "A GPU's mean power over the run")
METRIC(PREFILL_W, "power.prefill.mean_w", "W", HIGHER, "A GPU's mean power in steps that read prompts")
METRIC(DECODE_W, "power.decode.mean_w", "W", HIGHER, "A GPU's mean power in steps that only decode")
METRIC(CAPPED_FRACTION, "power.capped_fraction", "share", HIGHER, "Busy time in which a cap, or the rated power, lowered the clock")
METRIC(CLOCK, "clock.mean_mhz", "MHz", NEITHER, "The mean clock while busy")
METRIC(PREFILL_CLOCK, "clock.prefill.mean_mhz", "MHz", NEITHER, "The mean clock in steps that read prompts")
METRIC(DECODE_CLOCK, "clock.decode.mean_mhz", "MHz", NEITHER, "The mean clock in steps that only decode")
METRIC(BATCH, "batch.mean", "sequences", NEITHER, "The mean batch of a replica, or of one of its ranks, while busy")
METRIC(BUSY_FRACTION, "utilization.busy_fraction", "share", NEITHER, "GPU time spent in steps")
METRIC(KV_PEAK, "kv.peak_fraction", "share", HIGHER, "The fullest that the KV cache of any replica or rank has been")
METRIC(KV_CAPACITY, "kv.capacity_tokens", "count", LOWER, "Usable KV cache in each replica, over all its ranks; null over several pools")
METRIC(WEIGHTS, "memory.weights_gb", "GB", HIGHER, "The weights in each replica, counting once what tensor parallelism repeats; null over several pools")
METRIC(PARKED_FRACTION, "idle.parked_fraction", "share", NEITHER, "GPU time parked or out of service")
METRIC(WAKES, "idle.wakes", "count", HIGHER, "Wakes and cold starts")
METRIC(BREAK_EVEN, "idle.unload_break_even_s", "s", NEITHER, "The idle time over which unloading saves what a cold start uses; null over several pools")

#include "sim/site/metric_list.h"
// clang-format on
