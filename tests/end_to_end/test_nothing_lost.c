// Outputs spare the inputs, finished work survives a signal, and no report outlives its run.
#include "base/memory.h"
#include "tests/support/support.h"

#define TRACE "arrival_s,input_tokens,output_tokens\n0,10,10\n1,20,20\n"

// Each of these files is reached only through another, or under another name.
static const char *const inputs[] = {"base.ini",        "card-base.ini", "model/config.json",
                                     "engine-base.ini", "traces/b.csv",  "server.yaml",
                                     "prices.csv",      "link.ini",      "hard.ini"};

static void write_inputs(void) {
    shell("mkdir model traces");
    scratch_file("a.ini", "[scenario]\nextends = base.ini\n[expect]\nrequests.rejected = 0\n");
    scratch_file("base.ini", "[workload]\ntrace = traces\n[pool]\ngpu = card.ini\nmodel = model\n"
                             "engine = engine.ini\nvllm_config = server.yaml\n[site]\n"
                             "price = prices.csv\ngrid_repeat = true\n");
    scratch_file("card.ini", "[gpu]\nextends = card-base.ini\n");
    scratch_file("card-base.ini", "[gpu]\nextends = h100-sxm\n");
    scratch_file("engine.ini", "[engine]\nextends = engine-base.ini\n");
    scratch_file("engine-base.ini", "[engine]\nextends = vllm\n");
    scratch_file("model/config.json",
                 "{\"model_type\": \"llama\", \"num_hidden_layers\": 4, \"hidden_size\": 1024, "
                 "\"num_attention_heads\": 8, \"intermediate_size\": 4096, \"vocab_size\": 9000, "
                 "\"max_position_embeddings\": 4096}");
    scratch_file("traces/a.csv", TRACE);
    scratch_file("traces/b.csv", TRACE);
    scratch_file("server.yaml", "max-num-seqs: 8\n");
    scratch_file("prices.csv",
                 "time,price per kWh\n2024-01-01T00:00:00Z,0.1\n2024-01-01T01:00:00Z,0.2\n");
    scratch_file("lesson.ini", "[lesson]\nquestion = Why?\nscenario = a.ini\n[runs one]\n");
    shell("ln -s card-base.ini link.ini; ln engine-base.ini hard.ini");
}

static void assert_spared(const char *command, const char *input) {
    const char *before = scratch_read(input);
    const Outcome outcome = shell("fleetwatt %s %s", command, input);
    cr_assert_eq(outcome.status, 2, "%s %s: %s", command, input, outcome.err);
    assert_contains(outcome.err, "would be lost");
    cr_assert_str_eq(scratch_read(input), before, "%s %s", command, input);
}

Test(nothing_lost, no_output_replaces_a_file_that_was_read) {
    static const char *const commands[] = {
        "run a.ini --requests-csv",
        "run a.ini --timeline-csv",
        "run a.ini --html",
        "sweep a.ini --vary pue=1,2 --html",
        "sweep a.ini --vary pue=1,2 --resume",
        "compare a.ini --vary pue=1,2 --html",
        "tune a.ini --vary pue=1,2 --html",
        "check a.ini --junit",
        "check a.ini --markdown",
        "check a.ini --update --baseline",
        "learn lesson.ini --html",
    };
    write_inputs();
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const Outcome free_name =
            shell("rm -f out; fleetwatt %s out && fleetwatt %s out", commands[i], commands[i]);
        cr_assert_eq(free_name.status, 0, "%s: %s", commands[i], free_name.err);
        for (size_t input = 0; input < COUNT_OF(inputs); input++)
            assert_spared(commands[i], inputs[input]);
    }
    cr_assert_str_eq(shell("find . -name '*.part'").out, "");
}

