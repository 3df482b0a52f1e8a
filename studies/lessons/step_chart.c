// [chart]: lines over a group of runs, bars, a waterfall, or one run's power over time.
#include "studies/lessons/steps.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Experiments *experiments;
    const LessonSection *section;
    Chart *chart;
} Drawing;

static bool read_kind(const LessonSection *section, ChartKind *kind, Error *error) {
    static const char *const names[] = {"lines", "scatter", "bars", "waterfall", NULL};
    const Field field = {.name = "kind",
                         .type = FIELD_TYPE_CHOICE,
                         .size = sizeof *kind,
                         .choices = names,
                         .fallback = "lines"};
    const char *text = section_value(section, "kind");
    return field_parse(&field, text ? text : "", kind, error) || FAIL_AT(error, "kind");
}

// "mark LINE = RUN: label"
static bool mark_line(const Drawing *drawing, const ExperimentGroup *group, Series *series,
                      Error *error) {
    char *key = text_format("mark %s", series->name);
    const char *mark = section_value(drawing->section, key);
    free(key);
    if (!mark)
        return true;
    char *copy = memory_copy_text(mark), *template = copy;
    const Experiment *experiment = NULL;
    Scope scope = {drawing->experiments, .group = group};
    bool ok = experiments_find(drawing->experiments, list_next(&template, ':'), &experiment, error);
    while (scope.index < series->count && &group->experiments[scope.index] != experiment)
        scope.index++;
    Text label = {0};
    ok = ok && (scope.index < series->count || FAIL(error, "'%s' is not on that line", copy)) &&
         template_fill(&scope, template ? text_trim(template) : "", &label, NULL, error);
    if (ok) {
        series->points[scope.index].is_marked = true;
        point_label(&series->points[scope.index], "%s", text_chars(&label));
    }
    text_free(&label);
    free(copy);
    return ok;
}

// "line NAME = FORMULA", which may end in "over GROUP".
static bool add_line(const Drawing *drawing, const char *name, const char *value, Error *error) {
    char *formula = memory_copy_text(value), *over = strstr(formula, " over ");
    const char *x_formula = NULL, *runs = over ? over + strlen(" over ") : NULL;
    if (over)
        *over = '\0';
    Scope scope = {.experiments = drawing->experiments};
    Series *series = chart_add_series(drawing->chart, name);
    bool ok = section_require(drawing->section, "x", &x_formula, error) &&
              (runs || section_require(drawing->section, "runs", &runs, error)) &&
              experiments_find_group(drawing->experiments, runs, &scope.group, error);
    for (; ok && scope.index < scope.group->count; scope.index++) {
        Point *point = series_add(series, NAN, NAN);
        ok = formula_value(&scope, x_formula, &point->x, error) &&
             formula_value(&scope, formula, &point->y, error);
    }
    free(formula);
    return ok && mark_line(drawing, scope.group, series, error);
}

// "points NAME = X Y, X Y": figures from elsewhere, such as measurements. No line joins them.
static bool add_points(const Drawing *drawing, const char *name, const char *value, Error *error) {
    Chart *chart = drawing->chart;
    Series *series = chart_add_series(chart, name);
    series->is_loose = true;
    char *copy = memory_copy_text(value), *rest = copy;
    bool ok = true;
    for (char *pair = NULL; ok && (pair = list_next(&rest, ','));) {
        Point *point = series_add(series, NAN, NAN);
        ok = quantity_parse(list_next(&pair, ' '), UNIT_NONE, &point->x, error) &&
             (pair || FAIL(error, "a point has one number; write X Y, X Y")) &&
             quantity_parse(pair, UNIT_NONE, &point->y, error);
    }
    free(copy);
    return ok;
}

// Over time. "power NAME = RUN" is a GPU's mean watts, and "nodes NAME = RUN" all nodes' kilowatts.
static bool add_power(const Drawing *drawing, const char *name, const char *run, bool is_of_nodes,
                      Error *error) {
    const Experiment *experiment = NULL;
    if (!experiments_find(drawing->experiments, run, &experiment, error))
        return false;
    double gpus = 0, start_s = 0;
    for (size_t i = 0; i < experiment->run->config.pool_count; i++)
        gpus += (double)pool_gpus(&experiment->run->config.pools[i]);
    const Timeline *timeline = experiment->run->results.site.timeline;
    Series *series = chart_add_series(drawing->chart, name);
    drawing->chart->x.has_zero = true;
    for (size_t i = 0; i < timeline->count; start_s += timeline->buckets[i++].seconds) {
        const TimelineBucket *bucket = &timeline->buckets[i];
        if (bucket->seconds < timeline->buckets->seconds / 2)
            break; // the sliver at the end of a run would look like a fall in power
        series_add(series, start_s + bucket->seconds / 2,
                   (is_of_nodes ? bucket->node_j / 1e3 : bucket->gpu_j / gpus) / bucket->seconds);
    }
    return true;
}

