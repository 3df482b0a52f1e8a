#include "tests/support/support.h"

#define SMALL "--preset chat --num-prompts 200 --request-rate 10 "
#define RUN "fleetwatt run " SMALL "--format json "

static const char *const capping =
    "parameters = { quiet_w = 300, spare = 1, on = true, label = 'a' }\n"
    "local quiet_w = parameters.quiet_w\n"
    "function govern() return { cap_w = quiet_w + math.random(0, 50) } end\n";

static double energy_of(const json_t *report) {
    return number_at(report, "energy.gpu.j");
}

Test(policy_script, parameters_are_settings_as_flags_in_files_and_for_one_pool) {
    shell("mkdir in");
    scratch_file("in/p.lua", capping);
    scratch_file("in/s.ini", "[pool]\nscript_quiet_w = 0.25kW\npolicy_script = p.lua\n");
    scratch_file("two.ini", "[pool a]\npolicy_script = in/p.lua\n[pool b]\n");
    const json_t *flagged = shell_json(
        RUN "--script-quiet-w 250 --policy-script in/p.lua --script-on false --script-label b");
    cr_assert_eq(number_at(flagged, "settings.script_quiet_w"), 250);
    cr_assert(json_is_false(json_at(flagged, "settings.script_on")));
    cr_assert_str_eq(json_string_value(json_at(flagged, "settings.script_label")), "b");
    cr_assert_eq(energy_of(flagged), energy_of(shell_json(RUN "in/s.ini")));
    cr_assert_lt(energy_of(flagged), energy_of(shell_json(RUN "--policy-script in/p.lua")));
    cr_assert_eq(energy_of(shell_json(RUN "in/s.ini --policy-script none")),
                 energy_of(shell_json(RUN)));
    assert_contains(shell(RUN "two.ini --set a.script_spare=4").out, "\"a.script_spare\": 4");
    assert_contains(shell(RUN "two.ini --set b.script_spare=4").err,
                    "no effect without policy_script");
    const Outcome misspelt = shell(RUN "in/s.ini --script-quite-w 4");
    cr_assert_eq(misspelt.status, 2);
    assert_contains(misspelt.err, "did you mean 'quiet_w'?");
    cr_assert_eq(shell(RUN "in/s.ini --script-spare many").status, 2);
}

Test(policy_script, a_sweep_is_the_same_on_one_thread_on_many_and_in_shards) {
    scratch_file("p.lua", capping);
    const char *sweep =
        "fleetwatt sweep " SMALL
        "--policy-script p.lua --vary script_quiet_w=250:400:50 --vary script_spare=1:2:1";
    const Outcome one = shell("%s --format csv --jobs 1", sweep);
    cr_assert_eq(one.status, 0, "%s", one.err);
    cr_assert_str_eq(one.out, shell("%s --format csv --jobs 4", sweep).out);
    cr_assert_eq(shell("%s --shard 1/2 >1.jsonl && %s --shard 2/2 >2.jsonl", sweep, sweep).status,
                 0);
    cr_assert_str_eq(one.out, shell("fleetwatt sweep --merge 1.jsonl 2.jsonl --format csv").out);
    shell("sed -i s/50/60/ p.lua && %s --shard 2/2 >2.jsonl", sweep);
    cr_assert_eq(shell("fleetwatt sweep --merge 1.jsonl 2.jsonl").status, 2);
}

Test(policy_script, a_table_may_have_a_column_for_a_parameter) {
    scratch_file("p.lua", "parameters = { quiet_w = 700 } function govern() return { cap_w = "
                          "parameters.quiet_w } end");
    scratch_file(
        "t.csv",
        "policy_script,script_quiet_w,max_concurrency,power.gpu.mean_w\np.lua,250,64,250\n");
    const Outcome outcome = shell("fleetwatt validate t.csv --format csv");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    shell("sed -i s/,250,64/,700,64/ t.csv");
    cr_assert_str_neq(outcome.out, shell("fleetwatt validate t.csv --format csv").out);
}

Test(policy_script, every_process_gives_the_same_bytes) {
    scratch_file(
        "p.lua",
        "local t, list = {}, {}\n"
        "for i = 1, 300 do t['key' .. i] = i list[i] = { rank = i % 3, i = i } end\n"
        "table.sort(list, function(a, b) return a.rank < b.rank end)\n"
        "local order = 0\n"
        "for _, i in pairs(t) do order = order * 31 + i + list[i].i end\n"
        "print(order, next(t), math.random(1 << 40), t, print, ('%s'):format(t), '\\27[2J')\n"
        "function route(_, pool) return math.random(#pool) end\n");
    const char *command = RUN "--replicas 3 --policy-script p.lua";
    const Outcome first = shell("%s", command);
    assert_contains(first.err, "\ttable\tfunction\ttable\t\\x1b[2J\n");
    for (int i = 0; i < 3; i++) {
        const Outcome again = shell("%s", command);
        cr_assert_str_eq(again.out, first.out);
        cr_assert_str_eq(again.err, first.err);
    }
    cr_assert_str_neq(shell("%s --seed 2", command).err, first.err);
}

