#include "studies/sweep/sweep_document.h"

#include "base/memory.h"
#include "studies/trials/standards.h"

#include <math.h>
#include <stdlib.h>

static void set_title(const Sweep *sweep, Document *document) {
    const char *title = json_string_value(json_object_get(sweep->subject, "title"));
    Text keys = {0};
    for (size_t i = 0; i < sweep->grid.count; i++)
        text_add(&keys, "%s%s", i ? ", " : "", sweep->grid.variations[i].key);
    document_set_title(document, "%s%s%s point%s over %s", title ? title : "",
                       title && title[0] ? ": " : "", number_count((double)sweep->count).chars,
                       sweep->count == 1 ? "" : "s", text_chars(&keys));
    text_free(&keys);
}

static void add_point_and_value(const Sweep *sweep, size_t point, MetricId id, Text *text) {
    char *label = grid_label(&sweep->grid, point);
    const double value = trial_value(&sweep->points[point], id);
    const RangeText range =
        range_shown(id, repeats_range(&sweep->draws[point], &(MetricPath){.id = id}, value));
    text_add(text, "%s (%s%s%s)", label, metric_shown(id, value, 3).chars,
             range.chars[0] ? "; range " : "", range.chars);
    free(label);
}

// The first of the best, if the metric has a better direction and the points differ in it.
static size_t best_point(const Sweep *sweep, const Findings *findings, const MetricPath *path) {
    const Worse worse = metric_table[path->id].worse;
    double least = INFINITY, most = -INFINITY;
    size_t best = NO_POINT;
    for (size_t point = 0; worse != WORSE_NEITHER && point < sweep->count; point++) {
        const Trial *trial = &sweep->points[point];
        const double value = findings->does_less_work[point] ? NAN : trial_metric(trial, path);
        const double badness = worse == WORSE_LOWER ? -value : value;
        best = badness < least ? point : best;
        least = fmin(least, badness);
        most = fmax(most, badness);
    }
    return least < most ? best : NO_POINT;
}

static void add_best(const Sweep *sweep, const Findings *findings, const MetricPath *path,
                     Text *text) {
    const size_t best = best_point(sweep, findings, path);
    if (best == NO_POINT)
        return;
    char *label = grid_label(&sweep->grid, best);
    text_add(text, " %s is best at %s (%s)%s.", metric_name(path).chars, label,
             metric_shown(path->id, trial_metric(&sweep->points[best], path), 3).chars,
             sweep->points[best].results.is_overloaded ? ", where the fleet does not keep up" : "");
    free(label);
}

static void set_answer(const Sweep *sweep, const SweepView *view, const Findings *findings,
                       Document *document) {
    if (findings->gpu_minimum == NO_POINT || findings->facility_minimum == NO_POINT) {
        document_set_answer(document, "No point has results.");
        return;
    }
    Text text = {0};
    text_add(&text, "The GPU's energy minimum is at ");
    add_point_and_value(sweep, findings->gpu_minimum, METRIC_GPU_J_PER_TOKEN, &text);
    text_add(&text, ", and the facility's at ");
    add_point_and_value(sweep, findings->facility_minimum, METRIC_FACILITY_J_PER_TOKEN, &text);
    text_add(&text, ".");
    const size_t cheapest = sweep_minimum(sweep, METRIC_COST_PER_MILLION, false);
    if (cheapest != NO_POINT) {
        text_add(&text, " A million tokens cost least at ");
        add_point_and_value(sweep, cheapest, METRIC_COST_PER_MILLION, &text);
        text_add(&text, ".");
    }
    if (view->columns.count)
        add_best(sweep, findings, &view->columns.items[0], &text);
    document_set_answer(document, "%s", text_chars(&text));
    text_free(&text);
}

static void add_mark(Text *marks, bool applies, const char *mark) {
    if (applies)
        text_add(marks, "%s%s", marks->length ? ", " : "", mark);
}

