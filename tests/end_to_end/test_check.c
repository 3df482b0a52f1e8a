#include "base/memory.h"
#include "tests/support/support.h"

#define SMALL "[workload]\nrequest_rate = 20\nnum_prompts = 60\nslo_ttft = 2s\n"

static void assert_outcome(Outcome outcome, int status, const char *words) {
    cr_assert_eq(outcome.status, status, "%s%s", outcome.out, outcome.err);
    assert_contains(status == 2 ? outcome.err : outcome.out, words);
}

static void make_baseline(void) {
    scratch_file("a.ini", SMALL);
    assert_outcome(shell("fleetwatt check a.ini --baseline b.json --update"), 0,
                   "b.json now holds");
}

Test(check, passes_its_own_baseline_and_fails_a_smaller_batch) {
    make_baseline();
    assert_outcome(shell("fleetwatt check a.ini --baseline b.json"), 0,
                   "1 scenario passed (9 checks)");
    const Outcome worse =
        shell("fleetwatt check a.ini --baseline b.json --max-num-seqs 2 --format json");
    assert_outcome(worse, 1, "latency.ttft_ms.p99 is ");
    assert_outcome(worse, 1, "; the limit is +2%");
    assert_contains(worse.err, "max_num_seqs from ");
}

// PUE scales the facility's energy and nothing else, so the change is known exactly.
Test(check, knows_the_tolerance_and_which_way_is_worse) {
    static const struct {
        const char *tolerance;
        double factor;
        int status;
    } cases[] = {
        {"", 1.019, 0},
        {"", 1.021, 1},
        {"", 0.8, 0},
        {"energy.facility.j_per_token = 10%", 1.09, 0},
        {"energy.facility.j_per_token = 10%", 1.11, 1},
        {"energy.facility.j_per_token = off", 2, 0},
        {"energy.facility.j_per_token = 1000", 2, 0},
        {"default = 0%", 1.001, 1},
        {"default = 0%", 1, 0},
        {"energy.overhead.cooling_j = 1%", 1.01, 1},
        {"slo.atainment = 1%", 1, 2},
        {"slo.attainment = -1%", 1, 2},
        {"slo.attainment = 2", 1, 2},
    };
    scratch_file("a.ini", SMALL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = shell("printf '[tolerance]\\n%%s\\n' '%s' | cat a.ini - >new.ini; "
                                      "fleetwatt check new.ini --baseline b.json --update && "
                                      "fleetwatt check new.ini --baseline b.json --pue %.17g",
                                      cases[i].tolerance, 1.3 * cases[i].factor);
        cr_assert_eq(outcome.status, cases[i].status, "case %zu: %s%s", i, outcome.out,
                     outcome.err);
    }
    shell("rm b.json");
    make_baseline();
    assert_outcome(shell("fleetwatt check a.ini --baseline b.json --slo-ttft none"), 1,
                   "slo.attainment is null");
}

Test(check, bounds_are_inherited_replaced_and_removed) {
    scratch_file("base.ini", SMALL "[expect]\nrequests.offered = < 10\nrequests.rejected = > 5\n"
                                   "energy.facility.j / energy.node.j = 1.29 .. 1.31\n");
    scratch_file("a.ini", "[scenario]\nextends = base.ini\n[expect]\nrequests.offered >= 60\n"
                          "requests.offered <= 60\nrequests.rejected = off\n");
    assert_outcome(shell("fleetwatt check a.ini"), 0, "(3 checks)");
    assert_outcome(shell("fleetwatt check a.ini --pue 1.5"), 1, "1.50");
    assert_outcome(shell("fleetwatt check base.ini --format json"), 1,
                   "requests.offered is 60; the limit is < 10");
}

