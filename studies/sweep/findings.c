#include "studies/sweep/findings.h"

#include "base/memory.h"
#include "studies/trials/standards.h"

#include <math.h>
#include <stdlib.h>

static Work point_work(const Sweep *sweep, size_t point) {
    return work_of(&sweep->points[point].results.metrics);
}

// Requests that every point loses, being too long for the model, count against none.
static Work fullest_work(const Sweep *sweep) {
    Work fullest = {0};
    for (size_t i = 0; i < sweep->count; i++)
        if (trial_has_results(&sweep->points[i]) &&
            (fullest.offered == 0 || work_is_less(fullest, point_work(sweep, i))))
            fullest = point_work(sweep, i);
    return fullest;
}

static bool does_all_work(const Sweep *sweep, size_t point, Work fullest) {
    return trial_has_results(&sweep->points[point]) &&
           !work_is_less(point_work(sweep, point), fullest);
}

bool sweep_point_is_sound(const Sweep *sweep, size_t point) {
    const Trial *trial = &sweep->points[point];
    return !trial->results.is_overloaded && !trial_judge(trial).flaw;
}

size_t sweep_minimum(const Sweep *sweep, MetricId id, bool must_be_sound) {
    const Work fullest = fullest_work(sweep);
    size_t minimum = NO_POINT;
    double least = INFINITY;
    for (size_t i = 0; i < sweep->count; i++) {
        const double value = trial_value(&sweep->points[i], id);
        if (value < least && does_all_work(sweep, i, fullest) &&
            (!must_be_sound || sweep_point_is_sound(sweep, i))) {
            least = value;
            minimum = i;
        }
    }
    return minimum;
}

void sweep_mark_possible_minima(const Sweep *sweep, MetricId id, bool *is_possible) {
    const Work fullest = fullest_work(sweep);
    const size_t minimum = sweep_minimum(sweep, id, false);
    for (size_t draw = 0; draw < sweep->draw_count; draw++) {
        double least = INFINITY;
        for (size_t i = 0; i < sweep->count; i++)
            if (does_all_work(sweep, i, fullest))
                least = fmin(least, trial_value(&sweep->draws[i].trials[draw], id));
        for (size_t i = 0; i < sweep->count; i++)
            is_possible[i] |= i == minimum || (does_all_work(sweep, i, fullest) &&
                                               trial_value(&sweep->draws[i].trials[draw], id) <=
                                                   least * (1 + NEAR_MINIMUM_SHARE));
    }
}

Edge sweep_edge(const Sweep *sweep, size_t point, size_t variation, MetricId id) {
    const Grid *grid = &sweep->grid;
    const size_t own = grid_rank(grid, point, variation);
    bool has_lower = false, has_higher = false;
    for (size_t rank = 0; rank < grid->variations[variation].count; rank++) {
        const Trial *other = &sweep->points[grid_move(grid, point, variation, rank)];
        if (rank != own && trial_value(other, id) == trial_value(&sweep->points[point], id))
            return EDGE_NONE;
        has_lower |= trial_has_results(other) && rank < own;
        has_higher |= trial_has_results(other) && rank > own;
    }
    const Field *field = grid->variations[variation].setting.field;
    const double value = grid_value(grid, point, variation)->number;
    const bool can_go_on = isfinite(value) && value != (has_higher ? field->min : field->max);
    if (!grid->variations[variation].is_ordered || has_lower == has_higher || !can_go_on)
        return EDGE_NONE;
    return has_higher ? EDGE_LOWEST : EDGE_HIGHEST;
}

typedef struct {
    double energy, latency;
    size_t point;
} Cost;

static int compare_costs(const void *first, const void *second) {
    const Cost *a = first, *b = second;
    if (a->energy != b->energy)
        return a->energy < b->energy ? -1 : 1;
    return (a->latency > b->latency) - (a->latency < b->latency);
}