static void add_marks(const Sweep *sweep, const Findings *findings, size_t point, Table *table) {
    const Trial *trial = &sweep->points[point];
    Text marks = {0};
    const bool is_gpu = point == findings->gpu_minimum;
    const bool is_facility = point == findings->facility_minimum;
    add_mark(&marks, is_gpu && is_facility, "energy minimum");
    add_mark(&marks, is_gpu != is_facility, is_gpu ? "GPU minimum" : "facility minimum");
    add_mark(&marks, findings->is_on_front[point], "Pareto");
    add_mark(&marks, findings->is_free[point], "free");
    add_mark(&marks, trial->results.is_overloaded, "overloaded");
    add_mark(&marks, trial_value(trial, METRIC_REJECTED) > 0, "rejects");
    add_mark(&marks, trial_value(trial, METRIC_CLIPPED) > 0, "clips");
    add_mark(&marks, findings->does_less_work[point], "less work");
    const Flaw flaw = trial_has_results(trial) ? trial_judge(trial).flaw : FLAW_NONE;
    add_mark(&marks, flaw == FLAW_REFUSAL, "would not start");
    add_mark(&marks, flaw == FLAW_BREAKER, "trips a breaker");
    // The whole run's attainment has a column, which a small workload's misses hardly move.
    add_mark(&marks, flaw == FLAW_SLO && trial_value(trial, METRIC_ATTAINMENT) >= USUAL_ATTAINMENT,
             "a workload misses its SLO");
    table_add_text(table, "%s", trial->error ? trial->error : text_chars(&marks));
    text_free(&marks);
}

static void add_usual_columns(const Sweep *sweep, MetricList *metrics, Table *table) {
    static const struct {
        MetricId id;
        const char *heading;
    } usual[] = {{METRIC_GPU_J_PER_TOKEN, "GPU"},
                 {METRIC_FACILITY_J_PER_TOKEN, "facility"},
                 {METRIC_COST_PER_MILLION, "cost of 1M"},
                 {METRIC_TOKEN_RATE, "tokens/s"},
                 {METRIC_TTFT_P99, "TTFT p99"},
                 {METRIC_TPOT_P99, "TPOT p99"},
                 {METRIC_ATTAINMENT, "in SLO"}};
    const bool has_slo = sweep_minimum(sweep, METRIC_ATTAINMENT, false) != NO_POINT;
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (sweep_minimum(sweep, usual[i].id, false) == NO_POINT ||
            (has_slo && usual[i].id == METRIC_TOKEN_RATE))
            continue;
        metric_list_add(metrics, (MetricPath){.id = usual[i].id});
        table_add_column(table, "%s", usual[i].heading);
    }
}

static void add_figure(const Sweep *sweep, size_t point, const MetricPath *path, bool shows_range,
                       Table *table) {
    const double value = trial_metric(&sweep->points[point], path);
    const RangeText range = range_shown(path->id, repeats_range(&sweep->draws[point], path, value));
    if (shows_range && range.chars[0])
        table_add_shown(table, value, "%s (%s)", metric_in_cell(path->id, value).chars,
                        range.chars);
    else
        table_add_metric(table, path->id, value);
}

// The usual columns leave no room for ranges, so those of energy have a table of their own.
static void add_energy_ranges(const Sweep *sweep, Document *document) {
    Table *table = &document_add(document, BLOCK_TABLE, "J/token, with its range")->table;
    for (size_t i = 0; i < sweep->grid.count; i++)
        table_add_column(table, "%s", sweep->grid.variations[i].key);
    table_add_columns(table, "GPU", "facility", NULL);
    for (size_t point = 0; point < sweep->count; point++) {
        if (!trial_has_results(&sweep->points[point]))
            continue;
        table_add_point(table, &sweep->grid, point);
        add_figure(sweep, point, &(MetricPath){.id = METRIC_GPU_J_PER_TOKEN}, true, table);
        add_figure(sweep, point, &(MetricPath){.id = METRIC_FACILITY_J_PER_TOKEN}, true, table);
    }
}

static void add_table(const Sweep *sweep, const SweepView *view, const Findings *findings,
                      Document *document) {
    const char *title = view->columns.count ? "" : "J/token at the GPU and the facility";
    Table *table = &document_add(document, BLOCK_TABLE, "%s", title)->table;
    MetricList metrics = {0};
    for (size_t i = 0; i < sweep->grid.count; i++)
        table_add_column(table, "%s", sweep->grid.variations[i].key);
    for (size_t i = 0; i < view->columns.count; i++) {
        metric_list_add(&metrics, view->columns.items[i]);
        table_add_column(table, "%s", metric_name(&view->columns.items[i]).chars);
    }
    if (!metrics.count)
        add_usual_columns(sweep, &metrics, table);
    table_add_column(table, "notes");
    for (size_t point = 0; point < sweep->count; point++) {
        if (!sweep->points[point].is_done)
            continue;
        table_add_point(table, &sweep->grid, point);
        for (const MetricPath *path = metrics.items; path != metrics.items + metrics.count; path++)
            add_figure(sweep, point, path, view->columns.count > 0, table);
        add_marks(sweep, findings, point, table);
    }
    metric_list_free(&metrics);
}

