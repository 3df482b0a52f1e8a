// [runs NAME]: one run, a run for each value of a setting, or a run for each named case.
#include "studies/lessons/steps.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RUNS = 200 };

typedef struct {
    Lesson *lesson;
    const LessonSection *section;
    ExperimentGroup *group;
    Scenario base;
} Plan;

static bool add_value(Plan *plan, const char *key, const char *value, Error *error) {
    if (plan->group->count == MOST_RUNS)
        return FAIL(error, "more than %d runs; use `fleetwatt sweep` for so many", MOST_RUNS);
    return section_set(plan->section, key, value,
                       &group_add_experiment(plan->group, &plan->base, value)->scenario, error);
}

// Formulas may give one value twice, as when a card is too small for the last two. It runs once.
static bool add_list(Plan *plan, const char *key, const char *values, Error *error) {
    Text filled = {0};
    Notes seen = {0};
    bool ok = template_fill(&(Scope){.experiments = &plan->lesson->experiments}, values, &filled,
                            NULL, error);
    char *rest = filled.chars;
    for (const char *value = NULL; ok && (value = list_next(&rest, ','));) {
        ok =
            (strchr(values, '{') && notes_hold(&seen, value)) || add_value(plan, key, value, error);
        notes_add(&seen, "%s", value);
    }
    notes_free(&seen);
    text_free(&filled);
    return ok;
}

// The ends are formulas, so that a range can be the chosen card's. The steps are whole numbers.
static bool add_range(Plan *plan, const char *key, Error *error) {
    static const char *const names[] = {"from", "to", "steps"};
    double figures[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *formula = NULL;
        if (!section_require(plan->section, names[i], &formula, error) ||
            !formula_value(&(Scope){.experiments = &plan->lesson->experiments}, formula,
                           &figures[i], error))
            return false;
    }
    const double from = figures[0], span = figures[1] - from, steps = figures[2];
    if (!(span > 0 && steps >= 1 && steps < MOST_RUNS && steps == floor(steps)))
        return FAIL(error, "`to` must be above `from`, and `steps` from 1 to %d", MOST_RUNS - 1);
    bool ok = true;
    for (int step = 0; ok && step <= (int)steps; step++)
        ok = add_value(plan, key, number_exact(round(from + span * step / steps)).chars, error);
    return ok;
}

// "case NAME = Label: KEY=VALUE ...". Stacked cases keep the settings of those before them.
static bool add_cases(Plan *plan, Error *error) {
    bool is_stacked = false, ok = section_switch(plan->section, "stack", &is_stacked, error);
    for (const IniEntry *entry = plan->section->entries; ok && entry < plan->section->end;
         entry++) {
        if (!entry_name(entry, "case "))
            continue;
        const ExperimentGroup *group = plan->group;
        char *copy = memory_copy_text(entry->value), *settings = copy;
        Text label = {0};
        ok = template_fill(&(Scope){.experiments = &plan->lesson->experiments},
                           list_next(&settings, ':'), &label, NULL, error);
        Experiment *experiment = group_add_experiment(
            plan->group,
            is_stacked && group->count ? &group->experiments[group->count - 1].scenario
                                       : &plan->base,
            text_chars(&label));
        ok = ok && (!settings || lesson_set(plan->lesson, plan->section, settings,
                                            &experiment->scenario, error));
        text_free(&label);
        free(copy);
    }
    return ok;
}

static bool add_experiments(Plan *plan, Error *error) {
    const char *key = section_value(plan->section, "vary"),
               *values = section_value(plan->section, "values");
    if (!add_cases(plan, error))
        return false;
    if (key && plan->group->count)
        return FAIL(error, "it has both `vary` and cases; give each its own [runs]");
    const bool has_range = section_value(plan->section, "from") ||
                           section_value(plan->section, "to") ||
                           section_value(plan->section, "steps");
    if (values && has_range)
        return FAIL(error, "it has both `values` and a range; keep one");
    if (section_value(plan->section, "stack") && !plan->group->count)
        return FAIL(error, "`stack` has no effect without cases; add some, or remove it");
    plan->group->varied = key ? memory_copy_text(key) : NULL;
    if (key)
        return values ? add_list(plan, key, values, error) : add_range(plan, key, error);
    if (values || has_range)
        return FAIL(error, "it has values but no `vary`; name the setting that takes them");
    if (!plan->group->count)
        group_add_experiment(plan->group, &plan->base, plan->group->name);
    return true;
}

static void warn_of_lost_overrides(const Plan *plan, const Experiment *experiment) {
    const Scenario *overrides = plan->lesson->options->overrides;
    for (size_t i = plan->base.count; i < experiment->scenario.count; i++) {
        const Assignment *own = &experiment->scenario.assignments[i],
                         *given = scenario_find(overrides, own->kind, NULL, own->key);
        if (given)
            notes_add(&plan->lesson->document->warnings,
                      "%s does not reach the runs in which this lesson sets %s itself.",
                      given->origin, own->key);
    }
}

static bool collect(const Plan *plan, Experiment *experiment, const CachedRun *cached,
                    Error *error) {
    if (!cached->report) {
        plan->lesson->refusal = cached->error;
        return FAIL(error, "the run '%s' fails: %s", experiment->label, cached->error.message);
    }
    experiment_take_results(experiment, cached);
    warn_of_lost_overrides(plan, experiment);
    if (!plan->group->is_probe)
        notes_add_all(&plan->lesson->document->warnings, &experiment->run->warnings);
    return true;
}

static bool run_all(const Plan *plan, Error *error) {
    const ExperimentGroup *group = plan->group;
    RunCache *cache = plan->lesson->cache;
    for (size_t i = 0; i < group->count; i++)
        run_cache_want(cache, &group->experiments[i].scenario);
    bool ok = run_cache_simulate(cache, plan->lesson->options->parallel, error);
    for (size_t i = 0; ok && i < group->count; i++)
        ok = collect(plan, &group->experiments[i],
                     run_cache_want(cache, &group->experiments[i].scenario), error);
    return ok;
}

static bool name_experiments(const Plan *plan, Error *error) {
    Experiments *experiments = &plan->lesson->experiments;
    size_t cases = 0;
    bool ok = true;
    for (const IniEntry *entry = plan->section->entries; ok && entry < plan->section->end; entry++)
        ok = !entry_name(entry, "case ") ||
             experiments_name(experiments, entry_name(entry, "case "),
                              &plan->group->experiments[cases++], error);
    return ok && lesson_pick(plan->lesson, plan->section, plan->group, error) &&
           (cases || plan->group->count > 1 ||
            experiments_name(experiments, plan->group->name, plan->group->experiments, error));
}

bool step_runs(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"scenario", "set",   "vary",  "values", "from",
                                       "to",       "steps", "stack", "probe",  "fixed",
                                       "case ",    "pick ", NULL};
    const char *name = strchr(section->kind, ' ');
    if (!name)
        return FAIL(error, "it has no name; write [runs NAME]");
    Plan plan = {lesson, section,
                 .group =
                     experiments_add_group(&lesson->experiments, name + strspn(name, " "), error)};
    const bool ok = plan.group && section_check_keys(section, keys, error) &&
                    section_switch(section, "probe", &plan.group->is_probe, error) &&
                    lesson_load_base(lesson, section, &plan.base, error) &&
                    add_experiments(&plan, error) && run_all(&plan, error) &&
                    name_experiments(&plan, error);
    scenario_free(&plan.base);
    return ok;
}
