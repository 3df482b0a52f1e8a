#include "tests/support/support.h"

#include "base/embedded.h"
#include "base/memory.h"
#include "studies/lessons/lesson.h"

#include <stdlib.h>

#define HEAD "[lesson]\nquestion = Why?\n"
#define RUNS                                                                                       \
    "[runs sizes]\nset = num_prompts=4 input_tokens=100\nvary = output_tokens\n"                   \
    "values = 10, 40, 20\npick big = most tokens.output\npick one = first\n"

static bool give(const char *content, Document *document, Error *error) {
    const LessonOptions options = {.overrides = &(Scenario){0}, .flags = "", .wants_page = true};
    return lesson_give(scratch_file("a.ini", content), &options, document, error);
}

Test(lessons, sentences_are_filled_from_results) {
    static const char *const cases[][2] = {
        {"{big:tokens.output} and {big:label}", "160 and 40"},
        {"{1 + 2 * (big:tokens.output - 10) / 4}", "76"},
        {"{one:tokens.output / big:tokens.output as more}", "75% less"},
        {"{big:value / one:value as times}, {1.034 as change}", "4.0x, +3.4%"},
        {"{0.99996 as %} {1.0001 as change} {2500 as W} {1500 as ms}", "99.9% 0% 2.5 kW 1.5 s"},
        {"{72 as W} {72.01 as W} {100 as W} {shown(1234.5)}", "72 W 72.0 W 100 W 1,230"},
        {"{big:slo.attainment} {1 if 2 < 1} {1 / 0} {7 if 2 > 1}", "n/a n/a n/a 7"},
        {"{min(3, 1, 2)} {max(3, 7)} {abs(0 - 2)} {floor(2.7)} {ceil(2.1)} {tidy(1234)} "
         "{tidy(0.01678) as exact}",
         "1 7 2 2 3 1,200 0.017"},
        {"{1 >= 1 and 2 <= 1} {1 > 2 or 2 > 1} {2.5 as $} {1200.4 as MHz} {1 as more}",
         "0 1 $2.50 1,200 MHz no more"},
        {"a{if 1}b{if 0}c{else}d{end}{else}e{if 1}f{else}g{end}{end}h", "abdh"},
        {"a{if 1 / 0}b{if 0}c{else}d{end}{else}e{if 1}f{else}g{end}{end}h", "aefh"},
        {"{twice}\n[let]\nonce = 4\ntwice = 2 * once", "8"},
        {"yes\n[need]\nwhen = 1 > 2\notherwise = no", "no"},
        {"yes\n[need]\nwhen = 2 > 1\notherwise = no", "yes"},
        {"on\n    {big:settings.gpu}", "on h100-sxm"},
        {"a \r\n\tb\n; a comment\n  scenario = chat", "a b"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Document document = {0};
        Error error;
        char *content = text_format(HEAD "answer = %s\n" RUNS, cases[i][0]);
        cr_assert(give(content, &document, &error), "%s", error.message);
        cr_assert_str_eq(document.answer, cases[i][1]);
        free(content);
        document_free(&document);
    }
}

Test(lessons, stacked_cases_keep_the_settings_before_them) {
    static const char *const format =
        HEAD "[runs r]\nset = num_prompts=1 input_tokens=5 output_tokens=2\nstack = %s\n"
             "case a = A\ncase b = B: num_prompts=3\ncase c = C: output_tokens=10\n"
             "[chart]\nkind = waterfall\nruns = r\ny_label = Tokens\neach = tokens.output\n";
    for (int is_stacked = 0; is_stacked < 2; is_stacked++) {
        Document document = {0};
        Error error;
        char *content = text_format(format, is_stacked ? "true" : "false");
        cr_assert(give(content, &document, &error), "%s", error.message);
        const Point *points = document.blocks[0]->chart.series->points;
        cr_assert(points[0].y == 2 && points[1].y == 6 && points[2].y == (is_stacked ? 30 : 10));
        cr_assert_str_eq(points[2].label, "C");
        free(content);
        document_free(&document);
    }
}

Test(lessons, mistakes_are_named_with_their_line) {
    static const char *const cases[][2] = {
        {"", "starts with [lesson]"},
        {"[lesson]\nschema = 2\nquestion = Why?\n", "schema 2"},
        {HEAD "answer = a\n  b\n  c\n[sya]\n", "a.ini:6: [sya]: unknown section"},
        {HEAD RUNS "[say]\ntext = {big:tokens.outptu}\n", "did you mean 'output'"},
        {HEAD RUNS "[say]\ntext = {bigg:tokens.output}\n", "did you mean 'big'"},
        {HEAD RUNS "[say]\ntext = {tokens.output}\n", "which run"},
        {HEAD RUNS "[say]\ntext = {big:tokens}\n", "expected a number"},
        {HEAD RUNS "[say]\ntext = {1 2}\n", "expected an operator"},
        {HEAD RUNS "[say]\ntext = {1\n", "never closed"},
        {HEAD RUNS "[say]\ntext = {1 as watts}\n", "unknown style"},
        {HEAD RUNS "[table]\ncolumns = A | B\nrow x = 1 | 2\n", "2 columns"},
        {HEAD RUNS "[table]\ncolumns =\nrow x = 1\n", "columns"},
        {HEAD RUNS "[chart]\ny_label = Up\nbar a = 1\n", "kind"},
        {HEAD RUNS "[chart]\ny_label = Up\nx = 1\nline a = 1 over sizes\nmark b = big\n", "mark b"},
        {HEAD "answer = {if 0}{tokens.output}{end}\n", "which run"},
        {HEAD "answer = {if 1}a\n", "add {end}"},
        {HEAD "answer = a{else}b\n", "no {if"},
        {HEAD "[guess]\ntext = Which?\noption A = 0\n", "no option is right"},
        {HEAD "[explore]\nswitch a = A: 1, 2\n", "a.ini:3: [explore]: it is never closed"},
        {HEAD "[explore]\n[end]\n", "no control"},
        {HEAD "[explore]\nswitch a = A\n[end]\n", "no options"},
        {HEAD "[explore]\nswitch seed = A: x\n[end]\n", "seed"},
        {HEAD "[explore]\nswitch a = A: 1\n[sya]\n[end]\n", "a.ini:5: [sya]"},
        {HEAD RUNS "[runs sizes]\n", "already"},
        {HEAD "[runs r]\nset = power_cpa=1\n", "power_cap"},
        {HEAD "[runs r]\nvary = power_cap\nvalues = 5W\n", "the run '5W' fails"},
        {HEAD "[runs r]\nvary = seed\nfrom = 2\nto = 1\nsteps = 3\n", "`to` must be above"},
        {HEAD "[runs r]\nvary = seed\nvalues = 1\nto = 3\n", "both `values` and a range"},
        {HEAD "[runs r]\nsteps = 3\n", "no `vary`"},
        {HEAD "[runs r]\nvary = seed\nvalues = 1\nstack = true\n", "without cases"},
        {HEAD "[runs r]\ncase a = A\ncase b = {a:label}\n", "unknown run"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Document document = {0};
        Error error;
        cr_assert_not(give(cases[i][0], &document, &error), "%s", cases[i][0]);
        assert_contains(error.message, cases[i][1]);
        document_free(&document);
    }
}

Test(lessons, an_explorer_has_a_view_for_each_setting_of_its_controls) {
    Document document = {0};
    Error error;
    cr_assert(
        give(HEAD
             "[let]\nlength = 5\n[runs r]\nset = output_tokens={length} input_tokens=7\n"
             "[explore]\nswitch num_prompts = N: 1, *3\nslider length = L: 10, 20 (twenty), 10\n"
             "switch side = S: input, output\n[say]\ntext = {r:tokens.$side}\n[end]\n",
             &document, &error),
        "%s", error.message);
    const Explorer *explorer = &document.blocks[0]->explorer;
    static const char *const said[] = {"7", "10", "7", "20", "21", "30", "21", "60"};
    cr_assert_eq(explorer->view_count, COUNT_OF(said));
    for (size_t i = 0; i < COUNT_OF(said); i++)
        cr_assert_str_eq(explorer->views[i]->blocks[0]->text, said[i]);
    cr_assert_eq(explorer->controls[0].start, 1);
    cr_assert_str_eq(explorer->controls[1].options.items[1], "twenty");
    document_free(&document);
}

Test(lessons, users_text_stays_text_in_controls_and_views) {
    scratch_file("a.ini",
                 HEAD "[guess]\ntext = <i>\noption <i> = 1\nexplain = <i>\n[explore]\ntitle = <i>\n"
                      "switch a = <i>: </script><i>, b (<i>)\nslider b = <i>: <i>\ncursor = "
                      "<i>\n[say]\ntext = $a\n[end]\n"
                      "[exercise]\ntext = <i>\nanswer = <i>\n");
    cr_assert_eq(shell("fleetwatt learn a.ini --html a.html").status, 0);
    assert_contains(scratch_read("a.html"), "<p>&lt;/script&gt;&lt;i&gt;</p>");
    cr_assert_not(strstr(scratch_read("a.html"), "<i>"));
}

// The weights take 141 GB, and each card has 80 GiB.
Test(lessons, size_takes_the_fewest_cards_that_leave_room_unless_the_user_says) {
    scratch_file("a.ini",
                 HEAD "answer = {r:setup}\n[size]\nset = model=llama-3.1-70b\ntokens = 200000\n"
                      "[runs r]\nset = model=llama-3.1-70b num_prompts=1\n[try]\ncommand = run\n");
    const char *text = shell("fleetwatt learn a.ini").out;
    assert_contains(text, "split over 4 h100-sxm cards");
    assert_contains(text, "fleetwatt run --tensor-parallel-size 4");
    assert_contains(shell("fleetwatt learn a.ini --model llama-3.1-8b").out, "on one h100-sxm");
    assert_contains(shell("fleetwatt learn a.ini --tensor-parallel-size 8").out, "split over 8");
    const Outcome outcome = shell("fleetwatt learn floor --model llama-3.1-405b --gpu l4");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "does not fit");
    cr_assert_not(strstr(outcome.err, "floor:"), "%s", outcome.err);
}

Test(lessons, warnings_of_a_kind_are_shown_once_and_terms_at_their_first_use) {
    scratch_file(
        "a.ini", HEAD
        "define_terms = true\n[runs r]\nset = num_prompts=20 input_tokens=200 output_tokens=100\n"
        "vary = request_rate\nvalues = 0.001, 0.002, 1000\n[say]\ntext = A capital.\n[say]\ntext = "
        "Two "
        "caps.\n[say]\ntext = A cap.\n");
    const char *text = shell("fleetwatt learn a.ini | tr -s '\\n ' ' '").out;
    assert_contains(text, "A capital. Two caps. cap: a limit");
    cr_assert_not(strstr(strstr(text, "A cap."), "cap: "));
    const char *idle = strstr(text, "mostly idle");
    cr_assert(idle && !strstr(idle + 1, "mostly idle"), "%s", text);
    assert_contains(idle, "and in 1 other run.)");
}

Test(lessons, a_course_never_replaces_a_page_that_is_not_ours) {
    scratch_file("index.html", "<!DOCTYPE html>\n<p>Mine");
    const Outcome outcome = shell("fleetwatt learn --html .");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "index.html");
    assert_contains(scratch_read("index.html"), "Mine");
    cr_assert_null(scratch_read("floor.html"));
    cr_assert_eq(shell("fleetwatt learn --html list.html").status, 0);
    assert_contains(scratch_read("list.html"), "u-curve");
}

