#include "studies/calibration/tables/metric_roles.h"

#include "base/text.h"

static const MetricRole roles[METRIC_COUNT] = {
    [METRIC_DURATION] = SHOWS_TIME,
    [METRIC_REQUEST_RATE] = SHOWS_TIME,
    [METRIC_TOKEN_RATE] = SHOWS_TIME,
    [METRIC_GPU_J] = SHOWS_ENERGY,
    [METRIC_GPU_J_PER_TOKEN] = SHOWS_ENERGY,
    [METRIC_GPU_J_PER_REQUEST] = SHOWS_ENERGY,
    [METRIC_GPU_W] = SHOWS_ENERGY,
    [METRIC_PREFILL_W] = SHOWS_PROMPT_POWER,
    [METRIC_DECODE_W] = SHOWS_DECODE_POWER,
    [METRIC_FLOOR_J] = SHOWS_FLOOR,
    [METRIC_CONTEXT_J] = SHOWS_CONTEXT_TAX,
    [METRIC_CLOCK] = SHOWS_CLOCK,
    [METRIC_PREFILL_CLOCK] = SHOWS_PROMPT_CLOCK,
    [METRIC_DECODE_CLOCK] = SHOWS_DECODE_CLOCK,
};

MetricRole metric_role(MetricId metric) {
    const bool is_latency = metric >= METRIC_TTFT_MEAN && metric <= METRIC_E2E_MAX;
    return is_latency && !text_ends_with(metric_table[metric].name, ".max") ? SHOWS_TIME
                                                                            : roles[metric];
}

double metric_weight(MetricId metric) {
    const char *name = metric_table[metric].name;
    const bool is_tail = text_ends_with(name, ".p90") || text_ends_with(name, ".p95") ||
                         text_ends_with(name, ".p99");
    // A client's first token also waits for the network and the tokenizer, which are not modelled.
    const double first_token = text_starts_with(name, "latency.ttft") ? 0.5 : 1;
    return metric_role(metric) == SHOWS_NOTHING ? 0 : first_token * (is_tail ? 0.25 : 1);
}

bool metric_waits_for_client(MetricId metric) {
    return (metric >= METRIC_TTFT_MEAN && metric <= METRIC_TTFT_MAX) ||
           (metric >= METRIC_E2E_MEAN && metric <= METRIC_E2E_MAX);
}
