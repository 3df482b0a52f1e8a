#include "studies/check/regression.h"

#include "base/memory.h"
#include "studies/check/gate.h"
#include "studies/check/guards.h"
#include "studies/check/record.h"
#include "studies/compare/compare.h"

#include <math.h>
#include <stdlib.h>

// The most that noise may excuse beyond a tolerance, as a share of the earlier value (assumed). A
// fault that strikes only a few seeds has a wide interval, and must still fail.
static const double MOST_NOISE = 0.2;

// A metric on each seed on which it applied before.
typedef struct {
    double before[MOST_SEEDS], now[MOST_SEEDS];
    size_t count; // 0 if the seeds are not at hand
} Pairs;

static void pair_seeds(const Case *each, const MetricPath *was, const MetricPath *is,
                       Pairs *pairs) {
    pairs->count = 0;
    if (!record_series(each->earlier, was, each->paired_seeds, pairs->before) ||
        !record_series(each->record, is, each->paired_seeds, pairs->now))
        return;
    for (size_t i = 0; i < each->paired_seeds; i++) {
        if (isnan(pairs->before[i]))
            continue;
        pairs->before[pairs->count] = pairs->before[i];
        pairs->now[pairs->count++] = pairs->now[i];
    }
}

// The p99 of so few requests is the slowest one, which any change may put behind a long prompt.
static bool rests_on_one_request(const Case *each, MetricPath path) {
    const bool is_p99 = text_ends_with(metric_table[path.id].name, ".p99");
    path.id = METRIC_COMPLETED;
    return is_p99 && trial_metric(&each->trial, &path) < 100;
}

static double mean_change(const Pairs *pairs, bool spares_worst) {
    double sum = 0, worst = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        sum += pairs->now[i] - pairs->before[i];
        worst = fmax(worst, pairs->now[i] - pairs->before[i]);
    }
    return (spares_worst ? fmax(sum - worst, 0) : sum) / (double)pairs->count;
}

// For a mean that is past its limit: whether other seeds might well have left it short. Each seed
// is paired with the limit that its own earlier value gives.
static bool is_within_noise(const Case *each, const Assertion *assertion,
                            const Tolerance *tolerance, const Pairs *pairs) {
    const bool is_above = assertion->value > assertion->bound.high;
    double limits[MOST_SEEDS];
    for (size_t i = 0; i < pairs->count; i++) {
        const Bound bound = tolerance_bound(tolerance, pairs->before[i]);
        limits[i] = is_above ? bound.high : bound.low;
    }
    const Paired excess = paired_difference(limits, pairs->now, pairs->count);
    const Guard *guard = guard_of(tolerance->metric.id);
    const double most = fmax(MOST_NOISE * fabs(assertion->before), guard ? guard->trifle : 0);
    return excess.low <= 0 && excess.high >= 0 &&
           fabs(mean_change(pairs, rests_on_one_request(each, tolerance->metric))) <= most;
}

// A row without a budget tripped no breaker, so a budget that brings trips is a regression.
static double earlier_value(const Case *each, const MetricPath *was, double now) {
    const Guard *guard = guard_of(was->id);
    const json_t *stored =
        json_object_get(json_object_get(each->earlier, "metrics"), metric_name(was).chars);
    return json_is_null(stored) && guard && guard->is_harm && !isnan(now)
               ? 0
               : record_metric(each->earlier, was);
}

// A guarded metric that has turned null fails: removing the SLO must not make attainment pass.
static void check_metric(Case *each, const MetricPath *was, const Tolerance *tolerance) {
    const MetricPath *is = &tolerance->metric;
    const double now = trial_metric(&each->trial, is);
    Pairs pairs;
    pair_seeds(each, was, is, &pairs);
    const Paired means = pairs.count ? paired_difference(pairs.before, pairs.now, pairs.count)
                                     : (Paired){earlier_value(each, was, now), now, NAN, NAN};
    const bool is_quiet = !tolerance->origin && guard_of(is->id) && guard_of(is->id)->is_quiet;
    if (isnan(means.mean_before)) {
        if (!isnan(now) && !is_quiet)
            notes_add(&each->remarks, "%s has no earlier value, so it is not guarded yet.",
                      metric_name(is).chars);
        return;
    }
    Assertion assertion = {.bound = tolerance_bound(tolerance, means.mean_before),
                           .is_of_baseline = true,
                           .value = means.mean_after,
                           .before = means.mean_before,
                           .seeds = pairs.count};
    const bool is_within = bound_holds(&assertion.bound, assertion.value);
    assertion.is_noise =
        !is_within && pairs.count && is_within_noise(each, &assertion, tolerance, &pairs);
    assertion.holds = is_within || assertion.is_noise;
    if (assertion.holds && is_quiet)
        return;
    assertion.limit = tolerance_text(tolerance);
    *APPEND(each->assertions, each->assertion_count) = assertion;
}

static void object_to_tolerances(Case *each, const Tolerance *earlier, const Tolerance *now,
                                 size_t count) {
    char *from = tolerance_text(earlier), *to = tolerance_text(now);
    Text others = {0};
    if (count > 1)
        text_add(&others, ", and %zu more %s looser", count - 1, count > 2 ? "are" : "is");
    notes_add(&each->objections, "the tolerance of %s went from %s to %s%s",
              metric_name(&now->metric).chars, from, to, text_chars(&others));
    text_free(&others);
    free(from);
    free(to);
}

void regression_check(Case *each, const Rules *earlier, const Rules *now) {
    MetricList list = {0};
    guards_list(earlier, each->earlier, &list);
    guards_list(now, each->earlier, &list);
    Tolerance first_loosened[2] = {0};
    size_t loosened = 0;
    for (const MetricPath *was = list.items; was != list.items + list.count; was++) {
        MetricPath is = *was;
        if (!gate_follow_part(each, &is))
            continue;
        Tolerance old = guards_tolerance(earlier, was), new = guards_tolerance(now, &is);
        const double before = record_metric(each->earlier, was);
        const bool is_looser = !isnan(before) && gate_is_looser(&old, &new, before);
        old.metric = is;
        if (is_looser && !loosened++) {
            first_loosened[0] = old;
            first_loosened[1] = new;
        }
        if (is_looser || !isnan(new.amount))
            check_metric(each, was, is_looser ? &old : &new);
    }
    if (loosened)
        object_to_tolerances(each, &first_loosened[0], &first_loosened[1], loosened);
    metric_list_free(&list);
}