// These take seconds, so .ci/steps/lessons.sh gives them.
static bool is_slow(const char *name) {
    return strstr("findings oversubscription levers governors", name);
}

Test(lessons, each_has_an_answer_a_chart_and_a_command) {
    const LessonOptions options = {.overrides = &(Scenario){0}, .flags = ""};
    for (const EmbeddedFile *each = NULL; (each = embedded_next(BUILTIN_LESSONS, each));) {
        if (is_slow(each->name))
            continue;
        Document document = {0};
        Error error;
        cr_assert(lesson_give(each->name, &options, &document, &error), "%s", error.message);
        bool has[BLOCK_EXPLORER + 1] = {0};
        for (size_t i = 0; i < document.block_count; i++) {
            has[document.blocks[i]->kind] = true;
            cr_assert_not(strstr(document.blocks[i]->text, "n/a"), "%s", document.blocks[i]->text);
        }
        cr_assert(has[BLOCK_CHART] && has[BLOCK_CODE], "%s", each->name);
        cr_assert_not(strstr(document.answer, "n/a"), "%s", document.answer);
        document_free(&document);
    }
}

Test(lessons, a_lessons_run_is_the_run_that_a_user_would_get) {
    const json_t *lesson =
        shell_json("fleetwatt learn u-curve --gpu a100-sxm --model qwen3-8b --format json");
    cr_assert_eq(number_at(lesson, "runs.probe.0.card.rated_w"), 400); // a released name
    cr_assert_eq(number_at(lesson, "runs.caps.20.settings.power_cap"), 400);
    const json_t *run = shell_json("fleetwatt run u-curve --gpu a100-sxm --model qwen3-8b "
                                   "--steady-state true --power-cap 280W --format json");
    cr_assert_eq(number_at(lesson, "runs.caps.12.energy.gpu.j"), number_at(run, "energy.gpu.j"));
}

Test(lessons, flags_carry_on_and_one_that_is_overridden_is_reported) {
    const Outcome outcome = shell("fleetwatt learn floor --gpu l40s --request-rate 3");
    assert_contains(outcome.out, "fleetwatt learn batching --gpu l40s");
    assert_contains(outcome.err, "--request-rate does not reach");
    assert_contains(shell("fleetwatt learn flor").err, "did you mean 'floor'");
    cr_assert_str_eq(
        json_string_value(json_at(shell_json("fleetwatt learn --format json"), "lessons.0.lesson")),
        "floor");
}
