#include "base/memory.h"
#include "cli/progress.h"
#include "cli/study_flags.h"
#include "studies/compare/compare_document.h"

static bool check_grid(const Grid *grid, Error *error) {
    for (size_t i = 0; i < grid->count; i++)
        if (text_equal(grid->variations[i].key, "seed"))
            return FAIL(error, "--vary seed: the scenarios share their seeds; use --seeds N");
    return true;
}

static bool add_sides(Invocation *invocation, const char *operand, Comparison *comparison,
                      Error *error) {
    Scenario scenario;
    Grid grid = {0};
    bool ok = invocation_scenario(invocation, operand, &scenario, error) &&
              invocation_grid(invocation, &scenario, MOST_SIDES, &grid, error) &&
              check_grid(&grid, error);
    for (size_t point = 0; ok && point < grid_size(&grid); point++)
        ok = comparison_add(comparison, invocation->operand_count > 1 ? operand : "", &scenario,
                            &grid, point, error);
    grid_free(&grid);
    scenario_free(&scenario);
    return ok;
}

static bool gather(Invocation *invocation, Comparison *comparison, Error *error) {
    for (size_t i = 0; i < GREATER(invocation->operand_count, 1); i++)
        if (!add_sides(invocation, invocation->operand_count ? invocation->operands[i] : NULL,
                       comparison, error))
            return false;
    return comparison->count > 1 ||
           FAIL(error,
                "there is nothing to compare with; name two scenarios, or give a flag such as "
                "--vary power_cap=none,400W");
}

static ExitStatus run_compare(Invocation *invocation, Error *error) {
    Comparison comparison = {0};
    MetricList shown = {0};
    Progress progress = {0};
    Document document = {0};
    int64_t seeds = 0;
    bool ok = invocation_integer(invocation, "seeds", 1, MOST_SEEDS, &seeds, error) &&
              invocation_draws(invocation, &comparison.draw_count, error) &&
              invocation_metrics(invocation, &shown, error) &&
              gather(invocation, &comparison, error) &&
              progress_start(&progress, invocation, "runs", error) &&
              comparison_run(&comparison, (size_t)seeds, &progress.parallel, error);
    progress_end(&progress);
    if (ok) {
        comparison_describe(&comparison, &shown, &document);
        ok = invocation_emit(invocation, &document, error);
    }
    document_free(&document);
    metric_list_free(&shown);
    comparison_free(&comparison);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_compare = {
    .name = "compare",
    .rank = 21,
    .operands = "A B...",
    .most_operands = MOST_SIDES,
    .summary = "Is B better than A, beyond noise? Flags apply to every scenario",
    .examples = "  fleetwatt compare today.ini proposal.ini --seeds 20\n"
                "  fleetwatt compare chat --vary power_cap=none,400W,300W\n",
    .options =
        (const Option[]){
            {"seeds", "N", .help = "How many seeds to run each scenario on (10)"},
            {"vary", "KEY=A,B", .help = "Make a scenario of each value, as `sweep` does",
             .repeats = true},
            OPTION_DRAWS,
            OPTION_METRIC,
            OPTION_JOBS,
            {0},
        },
    .takes_settings = true,
    .writes_html = true,
    .run = run_compare,
};
