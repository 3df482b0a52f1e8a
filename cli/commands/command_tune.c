#include "cli/progress.h"
#include "cli/study_flags.h"
#include "studies/tune/tune_document.h"

static bool read_goal(const Invocation *invocation, Tuning *tuning, Error *error) {
    tuning->objective.id = METRIC_FACILITY_J_PER_TOKEN;
    tuning->maximizes = invocation_value(invocation, "maximize") != NULL;
    if (tuning->maximizes && invocation_value(invocation, "minimize"))
        return FAIL(error,
                    "--minimize and --maximize each set the goal; turn one into a --require");
    return invocation_metric(invocation, tuning->maximizes ? "maximize" : "minimize",
                             &tuning->objective, error);
}

static bool read_standards(const Invocation *invocation, const Scenario *scenario, Tuning *tuning,
                           Error *error) {
    int64_t seeds = USUAL_FRESH_SEEDS;
    const bool ok = invocation_integer(invocation, "seeds", 1, MOST_FRESH_SEEDS, &seeds, error) &&
                    invocation_draws(invocation, &tuning->draws, error) &&
                    invocation_standards(invocation, scenario, &tuning->standards, error);
    tuning->seeds = (size_t)seeds;
    return ok;
}

static bool read_grid(Invocation *invocation, const Scenario *scenario, Tuning *tuning,
                      Error *error) {
    const bool is_forced = invocation_value(invocation, "exhaustive") != NULL;
    if (!invocation_value(invocation, "vary"))
        return FAIL(error, "nothing is varied; add a flag such as --vary power_cap=200W:700W:25W");
    if (!invocation_grid(invocation, scenario,
                         is_forced ? MOST_EXHAUSTIVE_POINTS : MOST_TUNED_POINTS, &tuning->grid,
                         error))
        return false;
    tuning->is_exhaustive = is_forced || grid_size(&tuning->grid) <= SMALL_GRID_POINTS;
    return true;
}

static ExitStatus run_tune(Invocation *invocation, Error *error) {
    Scenario scenario = {0};
    Tuning tuning = {0};
    Progress progress = {0};
    Document document = {0};
    bool ok =
        read_goal(invocation, &tuning, error) &&
        invocation_scenario(invocation, invocation->operand_count ? invocation->operands[0] : NULL,
                            &scenario, error) &&
        read_standards(invocation, &scenario, &tuning, error) &&
        read_grid(invocation, &scenario, &tuning, error) &&
        progress_start(&progress, invocation, "runs in this round", error) &&
        tuning_run(&tuning, &scenario, &progress.parallel, error);
    progress_end(&progress);
    ok = ok && tuning_describe(&tuning, &scenario, &document, error) &&
         invocation_emit(invocation, &document, error);
    const bool is_met = tuning.is_met;
    document_free(&document);
    tuning_free(&tuning);
    scenario_free(&scenario);
    return !ok ? STATUS_BAD_INPUT : is_met ? STATUS_DONE : STATUS_FAILED_CHECK;
}

const Command command_tune = {
    .name = "tune",
    .rank = 23,
    .operands = "[SCENARIO]",
    .most_operands = 1,
    .summary = "Which settings use the least energy, safely within the SLO?",
    .examples = "  fleetwatt tune chat --vary power_cap=200W:700W:25W --vary replicas=1:4 \\\n"
                "      --duration 10min --draws 30\n"
                "  fleetwatt tune chat --vary request_rate=10:200:5 --duration 10min \\\n"
                "      --maximize throughput.goodput_per_s --require 'power.row.peak_w < 4kW'\n",
    .options =
        (const Option[]){
            OPTION_VARY,
            {"minimize", "METRIC",
             .help = "The metric to make least (energy.facility.j_per_token)"},
            {"maximize", "METRIC", .help = "The metric to make greatest"},
            {"require", "'METRIC >= X'", .help = "A bound, as under [expect]; may repeat",
             .repeats = true},
            OPTION_WAIVE,
            {"seeds", "N", .help = "Fresh seeds that the safe point must hold on (40)"},
            OPTION_DRAWS,
            {"exhaustive", NULL,
             .help = "Run every point, where a grid of over 200 would otherwise be searched"},
            OPTION_JOBS,
            {0},
        },
    .takes_settings = true,
    .writes_html = true,
    .run = run_tune,
};
