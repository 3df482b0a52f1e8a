#include "studies/trials/repeats.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Range no_range = {NAN, NAN};

Repeats repeats_new(size_t count) {
    return (Repeats){count ? NEW(Trial, count) : NULL, count};
}

typedef struct {
    Repeats *draws;
    const Scenario *scenario;
    const Parallel *parallel;
} Drawing;

static void run_draw(void *data, size_t draw) {
    const Drawing *drawing = data;
    trial_run_point(
        &drawing->draws->trials[draw], drawing->scenario, &(Grid){0}, 0,
        (Conditions){.draw = draw, .draws = drawing->draws->count, .is_for_figures = true},
        drawing->parallel);
}

bool repeats_run_draws(Repeats *draws, const Scenario *scenario, const Parallel *parallel,
                       Error *error) {
    return parallel_for(parallel, draws->count, run_draw, &(Drawing){draws, scenario, parallel})
               ? repeats_check(draws, error)
               : FAIL(error, "interrupted");
}

bool repeats_check(const Repeats *draws, Error *error) {
    for (size_t i = 0; i < draws->count; i++)
        if (draws->trials[i].error)
            return FAIL(error, "--draws: draw %zu: %s", i + 1, draws->trials[i].error);
    return true;
}

static bool repeats_are_whole(const Repeats *repeats) {
    for (size_t i = 0; i < repeats->count; i++)
        if (!trial_has_results(&repeats->trials[i]))
            return false;
    return repeats->count > 0;
}

void repeats_free(Repeats *repeats) {
    for (size_t i = 0; i < repeats->count; i++)
        trial_free(&repeats->trials[i]);
    free(repeats->trials);
    *repeats = (Repeats){0};
}

// A range stretched from a few values may pass a limit that none of them does.
static Range range_within(const double *values, size_t count, double figure, Range limits) {
    Range range = range_of(values, count);
    if (isnan(range.low) || isnan(figure))
        return no_range;
    for (size_t i = 0; i < count; i++)
        limits = range_including(limits, values[i]);
    range = (Range){fmax(range.low, limits.low), fmin(range.high, limits.high)};
    return range_including(range, figure);
}

Range repeats_range(const Repeats *repeats, const MetricPath *path, double figure) {
    if (!repeats_are_whole(repeats))
        return no_range;
    double *values = NEW(double, repeats->count);
    for (size_t i = 0; i < repeats->count; i++)
        values[i] = trial_metric(&repeats->trials[i], path);
    const bool is_share = text_equal(metric_table[path->id].unit, "share");
    const Range range =
        range_within(values, repeats->count, figure, (Range){0, is_share ? 1 : INFINITY});
    free(values);
    return range;
}

Range repeats_change(const Repeats *before, const Repeats *after, const MetricPath *path,
                     bool is_relative, double figure) {
    if (!repeats_are_whole(before) || !repeats_are_whole(after))
        return no_range;
    const size_t count = LESSER(before->count, after->count);
    double *changes = NEW(double, count);
    for (size_t i = 0; i < count; i++) {
        const double from = trial_metric(&before->trials[i], path);
        const double to = trial_metric(&after->trials[i], path);
        changes[i] = is_relative ? share_of_change(from, to) : to - from;
    }
    const Range range =
        range_within(changes, count, figure, (Range){is_relative ? -1 : -INFINITY, INFINITY});
    free(changes);
    return range;
}

json_t *json_from_range(Range range) {
    if (isnan(range.low))
        return json_null();
    json_t *object = json_object();
    json_put(object, "low", json_from_number(range.low));
    json_put(object, "high", json_from_number(range.high));
    return object;
}

static Range range_around(const Repeats *repeats, const MetricPath *path, const Results *estimate) {
    double figure = NAN;
    Error unused;
    return results_find(estimate, path, &figure, &unused) ? repeats_range(repeats, path, figure)
                                                          : no_range;
}

json_t *json_from_repeats(const Repeats *repeats, const Results *estimate) {
    if (!repeats_are_whole(repeats))
        return json_null();
    json_t *ranges = json_object();
    MetricList metrics = {0};
    metric_list_add_results(&metrics, estimate);
    for (size_t i = 0; i < metrics.count; i++) {
        const Range range = range_around(repeats, &metrics.items[i], estimate);
        if (!isnan(range.low))
            json_put(ranges, metric_name(&metrics.items[i]).chars, json_from_range(range));
    }
    metric_list_free(&metrics);
    return ranges;
}

void table_add_range_columns(Table *table, const MetricList *metrics) {
    for (size_t i = 0; i < metrics->count; i++) {
        table_add_column(table, "note_low.%s", metric_name(&metrics->items[i]).chars);
        table_add_column(table, "note_high.%s", metric_name(&metrics->items[i]).chars);
    }
}

void table_add_ranges(Table *table, const MetricList *metrics, const Repeats *repeats,
                      const Results *estimate) {
    for (size_t i = 0; i < metrics->count; i++) {
        const Range range = range_around(repeats, &metrics->items[i], estimate);
        table_add_number(table, range.low);
        table_add_number(table, range.high);
    }
}

static RangeText joined(NumberText low, NumberText high) {
    RangeText text;
    snprintf(text.chars, sizeof text.chars, "%s to %s", low.chars, high.chars);
    return text;
}

static NumberText end_shown(MetricId id, double value) {
    return strchr(metric_table[id].unit, '/') ? number_rounded(value, 3)
                                              : metric_shown(id, value, 3);
}

RangeText range_shown(MetricId id, Range range) {
    return range.low < range.high ? joined(end_shown(id, range.low), end_shown(id, range.high))
                                  : (RangeText){""};
}

RangeText change_range_shown(Range range) {
    return isnan(range.low)
               ? (RangeText){""}
               : joined(change_shown(1, 1 + range.low), change_shown(1, 1 + range.high));
}

void point_set_range(Point *point, Range range) {
    point->low = range.low;
    point->high = range.high;
}

void document_explain_draws(Document *document, size_t draws, const char *clause) {
    enum { STEADY_DRAWS = 20 };
    document_add(document, BLOCK_PARAGRAPH,
                 "A range is meant to hold a real measurement nine times in ten. It comes from %zu "
                 "plausible cards and engines%s.%s",
                 draws, clause,
                 draws < STEADY_DRAWS ? " With so few, the ends of a range are rough; use 30."
                                      : "");
}
