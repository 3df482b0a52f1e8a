#include "studies/calibration/tables/table_columns.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool find_setting(const char *name, TableColumn *column) {
    for (Setting setting = {0}; settings_next(&setting);) {
        if (column_name_is(name, setting.field->name)) {
            *column = (TableColumn){COLUMN_SETTING, setting.field, .section.kind = setting.section};
            return true;
        }
    }
    Setting setting;
    if (!settings_find_parameter(name, &setting))
        return false;
    *column = (TableColumn){COLUMN_SETTING, setting.field, .section.kind = setting.section};
    return true;
}

// "pool.NAME.METRIC", "priority.LEVEL.METRIC" or "NAME.SETTING"
static bool identify_part(const char *name, TableColumn *column) {
    MetricPath path;
    Error unused;
    char *section = column->section.name;
    if (metric_path_parse(name, &path, &unused)) {
        *column =
            (TableColumn){.kind = COLUMN_PART_METRIC,
                          .section.kind = path.kind == PART_POOL ? SECTION_POOL : SECTION_WORKLOAD};
        snprintf(section, NAME_SIZE, "%s", path.kind == PART_PRIORITY ? "" : path.part);
        return true;
    }
    const size_t length = strcspn(name, ".");
    if (!length || length >= NAME_SIZE || !name[length] || !find_setting(name + length + 1, column))
        return false;
    snprintf(section, NAME_SIZE, "%.*s", (int)length, name);
    return column->section.kind == SECTION_POOL || column->section.kind == SECTION_WORKLOAD;
}

static bool identify(const char *name, TableColumn *column) {
    *column = (TableColumn){.kind = COLUMN_IGNORED};
    if (column_name_is(name, section_names[SECTION_SCHEDULE]))
        column->kind = COLUMN_SCHEDULE;
    for (MetricId id = 0; column->kind == COLUMN_IGNORED && id < METRIC_COUNT; id++)
        if (column_name_is(name, metric_table[id].name))
            *column = (TableColumn){.kind = COLUMN_METRIC, .metric = id};
    return column->kind != COLUMN_IGNORED || strncasecmp(name, "note", 4) == 0 ||
           find_setting(name, column) || identify_part(name, column);
}

bool table_knows_column(const char *name, const void *unused) {
    (void)unused;
    TableColumn column;
    return identify(name, &column);
}

static bool fail_unknown(const CsvReader *reader, const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (Setting setting = {0}; settings_next(&setting);)
        suggestion_offer(&suggestion, setting.field->name);
    for (MetricId id = 0; id < METRIC_COUNT; id++)
        suggestion_offer(&suggestion, metric_table[id].name);
    suggestion_explain(&suggestion, "column",
                       "A column is a setting or a metric (see `fleetwatt list`); begin its name "
                       "with 'note' to have it ignored",
                       error);
    return csv_fail_at(reader, NO_COLUMN, error);
}

static bool check_unique(const CsvReader *reader, const TableColumn *columns, int index,
                         Error *error) {
    const TableColumn *column = &columns[index];
    if (column->kind == COLUMN_IGNORED || column->kind == COLUMN_PART_METRIC)
        return true;
    for (const TableColumn *other = columns; other < column; other++) {
        if (other->kind == column->kind && other->field == column->field &&
            other->metric == column->metric &&
            text_equal(other->section.name, column->section.name)) {
            error_set(error, "the column %s appears twice; keep one",
                      csv_column_name(reader, index));
            return csv_fail_at(reader, NO_COLUMN, error);
        }
    }
    return true;
}

static bool has_section(const Scenario *scenario, const NamedSection *section) {
    for (size_t i = 0; i < scenario->section_count; i++)
        if (scenario->sections[i].kind == section->kind &&
            text_equal(scenario->sections[i].name, section->name))
            return true;
    return false;
}

// A sweep's metrics name every section, in order; its settings may name only some.
static bool declare_sections(const CsvReader *reader, const TableColumn *columns,
                             Scenario *scenario, Notes *notes, Error *error) {
    static const ColumnKind kinds[] = {COLUMN_PART_METRIC, COLUMN_SETTING};
    size_t counts[SECTION_KIND_COUNT] = {0};
    for (size_t pass = 0; pass < COUNT_OF(kinds); pass++) {
        for (int i = 0; i < csv_column_count(reader); i++) {
            const NamedSection *section = &columns[i].section;
            if (columns[i].kind != kinds[pass] || !section->name[0] ||
                has_section(scenario, section))
                continue;
            *APPEND(scenario->sections, scenario->section_count) = *section;
            const size_t most = section->kind == SECTION_POOL ? MOST_POOLS : MOST_TENANTS;
            if (++counts[section->kind] > most) {
                error_set(error, "the columns name more than %zu of [%s]; join some", most,
                          section_names[section->kind]);
                return csv_fail_at(reader, NO_COLUMN, error);
            }
            if (columns[i].kind == COLUMN_SETTING)
                notes_add(notes, "The column %s is read as a setting of [%s %s].",
                          csv_column_name(reader, i), section_names[section->kind], section->name);
        }
    }
    return true;
}

bool table_columns_read(const CsvReader *reader, TableColumn *columns, Scenario *scenario,
                        Notes *notes, Error *error) {
    bool has_metric = false;
    for (int i = 0; csv_has_header(reader) && i < csv_column_count(reader); i++) {
        const char *name = csv_column_name(reader, i);
        if (!identify(name, &columns[i]) && name[0])
            return fail_unknown(reader, name, error);
        if (!check_unique(reader, columns, i, error))
            return false;
        has_metric |= columns[i].kind == COLUMN_METRIC;
        if (columns[i].kind == COLUMN_PART_METRIC)
            notes_add(notes, "Metrics of one workload, pool or priority are not compared.");
        if (columns[i].kind == COLUMN_SETTING && columns[i].field->unit == UNIT_NONE &&
            csv_column_unit(reader, i)[0])
            notes_add(notes,
                      "The unit of the column '%s' is not applied: its cells are read as %s "
                      "takes them.",
                      name, columns[i].field->name);
    }
    if (has_metric)
        return declare_sections(reader, columns, scenario, notes, error);
    error_set(error, "no column is a metric; name the columns in a header, with measurements "
                     "such as throughput.output_tokens_per_s and power.gpu.mean_w");
    return csv_fail_at(reader, NO_COLUMN, error);
}
