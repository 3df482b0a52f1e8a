// What a metric tells a fit.
#pragma once

#include "sim/results/metrics.h"

typedef enum {
    SHOWS_NOTHING, // compared, but not fitted on
    SHOWS_TIME,    // a latency or a rate
    SHOWS_ENERGY,  // of the GPUs over the whole run, or their mean power
    SHOWS_PROMPT_POWER,
    SHOWS_DECODE_POWER,
    SHOWS_FLOOR,
    SHOWS_CONTEXT_TAX,
    SHOWS_CLOCK,
    SHOWS_PROMPT_CLOCK,
    SHOWS_DECODE_CLOCK,
} MetricRole;

MetricRole metric_role(MetricId metric);
// Below 1 for a tail, which the scheduler and chance decide more than the physics does.
double metric_weight(MetricId metric);
// Whether it is a latency, in ms, that also holds a client's own delay.
bool metric_waits_for_client(MetricId metric);

static inline bool role_is_about_energy(MetricRole role) {
    return role >= SHOWS_ENERGY && role <= SHOWS_DECODE_POWER;
}
