// How much of its offered work a run did. Turning requests away, or cutting them short, flatters
// both energy and latency, so only runs that do the same work can be ranked.
#pragma once

#include "base/text.h"
#include "sim/results/metrics.h"

typedef struct {
    double offered, rejected, clipped; // requests
    double tokens;                     // input and output, of those that completed
} Work;

Work work_of(const Metrics *metrics);
// The share of requests that were rejected or clipped.
double work_lost_share(Work work);
// Whether it loses more than `other` does. If the two were offered different requests, it must
// lose more than chance explains.
bool work_is_less(Work work, Work other);
// "clips 4,654 of 4,705 requests", or "serves all 4,705 requests whole".
void work_describe(Work work, Text *text);
