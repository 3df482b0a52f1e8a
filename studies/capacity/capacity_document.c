#include "studies/capacity/capacity_document.h"

#include "base/memory.h"
#include "studies/run/run_document.h"

#include <inttypes.h>
#include <stdlib.h>

static void describe_size(const Capacity *capacity, const Search *search, Text *text) {
    const double gain = capacity_gain(capacity, search);
    text_add(text, "%" PRId64, search->safe_nodes);
    if (!isnan(gain))
        text_add(text, " (%+.0f%%)", 100 * gain);
    text_add(text, " with %s", search->policy->row ? search->policy->name : "no row policy");
}

static void set_heading(const Capacity *capacity, Document *document) {
    const SimConfig *config = &capacity->config;
    const Search *own = capacity_own(capacity), *best = capacity_best(capacity);
    document_set_title(document, "Capacity: %s",
                       config->run.title[0] ? config->run.title : "nodes in one row");
    Text text = {0};
    text_add(&text, "%s holds %" PRId64 " node%s by nameplate",
             SHOW(config->site.row_budget.value, UNIT_WATTS), capacity->nameplate_nodes,
             capacity->nameplate_nodes == 1 ? "" : "s");
    if (own->safe_nodes) {
        text_add(&text, ", and safely ");
        describe_size(capacity, own, &text);
    } else {
        text_add(&text, ", but no size is safe%s", best->safe_nodes ? " with its row_policy" : "");
    }
    if (best != own) {
        text_add(&text, "%s", own->safe_nodes ? " or " : "; it safely holds ");
        describe_size(capacity, best, &text);
    }
    char *refusal = first_refusal(config);
    if (refusal)
        text_add(&text, ". But %s", refusal);
    free(refusal);
    document_set_answer(document, "%s.", text_chars(&text));
    text_free(&text);
}

static void add_change(Table *table, double share, int decimals) {
    if (isnan(share))
        table_add_number(table, NAN);
    else
        table_add_shown(table, share, "%+.*f%%", decimals, 100 * share);
}

static void add_figures(Table *table, const Probe *probe, double budget_w) {
    const double *of = probe->ordinary.of;
    table_add_quantity(table, of[METRIC_ROW_PEAK_1S_W] / budget_w, UNIT_FRACTION);
    table_add_quantity(table, of[METRIC_ROW_THROTTLED], UNIT_FRACTION);
    table_add_quantity(table, of[METRIC_ROW_OVER_BUDGET], UNIT_SECONDS);
    table_add_number(table, of[METRIC_ROW_BRAKES]);
    table_add_quantity(table, probe->burst_breaker_heat, UNIT_FRACTION);
}

static void add_sizes(const Capacity *capacity, Document *document) {
    const double budget_w = capacity->config.site.row_budget.value;
    const Probe none = probe_new(0);
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_columns(table, "Policy", "nodes", "gain", "paper", "peak", "throttled", "over budget",
                      "brakes", "breaker", NULL);
    table_add_text(table, "nameplate");
    table_add_number(table, (double)capacity->nameplate_nodes);
    add_change(table, NAN, 0);
    add_change(table, NAN, 0);
    add_figures(table, &capacity->nameplate, budget_w);
    for (size_t i = 0; i < capacity->search_count; i++) {
        const Search *search = &capacity->searches[i];
        const Probe *probe = search_probe(search, search->safe_nodes);
        table_add_text(table, "%s", search->policy->name);
        table_add_number(table, probe ? (double)probe->nodes : NAN);
        add_change(table, capacity_gain(capacity, search), 0);
        add_change(table, search_published_gain(search), 0);
        add_figures(table, probe ? probe : &none, budget_w);
    }
}

static void add_bindings(const Capacity *capacity, Document *document) {
    Table *table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_columns(table, "What binds", "at nodes", "because", NULL);
    for (size_t i = capacity->nameplate.binds ? 0 : 1; i <= capacity->search_count; i++) {
        const Search *search = i ? &capacity->searches[i - 1] : NULL;
        const Probe *probe =
            search ? search_probe(search, search->unsafe_nodes) : &capacity->nameplate;
        table_add_text(table, "%s", search ? search->policy->name : "nameplate");
        table_add_number(table, (double)probe->nodes);
        table_add_text(table, "%s", probe->why);
    }
}

static void add_slowdowns(const Capacity *capacity, Document *document) {
    Table *table = NULL;
    for (size_t i = 0; i < capacity->search_count * PRIORITY_COUNT; i++) {
        const Search *search = &capacity->searches[i / PRIORITY_COUNT];
        const Priority priority = (Priority)(i % PRIORITY_COUNT);
        if (!search->policy->row || isnan(search_slowdown(search, priority, METRIC_E2E_P50)))
            continue;
        if (!table) {
            table = &document_add(document, BLOCK_TABLE, "%s", "")->table;
            table_add_columns(table, "Latency cost", "priority", "end to end p50", "p99", "in SLO",
                              NULL);
        }
        const Probe *probe = search_probe(search, search->safe_nodes);
        table_add_text(table, "%s", search->policy->name);
        table_add_text(table, "%s", priority_names[priority]);
        add_change(table, search_slowdown(search, priority, METRIC_E2E_P50), 1);
        add_change(table, search_slowdown(search, priority, METRIC_E2E_P99), 1);
        table_add_quantity(table, probe->by_priority[priority].of[METRIC_ATTAINMENT],
                           UNIT_FRACTION);
    }
}

