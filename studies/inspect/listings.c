#include "studies/inspect/listings.h"

#include "base/embedded.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "models/catalog.h"
#include "report/document/json.h"
#include "scenarios/scenario.h"
#include "sim/results/metrics.h"

#include <math.h>

static bool list_gpus(Table *table, Error *error) {
    table_add_columns(table, "name", "memory_gib", "bandwidth_gb_per_s", "tflops", "min_cap_w",
                      "rated_w", "min_mhz", "max_mhz", "timing", "power", "clock_response", NULL);
    for (const EmbeddedFile *file = NULL; (file = embedded_next(CATALOG_GPUS, file));) {
        Gpu gpu;
        if (!catalog_load_gpu(file->name, &gpu, error))
            return false;
        const double figures[] = {gpu.memory_bytes / (1 << 30),
                                  gpu.bandwidth_bytes_per_s / 1e9,
                                  gpu.dense_bf16_tflops,
                                  gpu.min_cap_w,
                                  gpu.rated_w,
                                  gpu.min_clock_mhz,
                                  gpu.max_clock_mhz};
        table_add_text(table, "%s", gpu.name);
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            table_add_number(table, figures[i]);
        table_add_text(table, "%s", basis_names[gpu.timing_basis]);
        table_add_text(table, "%s", basis_names[gpu.power_basis]);
        table_add_text(table, "%s", basis_names[gpu.clock_basis]);
    }
    return true;
}

static void add_billions(Table *table, double count) {
    table_add_shown(table, round(count), "%sB", number_rounded(count / 1e9, 3).chars);
}

static bool list_models(Table *table, Error *error) {
    table_add_columns(table, "name", "parameters", "active_parameters", "kv_bytes_per_token",
                      "max_context", NULL);
    for (const EmbeddedFile *file = NULL; (file = embedded_next(CATALOG_LLMS, file));) {
        Llm llm;
        if (!catalog_load_llm(file->name, &llm, error))
            return false;
        table_add_text(table, "%s", llm.name);
        add_billions(table, llm_total_parameters(&llm));
        add_billions(table, llm_active_parameters(&llm));
        table_add_number(table, llm_kv_bytes_per_token(&llm));
        table_add_number(table, (double)llm.max_context);
    }
    return true;
}

static bool list_engines(Table *table, Error *error) {
    table_add_columns(table, "name", "version", "title", NULL);
    for (const EmbeddedFile *file = NULL; (file = embedded_next(CATALOG_ENGINES, file));) {
        Engine engine;
        if (!catalog_load_engine(file->name, &engine, error))
            return false;
        table_add_text(table, "%s", engine.name);
        table_add_text(table, "%s", engine.version);
        table_add_text(table, "%s", engine.title);
    }
    return true;
}

static bool list_policies(Table *table, Error *error) {
    (void)error;
    table_add_columns(table, "kind", "name", "help", NULL);
    for (int kind = 0; kind < POLICY_KIND_COUNT; kind++) {
        for (const Policy *const *policy = policies; *policy; policy++) {
            if ((*policy)->kind != (PolicyKind)kind)
                continue;
            Text settings = {0};
            for (const Field *field = (*policy)->fields; field && field->name; field++)
                text_add(&settings, "%s%s", settings.length ? ", " : ". Settings: ", field->name);
            table_add_text(table, "%s", policy_kind_names[kind]);
            table_add_text(table, "%s", (*policy)->name);
            table_add_text(table, "%s%s", (*policy)->help, text_chars(&settings));
            text_free(&settings);
        }
    }
    return true;
}

static bool list_scenarios(Table *table, Error *error) {
    table_add_columns(table, "name", "title", NULL);
    bool ok = true;
    for (const EmbeddedFile *file = NULL; ok && (file = embedded_next(BUILTIN_SCENARIOS, file));) {
        Scenario scenario = {0};
        ok = scenario_load_text(&scenario, file->path, file->content, error);
        const Assignment *title = scenario_find(&scenario, SECTION_SCENARIO, NULL, "title");
        table_add_text(table, "%s", file->name);
        table_add_text(table, "%s", title ? title->value : "");
        scenario_free(&scenario);
    }
    return ok;
}

