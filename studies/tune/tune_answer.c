// The sentences that a tuning's report leads with.
#include "studies/tune/tune_document.h"

#include <math.h>
#include <stdlib.h>

static NumberText objective_shown(const Tuning *tuning, const Trial *trial) {
    return metric_shown(tuning->objective.id, trial_metric(trial, &tuning->objective), 3);
}

static void add_label(const Tuning *tuning, const Candidate *candidate, Text *text) {
    char *label = grid_label(&tuning->grid, candidate->point);
    text_add(text, "%s", label);
    free(label);
}

static void add_saving(const Tuning *tuning, const Candidate *candidate, Text *text) {
    const double saving = tuning_saving(tuning, candidate), sign = saving < 0 ? -1 : 1;
    const Range range = tuning_saving_range(tuning, candidate);
    if (isnan(saving))
        return;
    if (saving == 0) {
        text_add(text, ", the same as the starting scenario");
    } else {
        text_add(text, ", %s %s", SHOW(fabs(saving), UNIT_FRACTION),
                 (saving > 0) == tuning->maximizes ? "more" : "less");
        if (range.low < range.high)
            text_add(text, " (%s to %s)",
                     SHOW(fmin(sign * range.low, sign * range.high), UNIT_FRACTION),
                     SHOW(fmax(sign * range.low, sign * range.high), UNIT_FRACTION));
        text_add(text, " than the starting scenario's %s",
                 objective_shown(tuning, &tuning->start).chars);
    }
    if (tuning_judge(tuning, &tuning->start).flaw)
        text_add(text, ", which misses the requirements");
}

// Reached only where the user has waived the flaw, or every point has it.
static void add_caveat(const Trial *trial, Text *text) {
    const Work work = work_of(&trial->results.metrics);
    const Assessment assessment = trial_judge(trial);
    if (work_lost_share(work) > 0) {
        text_add(text, " But it ");
        work_describe(work, text);
        text_add(text, ".");
    } else if (trial->results.falls_behind) {
        text_add(text, " But there the fleet is overloaded.");
    } else if (assessment.flaw == FLAW_BREAKER) {
        text_add(text, " But there %s.", assessment.why);
    }
}

// A closed loop asks less of a slower fleet, and a varied workload is other work. Either shrinks a
// total or a mean power without making anything cheaper.
static void add_fewer_tokens(const Tuning *tuning, const Trial *trial, Text *text) {
    static const double telling_share = 0.05;
    const double fewer = -share_of_change(trial_value(&tuning->start, METRIC_OUTPUT_TOKENS),
                                          trial_value(trial, METRIC_OUTPUT_TOKENS));
    if (fewer > telling_share && work_lost_share(work_of(&trial->results.metrics)) == 0)
        text_add(text,
                 " The work is unequal: it writes %s fewer tokens than the starting scenario.",
                 SHOW(fewer, UNIT_FRACTION));
}

static void add_result(const Tuning *tuning, const Candidate *candidate, Text *text) {
    add_label(tuning, candidate, text);
    text_add(text, ": %s", objective_shown(tuning, &candidate->trial).chars);
    add_saving(tuning, candidate, text);
    text_add(text, ".");
    add_caveat(&candidate->trial, text);
    add_fewer_tokens(tuning, &candidate->trial, text);
}

// "misses on 7 of 40 fresh seeds (in one, only 97% of requests meet the SLO)"
static void add_misses(const Candidate *candidate, Text *text) {
    static const char *const nouns[] = {"fresh seeds", "draws"};
    const Assessment *first = NULL;
    for (int kind = 0; kind < RETRIAL_KIND_COUNT; kind++) {
        const Retrial *retrial = &candidate->retrials[kind];
        if (!retrial->misses)
            continue;
        text_add(text, "%s %zu of %zu %s", first ? " and" : "misses on", retrial->misses,
                 retrial->runs.count, nouns[kind]);
        first = first ? first : &retrial->first_miss;
    }
    if (first)
        text_add(text, " (in one, %s)", first->why);
}

static void add_advice(const Tuning *tuning, const char *found, Text *text) {
    const Candidate *best = tuning->candidates;
    if (tuning->safe && tuning->safe != best) {
        text_add(text, "The safe choice is ");
        add_result(tuning, tuning->safe, text);
        text_add(text, " Its margin costs %s beside the best%s, ",
                 SHOW(tuning_margin_cost(tuning), UNIT_FRACTION), found);
        add_label(tuning, best, text);
        text_add(text, ", which ");
    } else {
        const bool has_failed = !tuning->safe && !tuning->is_stopped;
        text_add(text, "%sThe best%s is ", has_failed ? "No point is safe. " : "", found);
        add_result(tuning, best, text);
        if (!has_failed) {
            text_add(text, "%s", tuning->safe ? " It is safe too." : "");
            return;
        }
        text_add(text, " It ");
    }
    add_misses(best, text);
    text_add(text, ".");
}

static void add_nearest_miss(const Tuning *tuning, bool is_partial, Text *text) {
    const Assessment assessment = tuning_judge(tuning, &tuning->candidates->trial);
    text_add(text, "Nothing %smeets the requirements. The nearest miss is ",
             is_partial ? "that was tried " : "");
    add_label(tuning, tuning->candidates, text);
    text_add(text, ", where %s.", assessment.why);
    if (flaw_can_be_waived(assessment.flaw))
        text_add(text, " Widen the grid, or allow that with --waive %s.",
                 flaw_names[assessment.flaw]);
}

static void add_idle_settings(const Tuning *tuning, const Scenario *scenario, Text *text) {
    for (size_t i = 0; i < tuning->idle_settings.count; i++)
        text_add(text, " %s", tuning->idle_settings.items[i]);
    for (size_t i = 0; i < tuning->grid.count; i++) {
        const Assignment *change = grid_find_rescheduled(&tuning->grid.variations[i], scenario);
        if (change)
            text_add(text, " The varied %s holds only until %s, when the schedule replaces it.",
                     tuning->grid.variations[i].key, change->key);
    }
}

void tuning_set_answer(const Tuning *tuning, const Scenario *scenario, Document *document) {
    const bool is_partial = tuning->visited < grid_size(&tuning->grid);
    Text text = {0};
    if (tuning->is_met)
        add_advice(tuning, is_partial ? " found" : "", &text);
    else
        add_nearest_miss(tuning, is_partial, &text);
    add_idle_settings(tuning, scenario, &text);
    document_set_answer(document, "%s", text_chars(&text));
    text_free(&text);
}
