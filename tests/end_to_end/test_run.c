#include "tests/support/support.h"

#include <stdlib.h>

static void write_trace(void) {
    scratch_file("t.csv",
                 "arrival_s,input_tokens,output_tokens\n0,500,300\n0.25,100,1\n1.5,40,20\n");
}

Test(run, the_report_fits_one_screen) {
    const Outcome outcome = shell("fleetwatt run --replicas 4 --power-cap 400W | awk 'length > 80 "
                                  "{ exit 1 } END { print NR }'");
    cr_assert_eq(outcome.status, 0);
    cr_assert_leq(strtol(outcome.out, NULL, 10), 24);
}

Test(run, flags_override_a_file_whose_paths_lead_from_its_folder) {
    write_trace();
    scratch_file("s.ini", "[workload]\ntrace = t.csv\n[pool]\nreplicas = 2\npower_cap = 300W\n");
    const json_t *report = shell_json("mkdir d && mv s.ini t.csv d && fleetwatt run d/s.ini "
                                      "--power-cap=60%% --no-enable-prefix-caching --format json");
    cr_assert_eq(number_at(report, "settings.power_cap"), 420);
    cr_assert_eq(number_at(report, "settings.replicas"), 2);
    cr_assert(json_is_false(json_at(report, "settings.enable_prefix_caching")));
    cr_assert_eq(number_at(report, "tokens.output"), 321);
    cr_assert(json_is_null(json_at(report, "slo.attainment")));
}

Test(run, the_reported_settings_repeat_the_run) {
    const json_t *first =
        shell_json("fleetwatt run --preset code --num-prompts 200 --router random --replicas 3 "
                   "--seed 7 --clock 61%% "
                   "--governor predictive --slo-ttft 1 --at '9s power_cap=300' --format json");
    Text flags = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)json_at(first, "settings"), key, value) {
        if (json_is_array(value))
            text_add(&flags, " --at '%s'", json_string_value(json_array_get(value, 0)));
        else if (!json_is_null(value))
            text_add(&flags, " --set %s=%s", key,
                     (const char *)keep(json_dumps(value, JSON_ENCODE_ANY)));
    }
    cr_assert(json_equal(first, shell_json("fleetwatt run --format json %s",
                                           (const char *)keep(text_take(&flags)))));
}

Test(run, the_logs_add_up_to_the_report) {
    write_trace();
    const json_t *report = shell_json(
        "fleetwatt run --trace - --requests-csv r.csv --timeline-csv p.csv --format json <t.csv");
    const double timeline_j =
        strtod(shell("awk -F, '{ j += $2 * $4 } END { printf \"%%.9g\", j }' p.csv").out, NULL);
    const double requests_j =
        strtod(shell("awk -F, '{ j += $NF } END { printf \"%%.9g\", j }' r.csv").out, NULL);
    assert_near(timeline_j, number_at(report, "energy.gpu.j"), 1e-7);
    assert_near(requests_j + number_at(report, "energy.idle.j"), number_at(report, "energy.gpu.j"),
                1e-7);
    cr_assert_str_eq(
        shell("cut -d, -f1-4 r.csv").out,
        "id,arrival_s,input_tokens,output_tokens\n0,0,500,300\n1,0.25,100,1\n2,1.5,40,20\n");
}

Test(run, a_restart_to_sort_leaves_the_same_logs) {
    const Outcome outcome =
        shell("awk 'BEGIN { print \"arrival_s,input_tokens,output_tokens\"; for (i = 1; i < 70000; "
              "i++) print i \",9,2\"; print \"0,9,2\" }' >t.csv;"
              "fleetwatt run --trace t.csv --peak-window 1h --timeline-csv a.csv >/dev/null &&"
              "fleetwatt run --trace t.csv --peak-window 1h --timeline-csv /dev/stderr 2>b.csv "
              ">/dev/null && cmp a.csv b.csv");
    cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
}

Test(run, a_failure_leaves_files_as_they_were) {
    scratch_file("t.csv", "arrival_s,input_tokens,output_tokens\n0,5,5\n1,five,5\n");
    scratch_file("r.csv", "old");
    const Outcome outcome =
        shell("fleetwatt run --trace t.csv --requests-csv r.csv --timeline-csv p.csv");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "t.csv:3");
    cr_assert_str_eq(shell("cat r.csv; ls").out, "oldr.csv\nt.csv\n");
    assert_contains(shell("fleetwatt run --trace t.csv --requests-csv ./t.csv").err,
                    "would be lost");
}

Test(run, a_servers_flags_are_a_value) {
    static const char *const flags[] = {"--port 1", "--enable-lora", "--port=1 --enable-lora"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        const json_t *run =
            shell_json("fleetwatt run --server-flags '%s' --num-prompts 1 --format json", flags[i]);
        cr_assert_str_eq(json_string_value(json_at(run, "settings.server_flags")), flags[i]);
    }
}

