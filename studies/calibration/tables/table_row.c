#include "studies/calibration/tables/table_row.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static bool convert(MetricId id, const char *unit, double *value, Error *error) {
    static const struct {
        const char *symbol;
        Unit unit;
        double per_base;
    } units[] = {{"s", UNIT_SECONDS, 1},        {"ms", UNIT_SECONDS, 1e3},
                 {"W", UNIT_WATTS, 1},          {"MHz", UNIT_MHZ, 1},
                 {"J", UNIT_JOULES, 1},         {"J/token", UNIT_JOULES, 1},
                 {"J/request", UNIT_JOULES, 1}, {"share", UNIT_FRACTION, 1}};
    const char *wanted = metric_table[id].unit;
    // "tokens/s" only names what is counted; "ktokens/s" would scale it.
    if (!unit[0] || text_equal(unit, wanted) ||
        (text_equal(wanted, "1/s") && text_ends_with(unit, "/s") && !strchr("kKM", unit[0])))
        return true;
    bool ok = false;
    char *text = text_format("%.17g%s", *value, unit);
    for (size_t i = 0; i < COUNT_OF(units) && !ok; i++) {
        ok = text_equal(units[i].symbol, wanted) &&
             quantity_parse(text, units[i].unit, value, error);
        *value *= ok ? units[i].per_base : 1;
    }
    free(text);
    return ok || FAIL(error, "'%s' is not a unit of this metric; give it in %s", unit, wanted);
}

static bool read_metric(const TableRow *row, int column, double *value) {
    const char *unit = "";
    if (value_is_missing(csv_cell(row->csv, column)))
        return true;
    if (!csv_number(row->csv, column, value, &unit, row->error))
        return false;
    return convert(row->columns[column].metric, unit[0] ? unit : csv_column_unit(row->csv, column),
                   value, row->error) ||
           csv_fail_at(row->csv, column, row->error);
}

// Undoes the guard that our own CSV puts before text that a spreadsheet would run.
static const char *unguarded(const char *cell) {
    return cell + (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]));
}

// The reader knows the file's decimal mark and the column's unit, which a setting's parser doesn't.
static char *setting_text(const TableRow *row, int column) {
    const FieldType type = row->columns[column].field->type;
    const bool is_numeric =
        (type >= FIELD_TYPE_INTEGER && type <= FIELD_TYPE_AMOUNT) || type == FIELD_TYPE_CUSTOM;
    const char *unit = "";
    double number = 0;
    Error ignored;
    if (!is_numeric || !csv_number(row->csv, column, &number, &unit, &ignored) ||
        (type == FIELD_TYPE_CUSTOM && unit[0]))
        return memory_copy_text(unguarded(csv_cell(row->csv, column)));
    if (!unit[0] && row->columns[column].field->unit != UNIT_NONE)
        unit = csv_column_unit(row->csv, column);
    return text_format("%s%s", number_exact(number).chars, unit);
}

static bool read_setting(const TableRow *row, int index, Scenario *scenario) {
    const TableColumn *column = &row->columns[index];
    if (!csv_cell(row->csv, index)[0])
        return true;
    char *key = text_format("%s%s%s", column->section.name, column->section.name[0] ? "." : "",
                            column->field->name);
    char *text = setting_text(row, index);
    const bool ok = scenario_set(scenario, key, text, row->origin, row->path, row->error);
    free(key);
    free(text);
    return ok;
}

// Whatever the columns' order, a section's own setting wins over one for all sections, and either
// over what a vLLM file beside it says.
enum { PRECEDENCES = 4 };
static int precedence_of(const TableColumn *column) {
    return 2 * (column->section.name[0] != '\0') + !text_equal(column->field->name, VLLM_CONFIG);
}

// "30s clock=600; 2min load=2"
static void read_schedule(const char *cell, const char *origin, Scenario *scenario) {
    char *lines = memory_copy_text(cell), *rest = NULL;
    for (char *line = strtok_r(lines, ";", &rest); line; line = strtok_r(NULL, ";", &rest)) {
        char *changes = text_trim(line);
        const char *time = strsep(&changes, " ");
        scenario_schedule(scenario, time, changes ? changes : "", origin);
    }
    free(lines);
}

bool table_row_read(const TableRow *row, Scenario *scenario, Metrics *measured) {
    const int count = csv_column_count(row->csv);
    metrics_clear(measured);
    for (int i = 0; i < count; i++) {
        const TableColumn *column = &row->columns[i];
        if (column->kind == COLUMN_METRIC && !read_metric(row, i, &measured->of[column->metric]))
            return false;
        if (column->kind == COLUMN_SCHEDULE)
            read_schedule(csv_cell(row->csv, i), row->origin, scenario);
    }
    for (int precedence = 0; precedence < PRECEDENCES; precedence++)
        for (int i = 0; i < count; i++)
            if (row->columns[i].kind == COLUMN_SETTING &&
                precedence_of(&row->columns[i]) == precedence && !read_setting(row, i, scenario))
                return false;
    return true;
}
