#include "studies/check/judge.h"

#include "base/memory.h"
#include "studies/check/causes.h"
#include "studies/check/gate.h"
#include "studies/check/record.h"
#include "studies/check/regression.h"

#include <math.h>
#include <stdlib.h>

char *assertion_text(const Assertion *assertion) {
    const Bound *bound = &assertion->bound;
    char *subject = bound_subject_text(bound);
    Text text = {0};
    if (assertion->is_of_baseline) {
        const MetricId id = bound->metric.id;
        const int digits = digits_to_tell_apart(assertion->value, assertion->before);
        const NumberText change = change_shown(assertion->before, assertion->value);
        text_add(&text, "%s is %s, against %s before", subject,
                 metric_shown(id, assertion->value, digits).chars,
                 metric_shown(id, assertion->before, digits).chars);
        if (!text_equal(change.chars, "-"))
            text_add(&text, " (%s)", change.chars);
        if (assertion->seeds > 1)
            text_add(&text, ", as means of %zu seeds", assertion->seeds);
    } else {
        text_add(&text, "%s is %s", subject, bound_value_shown(bound, assertion->value).chars);
    }
    text_add(&text, "; the limit is %s", assertion->limit);
    if (assertion->is_noise)
        text_add(&text, ", but the change is within the noise between seeds");
    free(subject);
    return text_take(&text);
}

// Fails if a line names a part that the run lacks, or a metric that is null.
static bool check_measurable(const Case *each, const Rules *rules, Error *error) {
    double value = NAN;
    for (const Expectation *line = rules->expectations;
         line != rules->expectations + rules->expectation_count; line++)
        if (!bound_measure(&line->bound, &each->trial.results, &value, error))
            return FAIL_AT(error, "%s", line->origin);
    for (const Tolerance *line = rules->tolerances;
         line != rules->tolerances + rules->tolerance_count; line++)
        if (!isnan(line->amount) &&
            !bound_measure(&(Bound){.metric = line->metric}, &each->trial.results, &value, error))
            return FAIL_AT(error, "%s", line->origin);
    return true;
}

static void check_expectations(Case *each, const Rules *rules) {
    for (size_t i = 0; i < rules->expectation_count; i++) {
        Assertion assertion = {.bound = rules->expectations[i].bound, .before = NAN};
        bound_measure(&assertion.bound, &each->trial.results, &assertion.value, &(Error){0});
        assertion.holds = bound_holds(&assertion.bound, assertion.value);
        assertion.limit = bound_limit_text(&assertion.bound);
        *APPEND(each->assertions, each->assertion_count) = assertion;
    }
}

// A base may hold rules that only those that extend it can meet. Alone it then has no bounds.
static bool read_rules(Case *each, Rules *rules, Error *error) {
    if (!rules_read(&each->scenario, rules, error))
        return false;
    if (check_measurable(each, rules, error))
        return true;
    if (!each->is_extended)
        return false;
    rules->expectation_count = 0;
    json_array_clear(json_object_get(each->record, section_names[SECTION_EXPECT]));
    return true;
}

// The first release did not record the gate, so there it is taken to be unchanged.
static bool compare_with_earlier(Case *each, const Rules *now, Error *error) {
    const bool has_gate = !record_is_of_first_release(each->earlier);
    Scenario lines = {0};
    Rules earlier;
    record_gate(each->earlier, &lines);
    const bool ok = rules_read(&lines, &earlier, error);
    if (ok) {
        gate_compare_bounds(each, &earlier, now);
        regression_check(each, has_gate ? &earlier : now, now);
        if (has_gate)
            gate_compare_conditions(each);
    }
    rules_free(&earlier);
    scenario_free(&lines);
    return ok;
}

static bool apply_rules(Case *each, Error *error) {
    Rules rules;
    bool ok = read_rules(each, &rules, error);
    if (ok)
        check_expectations(each, &rules);
    ok = ok && (!each->earlier || compare_with_earlier(each, &rules, error));
    rules_free(&rules);
    return ok;
}

static size_t count_broken(const Case *each, bool of_baseline) {
    size_t count = 0;
    for (size_t i = 0; i < each->assertion_count; i++)
        count += !each->assertions[i].holds && each->assertions[i].is_of_baseline == of_baseline;
    return count;
}

static void remark_on(Case *each, const char *lead, const Notes *phrases) {
    char *text = phrases_joined(phrases);
    if (phrases->count)
        notes_add(&each->remarks, "%s %s.", lead, text);
    free(text);
}

static void doubt(Case *each, const char *lead, const Notes *phrases, const char *sequel) {
    char *text = phrases_joined(phrases);
    case_close(each, VERDICT_ERROR, "%s %s, %s", lead, text, sequel);
    free(text);
}