Test(run, bad_usage_and_failed_writes_exit_2) {
    static const char *const cases[][2] = {
        {"", "Usage:"},
        {"rn", "did you mean 'run'"},
        {"run --power-cp 1", "did you mean '--power-cap'"},
        {"run --power-cap", "needs a value"},
        {"run --title --live", "needs a value"},
        {"run --server-flags", "needs a value"},
        {"run a b", "too many"},
        {"run --format xml", "text, json, csv"},
        {"run --set a.clock=900", "unknown pool 'a'"},
        {"run >/dev/full", "cannot write"},
        {"run --requests-csv /dev/full", "cannot write"},
        {"run --timeline-csv no/p.csv", "cannot write"},
        {"list gpu", "'gpus'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const Outcome outcome = shell("fleetwatt %s", cases[i][0]);
        cr_assert_eq(outcome.status, 2, "%s", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
    }
}

Test(run, users_text_stays_text) {
    const char *command =
        "fleetwatt run --num-prompts 3 --title \"$(printf '=1+1,\\033[2J\\377')\" --format";
    assert_contains(shell("%s text", command).out, "=1+1,\\x1b[2J\\xff");
    assert_contains(shell("%s csv", command).out, "\"'=1+1,\\x1b[2J\\xff\"");
    assert_contains(json_string_value(json_at(shell_json("%s json", command), "settings.title")),
                    "=1+1,");
}

Test(run, a_vllm_file_gives_way_to_flags) {
    scratch_file("v.yaml", "max-num-seqs: 7\nmax_model_len: 9000\nswap-space: 8\n");
    const json_t *report = shell_json(
        "fleetwatt run --max-model-len 8000 --vllm-config v.yaml --num-prompts 5 --format json");
    cr_assert(number_at(report, "settings.max_num_seqs") == 7 &&
              number_at(report, "settings.max_model_len") == 8000);
    assert_contains(json_string_value(json_at(report, "warnings.0")), "swap-space");
}

Test(list, every_subject_lists_something) {
    static const char *const subjects[] = {"gpus",      "models",   "engines", "policies",
                                           "scenarios", "settings", "metrics"};
    for (size_t i = 0; i < sizeof subjects / sizeof *subjects; i++)
        cr_assert_geq(json_array_size(json_at(
                          shell_json("fleetwatt list %s --format json", subjects[i]), subjects[i])),
                      2);
    assert_contains(shell("fleetwatt list models --format csv").out,
                    "llama-3.1-8b,8030261248,8030261248,131072,");
}

Test(run, an_error_names_its_setting_once) {
    scratch_file("two.ini", "[pool a]\n[pool b]\n");
    scratch_file("bad.ini", "[pool]\npower_cap = 9000\n");
    static const char *const cases[][2] = {
        {"run --power-cap x", ": --power-cap: cannot read"},
        {"run --power-cap 9000", ": --power-cap: 9000 W is"},
        {"run two.ini --set b.power_cap=9000", ": --set b.power_cap=9000: [pool b]: 9000 W is"},
        {"sweep --vary power_cap=x", ": --vary power_cap=x: cannot read"},
        {"run bad.ini", ": bad.ini:2: power_cap: 9000 W is"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(shell("fleetwatt %s", cases[i][0]).err, cases[i][1]);
}

Test(run, no_output_is_lost_to_another_or_to_a_dash) {
    static const char *const cases[] = {
        "run --requests-csv out --timeline-csv ./out",
        "run --requests-csv link/out --html out",
        "sweep --vary seed=1,2 --resume ./out --html out",
        "check chat --junit out --markdown link/out",
        "run --requests-csv -",
        "run --timeline-csv -",
        "run --html -",
    };
    shell("ln -s . link");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert_eq(shell("fleetwatt %s --num-prompts 5", cases[i]).status, 2, "%s", cases[i]);
        cr_assert(!scratch_read("out") && !scratch_read("-"), "%s", cases[i]);
    }
}

Test(run, its_csv_row_repeats_the_run) {
    static const char *const flags[] = {"--at '2s power_cap=250W' --at '5s load=2'",
                                        "--seed 1735000000000123",
                                        "--sensor-interval 1s --sensor-gain 0.9"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        shell("fleetwatt run --num-prompts 50 %s --format csv >row.csv", flags[i]);
        json_t *errors =
            json_object_get(shell_json("fleetwatt validate row.csv --format json"), "errors");
        cr_assert_gt(json_object_size(errors), 50);
        for (void *at = json_object_iter(errors); at; at = json_object_iter_next(errors, at))
            cr_assert_lt(number_at(json_object_iter_value(at), "max"), 1e-9, "%s: %s", flags[i],
                         json_object_iter_key(at));
    }
}
