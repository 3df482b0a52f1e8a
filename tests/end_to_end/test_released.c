// What a release wrote and read keeps working. tests/released/README.md describes the files.
#include "base/json_member.h"
#include "base/memory.h"
#include "tests/support/support.h"

#include <stdlib.h>

static void copy_files(void) {
    const char *folder = keep(realpath("tests/released", NULL));
    cr_assert(folder, "run the tests through `make test`");
    cr_assert_eq(shell("cp '%s'/* .", folder).status, 0);
}

TestSuite(released, .init = copy_files);

Test(released, commands_keep_their_flags) {
    char *lines = (char *)scratch_read("commands.txt");
    for (char *line = NULL; *(line = strsep(&lines, "\n"));) {
        const Outcome help = shell("fleetwatt %s --help", strsep(&line, " "));
        cr_assert_eq(help.status, 0, "%s", help.err);
        for (const char *flag = NULL; (flag = strsep(&line, " "));)
            cr_assert(strstr(help.out, keep(text_format("  %s ", flag))) ||
                          strstr(help.out, keep(text_format("  %s\n", flag))),
                      "%s is gone from:\n%s", flag, help.out);
    }
}

// `wanted` is "COLUMN=TEXT ...". A cell such as "a|b" holds each of its choices.
static bool row_holds(const json_t *row, const char *wanted) {
    char *copy = memory_copy_text(wanted), *rest = copy;
    bool holds = true;
    for (char *value = NULL; holds && (value = strsep(&rest, " "));) {
        char *cell = text_format("|%s|", json_member_text(row, strsep(&value, "=")));
        char *choice = text_format("|%s|", value);
        holds = strstr(cell, choice) != NULL;
        free(cell);
        free(choice);
    }
    free(copy);
    return holds;
}

Test(released, settings_metrics_policies_and_the_catalog_keep_their_names) {
    char *lines = (char *)scratch_read("names.txt");
    const char *listed = "";
    const json_t *rows = NULL;
    for (char *line = NULL; *(line = strsep(&lines, "\n"));) {
        const char *list = strsep(&line, " ");
        if (!text_equal(list, listed))
            rows = json_at(shell_json("fleetwatt list %s --format json", list), list);
        listed = list;
        size_t row = 0;
        while (row < json_array_size(rows) && !row_holds(json_array_get(rows, row), line))
            row++;
        cr_expect_lt(row, json_array_size(rows), "`list %s` has lost %s", list, line);
    }
}

Test(released, csv_columns_keep_their_places) {
    char *lines = (char *)scratch_read("columns.txt");
    for (const char *command = NULL; *(command = strsep(&lines, "\n"));) {
        const char *header = strsep(&lines, "\n");
        const char *now = shell("fleetwatt %s --format csv | head -n 1", command).out;
        cr_expect(text_starts_with(now, header), "%s:\n%s", command, now);
    }
    const char *weights = "fleetwatt sweep --num-prompts 1 --vary quantization=none,fp8 --format";
    const char *cells =
        shell("%s csv | awk -F, 'NR == 1 { while ($++i != \"memory.weights_gb\"); } "
              "NR == 3 { print $i }'",
              weights)
            .out;
    assert_near(strtod(cells, NULL),
                number_at(shell_json("%s json", weights), "points.1.metrics.memory.weights_gb"),
                1e-9);
}

static void assert_predicts_as_released(const char *table, const char *flags) {
    const json_t *report = shell_json("fleetwatt validate %s %s --format json", table, flags);
    json_t *errors = json_object_get(report, "errors");
    const char *metric = NULL;
    const json_t *error = NULL;
    cr_assert_eq(json_object_size(errors), 4);
    json_object_foreach(errors, metric, error) {
        cr_expect_eq(number_at(error, "count"), 28);
        cr_expect_leq(number_at(error, "max"), 0.03, "%s: %s has moved by up to %.1f%%", flags,
                      metric, 100 * number_at(error, "max"));
    }
}

Test(released, a_calibrated_card_keeps_its_meaning) {
    assert_predicts_as_released("card.predicted.csv", "--gpu card.ini");
    assert_predicts_as_released("card.predicted.csv", "--gpu card.ini --engine vllm");
}

