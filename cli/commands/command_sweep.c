#include "base/output_file.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/study_flags.h"
#include "studies/sweep/shard_file.h"
#include "studies/sweep/sweep_document.h"

#include <math.h>

static bool read_view(const Invocation *invocation, SweepView *view, Error *error) {
    *view = (SweepView){.latency = {.id = SWEEP_USUAL_LATENCY},
                        .wants_json = invocation->format == FORMAT_JSON,
                        .wants_csv = invocation->format == FORMAT_CSV};
    return invocation_metrics(invocation, &view->columns, error) &&
           invocation_metric(invocation, "latency", &view->latency, error) &&
           (metric_table[view->latency.id].worse == WORSE_HIGHER ||
            FAIL(error,
                 "--latency: lower is not better for %s; name one such as latency.ttft_ms.p99",
                 metric_table[view->latency.id].name));
}

static void warn_if_null(const Sweep *sweep, const MetricPath *path, Notes *warnings) {
    for (size_t point = 0; point < sweep->count; point++)
        if (!isnan(trial_metric(&sweep->points[point], path)))
            return;
    notes_add(warnings, "%s has a value at no point of this sweep.%s", metric_name(path).chars,
              path->part[0]
                  ? " Check the part's name; for a lone one, ask for the whole run's metric."
                  : "");
}

static bool check_any_ran(const Sweep *sweep, Error *error) {
    for (size_t point = 0; point < sweep->count; point++)
        if (!sweep->points[point].error)
            return true;
    return FAIL(error, "no point could run: %s", sweep->points[0].error);
}

static bool check_scripts(const Sweep *sweep, Error *error) {
    for (size_t point = 0; point < sweep->count; point++) {
        if (!trial_check_script(&sweep->points[point], &sweep->grid, point, error))
            return false;
        for (size_t i = 0; i < sweep->draw_count; i++)
            if (!trial_check_script(&sweep->draws[point].trials[i], &sweep->grid, point, error))
                return false;
    }
    return true;
}

static bool report(const Invocation *invocation, const Sweep *sweep, const SweepView *view,
                   Error *error) {
    Document document = {0};
    sweep_describe(sweep, view, &document);
    for (size_t i = 0; i < view->columns.count; i++)
        warn_if_null(sweep, &view->columns.items[i], &document.warnings);
    if (invocation_value(invocation, "latency"))
        warn_if_null(sweep, &view->latency, &document.warnings);
    const bool ok = invocation_emit(invocation, &document, error) && check_any_ran(sweep, error) &&
                    check_scripts(sweep, error);
    document_free(&document);
    return ok;
}

static bool is_about_the_report(const Flag *flag) {
    static const char *const names[] = {"format", "html", "metric", "latency", NULL};
    for (const char *const *name = names; *name; name++)
        if (!flag->is_setting && text_equal(flag->name, *name))
            return true;
    return false;
}

static bool merge(const Invocation *invocation, Sweep *sweep, const SweepView *view, Error *error) {
    for (const Flag *flag = invocation->flags; flag < invocation->flags + invocation->flag_count;
         flag++)
        if (!is_about_the_report(flag) && !text_equal(flag->name, "merge") &&
            !text_equal(flag->name, "jobs"))
            return FAIL(error, "--merge runs nothing, so %s has no effect; give it to the shards",
                        flag->name);
    return shards_merge(invocation->operands, invocation->operand_count, sweep, error) &&
           report(invocation, sweep, view, error);
}

static bool read_draws(const Invocation *invocation, Sweep *sweep, Error *error) {
    if (!invocation_draws(invocation, &sweep->draw_count, error))
        return false;
    if (sweep->draw_count && (sweep->shard.count || invocation_value(invocation, "resume")))
        return FAIL(error,
                    "--draws: shards and resume files hold no ranges; leave out --%s, or "
                    "draw only the few points that matter",
                    sweep->shard.count ? "shard" : "resume");
    return sweep->draw_count * grid_size(&sweep->grid) <= MOST_SWEEP_DRAWS ||
           FAIL(error,
                "--draws: the points times the draws pass the limit of %s runs; take larger steps",
                number_count(MOST_SWEEP_DRAWS).chars);
}

