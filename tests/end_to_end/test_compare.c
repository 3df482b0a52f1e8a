#include "tests/support/support.h"

static const char *verdict(const json_t *report, const char *metric) {
    return json_string_value(
        json_at(json_at(json_at(report, "scenarios.1.change"), metric), "verdict"));
}

Test(compare, pairs_the_runs_of_each_seed) {
    scratch_file("a.ini", "[workload]\nnum_prompts = 40\n");
    scratch_file("b.ini", "[scenario]\nextends = a.ini\nseed = 9\n[site]\npue = 1.313\n");
    const json_t *report = shell_json("fleetwatt compare a.ini b.ini --seeds 2 --format json");
    double sum = 0;
    for (int seed = 1; seed <= 2; seed++)
        sum += number_at(shell_json("fleetwatt run a.ini --seed %d --format json", seed),
                         "energy.facility.j");
    assert_near(number_at(report, "scenarios.0.metrics.energy.facility.j"), sum / 2, 1e-12);
    assert_near(number_at(report, "scenarios.1.change.energy.facility.j.relative"), 0.01, 1e-9);
    cr_assert_str_eq(verdict(report, "energy.gpu.j"), "same");
    cr_assert_eq(json_object_size(json_at(report, "differing_settings")), 1);
    cr_assert_eq(number_at(report, "differing_settings.pue.1"), 1.313);
    assert_contains(json_string_value(json_at(report, "warnings.0")), "seed of its own");
}

Test(compare, tells_a_change_from_noise) {
    const char *command = "fleetwatt compare --num-prompts 40 --format json";
    const json_t *report = shell_json("%s --vary pue=1.31,1.3", command);
    cr_assert_str_eq(verdict(report, "energy.facility.j"), "better");
    report = shell_json("%s --vary clock=100%%,50%%", command);
    cr_assert_str_eq(verdict(report, "throughput.output_tokens_per_s"), "worse");
    cr_assert_str_eq(verdict(report, "clock.mean_mhz"), "lower");
    report = shell_json("%s --vary 'input_tokens=500,uniform(400 600)'", command);
    cr_assert_str_eq(verdict(report, "tokens.input"), "within noise");
    assert_contains(json_string_value(json_at(report, "warnings.0")),
                    "do not see the same requests");
    report = shell_json("%s --vary pue=1.31,1.3 --seeds 1", command);
    cr_assert_str_eq(verdict(report, "energy.facility.j"), "untested");
}

Test(compare, a_trace_runs_once_even_from_a_pipe) {
    const json_t *report = shell_json("printf 'arrival_s,input_tokens,output_tokens\\n0,9,9\\n' | "
                                      "fleetwatt compare --trace - --vary pue=1,2 --format json");
    cr_assert_eq(number_at(report, "seeds"), 1);
    cr_assert_str_eq(verdict(report, "energy.facility.j"), "worse");
    const Outcome alone = shell("fleetwatt compare chat");
    cr_assert_eq(alone.status, 2);
    assert_contains(alone.err, "nothing to compare with");
}

Test(compare, a_scheduled_load_changes_the_requests_and_a_scheduled_cap_does_not) {
    shell("for c in load=2 power_cap=300 clock=900; do printf '[schedule]\\n1s = %%s\\n' $c "
          ">${c%%=*}.ini; done");
    const char *command = "fleetwatt compare --num-prompts 10 --seeds 1 clock.ini";
    assert_contains(shell("%s load.ini", command).err, "differ in the scheduled load");
    const Outcome capped = shell("%s power_cap.ini", command);
    assert_contains(capped.out, "  1s power_cap=300W");
    cr_assert(capped.status == 0 && !strstr(capped.err, "same requests"), "%s", capped.err);
}

Test(compare, the_answer_says_if_a_side_turns_requests_away) {
    const char *compare = "fleetwatt compare --request-rate inf --num-prompts 20 --max-num-seqs 1 "
                          "--output-tokens 9 --input-tokens 900 --seeds 2 --vary queue_timeout";
    assert_contains(shell("%s=1h,1ms | tr '\\n' ' '", compare).out, "rejects 19 of 20 requests");
    cr_assert_null(strstr(shell("%s=1h,2h | tr '\\n' ' '", compare).out, "requests go"));
}
