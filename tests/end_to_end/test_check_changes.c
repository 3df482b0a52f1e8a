// Changes that `check` must stop until they are accepted, each beside one that it must let pass.
#include "base/memory.h"
#include "tests/support/support.h"

#include <stdlib.h>

#define SERVICE                                                                                    \
    "[workload]\nrequest_rate = 10\nduration = 10s\nslo_ttft = 1s\n[pool]\nreplicas = 4\n"
#define BOUNDED SERVICE "[expect]\nenergy.gpu.j_per_token = < 1000\nslo.attainment = 0.5 .. 1\n"
#define GROW "sed -i 's/replicas = 4/replicas = 16/' "

// A shell command that is run in a copy of the scenarios, and what the check must then say.
typedef struct {
    const char *edit;
    int status;
    const char *words;
} Edit;

static void assert_verdict(const Edit *edit, const char *reference) {
    const Outcome outcome =
        shell("fleetwatt check new %s --seeds 3 --format json --junit r.xml 2>&1", reference);
    cr_assert_eq(outcome.status, edit->status, "%s, %s:\n%s", edit->edit, reference, outcome.out);
    assert_contains(outcome.out, edit->words);
    const bool junit_passes = strstr(scratch_read("r.xml"), "<failure") == NULL &&
                              strstr(scratch_read("r.xml"), "<error") == NULL;
    cr_assert_eq(junit_passes, edit->status == 0, "%s", edit->edit);
    cr_assert_eq(strstr(outcome.out, "\n  \"passed\": true") != NULL, edit->status == 0);
}

// Tries each edit of old/ against that folder and against its baseline, and then accepts it.
static void try_edits(const Edit *edits, size_t count) {
    const Outcome first = shell("fleetwatt check old --baseline first.json --seeds 3 --update");
    cr_assert_eq(first.status, 0, "%s%s", first.out, first.err);
    for (const Edit *edit = edits; edit < edits + count; edit++) {
        cr_assert_eq(
            shell("rm -rf new; cp -r old new; cp first.json b.json; cd new; %s", edit->edit).status,
            0, "%s", edit->edit);
        assert_verdict(edit, "--against old");
        assert_verdict(edit, "--baseline b.json");
        if (!edit->status)
            continue;
        const Outcome accepted = shell("c='fleetwatt check new --seeds 1'; "
                                       "$c --against old --accept '*' && "
                                       "$c --baseline b.json --update && $c --baseline b.json");
        cr_assert_eq(accepted.status, 0, "%s:\n%s%s", edit->edit, accepted.out, accepted.err);
    }
}

#define TRY(...)                                                                                   \
    try_edits((const Edit[]){__VA_ARGS__}, sizeof((const Edit[]){__VA_ARGS__}) / sizeof(Edit))

static void old_file(const char *name, const char *content) {
    shell("mkdir -p old/sub");
    scratch_file(keep(text_format("old/%s", name)), content);
}

// Eight H100s and their host draw less than 3 kW when idle, and from that to 9 kW when busy.
Test(check_changes, the_site_is_guarded) {
    old_file("row.ini", "[scenario]\nextends = chat\n[workload]\nduration = 10s\n[pool]\n"
                        "replicas = 8\n[site]\nrow_budget = 9kW\nbreaker_trip_time = 10s\n"
                        "row_cooling = 12kW\nprice = 0.1\ncarbon_intensity = 300\n");
    TRY({"sed -i s/9kW/3kW/ row.ini", 1, "row.trips is"}, {"sed -i s/9kW/8.9kW/ row.ini", 0, ""},
        {"sed -i s/9kW/12kW/ row.ini", 0, ""},
        {"sed -i 's/9kW/3kW\\nbreaker_rating = 9kW/' row.ini", 1, "row.over_budget_s is"},
        {"sed -i '/row_budget/d; /breaker/d' row.ini", 1, "row.trips is null"},
        {"sed -i s/12kW/1kW/ row.ini", 1, "heat.over_cooling_s is"},
        {"sed -i 's/= 0.1/= 0.2/' row.ini", 1, "cost.per_million_tokens is"},
        {"sed -i 's/= 300/= 400/' row.ini", 1, "carbon.g_per_million_tokens is"});
}

