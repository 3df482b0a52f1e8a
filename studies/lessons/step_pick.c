// `pick`, which names one run of a group: in [runs], or later in [pick].
#include "studies/lessons/steps.h"

#include <math.h>
#include <string.h>

// "first", "last", "least FORMULA" or "most FORMULA". A tie goes to the earlier run.
static bool pick(Lesson *lesson, const ExperimentGroup *group, const char *rule,
                 const Experiment **picked, Error *error) {
    *picked = &group->experiments[text_equal(rule, "last") ? group->count - 1 : 0];
    if (text_equal(rule, "first") || text_equal(rule, "last"))
        return true;
    const double sign = text_starts_with(rule, "most ") ? -1 : 1;
    if (sign > 0 && !text_starts_with(rule, "least "))
        return FAIL(error, "cannot pick '%s'; write first, last, least FORMULA or most FORMULA",
                    rule);
    double best = INFINITY, value = NAN;
    for (size_t i = 0; i < group->count; i++) {
        if (!formula_value(&(Scope){&lesson->experiments, group, i}, strchr(rule, ' '), &value,
                           error))
            return false;
        if (sign * value < best) {
            best = sign * value;
            *picked = &group->experiments[i];
        }
    }
    if (!isfinite(best))
        error_set(&lesson->refusal,
                  "no run gives the figures that it needs, as when every request is turned away");
    return isfinite(best) ||
           FAIL(error, "no run gives a value for '%s'; try another card, model or load", rule);
}

bool lesson_pick(Lesson *lesson, const LessonSection *section, const ExperimentGroup *group,
                 Error *error) {
    bool ok = true;
    for (const IniEntry *entry = section->entries; ok && entry < section->end; entry++) {
        const char *name = entry_name(entry, "pick ");
        const Experiment *picked = NULL;
        ok = !name || (pick(lesson, group, entry->value, &picked, error) &&
                       experiments_name(&lesson->experiments, name, picked, error));
    }
    return ok;
}

bool step_pick(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"runs", "pick ", NULL};
    const char *name = NULL;
    const ExperimentGroup *group = NULL;
    return section_check_keys(section, keys, error) &&
           section_require(section, "runs", &name, error) &&
           experiments_find_group(&lesson->experiments, name, &group, error) &&
           lesson_pick(lesson, section, group, error);
}
