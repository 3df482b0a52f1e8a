#include "studies/trials/standards.h"

#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const flaw_names[] = {"none",    "refusal", "work", "breaker",
                                  "require", "expect",  "slo",  "overload"};

bool flaw_can_be_waived(Flaw flaw) {
    return flaw > FLAW_REFUSAL && flaw != FLAW_REQUIREMENT;
}

static bool waive_one(Standards *standards, const char *name, Error *error) {
    bool is_known = false;
    for (Flaw flaw = 0; flaw < FLAW_COUNT; flaw++)
        if (flaw_can_be_waived(flaw) &&
            (text_same_name(name, flaw_names[flaw]) || text_same_name(name, "all")))
            is_known = standards->is_waived[flaw] = true;
    return is_known ||
           FAIL(error, "'%s' cannot be waived; name slo, expect, work, overload, breaker or all",
                name);
}

bool standards_waive(Standards *standards, const char *names, Error *error) {
    char *copy = memory_copy_text(names), *rest = copy;
    bool ok = true;
    for (char *name = NULL; ok && (name = strsep(&rest, ","));)
        ok = waive_one(standards, text_trim(name), error);
    free(copy);
    return ok;
}

static bool bounds_attainment(const Bound *bound) {
    return !bound->is_ratio && bound->metric.id == METRIC_ATTAINMENT;
}

static bool bounds_slo(const Bound *bound) {
    return text_starts_with(metric_table[bound->metric.id].name, "slo.");
}

static bool is_replaced(const Standards *standards, const Bound *bound) {
    for (size_t i = 0; i < standards->count; i++)
        if (!standards->requirements[i].origin &&
            bounds_share_subject(&standards->requirements[i].bound, bound))
            return true;
    return standards->is_waived[FLAW_EXPECT] ||
           (standards->is_waived[FLAW_SLO] && bounds_slo(bound)) ||
           (standards->attainment > 0 && bounds_attainment(bound));
}

void standards_add(Standards *standards, const Bound *bound, const char *origin) {
    if (!origin || !is_replaced(standards, bound))
        *APPEND(standards->requirements, standards->count) = (Requirement){*bound, origin};
}

static bool is_of_workload(const MetricPath *path) {
    return path->part[0] && path->kind == PART_WORKLOAD;
}

// What each workload must reach: `attainment`, else the least that a requirement asks of the run,
// a pool or a priority, else USUAL_ATTAINMENT.
static double standards_attainment(const Standards *standards) {
    double least = INFINITY;
    for (size_t i = 0; i < standards->count; i++) {
        const Bound *bound = &standards->requirements[i].bound;
        if (bounds_attainment(bound) && !is_of_workload(&bound->metric) && isfinite(bound->low))
            least = fmin(least, bound->low);
    }
    return standards->attainment > 0 ? standards->attainment
           : isfinite(least)         ? least
                                     : USUAL_ATTAINMENT;
}

static bool has_bound_on(const Standards *standards, MetricId id) {
    for (size_t i = 0; i < standards->count; i++)
        if (standards->requirements[i].bound.metric.id == id)
            return true;
    return false;
}

void standards_free(Standards *standards) {
    free(standards->requirements);
    *standards = (Standards){0};
}

PRINTF_LIKE(4)
static void find_flaw(Assessment *assessment, Flaw flaw, double shortfall, const char *format,
                      ...) {
    assessment->shortfall += fmax(shortfall, DBL_EPSILON);
    if (assessment->flaw)
        return;
    Text why = {0};
    TEXT_ADD_ARGUMENTS(&why, format);
    assessment->flaw = flaw;
    snprintf(assessment->why, sizeof assessment->why, "%s", text_chars(&why));
    text_free(&why);
}

// A kind of loss that a requirement bounds is left to that requirement.
static Work unbounded_loss(const Standards *standards, Work work) {
    work.rejected = has_bound_on(standards, METRIC_REJECTED) ? 0 : work.rejected;
    work.clipped = has_bound_on(standards, METRIC_CLIPPED) ? 0 : work.clipped;
    return work;
}

static void judge_work(const Standards *standards, Work work, Work fullest,
                       Assessment *assessment) {
    if (!work_is_less(unbounded_loss(standards, work), unbounded_loss(standards, fullest)))
        return;
    Text text = {0};
    work_describe(work, &text);
    find_flaw(assessment, FLAW_WORK, work_lost_share(work), "it %s", text_chars(&text));
    text_free(&text);
}