static void mark_front(const Sweep *sweep, const MetricPath *latency, const Findings *findings) {
    Cost *costs = NEW(Cost, sweep->count);
    size_t count = 0;
    for (size_t i = 0; i < sweep->count; i++) {
        const Trial *trial = &sweep->points[i];
        costs[count] =
            (Cost){trial_value(trial, METRIC_GPU_J_PER_TOKEN), trial_metric(trial, latency), i};
        count += !isnan(costs[count].energy) && !isnan(costs[count].latency) &&
                 !findings->does_less_work[i];
    }
    qsort(costs, count, sizeof *costs, compare_costs);
    const Cost *last = NULL;
    for (const Cost *cost = costs; cost < costs + count; cost++) {
        if (last && cost->latency >= last->latency && compare_costs(cost, last) != 0)
            continue;
        findings->is_on_front[cost->point] = true;
        last = cost;
    }
    free(costs);
}

static bool rises(const Trial *loose, const Trial *tight, MetricId id, double share) {
    return trial_value(tight, id) > trial_value(loose, id) * (1 + share);
}

// On a replayed trace throughput is the offered load until the fleet collapses, so latency decides.
static bool costs_next_to_nothing(const Trial *loose, const Trial *tight) {
    return trial_has_results(loose) &&
           trial_value(tight, METRIC_TOKEN_RATE) >=
               trial_value(loose, METRIC_TOKEN_RATE) * (1 - FREE_MEAN_SHARE) &&
           !rises(loose, tight, METRIC_E2E_MEAN, FREE_MEAN_SHARE) &&
           !rises(loose, tight, METRIC_TTFT_P99, FREE_TAIL_SHARE) &&
           !rises(loose, tight, METRIC_TPOT_P99, FREE_TAIL_SHARE) &&
           !rises(loose, tight, METRIC_REJECTED, 0);
}

// Follows one line of the grid down from its loosest limit that ran.
static void mark_free_below(const Sweep *sweep, size_t top, size_t limit, bool *is_free) {
    const Trial *loosest = NULL;
    for (size_t rank = sweep->grid.variations[limit].count; rank-- > 0;) {
        const size_t point = grid_move(&sweep->grid, top, limit, rank);
        const Trial *trial = &sweep->points[point];
        if (!loosest)
            loosest = trial_has_results(trial) ? trial : NULL;
        else if (!(is_free[point] = costs_next_to_nothing(loosest, trial)))
            return;
    }
}

static size_t find_limit(const Grid *grid) {
    static const char *const names[] = {"power_cap", "clock"};
    for (size_t name = 0; name < COUNT_OF(names); name++)
        for (size_t i = 0; i < grid->count; i++)
            if (text_equal(grid->variations[i].setting.field->name, names[name]) &&
                grid->variations[i].is_ordered && grid->variations[i].count > 1)
                return i;
    return NO_POINT;
}

Findings findings_of(const Sweep *sweep, const MetricPath *latency) {
    const Findings findings = {
        .does_less_work = NEW(bool, sweep->count),
        .gpu_minimum = sweep_minimum(sweep, METRIC_GPU_J_PER_TOKEN, false),
        .facility_minimum = sweep_minimum(sweep, METRIC_FACILITY_J_PER_TOKEN, false),
        .is_on_front = NEW(bool, sweep->count),
        .is_free = NEW(bool, sweep->count),
        .limit = find_limit(&sweep->grid),
    };
    const Work fullest = fullest_work(sweep);
    for (size_t i = 0; i < sweep->count; i++)
        findings.does_less_work[i] =
            trial_has_results(&sweep->points[i]) && !does_all_work(sweep, i, fullest);
    mark_front(sweep, latency, &findings);
    for (size_t i = 0; findings.limit != NO_POINT && i < sweep->count; i++)
        if (grid_rank(&sweep->grid, i, findings.limit) == 0)
            mark_free_below(sweep, i, findings.limit, findings.is_free);
    return findings;
}

void findings_free(Findings *findings) {
    free(findings->does_less_work);
    free(findings->is_on_front);
    free(findings->is_free);
}
