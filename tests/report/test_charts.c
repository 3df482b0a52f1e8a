#include "tests/support/support.h"

#include "base/memory.h"
#include "base/random.h"
#include "report/charts/scale.h"
#include "report/html/page.h"
#include "report/text.h"

#include <stdlib.h>

// The document as text, or as a page if there is no terminal. The caller frees it.
static char *written(const Document *document, const Terminal *terminal) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (terminal)
        text_write_document(document, terminal, stream);
    else
        html_write_document(document, stream);
    fclose(stream);
    return text;
}

static Chart *add_chart(Document *document, ChartKind kind, const double *ys, size_t count) {
    Chart *chart = &document_add_chart(document, kind, "Title", "Across", "Up")->chart;
    Series *series = chart_add_series(chart, "only");
    for (size_t i = 0; i < count; i++)
        point_label(series_add(series, (double)i, ys[i]), "p%zu", i);
    return chart;
}

static const char *line_holding(const char *text, const char *part) {
    const char *at = strstr(text, part);
    cr_assert(at, "no \"%s\" in:\n%s", part, text);
    while (at > text && at[-1] != '\n')
        at--;
    return at;
}

static size_t count_in_line(const char *line, char wanted) {
    size_t count = 0;
    for (; *line && *line != '\n'; line++)
        count += *line == wanted;
    return count;
}

static size_t column_of(const char *text, const char *part) {
    return (size_t)(strstr(text, part) - line_holding(text, part));
}

Test(charts, ticks_are_round_and_cover_the_data) {
    Document document = {0};
    Chart *chart = add_chart(&document, CHART_LINES, (double[]){0.83, 1.13}, 2);
    const Scale scale = scale_of_y(chart, 5);
    cr_assert_eq(scale.tick_count, 5);
    cr_assert_str_eq(scale_tick_text(&scale, 0).chars, "0.8");
    cr_assert_str_eq(scale_tick_text(&scale, 4).chars, "1.2");
    assert_near(scale_place(&scale, 0.9), 0.25, 1e-9);
    chart->y.has_zero = true;
    cr_assert_eq(scale_of_y(chart, 5).low, 0);
    document_free(&document);
}

Test(charts, an_axis_has_at_least_three_numbers_wherever_it_starts) {
    for (int span = 100; span < 1000; span += 7) {
        Document document = {0};
        Chart *chart = add_chart(&document, CHART_LINES, (double[]){1, 2}, 2);
        chart->series->points[0].x = 1;
        chart->series->points[1].x = span;
        cr_assert_geq(scale_of_x(chart, 6).tick_count, 3, "1 to %d", span);
        document_free(&document);
    }
}

Test(charts, a_number_stays_with_its_unit_at_any_width) {
    Document document = {0};
    document_add(&document, BLOCK_PARAGRAPH, "At 475 W, 3 steps take 1.5 ms and 0.3 J.");
    for (size_t width = 5; width < 40; width++) {
        char *text = written(&document, &(Terminal){.width = width});
        cr_assert(strstr(text, "475 W,") && strstr(text, "1.5 ms") && strstr(text, "0.3 J."), "%s",
                  text);
        free(text);
    }
    char *page = written(&document, NULL);
    assert_contains(page, "At 475&nbsp;W, 3 steps");
    free(page);
    document_free(&document);
}

Test(charts, a_log_scale_spaces_decades_evenly_and_leaves_out_zero) {
    Document document = {0};
    Chart *chart = add_chart(&document, CHART_LINES, (double[]){0, 1, 10000}, 3);
    chart->y.is_log = true;
    const Scale scale = scale_of_y(chart, 5);
    assert_near(scale_place(&scale, 100), 0.5, 1e-9);
    cr_assert(isnan(scale_place(&scale, 0)));
    cr_assert_str_eq(scale_tick_text(&scale, scale.tick_count - 1).chars, "10,000");
    document_free(&document);
}

Test(charts, a_marked_point_and_a_rule_stand_at_their_values) {
    Document document = {0};
    Chart *chart = add_chart(&document, CHART_LINES, (double[]){50, 30, 10, 30, 60}, 5);
    chart->series->points[2].is_marked = true;
    chart_add_rule(chart, false, 40, "budget");
    char *text = written(&document, &(Terminal){.width = 80});
    cr_assert_eq(line_holding(text, "@"), line_holding(text, "10 +"));
    cr_assert_eq(column_of(text, "@"), column_of(text, " 2  ") + 1, "%s", text);
    cr_assert_eq(line_holding(text, "budget"), line_holding(text, "40 +"));
    assert_contains(text, "p2");
    free(text);
    document_free(&document);
}

Test(charts, a_band_spans_the_range_and_widens_the_scale) {
    Document document = {0};
    Chart *chart = add_chart(&document, CHART_LINES, (double[]){30, 30}, 2);
    chart->y.has_zero = true;
    for (Point *point = chart->series->points; point < chart->series->points + 2; point++) {
        point->low = 20;
        point->high = 60;
    }
    char *text = written(&document, &(Terminal){.width = 80}), *page = written(&document, NULL);
    cr_assert_gt(count_in_line(line_holding(text, "60 +"), ':'), 70, "%s", text);
    cr_assert_gt(count_in_line(line_holding(text, "20 +"), ':'), 70);
    cr_assert_eq(count_in_line(line_holding(text, "10 +"), ':'), 0);
    assert_contains(page, "M0.00 173.3V0.0L100.00 0.0V173.3z"); // 260 px stand for 60
    assert_contains(page, "30 (20 to 60)");
    free(text);
    free(page);
    document_free(&document);
}

