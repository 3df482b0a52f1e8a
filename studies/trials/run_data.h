// A run's settings, metrics and basis as data, for JSON and CSV.
#pragma once

#include "report/document/json.h"
#include "scenarios/resolve.h"

// Whether a part is worth listing: one of several, or named by the user.
bool part_is_listed(const Results *results, const Part *part);

// Nests each metric by its dots, with the listed parts' under workload, pool and priority.
void json_put_metrics(json_t *object, const Results *results);
// Every resolved value, keyed as `--set` takes it: NAME.KEY where there are several of a kind.
json_t *json_from_settings(const SimConfig *config);
json_t *json_from_basis(const SimConfig *config);
// The same in sentences: a note for each pool that differs.
void notes_add_basis(Notes *basis, const SimConfig *config);
// A whole report: version, metrics, settings and basis.
json_t *json_from_run(const Run *run);

// One row of a measurement table: the settings that are set, then the metrics.
void run_fill_csv(const Run *run, Table *table);
// "60s power_cap=400W; 120s load=2", as a table's schedule column takes it.
void describe_changes(const SimConfig *config, Text *text);