#define MADE_WITH "the baseline was made with"
#define UNMODELLED                                                                                 \
    "which fleetwatt does not model and which can affect serving; measure the change on a "        \
    "server, and accept it with "
#define APART "run --update on the old scenarios first, or use --against OLD_FOLDER"

// An upgrade can move the figures either way, so it can also hide a regression.
static void doubt_baseline(Case *each, const Causes *causes) {
    const bool has_moved = count_broken(each, true) > 0;
    if (causes->program.count && (causes->settings.count || causes->scripts.count))
        doubt(each, MADE_WITH, &causes->program,
              "and the scenario has changed too, so the two cannot be told apart; " APART);
    else if (causes->inputs.count && has_moved)
        doubt(each, MADE_WITH, &causes->inputs, "so what moved need not be a regression; " APART);
    else if (causes->may_be_unset && has_moved)
        doubt(each, MADE_WITH, &causes->program, "so what moved need not be a regression; " APART);
    else if (causes->program.count && has_moved)
        doubt(
            each, MADE_WITH, &causes->program,
            "and the scenario is unchanged, so what moved is no regression of yours; run --update");
}

static void weigh_causes(Case *each, ReferenceKind kind, const Causes *causes) {
    remark_on(each, "Settings changed:", &causes->settings);
    remark_on(each, "Files changed:", &causes->scripts);
    remark_on(each, "The earlier figures were made with", &causes->inputs);
    remark_on(each, "The earlier figures were made with", &causes->program);
    if (each->is_accepted) {
        remark_on(each, "Accepted without being judged:", &causes->unmodelled);
        return;
    }
    if (kind == REFERENCE_BASELINE)
        doubt_baseline(each, causes);
    if (causes->unmodelled.count)
        doubt(each, "cannot judge", &causes->unmodelled,
              kind == REFERENCE_BASELINE ? UNMODELLED "--update"
                                         : UNMODELLED "--accept and the scenario's name");
}

static void give_verdict(Case *each, ReferenceKind kind) {
    const bool is_worse = count_broken(each, true) || each->objections.count;
    const bool is_idle = !each->assertion_count && kind != REFERENCE_OUTGOING;
    if (count_broken(each, false) || (is_worse && !each->is_accepted))
        each->verdict = VERDICT_FAILED;
    else if (is_idle && each->is_extended && !each->earlier)
        case_close(each, VERDICT_SKIPPED, "only a base for others");
    else if (is_idle && each->is_added)
        case_close(each, VERDICT_UNCHECKED, "no earlier figures, and no [expect]");
    else if (is_idle)
        case_close(each, VERDICT_ERROR, "nothing to check: add bounds under [expect], or %s",
                   each->earlier ? "guard a metric under [tolerance]" : "give --baseline FILE");
}

static void judge_run(Case *each, ReferenceKind kind) {
    Error error;
    if (!apply_rules(each, &error)) {
        case_close(each, VERDICT_ERROR, "%s", error.message);
        return;
    }
    Causes causes = {0};
    if (each->earlier)
        causes_find(each, &causes);
    if (causes.edited_input && (causes.settings.count || causes.scripts.count))
        notes_add(&each->objections,
                  "%s was edited along with the scenario, and may hide what that costs",
                  causes.edited_input);
    give_verdict(each, kind);
    weigh_causes(each, kind, &causes);
    causes_free(&causes);
}

// One that ran before stays guarded when another comes to extend it.
static void skip_if_base(Case *each) {
    if (each->is_extended && !each->earlier && each->verdict == VERDICT_ERROR)
        case_close(each, VERDICT_SKIPPED, "only a base for others; alone, %s", each->reason);
}

void suite_skip_bases(Suite *suite) {
    for (Case *each = suite->cases; each != suite->cases + suite->count; each++) {
        Rules rules = {0};
        if (each->record)
            read_rules(each, &rules, &(Error){0});
        rules_free(&rules);
        skip_if_base(each);
    }
}

void suite_judge(Suite *suite, ReferenceKind kind) {
    for (Case *each = suite->cases; each != suite->cases + suite->count; each++) {
        each->is_added = kind != REFERENCE_NONE && !each->earlier;
        each->is_accepted |= kind == REFERENCE_OUTGOING;
        if (case_is_open(each))
            judge_run(each, kind);
        skip_if_base(each);
        if (each->earlier && !text_equal(each->earlier_name, each->name))
            notes_add(&each->remarks, "The earlier figures are those of '%s'%s.",
                      each->earlier_name,
                      each->is_renamed ? ", which seems to have been renamed" : "");
    }
}
