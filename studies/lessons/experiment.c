#include "studies/lessons/experiment.h"

#include "base/memory.h"
#include "base/suggest.h"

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

bool experiments_name(Experiments *experiments, const char *name, const Experiment *experiment,
                      Error *error) {
    const Experiment *other = NULL;
    if (experiments_find(experiments, name, &other, error))
        return FAIL(error, "another run is already called '%s'; rename one", name);
    *APPEND(experiments->names, experiments->name_count) =
        (ExperimentName){memory_copy_text(name), experiment};
    return true;
}

void experiments_free(Experiments *experiments) {
    for (size_t i = 0; i < experiments->group_count; i++) {
        const ExperimentGroup *group = &experiments->groups[i];
        for (size_t at = 0; at < group->count; at++) {
            free(group->experiments[at].label);
            scenario_free(&group->experiments[at].scenario);
            run_free(&group->experiments[at].run);
            json_decref(group->experiments[at].report);
        }
        free(group->experiments);
        free(group->name);
    }
    for (size_t i = 0; i < experiments->name_count; i++)
        free(experiments->names[i].name);
    free(experiments->groups);
    free(experiments->names);
}
