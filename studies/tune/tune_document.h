// The report of a tuning.
#pragma once

#include "report/document/document.h"
#include "studies/tune/deploy.h"
#include "studies/tune/tune.h"

// The tuning must have a candidate. Fails only if the scenario's files have since changed.
bool tuning_describe(const Tuning *tuning, const Scenario *scenario, Document *document,
                     Error *error);

// The report's parts, each in its own file. `config` is the scenario at the advised point.
void tuning_set_answer(const Tuning *tuning, const Scenario *scenario, Document *document);
// What to watch on the first machines that get the change: a row for each metric, with its
// `expected` value and that value's `low` and `high`.
Table tuning_canary(const Tuning *tuning, const SimConfig *config);
json_t *json_from_tuning(const Tuning *tuning, const SimConfig *config, const Rollout *rollout);
// A row for each candidate: the varied settings, the metrics, and whether it qualifies.
void tuning_fill_csv(const Tuning *tuning, Table *table);
