// Every command, against a full disk, a closed pipe, and text that would drive a terminal.
#include "base/memory.h"
#include "tests/support/support.h"

// Retitles the window, turns the text red, and clears the screen by the one-byte code.
#define CODES "\033]0;x\007\033[31m\302\2332J"
#define JSON_CODES "\\u001b]0;x\\u0007\\u001b[31m\\u009b2J"

// Each reads files whose names, and whose text, hold the codes. The shell's $C is CODES.
static const char *const commands[] = {
    "run a$C.ini --price e$C.csv",
    "run --model \"m$C.json\" --vllm-config \"v$C.yaml\" --num-prompts 3",
    "sweep a$C.ini --vary gpu=h100-sxm,g$C.ini --vary title=a,$C",
    "compare a$C.ini b$C.ini --seeds 2",
    "check a$C.ini b$C.ini",
    "tune a$C.ini --vary gpu=h100-sxm,g$C.ini",
    "capacity a$C.ini --row-budget 12kW --seeds 1 --burst 0 --policies none",
    "validate d$C.csv",
    "meter p$C.csv",
    "trace stats t$C.csv",
    "learn u-curve --gpu g$C.ini",
};

static void write_inputs(void) {
    scratch_file("a" CODES ".ini", "[scenario]\ntitle = " CODES "\n[workload]\n"
                                   "trace = \"t" CODES ".csv\"\nslo_ttft = 1s\n[pool]\n"
                                   "gpu = \"g" CODES ".ini\"\n[expect]\ntokens.output = > 0\n");
    scratch_file("b" CODES ".ini",
                 "[scenario]\nextends = \"a" CODES ".ini\"\n[pool]\npower_cap = 300W\n");
    scratch_file("g" CODES ".ini", "[gpu]\nextends = h100-sxm\ntitle = " CODES "\n");
    scratch_file("t" CODES ".csv", "ts,in,out,tenant," CODES "\n0,100,10," CODES ",\n"
                                   "1,200,20,b,\n2,50,5,b,\n");
    scratch_file("d" CODES ".csv",
                 "gpu,num_prompts,energy.gpu.j,note\n\"g" CODES ".ini\",3,500," CODES "\n");
    scratch_file("p" CODES ".csv", "time," CODES "_watts,b_watts\n0,100,50\n1,200,50\n");
    scratch_file("e" CODES ".csv", "time," CODES " price per kWh\n00:00,0.3\n12:00,0.1\n");
    scratch_file("v" CODES ".yaml", "\"" JSON_CODES "\": 1\n");
    scratch_file("m" CODES ".json",
                 "{\"model_type\": \"" JSON_CODES "\", \"num_hidden_layers\": 4, \"hidden_size\": "
                 "256, \"num_attention_heads\": 8, \"intermediate_size\": 1024, \"vocab_size\": "
                 "1000, \"max_position_embeddings\": 4096}");
}

static Outcome run_command(const char *command, const char *more) {
    return shell("set -f; C='%s'; fleetwatt %s %s", CODES, command, more);
}

static void expect_harmless(const char *command, const char *text) {
    cr_expect(text && !strpbrk(text, "\033\007") && !strstr(text, "\302\233"),
              "a control code comes through %s", command);
}

static bool shows_codes(const Outcome *outcome) {
    return strstr(outcome->out, "x1b") || strstr(outcome->err, "x1b");
}

Test(hardening, no_result_passes_on_an_escape_code) {
    static const char *const formats[] = {"--format text", "--format json", "--format csv",
                                          "--format markdown"};
    write_inputs();
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        bool is_shown = false;
        for (size_t format = 0; format < COUNT_OF(formats); format++) {
            const Outcome outcome = run_command(commands[i], formats[format]);
            cr_expect(outcome.status <= 1, "%s: %s", commands[i], outcome.err);
            expect_harmless(commands[i], outcome.out);
            expect_harmless(commands[i], outcome.err);
            is_shown |= shows_codes(&outcome);
        }
        cr_expect(is_shown, "the codes never reach the output of %s", commands[i]);
    }
}

Test(hardening, no_written_file_passes_on_an_escape_code) {
    static const char *const cases[][2] = {
        {"run a$C.ini --html", "page.html"},
        {"run a$C.ini --requests-csv", "requests.csv"},
        {"trace convert t$C.csv --output", "trace.csv"},
        {"trace convert t$C.csv --format json --output", "trace.json"},
        {"check a$C.ini --junit", "junit.xml"},
        {"check a$C.ini --markdown", "check.md"},
        {"check a$C.ini --update --baseline", "baseline.json"},
        {"sweep a$C.ini --vary gpu=g$C.ini --resume", "shard.jsonl"},
    };
    write_inputs();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = run_command(cases[i][0], cases[i][1]);
        cr_expect_eq(outcome.status, 0, "%s: %s", cases[i][0], outcome.err);
        expect_harmless(cases[i][0], scratch_read(cases[i][1]));
    }
}