Test(charts, wide_characters_take_two_columns_and_accents_none) {
    cr_assert_eq(text_width("電力e\u0301"), 5);
    Document document = {0};
    Chart *chart = add_chart(&document, CHART_LINES, (double[]){2, 1, 2}, 3);
    chart_add_rule(chart, false, 3, "電力 é");
    char *text = written(&document, &(Terminal){.width = 80}), *line = strstr(text, "3 +");
    cr_assert(line, "%s", text);
    assert_contains(strsep(&line, "\n"), "- 電力 é");
    free(text);
    document_free(&document);
}

Test(charts, bars_are_as_long_as_their_values) {
    Document document = {0};
    add_chart(&document, CHART_BARS, (double[]){8, 2, 0, NAN}, 4);
    char *text = written(&document, &(Terminal){.width = 80});
    const size_t longest = count_in_line(line_holding(text, "p0"), '#');
    cr_assert_gt(longest, 60);
    assert_near((double)count_in_line(line_holding(text, "p1"), '#'), (double)longest / 4, 0.04);
    cr_assert_eq(count_in_line(line_holding(text, "p2"), '#'), 0);
    cr_assert_eq(count_in_line(line_holding(text, "p3"), '#'), 0);
    free(text);
    document_free(&document);
}

Test(charts, a_waterfall_steps_from_the_last_level_that_there_is) {
    Document document = {0};
    Chart *chart = add_chart(&document, CHART_WATERFALL, (double[]){10, 6, NAN, 9, 9}, 5);
    chart->series->points[4].is_marked = true;
    cr_assert_str_eq(chart_bar(chart, 1).value.chars, "6 (-40.0%)");
    cr_assert_str_eq(chart_bar(chart, 3).value.chars, "9 (+50.0%)");
    cr_assert_eq(chart_bar(chart, 4).from, 0);
    char *page = written(&document, NULL);
    assert_contains(page, "class=\"fall\" x=\"60.00%\" width=\"40.00%\"");
    assert_contains(page, "class=\"rise\" x=\"60.00%\" width=\"30.00%\"");
    free(page);
    document_free(&document);
}

static double awkward_number(const gsl_rng *random, double size) {
    static const double odd[] = {0, NAN, INFINITY, -INFINITY, 1e308, -1e308, 5e-324, 1, 1 + 1e-15};
    return gsl_rng_uniform(random) < 0.1 ? odd[gsl_rng_uniform_int(random, COUNT_OF(odd))]
                                         : size * (gsl_rng_uniform(random) - 0.2);
}

static void add_random_chart(const gsl_rng *random, Document *document) {
    static const char *const names[] = {"", "a", "naïve ☃ 電力", "<b>\033[2J\"'&\xff",
                                        "a label that is long enough to find no room at all"};
    const double size = pow(10, (double)gsl_rng_uniform_int(random, 30) - 12);
    const char *name = names[gsl_rng_uniform_int(random, COUNT_OF(names))];
    const ChartKind kind = (ChartKind)gsl_rng_uniform_int(random, CHART_WATERFALL + 1);
    Chart *chart = &document_add_chart(document, kind, name, name, name)->chart;
    chart->x.is_log = gsl_rng_uniform(random) < 0.3;
    chart->y.is_log = gsl_rng_uniform(random) < 0.3;
    for (size_t i = gsl_rng_uniform_int(random, 4); i > 0; i--) {
        Series *series = chart_add_series(chart, name);
        for (size_t at = (size_t)1 << gsl_rng_uniform_int(random, 7); at > 1; at--) {
            Point *point = series_add(series, awkward_number(random, size), NAN);
            point->y = awkward_number(random, size);
            point->low = awkward_number(random, size);
            point->high = awkward_number(random, size);
            point->is_marked = gsl_rng_uniform(random) < 0.05;
            if (at % 3)
                point_label(point, "%s", name);
        }
        chart_add_rule(chart, i % 2, awkward_number(random, size), name);
    }
}

static void check_text(const Document *document, const Terminal *terminal) {
    char *text = written(document, terminal), *rest = text;
    cr_assert_not(strchr(text, '\033'));
    cr_assert(terminal->has_unicode || !strstr(text, "\xe2\x94"), "%s", text);
    for (const char *line = NULL; (line = strsep(&rest, "\n"));)
        cr_assert_leq(text_width(line), terminal->width, "%s", line);
    free(text);
}

Test(charts, any_chart_fits_the_terminal_and_makes_a_sound_page) {
    RandomStream stream = random_stream(1, "charts", 0);
    for (uint64_t round = 0; round < 300; round++) {
        Document document = {0};
        add_random_chart(random_for(&stream, round), &document);
        check_text(&document, &(Terminal){.width = 80 + round % 41, .has_unicode = round % 2});
        char *page = written(&document, NULL);
        *strstr(page, "<script>") = '\0';
        static const char *const never[] = {"nan", "\"inf", "\"-inf", "Linf",
                                            "<b>", "\033",  "\xff"};
        for (size_t i = 0; i < COUNT_OF(never); i++)
            cr_assert_not(strstr(strstr(page, "<body>"), never[i]), "round %d: %s", (int)round,
                          never[i]);
        free(page);
        document_free(&document);
    }
}
