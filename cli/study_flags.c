#include "cli/study_flags.h"

#include "base/input_files.h"
#include "base/memory.h"
#include "studies/check/rules.h"
#include "studies/trials/range.h"

// A pipe among the varied traces is read by several points, so it is copied first.
static bool spool_traces(const Variation *variation, Spools *spools, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < variation->count; i++) {
        Scenario reader = {0};
        scenario_assign(&reader, SECTION_WORKLOAD, NULL, "trace", variation->values[i].text,
                        GRID_ORIGIN);
        ok = scenario_spool(&reader, spools, error);
        scenario_free(&reader);
    }
    return ok;
}

bool invocation_grid(Invocation *invocation, const Scenario *scenario, size_t most_points,
                     Grid *grid, Error *error) {
    const char *text = NULL;
    for (size_t i = 0; (text = invocation_value_at(invocation, "vary", i)); i++) {
        if (!grid_add(grid, scenario, text, most_points, error))
            return false;
        const Variation *added = &grid->variations[grid->count - 1];
        if (text_equal(added->setting.field->name, "trace") &&
            !spool_traces(added, &invocation->spools, error))
            return false;
        for (size_t value = 0; value < added->count; value++)
            if (added->values[value].path)
                input_files_add(added->values[value].path);
    }
    return invocation_check_output(invocation, "html", scenario, error);
}

bool invocation_metrics(const Invocation *invocation, MetricList *metrics, Error *error) {
    const char *text = NULL;
    for (size_t i = 0; (text = invocation_value_at(invocation, "metric", i)); i++) {
        MetricPath path;
        if (!metric_path_parse(text, &path, error))
            return FAIL_AT(error, "--metric");
        metric_list_add(metrics, path);
    }
    return true;
}

bool invocation_metric(const Invocation *invocation, const char *option, MetricPath *path,
                       Error *error) {
    const char *text = invocation_value(invocation, option);
    return !text || metric_path_parse(text, path, error) || FAIL_AT(error, "--%s", option);
}

bool invocation_draws(const Invocation *invocation, size_t *draws, Error *error) {
    int64_t count = 0;
    const bool ok =
        invocation_integer(invocation, "draws", FEWEST_DRAWS, MOST_DRAWS, &count, error);
    *draws = (size_t)count;
    return ok;
}

static bool add_expectations(const Scenario *scenario, Standards *standards, Error *error) {
    Rules rules;
    const bool ok = rules_read(scenario, &rules, error);
    for (size_t i = 0; ok && i < rules.expectation_count; i++)
        standards_add(standards, &rules.expectations[i].bound, rules.expectations[i].origin);
    rules_free(&rules);
    return ok;
}

bool invocation_standards(const Invocation *invocation, const Scenario *scenario,
                          Standards *standards, Error *error) {
    const char *text = NULL;
    for (size_t i = 0; (text = invocation_value_at(invocation, "waive", i)); i++)
        if (!standards_waive(standards, text, error))
            return FAIL_AT(error, "--waive");
    for (size_t i = 0; (text = invocation_value_at(invocation, "require", i)); i++) {
        Bound bound;
        if (!bound_parse(text, &bound, error))
            return FAIL_AT(error, "--require %s", text);
        standards_add(standards, &bound, NULL);
    }
    return standards->is_waived[FLAW_EXPECT] || add_expectations(scenario, standards, error);
}
