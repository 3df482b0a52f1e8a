#include "studies/check/guards.h"

#include "base/memory.h"
#include "studies/check/record.h"

#include <math.h>
#include <stdio.h>

static const Guard guards[] = {
    {METRIC_GPU_J_PER_TOKEN, .of_pools = true},
    {.id = METRIC_FACILITY_J_PER_TOKEN},
    {METRIC_TTFT_P50, .of_workloads = true, .of_pools = true},
    {METRIC_TTFT_P99, .of_workloads = true, .of_pools = true},
    {METRIC_TPOT_P50, .of_workloads = true, .of_pools = true},
    {METRIC_TPOT_P99, .of_workloads = true, .of_pools = true},
    {.id = METRIC_ROW_PEAK_W},
    {METRIC_ATTAINMENT, .of_workloads = true, .of_pools = true},
    {METRIC_WORST_ATTAINMENT, .of_workloads = true, .is_quiet = true},
    {METRIC_REJECTED, .of_workloads = true, .of_pools = true},
    {METRIC_CLIPPED, .of_workloads = true, .is_harm = true, .is_quiet = true},
    {METRIC_ROW_TRIPS, .is_harm = true},
    {METRIC_ROW_BREAKER_PEAK, .is_harm = true, .trifle = 0.001},
    {METRIC_ROW_OVER_BUDGET, .is_harm = true, .trifle = 1},
    {METRIC_ROW_BRAKES, .is_harm = true},
    {METRIC_ROW_THROTTLED, .is_harm = true, .trifle = 0.001},
    {METRIC_HEAT_OVER_COOLING, .is_harm = true, .trifle = 1},
    {METRIC_HEAT_THROTTLED, .is_harm = true, .trifle = 0.001},
    {.id = METRIC_HEAT_GPU_PEAK},
    {.id = METRIC_COST_PER_MILLION},
    {.id = METRIC_CARBON_PER_MILLION},
    {METRIC_DEFERRAL_MISSED, .is_harm = true},
};

const Guard *guard_of(MetricId id) {
    for (const Guard *guard = guards; guard < guards + COUNT_OF(guards); guard++)
        if (guard->id == id)
            return guard;
    return NULL;
}

static bool guard_reaches(const Guard *guard, const MetricPath *metric) {
    return guard && (!metric->part[0] ||
                     (metric->kind == PART_POOL ? guard->of_pools : guard->of_workloads));
}

static void add_guards(MetricPath path, MetricList *list) {
    for (const Guard *guard = guards; guard < guards + COUNT_OF(guards); guard++) {
        path.id = guard->id;
        if (guard_reaches(guard, &path))
            metric_list_add(list, path);
    }
}

void guards_list(const Rules *rules, const json_t *record, MetricList *list) {
    add_guards((MetricPath){0}, list);
    for (MetricPath path = {0}; path.kind < PART_KIND_COUNT; path.kind++) {
        Notes names = {0};
        record_parts(record, path.kind, &names);
        for (size_t i = 0; names.count > 1 && i < names.count; i++) {
            snprintf(path.part, sizeof path.part, "%s", names.items[i]);
            add_guards(path, list);
        }
        notes_free(&names);
    }
    for (size_t i = 0; i < rules->tolerance_count; i++)
        metric_list_add(list, rules->tolerances[i].metric);
}

Tolerance guards_tolerance(const Rules *rules, const MetricPath *metric) {
    const bool is_usual = guard_reaches(guard_of(metric->id), metric);
    Tolerance found = {*metric, is_usual ? rules->usual_tolerance : NAN, true, NULL};
    for (size_t i = 0; i < rules->tolerance_count; i++) {
        const Tolerance *line = &rules->tolerances[i];
        if (metric_paths_equal(&line->metric, metric))
            return *line;
        if (is_usual && line->metric.id == metric->id && !line->metric.part[0])
            found = (Tolerance){*metric, line->amount, line->is_share, NULL};
    }
    return found;
}
