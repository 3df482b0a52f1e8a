#include "base/memory.h"
#include "tests/support/support.h"

#define SWEEP "fleetwatt sweep --num-prompts 30 --vary power_cap=100:700:200 --vary replicas=1,2"

static void assert_refused(Outcome outcome, const char *words) {
    cr_assert_eq(outcome.status, 2, "%s", outcome.err);
    assert_contains(outcome.err, words);
}

Test(sweep, draws_the_u_and_names_its_minimum) {
    const char *command =
        "fleetwatt sweep u-curve --num-prompts 100 --vary power_cap=200W:700W:25W";
    const json_t *report = shell_json("%s --format json", command);
    const json_t *points = json_at(report, "points");
    cr_assert_eq(json_array_size(points), 21);
    size_t least = 0;
    double energy[21];
    for (size_t i = 0; i < 21; i++) {
        energy[i] = number_at(json_array_get(points, i), "metrics.energy.gpu.j_per_token");
        least = energy[i] < energy[least] ? i : least;
    }
    cr_assert(energy[0] > 1.02 * energy[least] && energy[20] > 1.02 * energy[least]);
    cr_assert_eq(number_at(report, "minimum.gpu.settings.power_cap"), 200 + 25 * (double)least);
    cr_assert(json_is_false(json_at(report, "minimum.gpu.at_edge")));
    Text mark = {0};
    text_add(&mark, "minimum at %zuW", 200 + 25 * least);
    const char *text = shell("%s", command).out;
    assert_contains(text, text_chars(&mark));
    text_free(&mark);
}

Test(sweep, a_point_equals_its_run_or_gives_its_reason) {
    const json_t *report = shell_json(SWEEP " --format json");
    const json_t *run =
        shell_json("fleetwatt run --num-prompts 30 --power-cap 300 --replicas 2 --format json");
    cr_assert(json_equal(json_at(report, "points.3.metrics.energy"), json_at(run, "energy")));
    cr_assert(json_equal(json_at(report, "points.3.metrics.latency"), json_at(run, "latency")));
    cr_assert(json_is_null(json_at(report, "points.0.metrics")));
    assert_contains(json_string_value(json_at(report, "points.0.error")), "outside the range");
    assert_refused(shell("fleetwatt sweep --vary power_cap=10,20"), "no point could run");
}

Test(sweep, an_output_that_cannot_be_written_is_refused_before_running, .timeout = 60) {
    const char *endless = "--vary num_prompts=1e11,2e11";
    assert_refused(shell("fleetwatt sweep %s --resume no/file", endless), "--resume");
    static const char *const commands[] = {"sweep", "compare", "tune"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_refused(shell("fleetwatt %s %s --html no/page", commands[i], endless), "--html");
}

Test(sweep, says_what_to_distrust) {
    const Outcome outcome = shell("fleetwatt sweep --request-rate 500 --num-prompts 200 "
                                  "--max-num-seqs 2 --vary power_cap=200,700 --power-cap 400 "
                                  "--vary title=first,second | tr '\\n' ' '");
    assert_contains(outcome.out, "There the fleet is overloaded");
    assert_contains(outcome.out, "edge of the range");
    assert_contains(outcome.out, "Varying title over these values changes nothing");
    assert_contains(outcome.err, "--power-cap has no effect");
}

Test(sweep, csv_is_a_measurement_table) {
    const char *csv = shell("fleetwatt sweep --output-tokens 2 --title '=1+1' --vary gpu=l40s,@x "
                            "--format csv | tee table.csv")
                          .out;
    cr_assert(text_starts_with(csv, "gpu,output_tokens,title,num_prompts,requests.offered,"));
    assert_contains(csv, ",note_error,");
    assert_contains(csv, "\nl40s,2,'=1+1,1000,1000,");
    assert_contains(csv, "\n'@x,2,'=1+1,,,");
}

Test(sweep, gives_the_same_bytes_however_it_is_run) {
    scratch_file("two.ini",
                 "[workload a]\n[workload b]\npriority = low\n[schedule]\n2s = load=2\n");
    static const char *const views[] = {"--format text", "--format csv", "--format json",
                                        "--html /dev/stdout"};
    cr_assert_eq(shell("for i in 1 2 3; do " SWEEP " two.ini --shard $i/3 >$i || exit; done; " SWEEP
                       " two.ini --resume whole")
                     .status,
                 0);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        const Outcome alone = shell(SWEEP " two.ini --jobs 1 %s | cat", views[i]);
        const Outcome others[] = {
            shell(SWEEP " two.ini --jobs 5 %s | cat", views[i]),
            shell("mkdir -p far; cd far; fleetwatt sweep --merge ../3 ../1 ../2 %s | cat",
                  views[i]),
            shell("head -c -3000 whole >cut; " SWEEP " two.ini --resume cut %s | cat", views[i]),
            shell("fleetwatt sweep --merge cut %s | cat", views[i]),
        };
        cr_assert_gt(strlen(alone.out), 1000);
        for (size_t other = 0; other < COUNT_OF(others); other++) {
            cr_assert_str_eq(others[other].out, alone.out);
            cr_assert_str_eq(others[other].err, alone.err);
        }
    }
}