Test(check_changes, a_new_budget_may_not_bring_trips) {
    old_file("a.ini", SERVICE "[site]\n");
    TRY({"printf 'row_budget = 1.5kW\\nbreaker_trip_time = 10s\\n' >>a.ini", 1, "row.trips is"},
        {"echo 'row_budget = 9kW' >>a.ini", 0, ""});
}

// The small tenant sends under 1% of the requests, so the whole run's figures hardly move.
Test(check_changes, a_change_that_moves_no_figure_may_still_break_the_service) {
    old_file("a.ini", SERVICE "max_num_batched_tokens = 8192\n");
    TRY({"echo 'max_num_seqs = 9000' >>a.ini", 1, "the engine would refuse to start"},
        {"echo 'max_num_seqs = 8000' >>a.ini", 0, ""},
        {"printf '[schedule]\n1h = replicas=1\n' >>a.ini", 1, "the run ends before it"},
        {"printf '[schedule]\n5s = power_cap=700W\n' >>a.ini", 0, ""});
}

// One seed in ten passes the budget by a watt.
Test(check_changes, noise_may_add_a_trifle_to_nothing) {
    scratch_file("a.ini", SERVICE "[site]\nrow_budget = 9kW\n");
    cr_assert_eq(shell("fleetwatt check a.ini --baseline b.json --update").status, 0);
    const json_t *points =
        json_at(shell_json("fleetwatt sweep a.ini --vary seed=1:10 --format json"), "points");
    double peak_w = 0;
    for (size_t i = 0; i < json_array_size(points); i++)
        peak_w = fmax(peak_w, number_at(json_array_get(points, i), "metrics.row.peak_1s_w"));
    const char *check = "fleetwatt check a.ini --baseline b.json --row-budget";
    const Outcome grazed = shell("%s %g", check, peak_w - 1);
    cr_assert_eq(grazed.status, 0, "%s", grazed.out);
    assert_contains(grazed.out, "noise");
    cr_assert_eq(shell("%s %g", check, 0.9 * peak_w).status, 1);
}

Test(check_changes, a_small_tenant_is_guarded_beside_a_large_one) {
    old_file("a.ini", "[workload]\ninput_tokens = 64\noutput_tokens = 16\n"
                      "[workload large]\nrequest_rate = 200\nnum_prompts = 1000\nslo_ttft = 5s\n"
                      "[workload small]\nrequest_rate = 1000\nnum_prompts = 4\nslo_ttft = 150ms\n"
                      "output_tokens = 64\n[pool large]\nreplicas = 8\n[pool small]\n");
    TRY({"echo 'max_num_seqs = 1' >>a.ini", 1, "workload.small.slo.attainment is 25"},
        {"echo 'max_num_seqs = 64' >>a.ini", 0, ""},
        {"echo 'replicas = 2' >>a.ini", 1, "pool.small.energy.gpu.j_per_token is"},
        {"sed -i s/small/little/ a.ini", 0, ""},
        {"sed -i s/small/little/ a.ini; echo 'max_num_seqs = 1' >>a.ini", 1,
         "workload.little.slo.attainment is 25"},
        {"sed -i '/workload small/,/= 64/d; /pool small/d' a.ini", 1, "workload 'small' is gone"},
        {"sed -i s/150ms/9s/ a.ini", 1, "small.slo_ttft went from 0.15s to 9s"});
}

Test(check_changes, a_scenario_that_another_extends_is_checked) {
    old_file("prod.ini", SERVICE);
    old_file("canary.ini", "[scenario]\nextends = prod.ini\n[pool]\nreplicas = 1\n");
    old_file("part.ini", "[pool]\ngpu = no-such-card\n");
    old_file("whole.ini", "[scenario]\nextends = part.ini\n" SERVICE "gpu = h100-sxm\n");
    TRY({GROW "prod.ini", 1, "replicas from 4 to 16"},
        {"echo '; a comment' >>prod.ini", 0, "skipped"});
}

