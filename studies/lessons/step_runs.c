// [runs NAME]: one run, a run for each value of a setting, or a run for each named case.
#include "studies/lessons/steps.h"

#include "base/memory.h"
#include "studies/run/run_data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RUNS = 200 };

typedef struct {
    Lesson *lesson;
    const LessonSection *section;
    ExperimentGroup *group;
    Scenario base;
    char *origin;
    Error *errors; // by experiment; empty for one that ran
} Plan;

static bool set_one(const Plan *plan, Scenario *scenario, const char *key, const char *value,
                    Error *error) {
    return scenario_set(scenario, key, value, plan->origin, plan->section->path, error);
}

// Applies "KEY=VALUE KEY=VALUE", which may use the results of earlier runs.
static bool set_all(const Plan *plan, Scenario *scenario, const char *settings, Error *error) {
    Text filled = {0};
    bool ok = template_fill(&(Scope){.experiments = &plan->lesson->experiments}, settings, &filled,
                            NULL, error);
    char *rest = filled.chars;
    for (char *pair = NULL; ok && (pair = list_next(&rest, ' ')) && pair[0];) {
        const char *key = strsep(&pair, "=");
        ok = pair ? set_one(plan, scenario, key, pair, error)
                  : FAIL(error, "'%s' is not a setting with its value; write KEY=VALUE", key);
    }
    text_free(&filled);
    return ok;
}

static bool load_base(Plan *plan, Error *error) {
    const char *name = section_value(plan->section, "scenario"),
               *settings = section_value(plan->section, "set");
    name = name ? name : plan->lesson->scenario;
    char *content = text_format("[scenario]\nextends = %s\n", name ? name : "");
    const bool ok = scenario_load_text(&plan->base, plan->section->path, content, error) &&
                    (!settings || set_all(plan, &plan->base, settings, error));
    free(content);
    scenario_override(&plan->base, plan->lesson->options->overrides);
    return ok;
}

static Experiment *add_experiment(Plan *plan, const Scenario *from, const char *label) {
    const Scenario copy = scenario_copy(from);
    Experiment *experiment = APPEND(plan->group->experiments, plan->group->count);
    *experiment = (Experiment){.label = memory_copy_text(label), .scenario = copy};
    return experiment;
}

static bool add_value(Plan *plan, const char *key, const char *value, Error *error) {
    if (plan->group->count == MOST_RUNS)
        return FAIL(error, "more than %d runs; use `fleetwatt sweep` for so many", MOST_RUNS);
    return set_one(plan, &add_experiment(plan, &plan->base, value)->scenario, key, value, error);
}