Test(sweep, resuming_does_not_run_a_point_again) {
    const Outcome outcome = shell(SWEEP " --resume kept >/dev/null; "
                                        "sed -i 's/outside the range/from the file/' kept; " SWEEP
                                        " --resume kept --format csv");
    assert_contains(outcome.out, "from the file");
}

Test(sweep, a_merge_refuses_what_is_not_the_whole) {
    scratch_file("t.csv", "arrival_s,input_tokens,output_tokens\n0,10,10\n1,20,20\n");
    const char *sweep = "fleetwatt sweep --trace t.csv --vary replicas=1:6";
    shell("s='%s'; $s --shard 1/2 >a; $s --shard 2/2 >b; $s --shard 2/3 >thirds; "
          "$s --shard 2/2 --pue 2 >pue; head -n 2 b >short; sed '2s/^/x/' b >damaged; "
          "sed '1s/\"physics\":/&9/' b >newer; (cat b; tail -n 1 b) >doubled; "
          "sed '1s/\"schema\":1/\"schema\":2/' b >later; "
          "echo 2,30,30 >>t.csv; $s --shard 2/2 >longer",
          sweep);
    static const char *const cases[][2] = {
        {"a", "missing: 2/2"},
        {"a b b", "2/2 is repeated"},
        {"a thirds", "number of shards"},
        {"a pue", "differ in pue"},
        {"a short", "short is unfinished"},
        {"a damaged", "damaged:2"},
        {"a newer", "revisions of the physics"},
        {"a later", "later is in schema 2, from a later release"},
        {"a doubled", "repeated"},
        {"a longer", "an input file"},
        {"a t.csv", "not a shard"},
        {"a b --pue 2", "no effect"},
        {"", "needs the shards"},
    };
    cr_assert_eq(shell("fleetwatt sweep --merge a b").status, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(shell("fleetwatt sweep --merge %s", cases[i][0]), cases[i][1]);
    const char *before = scratch_read("pue");
    assert_refused(shell("%s --shard 2/2 --resume pue", sweep), "another sweep");
    cr_assert_str_eq(scratch_read("pue"), before);
    assert_refused(shell("%s --shard 2/2 --resume later", sweep), "upgrade fleetwatt");
    assert_refused(shell("%s --resume -", sweep), "name a file");
    assert_refused(shell("%s --resume t.csv", sweep), "one of the inputs");
    assert_refused(shell("%s --shard 0/2", sweep), "from 1/2 to 2/2");
}

Test(sweep, an_interrupt_keeps_the_finished_points, .timeout = 60) {
    const Outcome outcome = shell(
        "fleetwatt sweep --vary num_prompts=5,6,1e11 --max-concurrency 1 --input-tokens 9 "
        "--output-tokens 1 --jobs 1 --resume kept --format csv & "
        "while kill -0 $! && [ \"$(cat kept 2>/dev/null | wc -l)\" -lt 3 ]; do sleep 0.02; done; "
        "kill -TERM $!; wait $!");
    cr_assert_eq(outcome.status, 130);
    assert_contains(outcome.out, "\n5,1,9,1,5,5,");
    assert_contains(outcome.out, "\n6,1,9,1,6,6,");
    assert_contains(outcome.err, "only 2 of the 3 points");
}

Test(sweep, a_range_of_prices_is_numbers) {
    const json_t *report =
        shell_json("fleetwatt sweep --num-prompts 5 --vary price=-0.1:0.2:0.1 --format json");
    for (size_t i = 0; i < 4; i++) {
        const json_t *point = json_array_get(json_at(report, "points"), i);
        const double price = ((double)i - 1) / 10;
        cr_assert_eq(number_at(point, "settings.price"), price);
        assert_near(number_at(point, "metrics.cost.electricity"),
                    price * number_at(point, "metrics.energy.facility.j") / 3.6e6, 1e-9);
    }
}

Test(sweep, a_varied_vllm_file_yields_to_flags_and_other_variations) {
    scratch_file("v.yaml", "max-num-seqs: 1\nmax-num-batched-tokens: 256\n");
    const json_t *run = shell_json(
        "fleetwatt run --num-prompts 20 --max-num-seqs 8 --vllm-config v.yaml --format json");
    static const char *const ways[] = {"--max-num-seqs 8", "--vary max_num_seqs=8"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const json_t *report = shell_json(
            "fleetwatt sweep --num-prompts 20 %s --vary vllm_config=v.yaml --format json", ways[i]);
        cr_assert(json_equal(json_at(report, "points.0.metrics.energy"), json_at(run, "energy")));
    }
}

Test(sweep, resuming_notices_a_new_value_in_any_catalog_file_and_ignores_a_comment) {
    static const char *const kinds[][3] = {{"gpu", "h100-sxm", "bandwidth = 3TB/s"},
                                           {"model", "llama-3.1-8b", "vocab = 99999"},
                                           {"engine", "vllm", "reserved_memory = 3GB"}};
    static const char *const files[] = {"own", "d/near.ini", "d/far.ini"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *kind = kinds[i][0];
        for (size_t file = 0; file < COUNT_OF(files); file++)
            assert_refused(
                shell("mkdir -p d; f() { printf '[%s]\\nextends = %%s\\n' $1 >$2; }; "
                      "f %s d/far.ini; f far.ini d/near.ini; f d/near.ini own; rm -f kept; f=%s; "
                      "s='fleetwatt sweep --num-prompts 2 --vary %s=%s,own --resume kept'; "
                      "$s && echo '; a comment' >>$f && $s || exit 9; echo '%s' >>$f; $s",
                      kind, kinds[i][1], files[file], kind, kinds[i][1], kinds[i][2]),
                keep(text_format("other values for %s", kind)));
    }
}

// As a build would write it that has other comments, settings and metrics, and the same physics.
static void write_as_another_build(const char *name) {
    char *rest = (char *)scratch_read(name);
    Text text = {0};
    for (const char *line = NULL; *(line = strsep(&rest, "\n"));) {
        json_t *record = json_loads(line, 0, NULL), *metrics = json_object_get(record, "metrics");
        json_t *resolved = json_object_get(record, "resolved");
        if (resolved) {
            json_object_set_new(record, "version", json_string("9.0.0+0"));
            json_object_set_new(resolved, "later_setting", json_string("0"));
        }
        json_array_append(metrics, json_array_get(metrics, 0));
        json_array_remove(metrics, 0);
        json_array_insert_new(metrics, 5, resolved ? json_string("later.metric") : json_integer(7));
        text_add(&text, "%s\n", (const char *)keep(json_dumps(record, JSON_COMPACT)));
        json_decref(record);
    }
    scratch_file(name, keep(text_take(&text)));
}

Test(sweep, shards_of_builds_that_agree_merge_and_resume) {
    const char *whole = shell(SWEEP " --format csv").out;
    shell(SWEEP " --shard 1/2 >a; " SWEEP " --shard 2/2 >b");
    write_as_another_build("b");
    cr_assert_str_eq(shell("fleetwatt sweep --merge a b --format csv").out, whole);
    cr_assert_str_eq(shell("head -n 3 b >c; " SWEEP " --shard 2/2 --resume c >d; "
                           "fleetwatt sweep --merge a d --format csv")
                         .out,
                     whole);
    assert_refused(shell("sed '1s/\"max_num_seqs\":\"/&0/' b >c; fleetwatt sweep --merge a c"),
                   "other values for max_num_seqs");
}

Test(sweep, resuming_notices_a_change_in_any_file_of_a_trace_folder) {
    static const char *const names[] = {"a.json", "a.jsonl",  "a.ndjson", "a.csv",
                                        "a.tsv",  "a.log.gz", "A.CSV"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_refused(shell("rm -rf d kept; mkdir d; s='fleetwatt sweep --trace d --vary pue=1 "
                             "--resume kept'; f=d/%s; "
                             "printf 'arrival_s,input_tokens,output_tokens\\n0,9,9\\n' >$f; "
                             "$s && touch d/a.csv.old && echo 1,9,9 | tee d/a.csv.old && $s "
                             "|| exit 9; echo 1,9,9 >>$f; $s",
                             names[i]),
                       "the contents of an input file");
}

Test(sweep, the_answer_names_the_best_point_of_a_chosen_metric) {
    const char *sweep = "fleetwatt sweep --num-prompts 20 --vary power_cap=200W,700W --metric";
    assert_contains(shell("%s latency.tpot_ms.p50 | tr '\\n' ' '", sweep).out,
                    "p50 is best at power_cap=700W");
    assert_contains(shell("%s power.row.peak_w | tr '\\n' ' '", sweep).out,
                    "peak_w is best at power_cap=200W");
    cr_assert_null(strstr(shell("%s requests.rejected | tr '\\n' ' '", sweep).out, "is best"));
}

Test(sweep, no_column_gives_a_value_that_a_varied_vllm_file_replaced) {
    scratch_file("a.yaml", "max-num-seqs: 1\nmax-num-batched-tokens: 256\n");
    scratch_file("b.yaml", "max-num-seqs: 4\nmax-model-len: 9000\n");
    const Outcome outcome = shell("fleetwatt sweep --vllm-config a.yaml --max-model-len 8000 "
                                  "--num-prompts 2 --vary vllm_config=b.yaml --format csv");
    assert_contains(outcome.out, "vllm_config,max_num_batched_tokens,max_model_len,num_prompts,");
    assert_contains(outcome.err, "overrides a.yaml");
    cr_assert_null(strstr(outcome.err, "no effect"), "%s", outcome.err);
    const char *run = "fleetwatt run --num-prompts 2 --format csv --vllm-config a.yaml";
    assert_contains(shell("%s --vllm-config b.yaml", run).err, "overrides a.yaml");
    cr_assert_null(strstr(shell("%s", run).err, "overrides"));
}
