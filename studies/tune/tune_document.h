// The report of a tuning.
#pragma once

#include "report/document/document.h"
#include "studies/tune/tune.h"

// The tuning must have a candidate. Fails only if the scenario's files have since changed.
bool tuning_describe(const Tuning *tuning, const Scenario *scenario, Document *document,
                     Error *error);

// `best` is the scenario at the first candidate, and `commands` are those that apply it.
json_t *json_from_tuning(const Tuning *tuning, const SimConfig *best, const char *commands);
// A row for each candidate: the varied settings, the metrics, and whether it qualifies.
void tuning_fill_csv(const Tuning *tuning, Table *table);
// How much better the first candidate's objective is than the start's, as a share of it; or NaN.
double tuning_saving(const Tuning *tuning);
