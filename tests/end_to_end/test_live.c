#include "tests/end_to_end/tmux.h"

#include <signal.h>
#include <stdlib.h>

#define FASTER "+ + +"
#define LIVE "fleetwatt run u-curve --live"
// Leaves its process id in `pid`, and no core file.
#define LIVE_WITH_PID "sh -c 'ulimit -c 0; echo $$ >pid; exec " LIVE "'"

TestSuite(live, .fini = tmux_stop);

static void assert_same_files(const char *first, const char *second) {
    const char *content = scratch_read(first);
    cr_assert(content && strlen(content) > 100, "%s is empty", first);
    cr_assert_str_eq(content, scratch_read(second), "%s and %s differ", first, second);
}

static void walk_down_the_u(int width, int height) {
    tmux_start(width, height, LIVE);
    const char *const parts[] = {"least",   "now",       "floor", "context", "host",
                                 "cooling", "nameplate", "TTFT",  "TPOT",    "W/GPU"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        tmux_await(parts[i]);
    tmux_press(FASTER);
    tmux_await_number(" W per GPU", 500, 700);
    tmux_press("c c c c Left Left Left");
    tmux_await("cap 350 W");
    tmux_await_number(" W per GPU", 300, 350);
    tmux_await("capped");
    tmux_press("c c c c");
    tmux_await("The cap cannot go lower than 200 W.");
    tmux_await_number(" W per GPU", 150, 230); // long prompts pass it even at the lowest clock
    tmux_press("q");
    tmux_await("status=0");
    assert_contains(tmux("capture-pane -p -S -"), "power_cap=200W");
}

Test(live, lowering_the_cap_lowers_the_watts_at_80_by_24) {
    walk_down_the_u(80, 24);
}

Test(live, lowering_the_cap_lowers_the_watts_at_160_by_50) {
    walk_down_the_u(160, 50);
}

static void watch_untouched(int width, int height, const char *flags) {
    char *command = text_format("fleetwatt run %s --format json --live >live.json", flags);
    tmux_start(width, height, command);
    free(command);
    tmux_await("J/token");
    tmux_press(FASTER);
    tmux_await("FINISHED");
    tmux_press("c");
    tmux_await("nothing can change");
    tmux_press("q");
    tmux_await("status=0");
    cr_assert_eq(shell("fleetwatt run %s --format json >plain.json", flags).status, 0);
    assert_same_files("live.json", "plain.json");
}

Test(live, an_untouched_run_equals_a_plain_one_at_80_by_24) {
    watch_untouched(80, 24, "--num-prompts 300 --power-cap 400W --at '20s load=2'");
}

Test(live, a_script_acts_and_prints_once_the_view_has_closed) {
    scratch_file("p.lua",
                 "print('loaded')\nfunction govern() return { cap_w = math.random(250, 400) } end");
    watch_untouched(80, 24, "--num-prompts 300 --policy-script p.lua 2>>printed");
    cr_assert_str_eq(shell("grep -c loaded printed").out, "2\n"); // once for each of the two runs
}

Test(live, a_failing_script_closes_the_view_with_its_message) {
    scratch_file("p.lua", "function route(request)\nif request.number == 3 then print('last ' .. "
                          "'words') error('oops') end end");
    tmux_start(120, 24, LIVE " --policy-script p.lua");
    const char *screen = tmux_await("status=2");
    assert_contains(screen, "p.lua:2: at ");
    assert_contains(screen, "last words");
}

Test(live, an_untouched_run_has_the_verdict_of_a_longer_one) {
    watch_untouched(80, 24, "--num-prompts 30 --request-rate 200 --kv-cache-tokens 60000");
    assert_contains(scratch_read("live.json"), "too short to show");
}

Test(live, an_untouched_run_equals_a_plain_one_at_160_by_50) {
    cr_assert_eq(shell("fleetwatt trace generate --num-prompts 300 >t.csv").status, 0);
    watch_untouched(160, 50, "--trace - --replicas 3 --governor phase <t.csv");
}

Test(live, the_printed_schedule_repeats_the_run) {
    scratch_file("two.ini", "[workload a]\nmax_concurrency = 8\npool = x\n"
                            "[workload b]\nduration = 1h\nramp_factor = 2\npool = y\n"
                            "[pool x]\n[pool y]\ngpu = a100-sxm\n[schedule]\n1s = load=0.5\n");
    tmux_start(80, 24,
               "fleetwatt run two.ini --live --format json --requests-csv live.csv "
               "--html page.html >live.json 2>notes");
    tmux_await("load 0.5");
    tmux_press("Space c c k . b o c . . L L Space " FASTER);
    tmux_await("speed 100");
    tmux_await("p99");
    tmux_press("o C C . . q");
    tmux_await("status=0");
    cr_assert_eq(shell("sed -n 's/^  //p' notes >again.ini && fleetwatt run again.ini --format "
                       "json --requests-csv again.csv >again.json")
                     .status,
                 0);
    assert_same_files("live.json", "again.json");
    assert_same_files("live.csv", "again.csv");
    const char *const parts[] = {"x.power_cap=600W x.clock=", "x.max_num_seqs=", "y.power_cap=",
                                 "load=1", "x.power_cap=none"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        assert_contains(scratch_read("again.ini"), parts[i]);
    assert_contains(scratch_read("again.ini"), "ramp_time = 3600s");
    assert_contains(scratch_read("page.html"), "[schedule]");
}

Test(live, it_survives_resizing_and_shows_its_help) {
    tmux_start(80, 24, LIVE);
    tmux_await("least");
    tmux_press("Space");
    tmux_await("PAUSED");
    tmux("resize-window -x 160 -y 50");
    tmux_await("Whole request");
    tmux("resize-window -x 30 -y 5");
    tmux_await("too small");
    tmux("resize-window -x 80 -y 24");
    tmux_await("least");
    tmux_press("?");
    tmux_await("Any key closes this help.");
    tmux_press("Escape");
    tmux_await("least");
}

static bool has_colour(const char *capture) {
    return strstr(capture, "[36m") || strstr(capture, "[33m");
}

Test(live, it_honours_no_color_and_falls_back_to_ascii) {
    tmux_start(80, 24, LIVE "; NO_COLOR=1 LC_ALL=C " LIVE);
    tmux_await("◆");
    cr_assert(has_colour(tmux("capture-pane -p -e")));
    tmux_press("q");
    tmux_await("load 1x");
    tmux_await("least");
    const char *capture = tmux("capture-pane -p -e");
    cr_assert_not(has_colour(capture));
    for (const char *byte = capture; *byte; byte++)
        cr_assert_lt((unsigned char)*byte, 0x80, "%s", capture);
}

// The shell here has no line editor, so it leaves the terminal's modes as the program left them.
static void assert_terminal_restored(void) {
    tmux_press("'stty -a | tr \" \" \"\\n\" | grep -cx -e echo -e icanon | sed s/^/modes=/' Enter");
    tmux_await("modes=2");
    cr_assert_str_eq(tmux("display -p '#{alternate_on} #{cursor_flag}'"), "0 1\n");
}

static pid_t start_and_find_pid(void) {
    tmux_start(80, 24, LIVE_WITH_PID);
    tmux_await("least");
    cr_assert_str_eq(tmux("display -p '#{alternate_on} #{cursor_flag}'"), "1 0\n");
    const pid_t pid = (pid_t)strtol(scratch_read("pid"), NULL, 10);
    cr_assert_gt(pid, 1);
    return pid;
}

Test(live, ctrl_c_restores_the_terminal_and_keeps_the_changes) {
    start_and_find_pid();
    tmux_press("c");
    tmux_await("cap 650 W");
    tmux_press("C-c");
    assert_contains(tmux_await("status=130"), "power_cap=650W");
    assert_terminal_restored();
}

Test(live, ctrl_z_restores_the_terminal_and_fg_resumes) {
    start_and_find_pid();
    tmux_press("C-z");
    tmux_await("Stopped");
    assert_terminal_restored();
    tmux_press("fg Enter");
    tmux_await("least");
    tmux_press("c");
    tmux_await("cap 650 W");
}

Test(live, a_crash_restores_the_terminal) {
    kill(start_and_find_pid(), SIGABRT);
    tmux_await("status=134");
    assert_terminal_restored();
}

Test(live, closing_the_terminal_still_writes_the_report) {
    tmux_start(80, 24, LIVE " --html page.html --format json >live.json");
    tmux_await("least");
    tmux("new-window -d 'until grep -qs warnings live.json; do sleep 0.1; done; echo written; cat' "
         "\\; kill-window -t :0");
    tmux_await("written");
    assert_contains(scratch_read("page.html"), "</html>");
}

Test(live, it_needs_a_terminal_that_it_can_draw_on) {
    const Outcome outcome = shell(LIVE " --requests-csv requests.csv");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "--live needs a terminal");
    cr_assert_str_empty(outcome.out);
    cr_assert_null(scratch_read("requests.csv"));
    tmux_start(80, 24, "TERM=dumb " LIVE);
    assert_contains(tmux_await("status=2"), "TERM='dumb'");
}