Test(policy_script, a_baseline_notices_a_changed_script) {
    scratch_file("p.lua", capping);
    scratch_file("s.ini",
                 "[workload]\npreset=chat\nnum_prompts=200\n[pool]\npolicy_script=p.lua\n");
    cr_assert_eq(shell("fleetwatt check s.ini --baseline b.json --update").status, 0);
    cr_assert_eq(shell("fleetwatt check s.ini --baseline b.json").status, 0);
    const Outcome varied = shell("fleetwatt check s.ini --baseline b.json --script-quiet-w 500");
    cr_assert_eq(varied.status, 1);
    assert_contains(varied.out, "script_quiet_w");
    shell("sed -i 's/quiet_w + /quiet_w + 200 + /' p.lua");
    const Outcome edited = shell("fleetwatt check s.ini --baseline b.json");
    cr_assert_eq(edited.status, 1);
    assert_contains(edited.out, "Files changed: p.lua");
}

Test(policy_script, no_output_replaces_the_script) {
    scratch_file("p.lua", capping);
    scratch_file("s.ini", "[pool]\npolicy_script=p.lua\n");
    cr_assert_eq(shell(RUN "s.ini --html p.lua").status, 2);
    cr_assert_eq(shell(RUN "s.ini --requests-csv ./p.lua").status, 2);
    cr_assert_eq(shell("fleetwatt sweep --vary policy_script=p.lua --html p.lua").status, 2);
    cr_assert_str_eq(scratch_read("p.lua"), capping);
}

Test(policy_script, tune_says_what_its_lines_cannot_set) {
    scratch_file("p.lua", capping);
    const Outcome outcome =
        shell("fleetwatt tune " SMALL
              "--policy-script p.lua --batcher hold --vary script_quiet_w=300,400");
    assert_contains(outcome.out, "Not set by these commands: policy_script = p.lua");
    assert_contains(outcome.out, "Not set by these commands: script_quiet_w = 300");
    assert_contains(outcome.out, "Not set by these commands: batcher = hold");
}

Test(policy_script, an_error_at_one_point_or_seed_exits_2_and_a_sweep_keeps_the_others) {
    scratch_file("p.lua", "parameters = { n = 1 }\n"
                          "function govern() assert(parameters.n ~= 2, 'no') end");
    const char *const commands[] = {"sweep", "sweep --draws 2", "sweep --shard 1/1 >1.jsonl",
                                    "tune --seeds 1", "compare"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        const Outcome outcome =
            shell("fleetwatt %s " SMALL "--policy-script p.lua --vary script_n=1,2,3", commands[i]);
        cr_expect_eq(outcome.status, 2, "%s", commands[i]);
        assert_contains(outcome.err, "script_n=2: p.lua:2: at ");
    }
    const Outcome merged = shell("fleetwatt sweep --merge 1.jsonl");
    cr_assert_eq(merged.status, 2);
    assert_contains(merged.out, "energy minimum");
    cr_assert_eq(
        shell("fleetwatt sweep " SMALL "--policy-script p.lua --vary power_cap=10W,400W").status, 0,
        "a point that merely cannot run is no error");
    scratch_file("p.lua", "local luck = math.random(1000)\nfunction govern() print(luck) end");
    const long luck = strtol(shell(RUN "--policy-script p.lua").err, NULL, 10);
    shell("sed -i 's/print(luck)/assert(luck == %ld)/' p.lua", luck);
    cr_assert_eq(shell(RUN "--policy-script p.lua").status, 0);
    cr_assert_eq(shell("fleetwatt tune " SMALL "--policy-script p.lua --vary pue=1,2").status, 2);
}

Test(policy_script, an_error_exits_2_in_every_command) {
    const char *const commands[] = {"run", "sweep --vary seed=1,2",
                                    "compare --vary max_num_seqs=8,9",
                                    "tune --vary max_num_seqs=8,9", "check"};
    scratch_file("p.lua",
                 "function govern(replica)\nif replica.time_s > 0 then error('no') end end");
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        const Outcome outcome = shell("fleetwatt %s chat --policy-script p.lua 2>&1", commands[i]);
        cr_expect(outcome.status == 2 && strstr(outcome.out, "p.lua:2: at "), "%s", outcome.out);
    }
}

Test(policy_script, only_a_limit_that_the_script_moves_is_said_to_confine_it) {
    const char *run =
        "fleetwatt run --num-prompts 1 --policy-script p.lua --power-cap 400 --clock 1500";
    static const char *const answers[] = {"cap_w = 300", "clock_mhz = 900"};
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++) {
        scratch_file("p.lua", keep(text_format("function govern() return { %s } end", answers[i])));
        const char *report = shell("%s", run).err;
        cr_assert_eq(strstr(report, "The script cannot raise the cap") != NULL, i == 0);
        cr_assert_eq(strstr(report, "The script cannot raise the clock") != NULL, i == 1);
    }
}