static void describe_criteria(const Criteria *criteria, Text *text) {
    const bool *is_waived = criteria->standards.is_waived;
    text_add(text, "Safe means that in ordinary traffic the fleet %s",
             is_waived[FLAW_OVERLOAD] ? "runs" : "keeps up");
    if (!is_waived[FLAW_SLO])
        text_add(text, ", %g%% of each workload meets its SLO", 100 * criteria->attainment);
    for (size_t i = 0; i < criteria->standards.count; i++) {
        text_add(text, ", ");
        bound_describe(&criteria->standards.requirements[i].bound, text);
    }
    text_add(text, " and the breaker neither trips nor keeps heating");
    if (criteria->seeds > 1)
        text_add(text, ", in each of %" PRId64 " seeds", criteria->seeds);
    if (criteria->burst_s > 0 && isinf(criteria->burst_load))
        text_add(text, "; and that it holds with every node saturated for %g s", criteria->burst_s);
    else if (criteria->burst_s > 0)
        text_add(text, "; and that it holds under %g times the load for %g s", criteria->burst_load,
                 criteria->burst_s);
    else
        text_add(text, "; no burst was tried");
    text_add(text, ".");
}

static void add_method(const Capacity *capacity, Document *document) {
    Text text = {0};
    describe_criteria(&capacity->criteria, &text);
    if (capacity->config.change_count && capacity->criteria.burst_s > 0)
        text_add(&text, " The schedule acts in ordinary traffic, but not in the burst.");
    for (size_t i = 0; i < capacity->unheld.count; i++)
        text_add(&text, "%s%s%s",
                 i ? ", " : " Bounds under [expect] that depend on the size are left out: ",
                 capacity->unheld.items[i], i + 1 == capacity->unheld.count ? "." : "");
    if (!capacity->is_random)
        text_add(&text, " Nothing here is random, so one seed stands for all.");
    document_add(document, BLOCK_PARAGRAPH,
                 "%s Load grows with the nodes. Figures are for the worst seed in ordinary "
                 "traffic, except `breaker`, which is how near the burst comes to tripping it. The "
                 "papers' gains rest on other hardware, traffic and tests of safety.",
                 text_chars(&text));
    text_free(&text);
    const Probe *nameplate = &capacity->nameplate;
    if (nameplate->binds == BINDS_SLO || nameplate->binds == BINDS_OVERLOAD)
        notes_add(&document->remarks,
                  "The fleet fails even with only the nodes that fit by nameplate, and no row "
                  "policy to slow it. Lower the load for each replica, or loosen the SLO.");
}

static void add_bars(const Capacity *capacity, Document *document) {
    Block *block = document_add_chart(document, CHART_BARS, "Nodes in the row", "", "Nodes");
    block->is_page_only = true;
    Series *series = chart_add_series(&block->chart, "Nodes");
    point_label(series_add(series, 0, (double)capacity->nameplate_nodes), "nameplate");
    for (size_t i = 0; i < capacity->search_count; i++)
        point_label(series_add(series, (double)i + 1, (double)capacity->searches[i].safe_nodes),
                    "%s", capacity->searches[i].policy->name);
}

static double worst_attainment(const Probe *probe) {
    return fmin(probe->by_priority[PRIORITY_HIGH].of[METRIC_ATTAINMENT],
                probe->by_priority[PRIORITY_LOW].of[METRIC_ATTAINMENT]);
}

static double burst_breaker_heat(const Probe *probe) {
    return probe->burst_breaker_heat;
}

// A share at each size that was tried, with a line at its limit.
static void add_curves(const Capacity *capacity, const char *title, double (*share)(const Probe *),
                       double limit, Document *document) {
    Block *block = NULL;
    for (const Search *search = capacity->searches;
         search < capacity->searches + capacity->search_count; search++) {
        Series *series = NULL;
        for (const Probe *probe = search->probes; probe < search->probes + search->probe_count;
             probe++) {
            if (isnan(share(probe)))
                continue;
            block = block ? block
                          : document_add_chart(document, CHART_LINES, title, "Nodes", "Share (%)");
            series = series ? series : chart_add_series(&block->chart, search->policy->name);
            series_add(series, (double)probe->nodes, 100 * share(probe));
        }
        if (series)
            series_sort(series);
    }
    if (!block)
        return;
    block->is_page_only = true;
    chart_add_rule(&block->chart, false, 100 * limit, "Limit");
}

void capacity_describe(const Capacity *capacity, Document *document) {
    set_heading(capacity, document);
    add_bars(capacity, document);
    add_sizes(capacity, document);
    add_bindings(capacity, document);
    add_slowdowns(capacity, document);
    add_curves(capacity, "Requests within the SLO, of the priority that fares worse",
               worst_attainment, capacity->criteria.attainment, document);
    add_curves(capacity, "How near the burst comes to tripping the breaker", burst_breaker_heat, 1,
               document);
    add_method(capacity, document);
    document_add_basis(document, &capacity->config);
    document_add_audit(document, &capacity->config);
    notes_add_all(&document->warnings, &capacity->warnings);
    capacity_add_data(capacity, document);
}
