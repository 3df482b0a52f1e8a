#include "studies/compare/compare_document.h"

#include "base/memory.h"
#include "studies/run/run_document.h"
#include "studies/trials/settings_diff.h"
#include "studies/trials/standards.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    char chars[4];
} Letter;

static Letter letter_of(size_t side) {
    enum { LETTERS = 26 };
    if (side < LETTERS)
        return (Letter){{(char)('A' + side)}};
    return (Letter){{(char)('A' + side / LETTERS - 1), (char)('A' + side % LETTERS)}};
}

// A verdict judges only the seeds' noise. The draws may yet disagree on its direction.
static bool may_go_either_way(const MetricChange *change) {
    return change->outcome >= OUTCOME_BETTER && change->relative_range.low < 0 &&
           change->relative_range.high > 0;
}

static void add_clause(const Comparison *comparison, size_t side, MetricId id, const char *what,
                       Text *text) {
    const MetricChange change = comparison_change(comparison, side, &(MetricPath){.id = id});
    const NumberText size = change_shown(change.paired.mean_before, change.paired.mean_after);
    if (change.outcome <= OUTCOME_SAME)
        text_add(text, "%s %s", what, change.outcome ? "is the same" : "does not apply");
    else
        text_add(text, "%s is %s (%s%s%s%s)", what, outcome_names[change.outcome], size.chars,
                 isnan(change.relative_range.low) ? "" : "; range ",
                 change_range_shown(change.relative_range).chars,
                 may_go_either_way(&change) ? ", so a real card may go either way" : "");
}

// What makes a side's figures look better than they are, on any seed.
static void add_caveat(const Comparison *comparison, size_t index, Text *text) {
    const Side *side = &comparison->sides[index];
    if (comparison_does_less_work(comparison, index)) {
        text_add(text, " The work is unequal: %s ", side->name);
        work_describe(side_work(side), text);
        text_add(text, ", which flatters its energy and latency.");
        return;
    }
    for (size_t i = 0; i < side->trial_count; i++) {
        const Results *results = &side->trials[i].results;
        const Assessment assessment = trial_judge(&side->trials[i]);
        if (results->falls_behind || assessment.flaw) {
            text_add(text, " With %s%s, %s.", side->name,
                     side->trial_count > 1 && !side->trials[i].refusal ? ", on at least one seed"
                                                                       : "",
                     results->falls_behind && !side->trials[i].refusal ? "the fleet is overloaded"
                                                                       : assessment.why);
            return;
        }
    }
}

static void set_answer(const Comparison *comparison, Document *document) {
    enum { MOST_IN_ANSWER = 3 };
    Text text = {0};
    for (size_t side = 1; side < comparison->count && side <= MOST_IN_ANSWER; side++) {
        text_add(&text, "%sWith %s, ", side > 1 ? " " : "", comparison->sides[side].name);
        add_clause(comparison, side, METRIC_FACILITY_J_PER_TOKEN, "facility J/token", &text);
        add_clause(comparison, side, METRIC_TTFT_P99, ", p99 TTFT", &text);
        add_clause(comparison, side, METRIC_TPOT_P99, " and p99 TPOT", &text);
        text_add(&text, ".");
    }
    for (size_t side = 0; side < comparison->count; side++) {
        Text caveat = {0};
        add_caveat(comparison, side, &caveat);
        if (side <= MOST_IN_ANSWER)
            text_add(&text, "%s", text_chars(&caveat));
        if (caveat.length && (side > MOST_IN_ANSWER || comparison_does_less_work(comparison, side)))
            notes_add(&document->remarks, "%s", text_trim(caveat.chars));
        text_free(&caveat);
    }
    document_set_answer(document, "%s", text_chars(&text));
    text_free(&text);
}

static void set_title(const Comparison *comparison, Document *document) {
    const char *title = comparison->sides->config.run.title, *colon = title[0] ? ": " : "";
    if (comparison->count == 2)
        document_set_title(document, "%s%s%s against %s", title, colon, comparison->sides[1].name,
                           comparison->sides->name);
    else
        document_set_title(document, "%s%s%zu scenarios against %s", title, colon,
                           comparison->count - 1, comparison->sides->name);
}

static void add_settings(const Comparison *comparison, Document *document) {
    Notes keys = comparison_unlike_settings(comparison);
    if (!keys.count) {
        document_add(document, BLOCK_PARAGRAPH, "No setting differs.");
        return;
    }
    Table *table = &document_add(document, BLOCK_TABLE, "Settings that differ")->table;
    table_add_column(table, "Setting");
    for (size_t side = 0; side < comparison->count; side++)
        table_add_column(table, "%s", letter_of(side).chars);
    for (size_t i = 0; i < keys.count; i++) {
        table_add_text(table, "%s", keys.items[i]);
        for (size_t side = 0; side < comparison->count; side++) {
            char *shown = setting_shown(comparison->sides[side].settings, keys.items[i]);
            table_add_text(table, "%s", shown);
            free(shown);
        }
    }
    notes_free(&keys);
}

static void add_interval(MetricId id, const Paired *paired, Table *table) {
    const double before = paired->mean_before;
    if (!(paired->high > paired->low))
        table_add_text(table, "%s", "");
    else if (before == 0)
        table_add_text(table, "%s to %s", metric_shown(id, paired->low, 3).chars,
                       metric_shown(id, paired->high, 3).chars);
    else
        table_add_text(table, "%s to %s", change_shown(before, before + paired->low).chars,
                       change_shown(before, before + paired->high).chars);
}