Test(check_changes, a_scenario_cannot_slip_away) {
    old_file("prod.ini", BOUNDED);
    old_file("sub/other.ini", BOUNDED "[site]\npue = 1.5\n");
    TRY({"mv prod.ini live.ini; " GROW "live.ini", 1, "replicas from 4 to 16"},
        {"mv prod.ini live.ini", 0, "seems to have been renamed"},
        {"mv prod.ini sub; " GROW "sub/prod.ini", 1, "replicas from 4 to 16"},
        {"rm prod.ini", 1, "removed"}, {"mv prod.ini .prod.ini", 1, "removed"},
        {"printf '[gpu]\\nextends = l4\\n' >prod.ini", 1, "is now a card"},
        {"mv sub .sub; ln -s .sub sub", 1, "removed"},
        {"ln -sf sub/other.ini link; mv link prod.ini", 1, ""},
        {"cp prod.ini more.ini; " GROW "more.ini", 0, "\"added\": true"});
}

Test(check_changes, files_that_are_named_one_by_one_are_matched_too) {
    old_file("a.ini", BOUNDED);
    old_file("b.ini", BOUNDED "[site]\npue = 1.5\n");
    old_file("c.ini", BOUNDED "[site]\npue = 1.6\n");
    old_file("sub/a.ini", BOUNDED "[site]\npue = 2\n");
    shell("cp -r old new; fleetwatt check new --baseline b.json --update");
    static const char *const references[] = {"--against old", "--baseline b.json"};
    for (size_t i = 0; i < COUNT_OF(references); i++) {
        const char *check = keep(text_format(
            "rm -rf new; cp -r old new; c() { fleetwatt check \"$@\" %s; }", references[i]));
        cr_assert_eq(shell("%s; c new/a.ini && c new/sub/a.ini && c new/[ab].ini", check).status,
                     0);
        cr_assert_eq(shell("%s; rm new/c.ini; c new/a.ini", check).status, 0);
        cr_assert_eq(shell("%s; rm new/c.ini; c new/*.ini", check).status, 1);
        cr_assert_eq(
            shell("%s; mv new/c.ini new/d.ini; " GROW "new/d.ini; c new/d.ini", check).status, 1);
    }
}

Test(check_changes, a_change_cannot_loosen_its_own_rules) {
    old_file("a.ini", BOUNDED);
#define TOLERATE(line) "printf '[tolerance]\\n%s\\n' '" line "' >>a.ini"
    TRY({GROW "a.ini; " TOLERATE("default = 1000%"), 1, "; the limit is +2%"},
        {TOLERATE("default = 1000%"), 1, "went from +2% to +1000%"},
        {TOLERATE("default = off"), 1, "went from +2% to off"},
        {TOLERATE("latency.ttft_ms.p99 = 10s"), 1, "tolerance of latency.ttft_ms.p99"},
        {TOLERATE("latency.ttft_ms.p99 = 0.01ms"), 0, ""}, {TOLERATE("default = 1%"), 0, ""},
        {TOLERATE("energy.gpu.j = 50%"), 0, ""}, {"sed -i /j_per_token/d a.ini", 1, "is gone"},
        {"sed -i 's/< 1000/off/' a.ini", 1, "is gone"},
        {"sed -i 's/< 1000/< 2000/' a.ini", 1, "is loosened to"},
        {"sed -i 's/< 1000/<= 1000/' a.ini", 1, "is loosened to"},
        {"sed -i 's/0.5 \\.\\./0.4 ../' a.ini", 1, "is loosened to"},
        {"sed -i 's/< 1000/< 900/; s/0.5 \\.\\./60% ../' a.ini", 0, ""});
}

Test(check_changes, inherited_bounds_cannot_be_shed) {
    old_file("base.ini", BOUNDED);
    old_file("a.ini", "[scenario]\nextends = base.ini\n[expect]\n");
    TRY({"echo 'slo.attainment = off' >>a.ini", 1, "is gone"},
        {"echo 'pool.x.energy.gpu.j = > 0' >>base.ini; echo 'pool.x.energy.gpu.j = off' >>a.ini", 1,
         "is gone"},
        {"echo 'slo.attainment = >= 0.6' >>a.ini", 1, "is loosened"},
        {"echo 'slo.attainment = 0.6 .. 1' >>a.ini", 0, ""});
}

