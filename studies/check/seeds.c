#include "studies/check/seeds.h"

#include "base/memory.h"
#include "studies/check/guards.h"
#include "studies/check/record.h"

#include <stdlib.h>

// One case on consecutive seeds.
typedef struct {
    const Case *of;
    int64_t first_seed;
    size_t count;
    Trial *trials; // that of the case's own seed stays empty, since it has run already
} SeededCase;

typedef struct {
    SeededCase *series;
    size_t count;
    size_t seeds; // the most in any series
    const Parallel *parallel;
} Plan;

static void plan_series(Plan *plan, const Case *each, int64_t first_seed, size_t count) {
    if (count && record_is_random(each->record))
        *APPEND(plan->series, plan->count) =
            (SeededCase){each, first_seed, count, NEW(Trial, count)};
}

static bool is_own_seed(const SeededCase *series, size_t index) {
    return series->first_seed + (int64_t)index == record_seed(series->of->record);
}

static void run_one(void *data, size_t task) {
    const Plan *plan = data;
    const SeededCase *series = &plan->series[task / plan->seeds];
    const size_t index = task % plan->seeds;
    if (index >= series->count || is_own_seed(series, index))
        return;
    const int64_t shift = series->first_seed + (int64_t)index - record_seed(series->of->record);
    trial_run_point(&series->trials[index], &series->of->scenario, &(Grid){0}, 0,
                    (Conditions){.seed_shift = shift, .is_for_figures = true}, plan->parallel);
}

// A baseline keeps only the guarded metrics. A check may need any, since the gate may have changed.
static void list_metrics(const Case *each, bool is_stored, MetricList *list) {
    Rules rules;
    rules_read(&each->scenario, &rules, &(Error){0});
    guards_list(&rules, each->record, list);
    if (!is_stored)
        metric_list_add_results(list, &each->trial.results);
    rules_free(&rules);
}

static void record_series_of(const SeededCase *series, bool is_stored) {
    const Trial **trials = NEW(const Trial *, series->count);
    MetricList list = {0};
    for (size_t i = 0; i < series->count; i++)
        trials[i] = is_own_seed(series, i) ? &series->of->trial : &series->trials[i];
    list_metrics(series->of, is_stored, &list);
    record_put_seeds(series->of->record, &list, trials, series->count);
    metric_list_free(&list);
    free(trials);
}

static size_t seeds_to_pair(const Case *each, ReferenceKind kind, size_t seeds) {
    if (!each->earlier || !json_differ_in(each->earlier, each->record, "metrics"))
        return 0;
    if (!record_is_random(each->earlier))
        return record_is_random(each->record) ? seeds : 0;
    if (kind == REFERENCE_OUTGOING && record_seed(each->earlier) != record_seed(each->record))
        return 0;
    return kind == REFERENCE_OLD_SIDE ? seeds : LESSER(seeds, record_seed_count(each->earlier));
}

static void plan_case(Plan *plan, Case *each, const Suite *old_side, ReferenceKind kind) {
    each->paired_seeds = seeds_to_pair(each, kind, plan->seeds);
    if (kind == REFERENCE_OUTGOING) {
        plan_series(plan, each, record_seed(each->record), plan->seeds);
        return;
    }
    plan_series(plan, each, record_seed(each->earlier), each->paired_seeds);
    for (const Case *old = old_side->cases; old != old_side->cases + old_side->count; old++)
        if (each->earlier && old->record == each->earlier)
            plan_series(plan, old, record_seed(old->record), each->paired_seeds);
}

bool suite_run_seeds(Suite *suite, const Suite *old_side, ReferenceKind kind, size_t seeds,
                     const Parallel *parallel) {
    Plan plan = {.seeds = seeds, .parallel = parallel};
    for (Case *each = suite->cases; each != suite->cases + suite->count; each++)
        if (each->record)
            plan_case(&plan, each, old_side, kind);
    const bool has_finished = parallel_for(parallel, plan.count * seeds, run_one, &plan);
    for (const SeededCase *series = plan.series; series != plan.series + plan.count; series++) {
        record_series_of(series, kind == REFERENCE_OUTGOING);
        for (size_t i = 0; i < series->count; i++)
            trial_free(&series->trials[i]);
        free(series->trials);
    }
    free(plan.series);
    return has_finished;
}