static void add_row(const Comparison *comparison, const MetricChange *change, MetricId id,
                    const char *label, Table *table) {
    table_add_text(table, "%s", label);
    table_add_metric(table, id, change->paired.mean_before);
    table_add_metric(table, id, change->paired.mean_after);
    table_add_change(table, change->paired.mean_before, change->paired.mean_after);
    if (comparison->draw_count)
        table_add_text(table, "%s", change_range_shown(change->relative_range).chars);
    else if (comparison->seed_count > 1)
        add_interval(id, &change->paired, table);
    table_add_text(table, "%s%s", may_go_either_way(change) ? "perhaps " : "",
                   change->outcome ? outcome_names[change->outcome] : "does not apply");
}

static void add_changes(const Comparison *comparison, size_t side, const MetricList *shown,
                        Document *document) {
    Table *table = &document_add(document, BLOCK_TABLE, "A: %s; %s: %s", comparison->sides->name,
                                 letter_of(side).chars, comparison->sides[side].name)
                        ->table;
    table_add_columns(table, "Metric", "A", letter_of(side).chars, "change", NULL);
    if (comparison->draw_count)
        table_add_column(table, "range");
    else if (comparison->seed_count > 1)
        table_add_column(table, "%g%% interval", 100 * PAIRED_CONFIDENCE);
    table_add_column(table, "%s is", letter_of(side).chars);
    for (size_t i = 0; i < shown->count; i++) {
        const MetricChange change = comparison_change(comparison, side, &shown->items[i]);
        add_row(comparison, &change, shown->items[i].id, metric_name(&shown->items[i]).chars,
                table);
    }
    for (const MainMetric *usual = main_metrics; !shown->count && usual->label; usual++) {
        const MetricChange change =
            comparison_change(comparison, side, &(MetricPath){.id = usual->id});
        if (change.paired.mean_before > 0 || change.paired.mean_after > 0)
            add_row(comparison, &change, usual->id, usual->label, table);
    }
}

static void add_bars(const Comparison *comparison, MetricId id, const char *title,
                     Document *document) {
    Block *block = document_add_chart(document, CHART_BARS, title, "",
                                      metric_label(&(MetricPath){.id = id}).chars);
    Series *series = chart_add_series(&block->chart, metric_table[id].name);
    for (size_t side = 0; side < comparison->count; side++) {
        const MetricChange change = comparison_change(comparison, side, &(MetricPath){.id = id});
        Point *bar = series_add(series, (double)side, change.paired.mean_after);
        point_label(bar, "%s", comparison->sides[side].name);
        point_set_range(
            bar, repeats_range(&comparison->sides[side].draws, &(MetricPath){.id = id}, bar->y));
    }
    block->is_page_only = true;
}

static void explain_method(const Comparison *comparison, Document *document) {
    const int64_t first = comparison->sides->config.run.seed;
    if (!comparison->is_random)
        document_add(document, BLOCK_PARAGRAPH,
                     "Nothing here is random, so each ran once and there is no noise.");
    else if (comparison->seed_count == 1)
        document_add(document, BLOCK_PARAGRAPH,
                     "One seed cannot tell a change from noise; give --seeds 10.");
    else
        document_add(document, BLOCK_PARAGRAPH,
                     "Means over seeds %" PRId64 " to %" PRId64 ", paired by seed. The %s "
                     "cover the seeds' noise, and not the model's error.",
                     first, first + (int64_t)comparison->seed_count - 1,
                     comparison->draw_count ? "verdicts" : "intervals");
    if (comparison->draw_count)
        document_explain_draws(document, comparison->draw_count,
                               ", each shared by both sides of a change");
}

static void add_grounds(const Comparison *comparison, Document *document) {
    Notes bases = {0};
    for (const Side *side = comparison->sides; side < comparison->sides + comparison->count;
         side++) {
        const Notes *notes = &side->trials->results.notes;
        notes_add_all(&bases, &side->trials->basis);
        for (size_t i = 0; i < notes->count; i++)
            notes_add(&document->remarks, "%s: %s", side->name, notes->items[i]);
    }
    for (size_t i = 0; i < bases.count; i++)
        document_add(document, BLOCK_PARAGRAPH, "%s", bases.items[i]);
    notes_free(&bases);
    document_add_fact(document, "These facts are of", "%s", comparison->sides->name);
    document_add_audit(document, &comparison->sides->config);
    if (comparison->seed_count > 1)
        document_add_fact(document, "Seeds", "%zu from that one up, paired; the figures are means",
                          comparison->seed_count);
}

void comparison_describe(const Comparison *comparison, const MetricList *shown,
                         Document *document) {
    set_title(comparison, document);
    set_answer(comparison, document);
    for (size_t side = 1; side < comparison->count; side++)
        add_changes(comparison, side, shown, document);
    add_settings(comparison, document);
    add_bars(comparison, METRIC_FACILITY_J_PER_TOKEN, "Energy at the facility", document);
    add_bars(comparison, METRIC_TTFT_P99, "Time to the first token, p99", document);
    explain_method(comparison, document);
    add_grounds(comparison, document);
    notes_add_all(&document->warnings, &comparison->warnings);
    document->json = json_from_comparison(comparison);
    comparison_fill_csv(comparison, &document->csv);
}