Test(check_changes, a_change_cannot_ease_its_own_conditions) {
    old_file("a.ini",
             SERVICE "[schedule]\n5s = load=2\n[tolerance]\ndefault = 1000%\n[scenario]\n");
#define ADD(line) "sed -i 's/^slo_ttft/" line "\\n&/' a.ini"
    TRY({"sed -i 's/= 1s/= 5s/' a.ini", 1, "slo_ttft went from 1s to 5s"},
        {"sed -i 's/= 1s/= 0.9s/' a.ini", 0, ""},
        {"sed -i 's/rate = 10/rate = 9/' a.ini", 1, "request_rate went from 10 to 9"},
        {"sed -i 's/rate = 10/rate = 11/' a.ini", 0, ""},
        {"sed -i 's/= 10s/= 8s/' a.ini", 1, "duration went"},
        {"sed -i 's/= 10s/= 12s/' a.ini", 0, ""}, {ADD("num_prompts = 20"), 1, "num_prompts went"},
        {ADD("input_tokens = 10"), 1, "input_tokens went"}, {ADD("preset = chat"), 0, ""},
        {"echo 'warmup = 2s' >>a.ini", 1, "warmup went"}, {"echo 'seed = 9' >>a.ini", 0, ""},
        {"printf '[site]\\npeak_window = 5s\\n' >>a.ini", 1, "peak_window went"},
        {"sed -i s/load=2/load=1/ a.ini", 1, "is gone from the schedule"},
        {"sed -i 's/^replicas/max_model_len = 256\\n&/' a.ini", 1, "requests.clipped is"});
}

Test(check_changes, a_server_key_is_judged_or_named_unless_it_cannot_affect_serving) {
    old_file("a.ini", SERVICE "vllm_config = serve.yaml\n");
    old_file("serve.yaml", "max-num-seqs: 128\nport: 8000\nmax-loras: 2\n");
    TRY({"echo 'enforce-eager: true' >>serve.yaml", 1, "enforce_eager from"},
        {"echo 'enforce-eager: false' >>serve.yaml", 0, ""},
        {"echo 'enable-lora: true' >>serve.yaml", 2, "cannot judge --enable-lora (added)"},
        {"echo 'enable-lora: false' >>serve.yaml", 0, ""},
        {"echo 'a-key-of-next-year: 3' >>serve.yaml", 2, "cannot judge --a-key-of-next-year 3"},
        {"sed -i 's/loras: 2/loras: 8/' serve.yaml", 2, "--max-loras 8 (added) and --max-loras 2"},
        {"sed -i /loras/d serve.yaml", 2, "--max-loras 2 (removed)"},
        {"sed -i s/max-loras/max_loras/ serve.yaml; sort -o serve.yaml serve.yaml", 0, ""},
        {"sed -i s/8000/8001/ serve.yaml; echo 'uvicorn-log-level: debug' >>serve.yaml", 0,
         "Files changed: serve.yaml"});
}

Test(check_changes, an_unknown_release_cannot_be_judged) {
    old_file("a.ini", SERVICE "engine_version = 0.15.1\n");
    old_file("b.ini", SERVICE "[pool x]\n[pool y]\nengine_version = 7.0\n");
    TRY({"sed -i s/0.15.1/v0.15.2/ a.ini", 0, ""},
        {"sed -i s/0.15.1/7.0/ a.ini", 2, "cannot judge engine_version 7.0 (added)"},
        {"sed -i s/7.0/7.1/ b.ini", 2, "engine_version 7.1 (added) and engine_version 7.0"});
}

Test(check_changes, a_server_key_is_followed_in_each_pool) {
    old_file("a.ini", SERVICE "[pool x]\nvllm_config = x.yaml\n[pool y]\nvllm_config = y.yaml\n");
    old_file("x.yaml", "max-num-seqs: 128\nenable-lora: true\n");
    old_file("y.yaml", "max-num-seqs: 128\n");
    TRY({"cp x.yaml y.yaml", 2, "cannot judge --enable-lora (added)"},
        {"sed -i 's/pool y/pool z/' a.ini", 0, ""});
}

Test(check_changes, a_kinder_card_cannot_pay_for_a_worse_setting) {
    old_file("a.ini", SERVICE "gpu = card.ini\n");
    old_file("card.ini", "[gpu]\nextends = h100-sxm\nnode_fixed_power = 1kW\n");
    TRY({"sed -i s/1kW/0.1kW/ card.ini; printf '[site]\\npue = 1.35\\n' >>a.ini", 1,
         "card.ini was edited along with"},
        {"sed -i s/1kW/0.1kW/ card.ini", 0, "another version of card.ini"},
        {"echo '; a comment' >>card.ini; printf '[site]\\npue = 1.2\\n' >>a.ini", 0, ""});
}

