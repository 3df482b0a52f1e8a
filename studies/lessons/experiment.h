// The runs that a lesson has made so far, in groups, and the names that it knows them by.
#pragma once

#include "scenarios/resolve.h"

#include <jansson.h>

typedef struct {
    char *label; // a case's, or the varied value
    Scenario scenario;
    Run run;
    json_t *report; // as `run --format json`, with `label`, `value` and `card`
} Experiment;

typedef struct {
    char *name;
    Experiment *experiments;
    size_t count;
} ExperimentGroup;

typedef struct {
    char *name;
    const Experiment *experiment;
} ExperimentName;

// Starts zeroed.
typedef struct {
    ExperimentGroup *groups;
    size_t group_count;
    ExperimentName *names;
    size_t name_count;
} Experiments;

// Each fails with a suggestion.
bool experiments_find_group(const Experiments *experiments, const char *name,
                            const ExperimentGroup **group, Error *error);
bool experiments_find(const Experiments *experiments, const char *name,
                      const Experiment **experiment, Error *error);
// Fails if the name is taken.
bool experiments_name(Experiments *experiments, const char *name, const Experiment *experiment,
                      Error *error);
void experiments_free(Experiments *experiments);
