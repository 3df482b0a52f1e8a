#include "cli/progress.h"
#include "cli/study_flags.h"
#include "studies/capacity/capacity_document.h"

#include <float.h>

static const Option options[] = {
    {"policies", "A,B", .help = "Row policies to compare with the scenario's own (all)"},
    {"seeds", "N", .help = "A size must be safe on this many seeds (3)",
     .field = FIELD_INTEGER(Criteria, NULL, seeds, 1, 1000, .fallback = "3")},
    {"attainment", "SHARE",
     .help = "The share of each workload and priority that must meet its SLO (99%)",
     .field = FIELD_NUMBER(Criteria, NULL, attainment, UNIT_FRACTION, 0, 1, .fallback = "99%")},
    {"burst", "TIME", .help = "How long a burst the breaker must bear; 0 for none (5m)",
     .field = FIELD_NUMBER(Criteria, NULL, burst_s, UNIT_SECONDS, 0, 86400, .fallback = "5m")},
    {"burst-load", "FACTOR", .help = "The burst, as a multiple of the load (inf: saturated)",
     .field = FIELD_NUMBER(Criteria, NULL, burst_load, UNIT_NONE, 1, INFINITY, .fallback = "inf")},
    {"require", "BOUND",
     .help =
         "A bound that ordinary traffic must keep, such as 'row.over_budget_s <= 0'; may repeat",
     .repeats = true},
    OPTION_WAIVE,
    OPTION_JOBS,
    {0},
};

static bool read_criteria(const Invocation *invocation, const Scenario *scenario,
                          Criteria *criteria, Error *error) {
    enum { MOST_BURST_LOAD = 100 };
    if (!invocation_bind(invocation, options, criteria, error))
        return false;
    if (invocation_value(invocation, "attainment"))
        criteria->standards.attainment = fmax(criteria->attainment, DBL_MIN);
    if (!invocation_standards(invocation, scenario, &criteria->standards, error))
        return false;
    if (criteria->standards.is_waived[FLAW_BREAKER])
        return FAIL(error, "--waive: the breaker is what capacity sizes the row for; name slo, "
                           "expect, work or overload");
    if (isinf(criteria->burst_load))
        return true;
    if (criteria->burst_load > MOST_BURST_LOAD)
        return FAIL(error, "--burst-load: keep it within %d, or give inf to saturate every node",
                    MOST_BURST_LOAD);
    return criteria->burst_s > 0 ||
           FAIL(error, "--burst-load has no effect with --burst 0; leave out one of them");
}

static ExitStatus find_capacity(Invocation *invocation, Error *error) {
    Scenario scenario;
    Criteria criteria = {0};
    Progress progress = {0};
    Capacity capacity = {0};
    Document document = {0};
    bool ok =
        invocation_scenario(invocation, invocation->operand_count ? invocation->operands[0] : NULL,
                            &scenario, error) &&
        read_criteria(invocation, &scenario, &criteria, error) &&
        progress_start(&progress, invocation, "searches", error) &&
        capacity_find(&scenario, &criteria, invocation_value(invocation, "policies"),
                      &progress.parallel, &capacity, error);
    progress_end(&progress);
    const bool has_safe_size = ok && capacity_own(&capacity)->safe_nodes;
    if (ok) {
        capacity_describe(&capacity, &document);
        ok = invocation_emit(invocation, &document, error);
    }
    document_free(&document);
    capacity_free(&capacity);
    standards_free(&criteria.standards);
    scenario_free(&scenario);
    return !ok ? STATUS_BAD_INPUT : has_safe_size ? STATUS_DONE : STATUS_FAILED_CHECK;
}

const Command command_capacity = {
    .name = "capacity",
    .rank = 30,
    .operands = "[SCENARIO]",
    .most_operands = 1,
    .summary = "How many nodes fit under this row's breaker?",
    .examples =
        "  fleetwatt capacity row\n"
        "  fleetwatt capacity row --row-policy polca --require 'row.throttled_fraction <= 1%'\n"
        "  fleetwatt capacity chat --row-budget 100kW --burst 20m\n",
    .options = options,
    .takes_settings = true,
    .writes_html = true,
    .run = find_capacity,
};