static bool plan(Invocation *invocation, Scenario *scenario, Sweep *sweep, Error *error) {
    const char *shard = invocation_value(invocation, "shard");
    const char *journal = invocation_value(invocation, "resume");
    if (invocation->operand_count > 1)
        return FAIL(error, "'%s' is one argument too many; sweep one scenario, or --merge shards",
                    invocation->operands[1]);
    if (!invocation_value(invocation, "vary"))
        return FAIL(error, "nothing is varied; add a flag such as --vary power_cap=200W:700W:50W");
    if (journal && text_equal(journal, "-"))
        return FAIL(error, "--resume: name a file, such as points.jsonl");
    return (!shard || shard_parse(shard, &sweep->shard, error) || FAIL_AT(error, "--shard")) &&
           invocation_scenario(invocation,
                               invocation->operand_count ? invocation->operands[0] : NULL, scenario,
                               error) &&
           invocation_grid(invocation, scenario, MOST_SWEEP_POINTS, &sweep->grid, error) &&
           read_draws(invocation, sweep, error);
}

static void emit_shard(const Invocation *invocation, const Sweep *sweep, const json_t *header) {
    Notes warnings = {0};
    for (size_t i = 0; i < invocation->flag_count; i++)
        if (is_about_the_report(&invocation->flags[i]))
            notes_add(&warnings, "A shard has a format of its own; give --%s to `sweep --merge`.",
                      invocation->flags[i].name);
    console_warn(&warnings);
    notes_free(&warnings);
    shard_write(sweep, header, stdout);
}

// The result is written even if the journal failed, so that no finished point is lost.
static bool run_points(const Invocation *invocation, const Scenario *scenario, Sweep *sweep,
                       const SweepView *view, Error *error) {
    const char *path = invocation_value(invocation, "resume");
    const bool is_stored = path || sweep->shard.count;
    Progress progress = {0};
    Journal journal = {0};
    sweep_prepare(sweep, scenario);
    json_t *header = is_stored ? shard_header_new(sweep, scenario, error) : NULL;
    bool ok =
        (header || !is_stored) &&
        progress_start(&progress, invocation, sweep->draw_count ? "runs" : "points", error) &&
        (!path || journal_open(&journal, path, sweep, header, error) || FAIL_AT(error, "--resume"));
    if (ok) {
        sweep_run(sweep, scenario, &progress.parallel);
        progress_end(&progress);
        if (sweep->shard.count)
            emit_shard(invocation, sweep, header);
        ok = sweep->shard.count ? check_scripts(sweep, error)
                                : report(invocation, sweep, view, error);
    }
    json_decref(header);
    return journal_close(&journal, error) && ok;
}

static ExitStatus run_sweep(Invocation *invocation, Error *error) {
    Scenario scenario = {0};
    Sweep sweep = {0};
    SweepView view;
    bool ok = read_view(invocation, &view, error);
    if (invocation_value(invocation, "merge"))
        ok = ok && merge(invocation, &sweep, &view, error);
    else
        ok = ok && plan(invocation, &scenario, &sweep, error) &&
             run_points(invocation, &scenario, &sweep, &view, error);
    metric_list_free(&view.columns);
    sweep_free(&sweep);
    scenario_free(&scenario);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_sweep = {
    .name = "sweep",
    .rank = 20,
    .operands = "[SCENARIO]",
    .most_operands = SIZE_MAX,
    .summary = "How do the results change with these settings? Up to 100,000 points",
    .examples = "  fleetwatt sweep u-curve --vary power_cap=200W:700W:25W\n"
                "  fleetwatt sweep chat --vary replicas=1:4 --vary max_num_seqs=8:256:x2\n"
                "  fleetwatt sweep chat --vary clock=50%:100%:5% --shard 1/2 > 1.jsonl\n"
                "  fleetwatt sweep --merge 1.jsonl 2.jsonl --format csv\n",
    .options =
        (const Option[]){
            OPTION_VARY,
            OPTION_DRAWS,
            OPTION_METRIC,
            {"latency", "METRIC",
             .help =
                 "The latency that the Pareto front weighs against energy (latency.e2e_ms.p99)"},
            OPTION_JOBS,
            {"resume", "FILE",
             .help = "Save each finished point in this file, and skip those already in it"},
            {"shard", "I/N",
             .help = "Run only the Ith of N parts, counting from 1, and write it for --merge"},
            {"merge", NULL, .help = "Join the shards that are named in place of SCENARIO"},
            {0},
        },
    .takes_settings = true,
    .writes_html = true,
    .run = run_sweep,
};