Test(nothing_lost, nor_one_that_a_table_a_variation_or_standard_input_led_to) {
    write_inputs();
    scratch_file("t.csv", "trace,power_cap,energy.gpu.j_per_token\ntraces,300,9\ntraces,400,9\n"
                          "traces,500,9\ntraces,600,9\ntraces,700,9\n");
    assert_spared("validate t.csv --html", "traces/b.csv");
    assert_spared("calibrate t.csv --gpu card.ini --out", "card-base.ini");
    assert_spared("calibrate t.csv --engine engine.ini --engine-out", "engine-base.ini");
    assert_spared("sweep --num-prompts 2 --vary gpu=l40s,card.ini --html", "card-base.ini");
    assert_spared("sweep --vary trace=traces/a.csv,traces/b.csv --shard 1/2 --resume",
                  "traces/b.csv");
    assert_spared("trace convert traces --output", "traces/b.csv");
    assert_spared("run --trace - <traces/a.csv --requests-csv", "traces/a.csv");
}

Test(nothing_lost, nor_one_that_a_scenario_failed_before_reading) {
    write_inputs();
    assert_spared("check a.ini --set no_such=1 --markdown", "traces/b.csv");
    assert_spared("check a.ini --gpu no-such --junit", "card-base.ini");
    scratch_file("r.xml", "stale");
    cr_assert_eq(shell("fleetwatt check a.ini --gpu no-such --junit r.xml").status, 2);
    assert_contains(scratch_read("r.xml"), "<error");
}

// The first signal comes while the last point runs.
Test(nothing_lost, finished_points_survive_a_signal_that_arrives_twice, .timeout = 60) {
    static const char *const signals[][2] = {
        {"TERM", "TERM"}, {"INT", "INT"}, {"INT", "TERM"}, {"HUP", "TERM"}};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        // A full pipe holds the program up, so the second signal finds the first one handled.
        const Outcome outcome = shell(
            "rm -f kept pipe; mkfifo pipe; "
            "fleetwatt sweep --vary num_prompts=1:400,1e11 --max-concurrency 1 --input-tokens 9 "
            "--output-tokens 1 --jobs 1 --resume kept --format csv >pipe & exec 3<pipe; "
            "while kill -0 $! && [ \"$(cat kept | wc -l)\" -lt 401 ]; do sleep 0.02; done; "
            "kill -%s $!; dd bs=1 count=1 <&3 >/dev/null; kill -%s $!; grep -c "
            "'^[0-9]*,1,9,1,[0-9]' <&3; wait $!",
            signals[i][0], signals[i][1]);
        cr_assert_eq(outcome.status, 130, "%s", outcome.err);
        cr_assert_str_eq(outcome.out, "400\n");
    }
}

Test(nothing_lost, a_check_that_exits_2_leaves_no_passing_report) {
    static const char *const faults[] = {
        "a.ini --baseline none.json",
        "a.ini --against none",
        "a.ini --no-such-flag",
        "a.ini --format yaml",
        "a.ini --update",
        "a.ini --jobs 0",
        "a.ini --pue x",
        "none.ini",
        "empty",
        "a.ini >/dev/full",
        "card.ini",
    };
    write_inputs();
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        cr_assert_eq(
            shell("mkdir -p empty; fleetwatt check a.ini --junit r.xml --markdown r.md").status, 0);
        assert_contains(scratch_read("r.xml"), "failures=\"0\" errors=\"0\"");
        cr_assert_eq(shell("fleetwatt check %s --junit r.xml --markdown=r.md", faults[i]).status, 2,
                     "%s", faults[i]);
        cr_assert(strstr(scratch_read("r.xml"), "<error message"), "%s", faults[i]);
        cr_assert_null(strstr(scratch_read("r.md"), "passed"), "%s", faults[i]);
    }
    const char *before = scratch_read("base.ini");
    cr_assert_eq(
        shell("fleetwatt check a.ini --no-such-flag --junit base.ini --markdown base.ini").status,
        2);
    cr_assert_str_eq(scratch_read("base.ini"), before);
}