static bool add_list(Plan *plan, const char *key, const char *values, Error *error) {
    char *copy = memory_copy_text(values), *rest = copy;
    bool ok = true;
    for (const char *value = NULL; ok && (value = list_next(&rest, ','));)
        ok = add_value(plan, key, value, error);
    free(copy);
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
        Experiment *experiment = add_experiment(plan,
                                                is_stacked && group->count
                                                    ? &group->experiments[group->count - 1].scenario
                                                    : &plan->base,
                                                text_chars(&label));
        ok = ok && (!settings || set_all(plan, &experiment->scenario, settings, error));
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
    if (key)
        return values ? add_list(plan, key, values, error) : add_range(plan, key, error);
    if (values || has_range)
        return FAIL(error, "it has values but no `vary`; name the setting that takes them");
    if (!plan->group->count)
        add_experiment(plan, &plan->base, plan->group->name);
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

static json_t *report_of(const Experiment *experiment) {
    const Gpu *gpu = &experiment->run.config.pools[0].deployment.gpu;
    json_t *report = json_from_run(&experiment->run);
    double value = NAN;
    Error not_a_number;
    quantity_parse(experiment->label, UNIT_NONE, &value, &not_a_number);
    json_put(report, "value", json_from_number(value));
    json_put(report, "label", json_from_text(experiment->label));
    json_put_path(report, "card.min_cap_w", json_from_number(gpu->min_cap_w));
    json_put_path(report, "card.rated_w", json_from_number(gpu->rated_w));
    json_put_path(report, "card.min_mhz", json_from_number(gpu->min_clock_mhz));
    json_put_path(report, "card.max_mhz", json_from_number(gpu->max_clock_mhz));
    json_put(report, "warnings", json_from_notes(&experiment->run.results.notes));
    return report;
}

static void run_experiment(void *data, size_t index) {
    const Plan *plan = data;
    const Parallel *parallel = plan->lesson->options->parallel;
    const Observer observer = {.user = parallel ? parallel->context : NULL,
                               .should_stop = parallel ? parallel->should_stop : NULL};
    Experiment *experiment = &plan->group->experiments[index];
    if (scenario_run(&experiment->scenario, &observer, &experiment->run, &plan->errors[index]))
        plan->errors[index].message[0] = '\0';
}

static bool collect(const Plan *plan, size_t index, Error *error) {
    Experiment *experiment = &plan->group->experiments[index];
    Document *document = plan->lesson->document;
    if (plan->errors[index].message[0])
        return FAIL(error, "the run '%s' fails: %s", experiment->label,
                    plan->errors[index].message);
    experiment->report = report_of(experiment);
    warn_of_lost_overrides(plan, experiment);
    notes_add_all(&document->warnings, &experiment->run.warnings);
    if (experiment->run.results.metrics.of[METRIC_REJECTED] > 0)
        notes_add(&document->remarks,
                  "Some runs rejected requests, which their figures leave out; --format json gives "
                  "each run's warnings.");
    return true;
}

static bool run_all(Plan *plan, Error *error) {
    plan->errors = NEW(Error, plan->group->count);
    bool ok =
        parallel_for(plan->lesson->options->parallel, plan->group->count, run_experiment, plan) ||
        FAIL(error, "interrupted");
    for (size_t i = 0; ok && i < plan->group->count; i++)
        ok = collect(plan, i, error);
    free(plan->errors);
    return ok;
}

// "first", "last", "least FORMULA" or "most FORMULA". A tie goes to the earlier run.
static bool pick(const Plan *plan, const char *rule, const Experiment **picked, Error *error) {
    const ExperimentGroup *group = plan->group;
    *picked = &group->experiments[text_equal(rule, "last") ? group->count - 1 : 0];
    if (text_equal(rule, "first") || text_equal(rule, "last"))
        return true;
    const double sign = text_starts_with(rule, "most ") ? -1 : 1;
    if (sign > 0 && !text_starts_with(rule, "least "))
        return FAIL(error, "cannot pick '%s'; write first, last, least FORMULA or most FORMULA",
                    rule);
    double best = INFINITY, value = NAN;
    for (size_t i = 0; i < group->count; i++) {
        if (!formula_value(&(Scope){&plan->lesson->experiments, group, i}, strchr(rule, ' '),
                           &value, error))
            return false;
        if (sign * value < best) {
            best = sign * value;
            *picked = &group->experiments[i];
        }
    }
    return isfinite(best) ||
           FAIL(error, "no run gives a value for '%s'; try another card, model or load", rule);
}

static bool name_experiments(const Plan *plan, Error *error) {
    Experiments *experiments = &plan->lesson->experiments;
    size_t cases = 0;
    bool ok = true;
    for (const IniEntry *entry = plan->section->entries; ok && entry < plan->section->end;
         entry++) {
        const Experiment *picked = NULL;
        if (entry_name(entry, "case "))
            ok = experiments_name(experiments, entry_name(entry, "case "),
                                  &plan->group->experiments[cases++], error);
        else if (entry_name(entry, "pick "))
            ok = pick(plan, entry->value, &picked, error) &&
                 experiments_name(experiments, entry_name(entry, "pick "), picked, error);
    }
    return ok &&
           (cases || plan->group->count > 1 ||
            experiments_name(experiments, plan->group->name, plan->group->experiments, error));
}

bool step_runs(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"scenario", "set",   "vary",  "values", "from", "to",
                                       "steps",    "stack", "case ", "pick ",  NULL};
    const char *name = strchr(section->kind, ' ');
    if (!name)
        return FAIL(error, "it has no name; write [runs NAME]");
    const ExperimentGroup *other = NULL;
    name += strspn(name, " ");
    if (experiments_find_group(&lesson->experiments, name, &other, error))
        return FAIL(error, "another group is already called '%s'; rename one", name);
    Plan plan = {lesson, section,
                 APPEND(lesson->experiments.groups, lesson->experiments.group_count),
                 .origin = text_format("%s:%d", section->path, section->line)};
    plan.group->name = memory_copy_text(name);
    const bool ok = section_check_keys(section, keys, error) && load_base(&plan, error) &&
                    add_experiments(&plan, error) && run_all(&plan, error) &&
                    name_experiments(&plan, error);
    scenario_free(&plan.base);
    free(plan.origin);
    return ok;
}