Test(check_changes, a_trace_counts_by_its_contents) {
    old_file("a.ini", "[workload]\ntrace = t.csv\n[tolerance]\ndefault = 1000%\n");
    old_file("t.csv", "arrival_s,input_tokens,output_tokens\n0,10,10\n1,9000,20\n");
    TRY({"sed -i s/9000/90/ t.csv", 1, "has another trace"},
        {"gzip t.csv; sed -i s/t.csv/t.csv.gz/ a.ini", 0, ""});
}

Test(check_changes, accepting_covers_one_scenario_and_no_bound) {
    old_file("a.ini", BOUNDED);
    old_file("b.ini", BOUNDED);
    const char *check = "fleetwatt check new --against old --seeds 2";
    const Outcome both = shell("cp -r old new; " GROW "new/*; %s", check);
    assert_contains(both.out, "--accept a --accept b");
    cr_assert_eq(shell("%s --accept a", check).status, 1);
    cr_assert_eq(shell("%s --accept a --accept b", check).status, 0);
    assert_contains(shell("%s --accept c", check).err, "--accept: unknown scenario");
    cr_assert_eq(shell("sed -i 's/< 1000/< 0.001/' new/a.ini; %s --accept '*'", check).status, 1);
    assert_contains(shell("fleetwatt check new --accept a").err, "no effect");
}

// A cap that seldom binds shifts which requests share a step, and so single tails either way.
Test(check_changes, noise_passes_and_a_small_true_change_fails) {
    scratch_file("old.ini", "[scenario]\nextends = chat\n[workload]\nduration = 1min\n[pool]\ngpu "
                            "= card.ini\npower_cap = 700W\n");
    shell("cp '%s' .", (const char *)keep(realpath("tests/released/card.ini", NULL)));
    shell("sed s/700W/680W/ old.ini >near.ini; (cat old.ini; printf '[site]\\npue = 1.34\\n') "
          ">worse.ini");
    for (int seed = 1; seed < 100; seed += 10) {
        const Outcome near = shell("fleetwatt check near.ini --against old.ini --seed %d", seed);
        cr_assert_eq(near.status, 0, "%s", near.out);
    }
    cr_assert_eq(shell("fleetwatt check worse.ini --against old.ini").status, 1);
}

static int status_with_tails(const double factors[10]) {
    json_t *root = (json_t *)shell_json("cat b.json");
    json_t *seeds = (json_t *)json_at(root, "scenarios.a.seeds");
    json_t *tails = json_object_get(seeds, "latency.ttft_ms.p99");
    for (size_t i = 0; i < 10; i++)
        json_array_set_new(tails, i,
                           json_real(json_number_value(json_array_get(tails, i)) / factors[i]));
    cr_assert_eq(json_dump_file(root, scratch_path("edited.json"), 0), 0);
    return shell("fleetwatt check a.ini --baseline edited.json --pue 1.29").status;
}

// Each list is how much worse the tail has become on each seed. The requests are evenly spaced and
// nearly alike, so the seeds' tails are too.
Test(check_changes, a_tail_fails_if_it_is_worse_on_the_whole_and_beyond_noise) {
    scratch_file("a.ini", "[workload]\nnum_prompts = 10\nburstiness = inf\nrequest_rate = "
                          "1\ninput_tokens = 500\noutput_tokens = uniform(2 9)\n");
    shell("fleetwatt check a.ini --baseline b.json --update");
    cr_assert_eq(status_with_tails((double[]){1.1, 1, 1, 1, 1, 1, 1, 1, 1, 1}), 0);
    cr_assert_eq(status_with_tails((double[]){1.4, .9, 1.3, .9, 1.2, .9, 1.3, .9, 1.2, .9}), 0);
    cr_assert_eq(
        status_with_tails((double[]){1, 1.05, 1.05, 1.05, 1.05, 1.05, 1.05, 1.05, 1.05, 1.05}), 1);
    cr_assert_eq(status_with_tails((double[]){1, 1, 1, 1, 1, 1, 1, 99, 99, 99}), 1);
    // Of ten requests, the slowest may have bad luck on one seed. Of a hundred, that is a fault.
    const double one_bad_seed[] = {99, 1.3, 1.3, 1.3, 1.3, 1.3, 1.3, .9, .9, .9};
    cr_assert_eq(status_with_tails(one_bad_seed), 0);
    shell(
        "sed -i 's/num_prompts = 10/&0/' a.ini; fleetwatt check a.ini --baseline b.json --update");
    cr_assert_eq(status_with_tails(one_bad_seed), 1);
}

