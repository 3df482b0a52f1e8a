#include "cli/command.h"
#include "cli/console.h"
#include "cli/live_repeat.h"
#include "cli/progress.h"
#include "cli/study_flags.h"
#include "report/run_logs.h"
#include "sim/policies/script/script.h"
#include "studies/run/run_document.h"
#include "studies/trials/longer_run.h"
#include "traces/read/store.h"

#include <stdlib.h>

static bool open_log(const Invocation *invocation, const char *option, OutputFile *file,
                     Error *error) {
    const char *path = invocation_value(invocation, option);
    return !path || output_file_open(file, path, error) || FAIL_AT(error, "--%s", option);
}

static bool open_logs(const Invocation *invocation, RunLogs *logs, Error *error) {
    const char *requests = invocation_value(invocation, "requests-csv"),
               *timeline = invocation_value(invocation, "timeline-csv");
    if (requests && timeline && paths_same_file(requests, timeline))
        return FAIL(error, "--requests-csv and --timeline-csv both name %s; give each its own file",
                    requests);
    return open_log(invocation, "requests-csv", &logs->requests, error) &&
           open_log(invocation, "timeline-csv", &logs->timeline, error);
}

static bool simulate_with_logs(RunLogs *logs, Run *run, Error *error) {
    Observer observer = run_logs_start(logs);
    observer.should_stop = console_is_interrupted;
    return simulate(&run->config, &observer, &run->results, error) &&
           confirm_load(&run->config, &observer, &run->results, error) &&
           run_logs_commit(logs, error);
}

// Printing would spoil the screen. Gives whether any script may print.
static bool quieten_scripts(SimConfig *config) {
    bool may_print = false;
    for (size_t i = 0; i < config->pool_count; i++) {
        ScriptConfig *script = &config->pools[i].script;
        script->is_quiet = true;
        may_print |= script->source && text_mentions(script->source, "print");
    }
    return may_print;
}

static bool run_again(const Scenario *scenario, RunLogs *logs, Run *run, Error *error) {
    run_free(run);
    *run = (Run){0};
    return scenario_resolve(scenario, false, &run->config, &run->warnings, error) &&
           simulate_with_logs(logs, run, error);
}

// A run that was quit is run again to that time and drained, so that its report is exactly what
// `repeat` gives. That run writes the logs too, since a pipe could not take them twice,
// and it is where scripts print, so one that has failed runs again too.
static bool simulate_live(Scenario *scenario, RunLogs *logs, Run *run, Text *repeat, Error *error) {
    LiveSession session;
    const bool may_print = quieten_scripts(&run->config);
    const bool ok = live_run(&run->config, console_is_interrupted, &session, &run->results, error);
    const bool must_replay_failure = !ok && may_print && script_caused(error->message);
    const size_t first = scenario->count;
    // The arrival at which a script failed must come again.
    session.stopped_at += ok ? 0 : ticks_from_s(1);
    if (ok || must_replay_failure || session.moves.count)
        live_repeat_amend(&session, &run->config, scenario);
    live_repeat_format(scenario, first, repeat);
    free(session.moves.items);
    if (must_replay_failure)
        run_again(scenario, &(RunLogs){.config = &run->config}, run, &(Error){0});
    if (!ok || console_is_interrupted(NULL))
        return false;
    if (!may_print && !repeat->length && session.has_ended && !logs->requests.stream &&
        !logs->timeline.stream)
        return confirm_load(&run->config, &(Observer){.should_stop = console_is_interrupted},
                            &run->results, error);
    return run_again(scenario, logs, run, error) ||
           FAIL_AT(error, "the live run stopped at %s",
                   quantity_rounded(ticks_to_s(session.stopped_at), UNIT_SECONDS).chars);
}

static bool simulate_scenario(const Invocation *invocation, Scenario *scenario, Run *run,
                              Text *repeat, Error *error) {
    const bool is_live = invocation_value(invocation, "live");
    if (!scenario_resolve(scenario, is_live, &run->config, &run->warnings, error))
        return false;
    RunLogs logs = {.config = &run->config};
    console_catch_interrupt();
    const bool ok = open_logs(invocation, &logs, error) &&
                    (is_live ? simulate_live(scenario, &logs, run, repeat, error)
                             : simulate_with_logs(&logs, run, error));
    run_logs_free(&logs);
    return ok;
}

static bool read_draws(Invocation *invocation, Repeats *draws, Error *error) {
    size_t count = 0;
    if (!invocation_draws(invocation, &count, error))
        return false;
    *draws = repeats_new(count);
    if (count && !invocation->spools.traces)
        invocation->spools.traces = trace_store_new(TRACE_STORE_BYTES);
    if (count && invocation_value(invocation, "live"))
        return FAIL(error, "--draws: the live view shows one run; leave out --live");
    return count || !invocation_value(invocation, "jobs") ||
           FAIL(error, "--jobs has no effect without --draws, since one run takes one core");
}

static bool run_draws(const Invocation *invocation, const Scenario *scenario, Repeats *draws,
                      Error *error) {
    Progress progress = {0};
    const bool ok =
        !draws->count || (progress_start(&progress, invocation, "draws", error) &&
                          repeats_run_draws(draws, scenario, &progress.parallel, error));
    progress_end(&progress);
    return ok;
}

static bool report(const Invocation *invocation, const Run *run, const Repeats *draws,
                   const Text *repeat, Error *error) {
    Document document = {0};
    run_describe(run, draws, &document);
    if (repeat->length) {
        document_add(&document, BLOCK_PARAGRAPH, LIVE_REPEAT_ADVICE);
        document_add(&document, BLOCK_CODE, "%s", text_chars(repeat));
    }
    const bool ok = invocation_emit(invocation, &document, error);
    document_free(&document);
    return ok;
}

static ExitStatus run_scenario(Invocation *invocation, Error *error) {
    Scenario scenario = {0};
    Run run = {0};
    Repeats draws = {0};
    Text repeat = {0};
    const bool has_run =
        read_draws(invocation, &draws, error) &&
        invocation_scenario(invocation, invocation->operand_count ? invocation->operands[0] : NULL,
                            &scenario, error) &&
        simulate_scenario(invocation, &scenario, &run, &repeat, error);
    const bool ok = has_run && run_draws(invocation, &scenario, &draws, error) &&
                    report(invocation, &run, &draws, &repeat, error);
    const bool is_data = invocation->format == FORMAT_JSON || invocation->format == FORMAT_CSV;
    if (repeat.length && (!has_run || is_data))
        live_repeat_print(&repeat);
    text_free(&repeat);
    repeats_free(&draws);
    run_free(&run);
    scenario_free(&scenario);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_run = {
    .name = "run",
    .rank = 10,
    .operands = "[SCENARIO]",
    .most_operands = 1,
    .summary = "What does this scenario cost? SCENARIO is a file or a built-in name",
    .examples =
        "  fleetwatt run chat --power-cap 400W\n"
        "  fleetwatt run u-curve --live\n"
        "  fleetwatt run --trace requests.csv --model llama-3.1-70b --tensor-parallel-size 4\n",
    .options =
        (const Option[]){
            {"live", NULL,
             .help = "Watch it happen, and move the cap, clock, batch limit and load by key"},
            {"requests-csv", "FILE", .help = "Write each request's times and joules"},
            {"timeline-csv", "FILE", .help = "Write the power of each row of servers over time"},
            OPTION_DRAWS,
            OPTION_JOBS,
            {0},
        },
    .takes_settings = true,
    .streams_traces = true,
    .writes_html = true,
    .run = run_scenario,
};