static void add_edges(const Sweep *sweep, size_t point, MetricId id, Text *text) {
    bool has_any = false;
    for (size_t i = 0; i < sweep->grid.count; i++) {
        const Edge edge = sweep_edge(sweep, point, i, id);
        if (edge != EDGE_NONE)
            text_add(text, "%s the %s %s", has_any ? " and" : " It lies at the edge of the range:",
                     edge == EDGE_LOWEST ? "lowest" : "highest", sweep->grid.variations[i].key);
        has_any |= edge != EDGE_NONE;
    }
    if (has_any)
        text_add(text, " that ran, so the curve may fall further beyond it.");
}

static void add_unsoundness(const Sweep *sweep, size_t point, MetricId id, Text *text) {
    if (sweep_point_is_sound(sweep, point))
        return;
    const Results *results = &sweep->points[point].results;
    const Assessment assessment = trial_judge(&sweep->points[point]);
    text_add(text, " There %s",
             results->is_overloaded ? "the fleet is overloaded" : assessment.why);
    const size_t sound = sweep_minimum(sweep, id, true);
    if (sound != NO_POINT) {
        text_add(text, "; of the points that keep up within their limits, the best is ");
        add_point_and_value(sweep, sound, id, text);
    }
    text_add(text, sound == NO_POINT ? ", and no point keeps up within its limits." : ".");
}

// "power_cap=350W to 425W with replicas=1, 2"
static void add_values(const Sweep *sweep, const bool *is_chosen, size_t variation, Text *text) {
    const Variation *varied = &sweep->grid.variations[variation];
    bool *has_rank = NEW(bool, varied->count + 1);
    for (size_t point = 0; point < sweep->count; point++)
        has_rank[grid_rank(&sweep->grid, point, variation)] |= is_chosen[point];
    text_add(text, "%s%s=", variation ? " with " : "", varied->key);
    const char *separator = "";
    for (size_t rank = 0; rank < varied->count; rank++) {
        const bool follows = varied->is_ordered && rank && has_rank[rank - 1];
        if (!has_rank[rank] || (follows && has_rank[rank + 1]))
            continue;
        text_add(text, "%s%s", follows ? " to " : separator,
                 varied->values[varied->order[rank]].text);
        separator = ", ";
    }
    free(has_rank);
}

static void add_possible_minima(const Sweep *sweep, MetricId id, Text *text) {
    bool *is_possible = NEW(bool, sweep->count);
    sweep_mark_possible_minima(sweep, id, is_possible);
    for (size_t i = 0; i < sweep->grid.count; i++)
        add_values(sweep, is_possible, i, text);
    free(is_possible);
}

static void explain_draws(const Sweep *sweep, Document *document) {
    Text text = {0};
    text_add(&text, "On the real card, the GPU's energy minimum may be at ");
    add_possible_minima(sweep, METRIC_GPU_J_PER_TOKEN, &text);
    text_add(&text, ", and the facility's at ");
    add_possible_minima(sweep, METRIC_FACILITY_J_PER_TOKEN, &text);
    document_add(document, BLOCK_PARAGRAPH,
                 "%s. Each of these comes within %g%% of the least energy on some plausible card.",
                 text_chars(&text), 100 * NEAR_MINIMUM_SHARE);
    text_free(&text);
    document_explain_draws(document, sweep->draw_count, ", which all points share");
}

static void explain_minimum(const Sweep *sweep, size_t point, MetricId id, const char *whose,
                            Document *document) {
    Text text = {0};
    add_edges(sweep, point, id, &text);
    add_unsoundness(sweep, point, id, &text);
    char *label = grid_label(&sweep->grid, point);
    if (text.length)
        document_add(document, BLOCK_PARAGRAPH, "%s energy minimum is at %s.%s", whose, label,
                     text.chars);
    free(label);
    text_free(&text);
}

static void explain_minima(const Sweep *sweep, const Findings *findings, Document *document) {
    const bool is_shared = findings->gpu_minimum == findings->facility_minimum;
    explain_minimum(sweep, findings->gpu_minimum, METRIC_GPU_J_PER_TOKEN,
                    is_shared ? "The" : "The GPU's", document);
    if (!is_shared)
        explain_minimum(sweep, findings->facility_minimum, METRIC_FACILITY_J_PER_TOKEN,
                        "The facility's", document);
}