// The shortfall leads a search toward less power.
static void judge_breaker(const double *of, Assessment *assessment) {
    const double shortfall = fmax(of[METRIC_ROW_PEAK_60S_W] / of[METRIC_ROW_BUDGET_W] - 1, 0.01);
    if (of[METRIC_ROW_TRIPS] > 0)
        find_flaw(assessment, FLAW_BREAKER, shortfall, "the breaker trips after %s",
                  SHOW(of[METRIC_ROW_FIRST_TRIP], UNIT_SECONDS));
    else if (!isnan(of[METRIC_ROW_NEXT_TRIP]))
        find_flaw(assessment, FLAW_BREAKER, shortfall,
                  "the breaker is still heating, and would trip after %s",
                  SHOW(of[METRIC_ROW_NEXT_TRIP], UNIT_SECONDS));
}

static bool judge_bound(const Requirement *requirement, const Results *results,
                        Assessment *assessment, Error *error) {
    const Bound *bound = &requirement->bound;
    double value = NAN;
    if (!bound_measure(bound, results, &value, error))
        return FAIL_AT(error, "%s", requirement->origin ? requirement->origin : "--require");
    if (bound_holds(bound, value))
        return true;
    char *subject = bound_subject_text(bound);
    const Flaw own_flaw = bounds_slo(bound) ? FLAW_SLO : FLAW_EXPECT;
    find_flaw(assessment, requirement->origin ? own_flaw : FLAW_REQUIREMENT,
              bound_shortfall(bound, value), "%s is %s", subject,
              bound_value_shown(bound, value).chars);
    free(subject);
    return true;
}

// A workload with a bound of its own follows that, and then the sums that it is in are not judged.
static bool has_own_bound(const Standards *standards, const Part *part) {
    for (size_t i = 0; i < standards->count; i++) {
        const Bound *bound = &standards->requirements[i].bound;
        if (bounds_attainment(bound) && is_of_workload(&bound->metric) &&
            (!part || part->kind != PART_WORKLOAD || text_equal(bound->metric.part, part->name)))
            return true;
    }
    return false;
}

// Names the part only if it fares worse than the whole run.
static void judge_slo(const Standards *standards, const Results *results, Assessment *assessment) {
    const double wanted = standards_attainment(standards);
    double least = has_own_bound(standards, NULL) ? NAN : results->metrics.of[METRIC_ATTAINMENT];
    const Part *worst = NULL;
    for (size_t i = 0; i < results->part_count; i++) {
        const Part *part = &results->parts[i];
        const double reached = part->metrics.of[METRIC_ATTAINMENT];
        if (part->kind != PART_POOL && !has_own_bound(standards, part) && !isnan(reached) &&
            !(reached >= least)) {
            least = reached;
            worst = part;
        }
    }
    if (!(least < wanted))
        return;
    char *whose = !worst ? memory_copy_text("requests")
                  : worst->kind == PART_WORKLOAD
                      ? text_format("workload %s's requests", worst->name)
                      : text_format("%s-priority requests", worst->name);
    // Rounded down, so that a miss never reads as the target itself.
    find_flaw(assessment, FLAW_SLO, 1 - least / wanted, "only %g%% of %s meet the SLO",
              floor(least * 1e4) / 100, whose);
    free(whose);
}

static void judge_overload(const Results *results, Assessment *assessment) {
    const double *of = results->metrics.of;
    if (results->falls_behind)
        find_flaw(assessment, FLAW_OVERLOAD,
                  fmax(of[METRIC_QUEUE_MEAN] / of[METRIC_E2E_MEAN], 0.01),
                  "the fleet is overloaded, and requests take %s on average",
                  SHOW(of[METRIC_E2E_MEAN] / 1e3, UNIT_SECONDS));
}

bool standards_judge(const Standards *standards, const Results *results, const Work *fullest,
                     Assessment *assessment, Error *error) {
    *assessment = (Assessment){0};
    if (fullest && !standards->is_waived[FLAW_WORK])
        judge_work(standards, work_of(&results->metrics), *fullest, assessment);
    if (!standards->is_waived[FLAW_BREAKER])
        judge_breaker(results->metrics.of, assessment);
    for (size_t i = 0; i < standards->count; i++)
        if (!judge_bound(&standards->requirements[i], results, assessment, error))
            return false;
    if (!standards->is_waived[FLAW_SLO])
        judge_slo(standards, results, assessment);
    if (!standards->is_waived[FLAW_OVERLOAD])
        judge_overload(results, assessment);
    return true;
}

Assessment trial_judge(const Trial *trial) {
    const Standards standards = {.is_waived[FLAW_OVERLOAD] = true};
    Assessment assessment = {0};
    Error impossible;
    if (trial->refusal)
        find_flaw(&assessment, FLAW_REFUSAL, 1, "%s", trial->refusal);
    else
        standards_judge(&standards, &trial->results, NULL, &assessment, &impossible);
    return assessment;
}
