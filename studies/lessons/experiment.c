#include "studies/lessons/experiment.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "report/document/json.h"

#include <math.h>
#include <stdlib.h>

bool experiments_find_group(const Experiments *experiments, const char *name,
                            const ExperimentGroup **group, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = experiments->group_count; i-- > 0;) {
        *group = &experiments->groups[i];
        if (text_equal((*group)->name, name))
            return true;
        suggestion_offer(&suggestion, (*group)->name);
    }
    suggestion_explain(&suggestion, "group of runs", "Name one in a [runs NAME] above", error);
    return false;
}

bool experiments_find(const Experiments *experiments, const char *name,
                      const Experiment **experiment, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < experiments->name_count; i++) {
        *experiment = experiments->names[i].experiment;
        if (text_equal(experiments->names[i].name, name))
            return true;
        suggestion_offer(&suggestion, experiments->names[i].name);
    }
    suggestion_explain(&suggestion, "run", "Name one with `case` or `pick` above", error);
    return false;
}

ExperimentGroup *experiments_add_group(Experiments *experiments, const char *name, Error *error) {
    for (size_t i = 0; i < experiments->group_count; i++) {
        if (text_equal(experiments->groups[i].name, name)) {
            error_set(error, "another group is already called '%s'; rename one", name);
            return NULL;
        }
    }
    ExperimentGroup *group = APPEND(experiments->groups, experiments->group_count);
    group->name = memory_copy_text(name);
    return group;
}

bool experiments_name(Experiments *experiments, const char *name, const Experiment *experiment,
                      Error *error) {
    for (size_t i = 0; i < experiments->name_count; i++)
        if (text_equal(experiments->names[i].name, name))
            return FAIL(error, "another run is already called '%s'; rename one", name);
    *APPEND(experiments->names, experiments->name_count) =
        (ExperimentName){memory_copy_text(name), experiment};
    return true;
}

Experiment *group_add_experiment(ExperimentGroup *group, const Scenario *from, const char *label) {
    const Scenario copy = scenario_copy(from);
    Experiment *experiment = APPEND(group->experiments, group->count);
    *experiment = (Experiment){.label = memory_copy_text(label), .scenario = copy};
    return experiment;
}

void experiment_take_results(Experiment *experiment, const CachedRun *cached) {
    double value = NAN;
    Error not_a_number;
    quantity_parse(experiment->label, UNIT_NONE, &value, &not_a_number);
    experiment->run = &cached->run;
    experiment->report = json_copy(cached->report);
    json_put(experiment->report, "value", json_from_number(value));
    json_put(experiment->report, "label", json_from_text(experiment->label));
}

void experiments_put_json(const Experiments *experiments, json_t *object) {
    json_t *groups = json_object();
    for (size_t i = 0; i < experiments->group_count; i++) {
        const ExperimentGroup *group = &experiments->groups[i];
        json_t *reports = json_array();
        for (size_t at = 0; at < group->count && group->experiments[at].report; at++)
            json_array_append(reports, group->experiments[at].report);
        json_put(groups, group->name, reports);
    }
    json_put(object, "values",
             experiments->values ? json_incref(experiments->values) : json_object());
    json_put(object, "runs", groups);
}

void experiments_free(Experiments *experiments) {
    for (size_t i = 0; i < experiments->group_count; i++) {
        const ExperimentGroup *group = &experiments->groups[i];
        for (size_t at = 0; at < group->count; at++) {
            free(group->experiments[at].label);
            scenario_free(&group->experiments[at].scenario);
            json_decref(group->experiments[at].report);
        }
        free(group->experiments);
        free(group->name);
        free(group->varied);
    }
    for (size_t i = 0; i < experiments->name_count; i++)
        free(experiments->names[i].name);
    json_decref(experiments->values);
    free(experiments->groups);
    free(experiments->names);
}
