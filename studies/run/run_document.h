// The report of one run.
#pragma once

#include "report/document/document.h"
#include "scenarios/resolve.h"
#include "studies/trials/repeats.h"

// With the ranges that the run's draws give, if it has any.
void run_describe(const Run *run, const Repeats *draws, Document *document);

// Adds a paragraph on what the figures rest on, which every report of a simulation ends with.
void document_add_basis(Document *document, const SimConfig *config);

// The report's other parts, each in its own file.
void table_fill_split(Table *table, const double *of);
void series_fill_split(Series *series, const double *of, double tokens_per_j);
void run_add_ranges(const Run *run, const Repeats *draws, Document *document);
void run_put_ranges(const Run *run, const Repeats *draws, Document *document);
void run_add_site(const Run *run, Document *document);
void run_add_bill(const Run *run, Document *document);
void run_add_sensor(const Run *run, Document *document);
// Where the price or the intensity comes from: "'Price [EUR/MWh]' in es.csv".
void describe_grid_source(const BillConfig *bill, GridKind kind, Text *text);
// Adds `grid`, with those sources and the run's start, if the run has a bill.
void json_put_grid(json_t *report, const Run *run);
void run_add_charts(const Run *run, Document *document);
// The facts that make a J/token auditable.
void document_add_audit(Document *document, const SimConfig *config);
