// The runs that a lesson has made so far, in groups, and the names that it knows them by.
#pragma once

#include "studies/lessons/run_cache.h"

typedef struct {
    char *label; // a case's, or the varied value
    Scenario scenario;
    const Run *run; // NULL until it has its results
    json_t *report; // the cached run's, with `label` and `value`
} Experiment;

typedef struct {
    char *name;
    char *varied;  // the setting, or NULL
    bool is_probe; // only sizes later runs, so its warnings are not the student's concern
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
    json_t *values; // or NULL: those of [let], by name
} Experiments;

// Each fails with a suggestion.
bool experiments_find_group(const Experiments *experiments, const char *name,
                            const ExperimentGroup **group, Error *error);
bool experiments_find(const Experiments *experiments, const char *name,
                      const Experiment **experiment, Error *error);

// Each fails if the name is taken. What is added lasts until the next of its kind is.
ExperimentGroup *experiments_add_group(Experiments *experiments, const char *name, Error *error);
bool experiments_name(Experiments *experiments, const char *name, const Experiment *experiment,
                      Error *error);
Experiment *group_add_experiment(ExperimentGroup *group, const Scenario *from, const char *label);
void experiment_take_results(Experiment *experiment, const CachedRun *cached);

// Adds `runs` and `values`.
void experiments_put_json(const Experiments *experiments, json_t *object);
void experiments_free(Experiments *experiments);