Test(check, never_passes_by_checking_nothing) {
    static const char *const cases[][2] = {
        {"", "nothing to check"},
        {"[expect]\nenergy.gpu.j_per_tokn = < 1\n", "did you mean"},
        {"[expect]\nslo.attainment = >= 0.5\n", "a.ini:4: slo.attainment is null"},
        {"[expect]\npool.spare.energy.gpu.j = > 0\n", "unknown pool"},
        {"[expect]\nenergy.gpu.j =\n", "cannot read"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_outcome(shell("printf '[workload]\\nnum_prompts = 5\\n%%s' '%s' >a.ini; "
                             "fleetwatt check a.ini",
                             cases[i][0]),
                       2, cases[i][1]);
    make_baseline();
    assert_outcome(shell("mkdir empty; fleetwatt check empty"), 2, "no .ini file");
    assert_outcome(shell("fleetwatt check a.ini --against empty"), 2, "nothing to compare");
    assert_outcome(shell("fleetwatt check a.ini --against ."), 2, "the very files");
    assert_outcome(shell("fleetwatt check a.ini --baseline none.json"), 2, "--update");
    assert_outcome(shell("cp a.ini empty/z.ini; fleetwatt check empty --baseline b.json"), 2,
                   "nothing was checked");
    assert_outcome(shell("head -c 500 b.json >cut; fleetwatt check a.ini --baseline cut"), 2,
                   "cut:");
}

Test(check, an_upgrade_or_another_trace_is_not_a_regression) {
    make_baseline();
    shell("sed 's/\"catalog\": \"/&x/; s/\"resolved/&_not/' b.json >old.json");
    assert_outcome(shell("fleetwatt check a.ini --baseline old.json"), 0, "another catalog");
    assert_outcome(shell("fleetwatt check a.ini --baseline old.json --pue 2"), 2,
                   "another catalog");
    scratch_file("t.csv", "arrival_s,input_tokens,output_tokens\n0,10,10\n1,20,20\n");
    shell("fleetwatt check --trace t.csv --baseline t.json --update");
    cr_assert_eq(
        shell("sed 's/$/\\r/' t.csv | gzip | fleetwatt check --trace - --baseline t.json --pue 2")
            .status,
        1);
    assert_outcome(
        shell("echo 500,9000,2 >>t.csv; fleetwatt check --trace t.csv --baseline t.json"), 2,
        "another trace");
}

Test(check, a_failed_update_leaves_the_old_baseline) {
    make_baseline();
    const char *before = scratch_read("b.json");
    scratch_file("strict.ini", SMALL "[expect]\nrequests.offered = 1\n");
    cr_assert_eq(shell("fleetwatt check a.ini no.ini --baseline b.json --update").status, 2);
    cr_assert_eq(shell("fleetwatt check strict.ini --baseline b.json --update").status, 1);
    cr_assert_eq(
        shell("ulimit -f 1; fleetwatt check a.ini --pue 2 --baseline b.json --update").status, 2);
    cr_assert_eq(shell("fleetwatt check a.ini --baseline b.json --junit b.json").status, 2);
    assert_outcome(shell("fleetwatt check a.ini --pue 2 --baseline b.json --update --junit no/r"),
                   2, "--junit");
    assert_outcome(shell("fleetwatt check a.ini --baseline b.json --update --markdown -"), 2,
                   "name a file");
    cr_assert_str_eq(scratch_read("b.json"), before);
    assert_outcome(shell("fleetwatt check a.ini --baseline strict.ini --update"), 2,
                   "would be lost");
    assert_outcome(shell("fleetwatt check a.ini --pue 2 --baseline b.json --update"), 0, "moved");
}

Test(check, a_folder_against_another_reports_every_kind_of_change) {
    shell("mkdir -p old/sub; printf '%%s' '" SMALL "' >old/base.ini; cd old; "
          "for name in kept gone; do printf '[scenario]\\nextends = base.ini\\n' >$name.ini; done; "
          "printf '[scenario]\\nextends = ../base.ini\\n' >sub/worse.ini; "
          "printf '[gpu]\\nextends = l4\\n' >card.ini; cd ..; cp -r old new; "
          "mv new/gone.ini new/fresh.ini; cp new/kept.ini new/more.ini; printf '[site]\\npue = "
          "2\\n' >>new/sub/worse.ini");
    const char *expected = "base,passed\ncard,skipped\nfresh,passed\nkept,passed\nmore,unchecked\n"
                           "sub/worse,passed\nsub/worse,failed\nsub/worse,passed\n";
    shell("fleetwatt check old --baseline b.json --update");
    static const char *const references[] = {"--against old", "--baseline b.json"};
    for (size_t i = 0; i < COUNT_OF(references); i++) {
        const Outcome outcome = shell("fleetwatt check new/ %s --format csv >all; status=$?; "
                                      "sed 1d all | cut -d, -f1,8 | uniq; exit $status",
                                      references[i]);
        cr_assert_eq(outcome.status, 1);
        cr_assert_str_eq(outcome.out, expected);
    }
    assert_outcome(shell("fleetwatt check new/sub/worse.ini --baseline b.json"), 1, "FAILED");
}

Test(check, files_of_one_name_are_kept_apart) {
    shell("mkdir x y z; printf '%%s' '" SMALL "' | tee x/a.ini y/a.ini z/a.ini");
    const json_t *baseline =
        shell_json("fleetwatt check x y z --baseline b.json --update >/dev/null; cat b.json");
    cr_assert_eq(json_object_size(json_at(baseline, "scenarios")), 3);
    cr_assert(json_at(baseline, "scenarios.z/a"));
}

Test(check, users_text_stays_text_in_xml_and_markdown) {
    scratch_file("<b>&|*\001\xff.ini",
                 SMALL "[expect]\nrequests.offered = < 10\nrequests.rejected = 0\n");
    cr_assert_eq(shell("fleetwatt check . --junit r.xml --markdown r.md").status, 1);
    const char *xml = scratch_read("r.xml"), *markdown = scratch_read("r.md");
    assert_contains(xml,
                    "<testsuite name=\"&lt;b&gt;&amp;|*\\x01\\xff\" tests=\"2\" failures=\"1\"");
    assert_contains(xml, "<failure message=\"requests.offered is 60; the limit is &lt; 10\"");
    assert_contains(markdown, "&lt;b&gt;&amp;\\|\\*");
    assert_contains(markdown, "| requests.offered | 60 | &lt; 10 | FAILED |");
}

Test(check, an_edited_card_is_an_upgrade_and_another_card_is_a_change) {
    scratch_file("a.ini", SMALL "[pool]\ngpu = card.ini\n");
    scratch_file("card.ini", "[gpu]\nextends = base.ini\n");
    scratch_file("base.ini", "[gpu]\nextends = h100-sxm\n");
    scratch_file("slow.ini", "[gpu]\nextends = l40s\n");
    shell("fleetwatt check a.ini --baseline b.json --update");
    assert_outcome(
        shell("mkdir far; cd far; fleetwatt check ../a.ini --baseline ../b.json --pue 2"), 1,
        "FAILED");
    assert_outcome(shell("fleetwatt check a.ini --baseline b.json --gpu slow.ini"), 1, "FAILED");
    assert_outcome(shell("cp slow.ini base.ini; fleetwatt check a.ini --baseline b.json"), 2,
                   "another version of card.ini");
}

Test(check, guards_a_part_that_reports_leave_out) {
    scratch_file("a.ini", SMALL "[tolerance]\ndefault = off\nenergy.gpu.j = 1000%\n"
                                "priority.high.latency.ttft_ms.p99 = 5%\n");
    shell("fleetwatt check a.ini --baseline b.json --update");
    assert_outcome(shell("fleetwatt check a.ini --baseline b.json --max-num-seqs 2"), 1,
                   "priority.high.latency.ttft_ms.p99 is");
}

Test(check, leaves_no_scenario_out_in_silence) {
    shell("mkdir d far; ln -s ../far d/link; printf '%%s' '" SMALL "' | tee d/a.ini chat.ini");
    assert_outcome(shell("fleetwatt check d --baseline b.json --update"), 0, "a link to a folder");
    assert_outcome(shell("fleetwatt check chat chat.ini --duration 1s --baseline b.json --update"),
                   2, "share one name");
    scratch_file("d/typo.ini", "[model]\nmodel = qwen3-8b\n[expect]\nrequests.rejected = 0\n");
    assert_outcome(shell("fleetwatt check d --baseline b.json"), 2, "typo.ini:1");
}

// Users commit baselines, so this text must stay readable. The trace's hash is its 64-bit FNV-1a.
#define STORED_BASELINE(schema)                                                                    \
    "{\"format\": \"fleetwatt-baseline\", \"schema\": " schema ", \"scenarios\": {\"defaults\": {" \
    "\"version\": \"0\", \"catalog\": \"0\", \"traces\": {\"default\": \"1f41b61b67653e1f\"}, "    \
    "\"files\": {}, \"settings\": {}, \"metrics\": {\"requests.rejected\": 0}}}}"

Test(check, reads_schema_1_and_refuses_a_later_one) {
    const char *check = "fleetwatt check --trace t.csv --format json --baseline b.json";
    scratch_file("t.csv", "arrival_s,input_tokens,output_tokens\n0,10,10\n");
    scratch_file("b.json", STORED_BASELINE("1"));
    const Outcome outcome = shell("%s", check);
    assert_outcome(outcome, 0, "requests.rejected is 0, against 0 before");
    cr_assert_null(strstr(outcome.err, "another trace"), "%s", outcome.err);
    scratch_file("b.json", STORED_BASELINE("2"));
    assert_outcome(shell("%s", check), 2, "b.json is in schema 2, from a later release");
    assert_outcome(shell("%s --update", check), 2, "upgrade fleetwatt");
    cr_assert_str_eq(scratch_read("b.json"), STORED_BASELINE("2"));
    scratch_file("b.json", STORED_BASELINE("null"));
    assert_outcome(shell("%s", check), 2, "schema is missing or damaged");
    assert_contains(shell("%s --update", check).err, "b.json is damaged");
    assert_outcome(shell("%s", check), 0, "passed");
}
