// What a sweep's report remarks on, and warns of.
#include "studies/sweep/sweep_document.h"

#include "base/memory.h"
#include "studies/trials/work.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_WARNINGS = 12 };

static size_t count_done(const Sweep *sweep, bool must_have_results) {
    size_t count = 0;
    for (const Trial *trial = sweep->points; trial < sweep->points + sweep->count; trial++)
        count += must_have_results ? trial_has_results(trial) : trial->is_done;
    return count;
}

static bool every_point_notes(const Sweep *sweep, const char *note) {
    for (const Trial *trial = sweep->points; trial < sweep->points + sweep->count; trial++)
        if (trial_has_results(trial) && !notes_hold(&trial->results.notes, note))
            return false;
    return true;
}

// Each point has its own remarks, in the JSON. The report repeats those of the minimum.
static void add_remarks(const Sweep *sweep, size_t minimum, Notes *remarks) {
    const Notes *notes = &sweep->points[minimum].results.notes;
    char *label = grid_label(&sweep->grid, minimum);
    for (size_t i = 0; i < notes->count; i++) {
        if (every_point_notes(sweep, notes->items[i]))
            notes_add(remarks, "%s", notes->items[i]);
        else
            notes_add(remarks, "At the minimum, %s: %s", label, notes->items[i]);
    }
    free(label);
}

static bool same_metrics(const Trial *a, const Trial *b) {
    for (int id = 0; id < METRIC_COUNT; id++) {
        const double first = a->results.metrics.of[id], second = b->results.metrics.of[id];
        if (first != second && !(isnan(first) && isnan(second)))
            return false;
    }
    return true;
}

static bool are_all_but_same(const Trial *a, const Trial *b) {
    static const MetricId telling[] = {
        METRIC_GPU_J_PER_TOKEN, METRIC_FACILITY_J_PER_TOKEN, METRIC_TOKEN_RATE, METRIC_E2E_MEAN,
        METRIC_TTFT_P99,        METRIC_ATTAINMENT,           METRIC_COST_TOTAL, METRIC_CARBON_KG,
        METRIC_ROW_TRIPS};
    for (size_t i = 0; i < COUNT_OF(telling); i++) {
        const double first = trial_value(a, telling[i]), second = trial_value(b, telling[i]);
        if (fabs(first - second) > NEGLIGIBLE_SHARE * fabs(first))
            return false;
    }
    return true;
}

// The first point with results on a line of the grid, or NULL.
static const Trial *first_on_line(const Sweep *sweep, size_t point, size_t variation) {
    for (size_t rank = 0; rank < sweep->grid.variations[variation].count; rank++) {
        const Trial *trial = &sweep->points[grid_move(&sweep->grid, point, variation, rank)];
        if (trial_has_results(trial))
            return trial;
    }
    return NULL;
}

static void remark_if_idle(const Sweep *sweep, size_t variation, Notes *remarks) {
    size_t pairs = 0, equal_pairs = 0;
    for (size_t point = 0; point < sweep->count; point++) {
        const Trial *trial = &sweep->points[point];
        const Trial *first =
            trial_has_results(trial) ? first_on_line(sweep, point, variation) : trial;
        if (first == trial)
            continue;
        if (!are_all_but_same(first, trial))
            return;
        pairs++;
        equal_pairs += same_metrics(first, trial);
    }
    const char *key = sweep->grid.variations[variation].key;
    if (pairs > equal_pairs)
        notes_add(remarks,
                  "Varying %s over these values has next to no effect: energy, throughput and "
                  "latency move by under %g%%.",
                  key, 100 * NEGLIGIBLE_SHARE);
    else if (pairs)
        notes_add(remarks, "Varying %s over these values changes nothing.", key);
}

static void remark_on_work(const Sweep *sweep, const Findings *findings, Notes *remarks) {
    size_t count = 0, first = NO_POINT;
    for (size_t point = 0; point < sweep->count; point++)
        if (findings->does_less_work[point] && count++ == 0)
            first = point;
    if (!count)
        return;
    char *label = grid_label(&sweep->grid, first);
    Text loss = {0};
    work_describe(work_of(&sweep->points[first].results.metrics), &loss);
    notes_add(remarks,
              "The work is unequal: %s %s. Less work looks like less energy, so the energy minima "
              "and the Pareto front leave out %s such point%s.",
              label, text_chars(&loss), number_count((double)count).chars, count == 1 ? "" : "s");
    text_free(&loss);
    free(label);
}

static void add_counts(const Sweep *sweep, Notes *remarks) {
    const size_t done = count_done(sweep, false), ran = count_done(sweep, true);
    if (done < sweep->count)
        notes_add(remarks, "Interrupted: only %s of the %s points are here.",
                  number_count((double)done).chars, number_count((double)sweep->count).chars);
    if (ran < done)
        notes_add(remarks, "%s of the points could not run; each row gives its reason.",
                  number_count((double)(done - ran)).chars);
}

static void add_warnings(const Sweep *sweep, Notes *warnings) {
    const json_t *given = json_object_get(sweep->subject, "warnings");
    for (size_t i = 0; i < json_array_size(given); i++)
        if (json_is_string(json_array_get(given, i)))
            notes_add(warnings, "%s", json_string_value(json_array_get(given, i)));
    for (size_t point = 0; point < sweep->count; point++) {
        notes_add_all(warnings, &sweep->points[point].warnings);
        if (warnings->count > MOST_WARNINGS && point + 1 < sweep->count) {
            notes_add(warnings, "Later points may have more warnings; `run` one to see its own.");
            return;
        }
    }
}

void sweep_add_remarks(const Sweep *sweep, const Findings *findings, Document *document) {
    if (findings->gpu_minimum != NO_POINT)
        add_remarks(sweep, findings->gpu_minimum, &document->remarks);
    remark_on_work(sweep, findings, &document->remarks);
    for (size_t i = 0; i < sweep->grid.count; i++)
        remark_if_idle(sweep, i, &document->remarks);
    add_counts(sweep, &document->remarks);
    add_warnings(sweep, &document->warnings);
}
