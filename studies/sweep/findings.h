// What a sweep's points show: the minima, the Pareto front and the caps that cost next to nothing.
#pragma once

#include "studies/sweep/sweep.h"

#define NO_POINT SIZE_MAX
// A cap is free if it loses less than the first of throughput and mean latency, and less than the
// second of the 99th percentiles of TTFT and TPOT, against the loosest cap in the sweep.
#define FREE_MEAN_SHARE 0.02
#define FREE_TAIL_SHARE 0.05
#define NEAR_MINIMUM_SHARE 0.005

typedef struct {
    // A point that rejects or clips more requests than another is left out of all the rest.
    bool *does_less_work;
    size_t gpu_minimum, facility_minimum; // of J/token; NO_POINT if none ran
    bool *is_on_front;                    // by point: none beats it on both GPU J/token and latency
    bool *is_free;                        // by point: its cap is free, and so is each looser one
    size_t limit; // the variation of power_cap, or else of clock; NO_POINT if there is none
} Findings;

Findings findings_of(const Sweep *sweep, const MetricPath *latency);
void findings_free(Findings *findings);

// The first point with the least of a metric, or NO_POINT, among those that do all the work. With
// `must_be_sound`, among those of them that also keep up, and keep their SLOs and breakers.
size_t sweep_minimum(const Sweep *sweep, MetricId id, bool must_be_sound);
bool sweep_point_is_sound(const Sweep *sweep, size_t point);
// Marks the points that may have the least of a metric: that one, and each that comes within
// NEAR_MINIMUM_SHARE of the least in some draw.
void sweep_mark_possible_minima(const Sweep *sweep, MetricId id, bool *is_possible);

typedef enum { EDGE_NONE, EDGE_LOWEST, EDGE_HIGHEST } Edge;
// Whether the point has the lowest or the highest value of a variation that ran, while the
// setting itself could go further and the metric has not levelled out.
Edge sweep_edge(const Sweep *sweep, size_t point, size_t variation, MetricId id);