// Of the free caps, the one that uses the least energy, and then the tightest.
static size_t best_free_point(const Sweep *sweep, const Findings *findings) {
    size_t best = NO_POINT;
    double least = INFINITY;
    for (size_t point = 0; point < sweep->count; point++) {
        const double energy = trial_value(&sweep->points[point], METRIC_GPU_J_PER_TOKEN);
        if (!findings->is_free[point] || energy > least)
            continue;
        if (best == NO_POINT || energy < least ||
            grid_rank(&sweep->grid, point, findings->limit) <
                grid_rank(&sweep->grid, best, findings->limit))
            best = point;
        least = energy;
    }
    return best;
}

static size_t loosest_above(const Sweep *sweep, size_t point, size_t limit) {
    size_t rank = sweep->grid.variations[limit].count - 1;
    while (!trial_has_results(&sweep->points[grid_move(&sweep->grid, point, limit, rank)]))
        rank--;
    return grid_move(&sweep->grid, point, limit, rank);
}

static NumberText change_between(const Sweep *sweep, size_t from, size_t to, MetricId id) {
    return change_shown(trial_value(&sweep->points[from], id), trial_value(&sweep->points[to], id));
}

static void explain_free_caps(const Sweep *sweep, const Findings *findings, Document *document) {
    const char *key = sweep->grid.variations[findings->limit].key;
    const size_t best = best_free_point(sweep, findings);
    Text text = {0};
    text_add(&text,
             "Free: a %s that costs under %g%% of throughput and mean latency, and under %g%% of "
             "p99 TTFT and TPOT, compared with the highest in the sweep.",
             key, 100 * FREE_MEAN_SHARE, 100 * FREE_TAIL_SHARE);
    if (best == NO_POINT) {
        text_add(&text, " None is free here.");
    } else {
        const size_t loosest = loosest_above(sweep, best, findings->limit);
        char *label = grid_label(&sweep->grid, best);
        text_add(&text, " The best, %s, changes GPU energy by %s and the row's peak by %s from %s.",
                 label, change_between(sweep, loosest, best, METRIC_GPU_J_PER_TOKEN).chars,
                 change_between(sweep, loosest, best, METRIC_ROW_PEAK_W).chars,
                 grid_value(&sweep->grid, loosest, findings->limit)->text);
        free(label);
    }
    document_add(document, BLOCK_PARAGRAPH, "%s", text_chars(&text));
    text_free(&text);
}

static void add_basis_and_audit(const Sweep *sweep, Document *document) {
    Notes bases = {0};
    for (size_t point = 0; point < sweep->count; point++)
        notes_add_all(&bases, &sweep->points[point].basis);
    for (size_t i = 0; i < bases.count; i++)
        document_add(document, BLOCK_PARAGRAPH, "%s", bases.items[i]);
    notes_free(&bases);
    const json_t *audit = json_object_get(sweep->subject, "audit");
    for (size_t i = 0; i + 1 < json_array_size(audit); i += 2) {
        const char *name = json_string_value(json_array_get(audit, i));
        const char *value = json_string_value(json_array_get(audit, i + 1));
        if (name && value)
            document_add_fact(document, name, "%s", value);
    }
    for (size_t i = 0; i < sweep->grid.count; i++)
        document_add_fact(document, "Varied", "%s, over %zu values, in place of any above",
                          sweep->grid.variations[i].key, sweep->grid.variations[i].count);
}

static void explain(const Sweep *sweep, const SweepView *view, const Findings *findings,
                    Document *document) {
    explain_minima(sweep, findings, document);
    if (sweep->draw_count)
        explain_draws(sweep, document);
    document_add(document, BLOCK_PARAGRAPH,
                 "Pareto: no other point has both less GPU energy for a token and a lower %s.",
                 metric_name(&view->latency).chars);
    if (findings->limit != NO_POINT)
        explain_free_caps(sweep, findings, document);
}

void sweep_describe(const Sweep *sweep, const SweepView *view, Document *document) {
    Findings findings = findings_of(sweep, &view->latency);
    set_title(sweep, document);
    set_answer(sweep, view, &findings, document);
    add_table(sweep, view, &findings, document);
    if (sweep->draw_count && !view->columns.count)
        add_energy_ranges(sweep, document);
    sweep_add_charts(sweep, view, &findings, document);
    if (findings.gpu_minimum != NO_POINT && findings.facility_minimum != NO_POINT)
        explain(sweep, view, &findings, document);
    add_basis_and_audit(sweep, document);
    sweep_add_remarks(sweep, &findings, document);
    if (view->wants_json)
        document->json = json_from_sweep(sweep, view, &findings);
    if (view->wants_csv)
        sweep_fill_csv(sweep, &document->csv);
    findings_free(&findings);
}