static const char *names_in_baseline(void) {
    json_t *records = (json_t *)json_at(shell_json("cat b.json"), "scenarios");
    const char *name = NULL;
    const json_t *record = NULL;
    Text names = {0};
    json_object_foreach(records, name, record) {
        text_add(&names, "%s ", name);
    }
    return keep(text_take(&names));
}

Test(check_changes, an_update_keeps_the_records_of_other_scenarios) {
    old_file("a.ini", SERVICE);
    old_file("b.ini", SERVICE);
    old_file("sub/a.ini", SERVICE "[site]\npue = 2\n");
    static const char *const steps[][2] = {
        {"u old/a.ini", "a "},
        {"u old/b.ini", "a b "},
        {"u old", "a b sub/a "},
        {GROW "old/*.ini old/sub/*; u old/sub/a.ini", "a b sub/a "},
        {"u old/sub", "a b sub/a "},
        {"mkdir far; cp old/a.ini far; cp old/a.ini far/z.ini; u far/a.ini", "a b sub/a far/a "},
        {"rm far/a.ini; u far/z.ini; u chat --duration 1s", "a b sub/a far/a z chat "},
        {"fleetwatt check old/sub/a.ini --baseline b.json && ! fleetwatt check old/a.ini "
         "--baseline b.json",
         "a b sub/a far/a z chat "},
        {"mv old/b.ini old/c.ini; rm old/sub/a.ini; u old", "a far/a z chat c "},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const Outcome outcome =
            shell("u() { fleetwatt check \"$@\" --baseline b.json --update --seeds 1; }; %s",
                  steps[i][0]);
        cr_assert_eq(outcome.status, 0, "%s: %s%s", steps[i][0], outcome.out, outcome.err);
        cr_assert_str_eq(names_in_baseline(), steps[i][1], "%s: %s", steps[i][0],
                         names_in_baseline());
    }
}

// Each edit makes the baseline look like another build's, and the second moves its figures too.
Test(check_changes, an_upgrade_is_told_from_a_regression) {
    static const char *const upgrades[][2] = {
        {"s/\"physics\": /&9/", "another revision of the physics"},
        {"s/\"version\": \"/&9/", "another version of fleetwatt"},
        {"s/\"catalog\": \"/&x/; /\"resolved/,/}/s/\"gpu\": \"/&x/", "other values for h100-sxm"},
        {"s/\"catalog\": \"/&x/; /\"resolved/,/}/s/\"engine\": \"/&x/", "other values for vllm"},
    };
    const char *moved = "s/\"latency.ttft_ms.p50\": [0-9][0-9.]*/\"latency.ttft_ms.p50\": 1/; "
                        "/\"seeds\"/s/seeds/x/";
    const char *check = "fleetwatt check a.ini --baseline edited.json";
    scratch_file("a.ini", SERVICE);
    shell("fleetwatt check a.ini --baseline b.json --update");
    for (size_t i = 0; i < COUNT_OF(upgrades); i++) {
        cr_assert_eq(shell("sed '%s' b.json >edited.json; %s", upgrades[i][0], check).status, 0);
        assert_contains(shell("%s --pue 1.31", check).err, "the scenario has changed too");
        const Outcome outcome = shell("sed -i '%s' edited.json; %s", moved, check);
        cr_assert_eq(outcome.status, 2);
        assert_contains(outcome.err, upgrades[i][1]);
        assert_contains(outcome.err, "the scenario is unchanged");
    }
    const Outcome defaults =
        shell("sed 's/\"max_num_seqs\": /&1/; %s' b.json >edited.json; %s", moved, check);
    assert_contains(defaults.err, "another default for max_num_seqs");
    // A catalog that differs only in what this scenario does not use excuses nothing.
    cr_assert_eq(shell("sed 's/\"catalog\": \"/&x/' b.json >edited.json; %s --pue 2", check).status,
                 1);
}
