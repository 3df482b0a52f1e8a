#include "studies/capacity/capacity_document.h"

#include "base/memory.h"
#include "studies/trials/run_data.h"

#include <stdlib.h>

static const MetricId ordinary_metrics[] = {
    METRIC_REQUEST_RATE,    METRIC_ATTAINMENT, METRIC_ROW_PEAK_1S_W, METRIC_ROW_THROTTLED,
    METRIC_ROW_OVER_BUDGET, METRIC_ROW_BRAKES, METRIC_HEAT_GPU_PEAK, METRIC_HEAT_THROTTLED};

static double or_none(int64_t nodes) {
    return nodes ? (double)nodes : NAN;
}

// Takes over the name.
static void add_figure(Table *line, char *name, double value) {
    table_add_column(line, "%s", name);
    table_add_number(line, value);
    free(name);
}

static void add_priority(Table *line, const Search *search, const Probe *probe, Priority priority) {
    const char *name = priority_names[priority];
    add_figure(line, text_format("priority.%s.slo.attainment", name),
               probe->by_priority[priority].of[METRIC_ATTAINMENT]);
    add_figure(line, text_format("priority.%s.slowdown.p50", name),
               search ? search_slowdown(search, priority, METRIC_E2E_P50) : NAN);
    add_figure(line, text_format("priority.%s.slowdown.p99", name),
               search ? search_slowdown(search, priority, METRIC_E2E_P99) : NAN);
}

// One way to provision, as a table of one row. `search` is NULL for the nameplate's.
static Table line_of(const Capacity *capacity, const Search *search) {
    const Probe none = probe_new(0);
    const Probe *probe = search ? search_probe(search, search->safe_nodes) : &capacity->nameplate;
    const Probe *unsafe = search ? search_probe(search, search->unsafe_nodes) : probe;
    probe = probe ? probe : &none;
    Table line = {0};
    table_add_columns(&line, "provisioning", "nodes", "gain", "published_gain", "binds", "why",
                      "burst.breaker_peak_fraction", "burst.brakes", NULL);
    table_add_text(&line, "%s", search ? search->policy->name : "nameplate");
    table_add_number(&line, search ? or_none(probe->nodes) : (double)probe->nodes);
    table_add_number(&line, search ? capacity_gain(capacity, search) : NAN);
    table_add_number(&line, search ? search_published_gain(search) : NAN);
    table_add_text(&line, "%s", unsafe->binds ? binding_names[unsafe->binds] : "nameplate");
    table_add_text(&line, "%s", unsafe->binds ? unsafe->why : "the ratings fill the budget");
    table_add_number(&line, probe->burst_breaker_heat);
    table_add_number(&line, probe->burst_brakes);
    for (size_t i = 0; i < COUNT_OF(ordinary_metrics); i++)
        add_figure(&line, memory_copy_text(metric_table[ordinary_metrics[i]].name),
                   probe->ordinary.of[ordinary_metrics[i]]);
    add_priority(&line, search, probe, PRIORITY_HIGH);
    add_priority(&line, search, probe, PRIORITY_LOW);
    return line;
}

// Appends the line to the CSV, and gives it as JSON.
static json_t *put_line(const Capacity *capacity, const Search *search, Table *csv) {
    Table line = line_of(capacity, search);
    json_t *object = json_object();
    for (size_t i = csv->column_count; i < line.column_count; i++)
        table_add_column(csv, "%s", line.columns[i]);
    for (size_t i = 0; i < line.column_count; i++) {
        const Cell *cell = table_cell(&line, 0, i);
        if (cell->text)
            table_add_text(csv, "%s", cell->text);
        else
            table_add_number(csv, cell->number);
        if (i)
            json_put_path(object, line.columns[i],
                          cell->text ? json_from_text(cell->text) : json_from_number(cell->number));
    }
    table_free(&line);
    return object;
}

static json_t *json_from_probes(const Search *search) {
    json_t *probes = json_array();
    for (const Probe *probe = search->probes; probe < search->probes + search->probe_count;
         probe++) {
        json_t *object = json_object();
        json_put(object, "nodes", json_integer(probe->nodes));
        json_put(object, "seeds_passed", json_integer(probe->tests_passed / TESTS_PER_SEED));
        json_put(object, "binds",
                 probe->binds ? json_from_text(binding_names[probe->binds]) : json_null());
        json_array_append_new(probes, object);
    }
    return probes;
}

static json_t *json_from_criteria(const Criteria *criteria) {
    json_t *object = json_object();
    json_put(object, "seeds", json_integer(criteria->seeds));
    json_put(object, "attainment", json_from_number(criteria->attainment));
    json_put(object, "burst_s", json_from_number(criteria->burst_s));
    json_put(object, "burst_load", json_from_number(criteria->burst_load));
    json_t *requirements = json_array();
    for (size_t i = 0; i < criteria->standards.count; i++) {
        Text text = {0};
        bound_describe(&criteria->standards.requirements[i].bound, &text);
        json_array_append_new(requirements, json_from_text(text_chars(&text)));
        text_free(&text);
    }
    json_put(object, "requirements", requirements);
    return object;
}

void capacity_add_data(const Capacity *capacity, Document *document) {
    const Search *own = capacity_own(capacity), *best = capacity_best(capacity);
    json_t *report = document->json = json_new_report(), *by_policy = json_object();
    json_put_path(report, "nodes.nameplate", json_integer(capacity->nameplate_nodes));
    json_put_path(report, "nodes.safe", json_from_number(or_none(own->safe_nodes)));
    json_put_path(report, "nodes.best", json_from_number(or_none(best->safe_nodes)));
    json_put(report, "row_policy", json_from_text(own->policy->name));
    json_put(report, "best_policy",
             best->safe_nodes ? json_from_text(best->policy->name) : json_null());
    json_put(report, "nameplate", put_line(capacity, NULL, &document->csv));
    for (size_t i = 0; i < capacity->search_count; i++) {
        const Search *search = &capacity->searches[i];
        json_t *object = put_line(capacity, search, &document->csv);
        json_put(object, "tried", json_from_probes(search));
        json_put(by_policy, search->policy->name, object);
    }
    json_put(report, "policies", by_policy);
    json_put(report, "criteria", json_from_criteria(&capacity->criteria));
    json_put(report, "settings", json_from_settings(&capacity->config));
    json_put(report, "basis", json_from_basis(&capacity->config));
}