static bool list_settings(Table *table, Error *error) {
    (void)error;
    table_add_columns(table, "section", "name", "value", "default", "help", NULL);
    for (int section = 0; section < SECTION_SCHEDULE; section++) {
        for (Setting setting = {0}; settings_next(&setting);) {
            if (setting.section != (SectionKind)section)
                continue;
            Text syntax = {0};
            field_syntax(setting.field, &syntax);
            table_add_text(table, "%s", section_names[section]);
            table_add_text(table, "%s", setting.field->name);
            table_add_text(table, "%s", text_chars(&syntax));
            table_add_text(table, "%s", field_default(setting.field));
            table_add_text(table, "%s", setting.field->help);
            text_free(&syntax);
        }
    }
    return true;
}

static bool list_metrics(Table *table, Error *error) {
    static const char *const worse_names[] = {"", "higher", "lower"};
    (void)error;
    table_add_columns(table, "name", "unit", "worse", "help", NULL);
    for (const Metric *metric = metric_table; metric < metric_table + METRIC_COUNT; metric++) {
        table_add_text(table, "%s", metric->name);
        table_add_text(table, "%s", metric->unit);
        table_add_text(table, "%s", worse_names[metric->worse]);
        table_add_text(table, "%s", metric->help);
    }
    return true;
}

// A terminal is too narrow for all of some tables, so people see these forms of them.

static const Cell *cell_named(const Table *table, size_t row, const char *name) {
    size_t column = 0;
    while (!text_equal(table->columns[column], name))
        column++;
    return table_cell(table, row, column);
}

static void condense_gpus(const Table *all, Table *table) {
    table_add_columns(table, "name", "GiB", "cap W", "clock MHz", "timing", "power", "clocks",
                      NULL);
    for (size_t row = 0; row < table_row_count(all); row++) {
        table_add_text(table, "%s", cell_named(all, row, "name")->text);
        table_add_number(table, round(cell_named(all, row, "memory_gib")->number));
        table_add_text(table, "%g-%g", cell_named(all, row, "min_cap_w")->number,
                       cell_named(all, row, "rated_w")->number);
        table_add_text(table, "%g-%g", cell_named(all, row, "min_mhz")->number,
                       cell_named(all, row, "max_mhz")->number);
        table_add_text(table, "%s", cell_named(all, row, "timing")->text);
        table_add_text(table, "%s", cell_named(all, row, "power")->text);
        table_add_text(table, "%s", cell_named(all, row, "clock_response")->text);
    }
}

static void condense_settings(const Table *all, Table *table) {
    table_add_columns(table, "section", "name", "help", NULL);
    for (size_t row = 0; row < table_row_count(all); row++) {
        const char *usual = cell_named(all, row, "default")->text;
        table_add_text(table, "%s", cell_named(all, row, "section")->text);
        table_add_text(table, "%s", cell_named(all, row, "name")->text);
        table_add_text(table, "%s. %s%s%s%s", cell_named(all, row, "help")->text,
                       cell_named(all, row, "value")->text, usual[0] ? " (" : "", usual,
                       usual[0] ? ")" : "");
    }
}

static const struct {
    const char *subject;
    bool (*fill)(Table *table, Error *error);
    void (*condense)(const Table *all, Table *table);
} listings[] = {
    {"gpus", list_gpus, condense_gpus},  {"models", list_models, NULL},
    {"engines", list_engines, NULL},     {"policies", list_policies, NULL},
    {"scenarios", list_scenarios, NULL}, {"settings", list_settings, condense_settings},
    {"metrics", list_metrics, NULL},
};

bool listing_describe(const char *subject, Document *document, Error *error) {
    Suggestion suggestion = {.typed = subject};
    for (size_t i = 0; i < COUNT_OF(listings); i++) {
        suggestion_offer(&suggestion, listings[i].subject);
        if (!text_equal(listings[i].subject, subject))
            continue;
        Table *shown = &document_add(document, BLOCK_TABLE, "%s", "")->table;
        if (!listings[i].fill(&document->csv, error) ||
            (!listings[i].condense && !listings[i].fill(shown, error)))
            return false;
        if (listings[i].condense)
            listings[i].condense(&document->csv, shown);
        document->json = json_new_report();
        json_put(document->json, subject, json_from_table(&document->csv));
        return true;
    }
    suggestion_explain(&suggestion, "list",
                       "Choose from: gpus, models, engines, policies, scenarios, settings, metrics",
                       error);
    return false;
}
