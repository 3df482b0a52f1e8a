#include "studies/calibration/tables/table_reader.h"

#include "base/memory.h"
#include "base/output_file.h"
#include "scenarios/resolve.h"
#include "studies/calibration/tables/plausibility.h"
#include "studies/calibration/tables/table_row.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    Measurements *set;
    const char *path, *name; // the name is for messages
    const TableOptions *options;
    CsvReader *csv;
    TableColumn *columns;
    Scenario sections; // with no settings: what each row starts from
    Notes named_cards; // in the gpu column
    size_t filtered, unmeasured;
    Notes *notes;
    Error *error;
} TableReader;

static bool gives(const Scenario *scenario, SectionKind kind, const char *key) {
    const Assignment *given = scenario_find(scenario, kind, NULL, key);
    return given && given->value[0];
}

static void complete_scenario(const TableReader *reader, const char *origin, Scenario *scenario) {
    scenario_override(scenario, reader->options->overrides);
    const bool has_end = gives(scenario, SECTION_WORKLOAD, "trace") ||
                         gives(scenario, SECTION_WORKLOAD, "num_prompts") ||
                         gives(scenario, SECTION_WORKLOAD, "duration");
    if (!has_end && !gives(scenario, SECTION_SCENARIO, "steady_state"))
        scenario_assign(scenario, SECTION_SCENARIO, NULL, "steady_state", "true", origin);
}

static char *label_of(const Scenario *scenario, const SimConfig *config) {
    static const struct {
        SectionKind kind;
        const char *key, *shown;
    } parts[] = {{SECTION_WORKLOAD, "max_concurrency", "concurrency "},
                 {SECTION_WORKLOAD, "request_rate", "rate "},
                 {SECTION_POOL, "power_cap", "cap "},
                 {SECTION_POOL, "clock", "clock "}};
    const Deployment *deployment = &config->pools[0].deployment;
    Text label = {0};
    if (config->pool_count > 1)
        text_add(&label, "%zu pools, first ", config->pool_count);
    text_add(&label, "%s", deployment->llm.name);
    if (deployment->weight_format != FORMAT_NONE)
        text_add(&label, " %s", weight_format_names[deployment->weight_format]);
    if (deployment->tensor_parallel_size > 1)
        text_add(&label, ", TP %" PRId64, deployment->tensor_parallel_size);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const Assignment *given = scenario_find(
            scenario, parts[i].kind, config_section_name(config, parts[i].kind, 0), parts[i].key);
        if (given && given->value[0])
            text_add(&label, ", %s%s", parts[i].shown, given->value);
    }
    return text_take(&label);
}

// A relative error needs a measurement other than 0.
static bool is_reading(double measured) {
    return isfinite(measured) && measured != 0;
}

// Leaves out what a run would say about its answers' quality and its longest request.
static bool resolve_row(const TableReader *reader, const Scenario *scenario, SimConfig *config) {
    Notes notes = {0};
    const bool ok = scenario_resolve(scenario, false, config, &notes, reader->error);
    for (size_t i = 0; i < notes.count; i++)
        if (!text_starts_with(notes.items[i], "Quantisation") &&
            !text_starts_with(notes.items[i], "max_model_len is"))
            notes_add(reader->notes, "%s", notes.items[i]);
    notes_free(&notes);
    return ok;
}

static char *note_of(const TableReader *reader, const char *column) {
    const char *cell = csv_cell(reader->csv, csv_column(reader->csv, column));
    return cell[0] ? memory_copy_text(cell) : NULL;
}

static bool add_row(const TableReader *reader, const Scenario *scenario, const Metrics *measured) {
    Measurements *set = reader->set;
    Measurement row = {.table = set->table_count - 1,
                       .line = csv_line_number(reader->csv),
                       .first_reading = set->reading_count};
    if (!resolve_row(reader, scenario, &row.config))
        return text_starts_with(reader->error->message, reader->name)
                   ? false
                   : measurement_fail_at(set, &row, reader->error);
    row.label = label_of(scenario, &row.config);
    row.lab = note_of(reader, "note_lab");
    row.curve = note_of(reader, "note_curve");
    for (MetricId id = 0; id < METRIC_COUNT; id++)
        if (is_reading(measured->of[id]))
            *APPEND(set->readings, set->reading_count) = (Reading){id, measured->of[id]};
    row.reading_count = set->reading_count - row.first_reading;
    *APPEND(set->rows, set->row_count) = row;
    return check_plausible(measured, &row.config, reader->error) ||
           measurement_fail_at(set, &row, reader->error);
}