Test(hardening, no_error_passes_on_an_escape_code) {
    static const char *const cases[] = {"$C",
                                        "run --$C",
                                        "run $C",
                                        "run --power-cap $C",
                                        "run --at $C",
                                        "list $C",
                                        "learn $C",
                                        "run bad",
                                        "run --trace bad",
                                        "run --gpu bad",
                                        "run --vllm-config bad$C",
                                        "validate bad$C",
                                        "calibrate bad$C --out card.ini",
                                        "sweep --merge bad$C",
                                        "meter bad$C",
                                        "run --price bad$C",
                                        "sweep --vary $C=1",
                                        "check chat --baseline bad$C",
                                        "run --num-prompts 1 --html missing$C/page.html"};
    scratch_file("bad", "[gpu]\n" CODES " = " CODES "\n[" CODES "]\n");
    scratch_file("bad" CODES, CODES ",in,out\n" CODES ",1,1\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = run_command(cases[i], "");
        cr_expect_eq(outcome.status, 2, "%s: %s", cases[i], outcome.err);
        expect_harmless(cases[i], outcome.out);
        expect_harmless(cases[i], outcome.err);
    }
}

Test(hardening, a_full_disk_or_a_closed_pipe_fails_every_command) {
    static const char *const others[] = {"list settings", "trace generate", "--help",
                                         "sweep --num-prompts 3 --vary seed=1,2 --shard 1/2"};
    write_inputs();
    for (size_t i = 0; i < COUNT_OF(commands) + COUNT_OF(others); i++) {
        const char *command = i < COUNT_OF(commands) ? commands[i] : others[i - COUNT_OF(commands)];
        const Outcome full = run_command(command, ">/dev/full");
        cr_expect(full.status == 2 && strstr(full.err, "No space"), "%s: %s", command, full.err);
        // The pipe's only reader is closed before the command starts.
        const Outcome closed = shell("set -f; C='%s'; rm -f pipe; mkfifo pipe; "
                                     "exec 3<>pipe 4>pipe 3<&-; fleetwatt %s >&4",
                                     CODES, command);
        cr_expect_eq(closed.status, 2, "%s: %s", command, closed.err);
    }
}

// A limit on a file's size fails a write part of the way through, as a full disk does.
Test(hardening, a_failed_write_leaves_the_old_file_and_no_other) {
    static const char *const cases[] = {"run --html",
                                        "run --requests-csv",
                                        "run --timeline-csv",
                                        "trace generate --output",
                                        "sweep --vary seed=1,2 --html",
                                        "check chat --duration 10s --update --baseline"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_file("old", "<fleetwatt-baseline>");
        const Outcome outcome = shell("ulimit -f 1; fleetwatt %s old >/dev/null", cases[i]);
        cr_expect(outcome.status == 2 && strstr(outcome.err, "cannot write"), "%s: %s", cases[i],
                  outcome.err);
        cr_expect_str_eq(shell("ls; cat old").out, "old\n<fleetwatt-baseline>", "%s", cases[i]);
    }
    const Outcome spooled =
        shell("fleetwatt trace generate | (ulimit -f 1; TMPDIR=. fleetwatt run --trace -)");
    cr_expect_eq(spooled.status, 2);
    assert_contains(spooled.err, "cannot write a temporary file");
}

Test(hardening, what_could_never_end_is_refused_with_the_reason) {
    static const char *const cases[][2] = {
        {"run self.ini", "extends itself"},
        {"run ./one.ini", "extends itself"},
        {"run --gpu card.ini", "in a circle"},
        {"run /dev/zero", "larger than"},
        {"run --trace /dev/zero", "not text"},
        {"run --duration 501d", "out of range"},
        {"run --at '501d load=2'", "out of range"},
        {"run --trace late.csv", "500 days"},
        {"run --trace slow.csv --speedup 0.5", "500 days"},
        {"run --trace slow.csv --loops 3", "500 days"},
        {"run --turns 3 --think-time 300d", "500 days"},
        {"run --request-rate 1e-7 --cycle-amplitude 1 --cycle-period 1min", "500 days"},
        {"run --num-prompts 1e12", "--num-prompts: at this rate they take 2,314,815 d"},
        {"trace stats --num-prompts 1e12", "at most 500 days"},
        {"run --price fine.csv --grid-repeat true --duration 500d", "more than a row a second"},
        {"run --replicas 1e6 --sensor-interval 1s", "at most 20,000 replicas"},
        {"run two.ini --replicas 600000", "together have more than 1,000,000"},
        {"run --num-prompts 1 --duration 500d --peak-window 1ms --timeline-csv timeline.csv",
         "more than 100,000,000 rows"},
        {"run --trace slow.csv --trace-columns 'input=in, =out'", "write it like arrival=ts"},
        {"run --trace slow.csv --trace-columns '=out'", "write it like arrival=ts"},
    };
    scratch_file("self.ini", "[scenario]\nextends = self.ini\n");
    scratch_file("one.ini", "[scenario]\nextends = other.ini\n");
    scratch_file("other.ini", "[scenario]\nextends = ././one.ini\n");
    scratch_file("card.ini", "[gpu]\nextends = card.ini\n");
    scratch_file("fine.csv", "time,price\n0,0.1\n0.001,0.2\n");
    scratch_file("two.ini", "[pool a]\n[pool b]\n");
    scratch_file("late.csv", "arrival_s,input_tokens,output_tokens\n0,1,1\n5e7,1,1\n");
    scratch_file("slow.csv", "arrival_s,input_tokens,output_tokens\n0,1,1\n4e7,1,1\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Outcome outcome = shell("ulimit -t 5; fleetwatt %s", cases[i][0]);
        cr_expect(outcome.status == 2 && strstr(outcome.err, cases[i][1]), "%s: exit %d: %s",
                  cases[i][0], outcome.status, outcome.err);
    }
}