static bool add_bar(const Drawing *drawing, const Scope *scope, const char *label,
                    const char *formula, bool is_marked, Error *error) {
    Chart *chart = drawing->chart;
    Series *series = chart->series_count ? chart->series : chart_add_series(chart, chart->y.label);
    Point *point = series_add(series, (double)series->count, NAN);
    point->is_marked = is_marked;
    point_label(point, "%s", label);
    return formula_value(scope, formula, &point->y, error);
}

static bool add_bar_for_each_run(const Drawing *drawing, const char *formula, Error *error) {
    const char *runs = NULL;
    Scope scope = {.experiments = drawing->experiments};
    bool ok = section_require(drawing->section, "runs", &runs, error) &&
              experiments_find_group(drawing->experiments, runs, &scope.group, error);
    for (; ok && scope.index < scope.group->count; scope.index++)
        ok = add_bar(drawing, &scope, scope.group->experiments[scope.index].label, formula, false,
                     error);
    return ok;
}

// Refuses an entry that the chart would not show.
static bool check_entry(const Drawing *drawing, const IniEntry *entry, Error *error) {
    const bool has_bars = drawing->chart->kind >= CHART_BARS;
    const bool is_bar =
        entry_name(entry, "bar ") || entry_name(entry, "total ") || text_equal(entry->key, "each");
    const bool is_line = entry_name(entry, "line ") || entry_name(entry, "points ") ||
                         entry_name(entry, "power ") || entry_name(entry, "nodes ");
    if (has_bars ? is_line : is_bar)
        return FAIL(error, "this kind of chart cannot show it; change `kind`");
    if (!entry_name(entry, "mark "))
        return true;
    char *line = text_format("line %s", entry_name(entry, "mark "));
    const bool has_line = section_value(drawing->section, line);
    free(line);
    return has_line || FAIL(error, "no line has that name; add one");
}

static bool add_entry(const Drawing *drawing, const IniEntry *entry, Error *error) {
    const Scope scope = {.experiments = drawing->experiments};
    const char *name = strchr(entry->key, ' ') ? strchr(entry->key, ' ') + 1 : "";
    if (entry_name(entry, "line "))
        return add_line(drawing, name, entry->value, error);
    if (entry_name(entry, "points "))
        return add_points(drawing, name, entry->value, error);
    if (entry_name(entry, "power ") || entry_name(entry, "nodes "))
        return add_power(drawing, name, entry->value, entry_name(entry, "nodes "), error);
    if (text_equal(entry->key, "each"))
        return add_bar_for_each_run(drawing, entry->value, error);
    if (entry_name(entry, "bar ") || entry_name(entry, "total "))
        return add_bar(drawing, &scope, name, entry->value, entry_name(entry, "total "), error);
    if (!entry_name(entry, "rule "))
        return true;
    chart_add_rule(drawing->chart, false, NAN, name);
    return formula_value(&scope, entry->value,
                         &drawing->chart->rules[drawing->chart->rule_count - 1].value, error);
}

static bool draw(const Drawing *drawing, Error *error) {
    const LessonSection *section = drawing->section;
    Chart *chart = drawing->chart;
    bool ok = read_kind(section, &chart->kind, error) &&
              section_switch(section, "log_x", &chart->x.is_log, error) &&
              section_switch(section, "log_y", &chart->y.is_log, error) &&
              section_switch(section, "from_zero", &chart->y.has_zero, error);
    for (const IniEntry *entry = section->entries; ok && entry < section->end; entry++)
        ok = (check_entry(drawing, entry, error) && add_entry(drawing, entry, error)) ||
             FAIL_AT(error, "%s", entry->key);
    return ok && (chart->series_count || FAIL(error, "it is empty; add `line`, `bar` or `each`"));
}

bool step_chart(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"title",   "kind",   "runs",    "x",         "x_label",
                                       "y_label", "log_x",  "log_y",   "from_zero", "each",
                                       "line ",   "power ", "nodes ",  "bar ",      "total ",
                                       "mark ",   "rule ",  "points ", "when",      NULL};
    const char *x_label = section_value(section, "x_label"), *y_label = NULL;
    Text title = {0};
    bool holds = true, ok = section_check_keys(section, keys, error) &&
                            lesson_condition(lesson, section, &holds, error) &&
                            section_require(section, "y_label", &y_label, error) &&
                            lesson_fill(lesson, section, "title", &title, error);
    if (ok && holds) {
        Block *block = document_add_chart(lesson->document, CHART_LINES, text_chars(&title),
                                          x_label ? x_label : "", y_label);
        ok = draw(&(Drawing){&lesson->experiments, section, &block->chart}, error);
    }
    text_free(&title);
    return ok;
}
