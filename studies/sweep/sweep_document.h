// The report of a sweep.
#pragma once

#include "report/document/document.h"
#include "studies/sweep/findings.h"
#include "studies/trials/metric_text.h"

typedef struct {
    MetricPath latency; // that the Pareto front weighs against energy
    MetricList columns; // to show in place of the usual ones
    // These grow large, so each is built only if it will be written.
    bool wants_json, wants_csv;
} SweepView;

#define SWEEP_USUAL_LATENCY METRIC_E2E_P99

// Leaves out the points that are not done.
void sweep_describe(const Sweep *sweep, const SweepView *view, Document *document);

// The report's parts, each in its own file.
void sweep_add_charts(const Sweep *sweep, const SweepView *view, const Findings *findings,
                      Document *document);
void sweep_add_remarks(const Sweep *sweep, const Findings *findings, Document *document);
json_t *json_from_sweep(const Sweep *sweep, const SweepView *view, const Findings *findings);
// A measurement table: the varied settings, the others that were given, the metrics, note_error.
void sweep_fill_csv(const Sweep *sweep, Table *table);
