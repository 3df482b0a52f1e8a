// What a sweep's points show: the minima, the Pareto front and the caps that cost next to nothing.
#pragma once

#include "studies/sweep/sweep.h"

#define NO_POINT SIZE_MAX
// A cap is free if it loses less than the first of throughput and mean latency, and less than the
// second of the 99th percentiles of TTFT and TPOT, against the loosest cap in the sweep.
#define FREE_MEAN_SHARE 0.02
#define FREE_TAIL_SHARE 0.05

typedef struct {
    size_t gpu_minimum, facility_minimum; // of J/token; NO_POINT if none ran
    bool *is_on_front;                    // by point: none beats it on both GPU J/token and latency
    bool *is_free;                        // by point: its cap is free, and so is each looser one
    size_t limit; // the variation of power_cap, or else of clock; NO_POINT if there is none
} Findings;

Findings findings_of(const Sweep *sweep, const MetricPath *latency);
void findings_free(Findings *findings);

// The first point with the least of a metric, or NO_POINT. With `must_keep_up`, the first of those
// that are not overloaded and reject no more requests than they must.
size_t sweep_minimum(const Sweep *sweep, MetricId id, bool must_keep_up);
bool sweep_point_keeps_up(const Sweep *sweep, size_t point);

typedef enum { EDGE_NONE, EDGE_LOWEST, EDGE_HIGHEST } Edge;
// Whether the point has the lowest or the highest value of a variation that ran, while the
// setting itself could go further and the metric has not levelled out.
Edge sweep_edge(const Sweep *sweep, size_t point, size_t variation, MetricId id);