static bool is_kept(const TableReader *reader) {
    bool keeps = true;
    for (size_t i = 0; i < reader->options->filter_count; i++)
        keeps &= row_filter_keeps(&reader->options->filters[i], reader->csv);
    return keeps;
}

static void note_cells(TableReader *reader) {
    for (int i = 0; i < csv_column_count(reader->csv); i++) {
        const TableColumn *column = &reader->columns[i];
        const char *cell = csv_cell(reader->csv, i);
        if (cell[0] && column->kind == COLUMN_SETTING && text_equal(column->field->name, "gpu"))
            notes_add(&reader->named_cards, "%s", cell);
        if (cell[0] && !csv_column_name(reader->csv, i)[0])
            notes_add(reader->notes, "%s: column %d has no name, and is ignored.", reader->name,
                      i + 1);
    }
}

static bool read_row(TableReader *reader) {
    if (!is_kept(reader)) {
        reader->filtered++;
        return true;
    }
    char *origin = text_format("%s:%" PRId64, reader->name, csv_line_number(reader->csv));
    const TableRow row = {reader->csv, reader->columns, reader->path, origin, reader->error};
    Scenario scenario = scenario_copy(&reader->sections);
    Metrics measured;
    note_cells(reader);
    bool ok = table_row_read(&row, &scenario, &measured), has_metric = false;
    for (MetricId id = 0; id < METRIC_COUNT; id++)
        has_metric |= !isnan(measured.of[id]);
    complete_scenario(reader, origin, &scenario);
    reader->unmeasured += !has_metric;
    ok = ok && (!has_metric || add_row(reader, &scenario, &measured));
    scenario_free(&scenario);
    free(origin);
    return ok;
}

static bool read_rows(TableReader *reader) {
    const size_t readings_before = reader->set->reading_count;
    ReadStatus status = READ_OK;
    while ((status = csv_next(reader->csv, reader->error)) == READ_OK)
        if (!read_row(reader))
            return false;
    if (status == READ_FAILED)
        return false;
    csv_reader_notes(reader->csv, reader->notes);
    if (reader->unmeasured)
        notes_add(reader->notes, "%s: rows with no measurement are left out: %zu.", reader->name,
                  reader->unmeasured);
    if (reader->named_cards.count > 1 && gives(reader->options->overrides, SECTION_POOL, "gpu"))
        notes_add(reader->notes,
                  "%s names %zu cards, and --gpu replaces them all; --where gpu=NAME takes one "
                  "card's rows.",
                  reader->name, reader->named_cards.count);
    return reader->set->reading_count > readings_before ||
           FAIL(reader->error, "%s: %s", reader->name,
                reader->filtered
                    ? "--where leaves no measured row; check its values against the cells"
                    : "no row has a measurement; add some below the header");
}

bool measurements_read(Measurements *set, const char *path, bool is_relative,
                       const TableOptions *options, Notes *notes, Error *error) {
    const char *name = text_equal(path, "-") ? "standard input" : path;
    for (size_t i = 0; i < set->table_count; i++)
        if (paths_same_file(set->tables[i].path, name))
            return FAIL(error, "%s is given twice; name each table once", name);
    *APPEND(set->tables, set->table_count) =
        (MeasuredTable){memory_copy_text(name), is_relative, 1};
    TableReader reader = {
        .set = set, .path = path, .name = name, .options = options, .notes = notes, .error = error};
    reader.csv = csv_reader_open(input_open(path, NO_SPOOL, error),
                                 &(CsvOptions){.knows_column = table_knows_column}, error);
    if (!reader.csv)
        return false;
    reader.columns = NEW(TableColumn, (size_t)csv_column_count(reader.csv));
    const bool ok =
        table_columns_read(reader.csv, reader.columns, &reader.sections, notes, error) &&
        read_rows(&reader);
    free(reader.columns);
    scenario_free(&reader.sections);
    notes_free(&reader.named_cards);
    csv_reader_close(reader.csv);
    return ok;
}