Test(released, a_card_and_an_engine_calibrated_together_keep_their_meaning) {
    assert_predicts_as_released("pair.predicted.csv",
                                "--gpu pair-card.ini --engine pair-engine.ini");
}

Test(released, a_card_that_extends_a_built_in_one_keeps_its_meaning) {
    assert_predicts_as_released("hand-card.predicted.csv", "--gpu hand-card.ini");
}

Test(released, a_table_is_read_whole) {
    const json_t *report = shell_json("fleetwatt validate table.csv --gpu h100-sxm --format json");
    const json_t *errors = json_at(report, "errors");
    cr_assert_eq(json_object_size(errors), 4);
    cr_assert_eq(number_at(json_object_get(errors, "energy.gpu.j_per_token"), "count"), 28);
}

Test(released, a_scenario_runs_with_all_its_files_and_reports_every_metric) {
    const json_t *run = shell_json("fleetwatt run scenario.ini --format json");
    const json_t *settings = json_at(run, "settings");
    const json_t *record = json_at(shell_json("cat baseline.json"), "scenarios.scenario");
    static const char *const stated[] = {"seed",          "big.max_num_seqs",  "big.power_cap",
                                         "big.router",    "small.idle_policy", "small.model",
                                         "chat.slo_tpot", "row_budget",        "schedule"};
    for (size_t i = 0; i < COUNT_OF(stated); i++)
        cr_expect(json_equal(json_object_get(settings, stated[i]),
                             json_object_get(json_at(record, "settings"), stated[i])),
                  "%s", stated[i]);
    json_t *metrics = json_object_get(record, "metrics");
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(metrics, name, value) {
        const double now = number_at(run, name);
        if (strstr(name, "tokens.input") || strstr(name, "tokens.output"))
            cr_expect_eq(now, json_number_value(value), "%s", name);
    }
    // That pool's card, model and engine are all the user's own files.
    assert_near(number_at(run, "pool.small.energy.gpu.j"),
                json_number_value(json_object_get(metrics, "pool.small.energy.gpu.j")), 0.05);
}

Test(released, a_lesson_is_given) {
    const json_t *lesson = shell_json("fleetwatt learn lesson.ini --format json");
    cr_assert_eq(json_array_size(json_at(lesson, "runs.prompts")), 4);
    assert_contains(json_string_value(json_at(lesson, "answer")), "x the energy");
}

// The physics may have moved since, and then that must not be called the user's regression.
Test(released, a_baseline_is_read_and_blames_no_unchanged_scenario) {
    const char *check = "fleetwatt check scenario.ini --baseline baseline.json --format json";
    const Outcome same = shell("%s", check);
    cr_assert(same.status == 0 || strstr(same.err, "the baseline was made with"), "%s", same.err);
    assert_contains(same.out, "\"kind\": \"baseline\"");
    cr_assert_neq(shell("%s --pue 2", check).status, 0);
    cr_assert_eq(shell("%s --update && %s", check, check).status, 0);
}

static void assert_point_is_merged(const json_t *names, const json_t *stored,
                                   const json_t *points) {
    const json_t *merged = json_array_get(points, (size_t)number_at(stored, "point"));
    if (json_object_get(stored, "error")) {
        cr_assert(json_equal(json_at(merged, "error"), json_at(stored, "error")));
        return;
    }
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const json_t *value = json_array_get(json_at(stored, "metrics"), i);
        const double now = number_at(json_at(merged, "metrics"), name);
        if (json_is_null(value))
            cr_assert(isnan(now), "%s", name);
        else
            assert_near(now, json_number_value(value), 1e-11);
    }
}

Test(released, shards_merge_with_every_figure) {
    const json_t *report = shell_json("fleetwatt sweep --merge shard-?.jsonl --format json");
    const json_t *names = json_at(shell_json("head -n 1 shard-1.jsonl"), "metrics");
    cr_assert_eq(json_array_size(json_at(report, "points")), 4);
    for (int i = 0; i < 4; i++)
        assert_point_is_merged(names, shell_json("sed -n %dp shard-%d.jsonl", 2 + i / 2, 1 + i % 2),
                               json_at(report, "points"));
    cr_assert_eq(shell("fleetwatt sweep --merge shard-?.jsonl --html page.html").status, 0);
}
