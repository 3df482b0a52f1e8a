// examples/measure.sh, against stand-ins for nvidia-smi, vllm and sudo. Each GPU's cap is a file.
#include "base/memory.h"
#include "tests/support/support.h"

#include <stdlib.h>

#define MEASURE "PATH=$PWD/bin:$PATH exec ./measure.sh meta-llama/Llama-3.1-8B-Instruct "
#define CARD " -- --gpu h100-sxm"
#define ONE_LOAD "--load 1,60,2000,3 "

// It refuses caps under 350 W, ignores 600 W without failing, and draws 10 W under its cap.
static const char nvidia_smi[] =
    "#!/bin/sh\n"
    "case \"$*\" in\n"
    "*-pl*) echo \"$2 $4\" >>caps_asked; [ $4 -ge 350 ] && [ ! -e broken ] || exit 4\n"
    "    [ $4 = 600 ] || echo $4 >cap$2 ;;\n"
    "*timestamp*) echo 'timestamp, index, power.draw [W]'\n"
    "    for gpu in $(echo $2 | tr , ' '); do watts=$(($(cat cap$gpu) - 10))\n"
    "    seq 0 119 | awk -v g=$gpu -v w=$watts \\\n"
    "        '{ printf \"2026/01/02 12:%02d:%02d.000, %d, %d W\\n\", $1 / 60, $1 % 60, g, w }'\n"
    "    done; echo $$ >logger; exec /bin/sleep 60 ;;\n"
    "*=index*) ls cap? | cut -c4 ;;\n"
    "*default_limit*) echo 700.00 ;;\n"
    "*min_limit*) echo 350.00 ;;\n"
    "*power.limit*) echo $(cat cap$2).00 ;;\n"
    "esac\n";

// It first runs the file `during`, if there is one.
static const char vllm[] =
    "#!/bin/sh\n"
    "until [ -s logger ]; do /bin/sleep 0.01; done; mv logger last_logger\n"
    "[ ! -e during ] || . ./during\n"
    "while [ $1 != --result-dir ]; do shift; done\n"
    "echo '{\"date\": \"20260102-120143\", \"model_id\": \"meta-llama/Llama-3.1-8B-Instruct\",\n"
    "\"request_rate\": \"inf\", \"max_concurrency\": 1, \"num_prompts\": 3, \"completed\": 3,\n"
    "\"duration\": 60.0, \"total_output_tokens\": 6000, \"output_throughput\": 100.0,\n"
    "\"input_lens\": [50, 60, 70], \"output_lens\": [2000, 2000, 2000]}' >\"$2/$4\"\n";

static void set_up_machine(void) {
    const char *script = keep(memory_checked(realpath("examples/measure.sh", NULL)));
    shell("mkdir bin && cp '%s' . && echo 650 >cap0 && echo 500 >cap1 && echo 500 >cap2", script);
    scratch_file("bin/nvidia-smi", nvidia_smi);
    scratch_file("bin/vllm", vllm);
    scratch_file("bin/sudo", "#!/bin/sh\nexec \"$@\"\n");
    scratch_file("bin/sleep", "#!/bin/sh\n");
    shell("chmod +x bin/*");
}

TestSuite(measure_script, .init = set_up_machine);

static void assert_left_as_found(void) {
    cr_assert_str_eq(shell("cat cap0 cap1 cap2").out, "650\n500\n500\n");
    cr_assert_neq(shell("kill -0 $(cat last_logger)").status, 0, "the logger still runs");
}

static const char *caps_and_watts(const char *table) {
    return shell("awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next } "
                 "{ printf \"%%d:%%.0f \", $at[\"power_cap\"], $at[\"power.gpu.mean_w\"] }' '%s'",
                 table)
        .out;
}

Test(measure_script, makes_a_table_at_each_cap_and_restores_each_gpus_own) {
    const Outcome outcome =
        shell(MEASURE ONE_LOAD "--gpus 0,1 --out 'my runs'" CARD " --tensor-parallel-size 2");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    cr_assert_str_eq(caps_and_watts("my runs/measured.csv"), "700:690 455:445 350:340 ");
    cr_assert_eq(shell("fleetwatt validate 'my runs/measured.csv'").status, 0);
    cr_assert_neq(shell("grep '^2 ' caps_asked").status, 0, "GPU 2 is another server's");
    assert_left_as_found();
}

Test(measure_script, stops_at_a_cap_that_is_refused_or_ignored) {
    static const char *const caps[] = {"300", "600"};
    for (size_t i = 0; i < COUNT_OF(caps); i++) {
        shell("rm -rf measured");
        const Outcome outcome = shell(MEASURE ONE_LOAD "--gpus 0 --caps 400,%s,450" CARD, caps[i]);
        cr_assert_eq(outcome.status, 2);
        assert_contains(outcome.err, "refused a cap");
        cr_assert_str_eq(caps_and_watts("measured/measured.csv"), "400:390 ");
        assert_left_as_found();
    }
}

Test(measure_script, restores_the_card_after_a_signal_or_a_failure) {
    static const struct {
        const char *during;
        int status;
    } ends[] = {{"kill -TERM $PPID; exec /bin/sleep 60", 143},
                {"kill -HUP $PPID; exec /bin/sleep 60", 129},
                {"exit 1", 2}};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        scratch_file("during", ends[i].during);
        cr_assert_eq(shell(MEASURE "--gpus 0 --caps 400" CARD).status, ends[i].status);
        assert_left_as_found();
    }
    cr_assert_str_eq(scratch_read("caps_asked"), "0 400\n0 650\n0 400\n0 650\n0 400\n0 650\n");
}

Test(measure_script, says_how_to_restore_a_card_that_it_cannot) {
    scratch_file("during", "touch broken");
    const Outcome outcome = shell(MEASURE ONE_LOAD "--gpus 0 --caps 400" CARD);
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "sudo nvidia-smi -i 0 -pl 650");
}

Test(measure_script, as_is_changes_nothing) {
    const Outcome outcome = shell(MEASURE ONE_LOAD ONE_LOAD "--gpus 1 --as-is" CARD);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    cr_assert_str_eq(caps_and_watts("measured/measured.csv"), "500:490 500:490 ");
    assert_contains(shell(MEASURE "--gpus 0,1 --as-is" CARD).err, "caps differ");
    assert_contains(shell(MEASURE CARD).err, "several GPUs");
    assert_contains(shell(MEASURE "--gpus 0").err, "name the card");
    cr_assert_null(scratch_read("caps_asked"));
}
