// What `check` keeps of one scenario, as JSON:
//
//     version, catalog, physics  the build that ran it
//     resolved, traces, files    hashes: of cards, models and engines, of traces, of other files
//     settings, given            every setting's value; the names of those that the scenario sets
//     expect, tolerance          its gate, as lines of [key, value]
//     metrics                    on its own seed
//     random, seeds              whether the seed matters; metrics on that seed and those after it
//     starts, changes_made       whether the engine would start; the scheduled changes reached
//     unknown_releases           by pool: an engine_version in whose place another was simulated
//     file                       in a baseline: the way from there to the scenario's file
//
// The first release wrote only version, catalog, traces, files, settings and metrics.
#pragma once

#include "studies/check/rules.h"
#include "studies/trials/trial.h"

// NULL on failure. It reads the scenario's inputs, to hash them.
json_t *record_new(const Scenario *scenario, const Trial *trial, Error *error);
// Whether one that was read from a file has every part.
bool record_is_whole(const json_t *record);
bool record_is_of_first_release(const json_t *record);

// NaN if the record lacks it.
double record_metric(const json_t *record, const MetricPath *path);
// The names of its workloads, pools or priorities that had requests.
void record_parts(const json_t *record, PartKind kind, Notes *names);
// A setting of one workload or pool, or of the whole if `section` is NULL. NULL if it is unset.
const json_t *record_setting(const json_t *record, const char *section, const char *name);
bool record_gives(const json_t *record, const char *name);
// Fills a zeroed scenario with the lines of the gate, for rules_read.
void record_gate(const json_t *record, Scenario *lines);

bool record_is_random(const json_t *record);
int64_t record_seed(const json_t *record);
void record_put_seeds(json_t *record, const MetricList *metrics, const Trial *const *trials,
                      size_t count);
// How many seeds it holds figures for.
size_t record_seed_count(const json_t *record);
// The metric on each of the first `count` seeds. False if the record does not hold them.
bool record_series(const json_t *record, const MetricPath *path, size_t count, double *values);
