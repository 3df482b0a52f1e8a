#include "cli/measurement_flags.h"

#include "base/memory.h"
#include "studies/calibration/tables/table_reader.h"

#include <stdlib.h>

const Option measurement_options[] = {
    {"where", "COLUMN=A,B",
     .help = "Take only the rows whose column has one of these values; != takes the others",
     .repeats = true},
    {"relative", "TABLE",
     .help = "Trust this table's trends but not its level: each metric may be scaled by one factor",
     .repeats = true},
    {0},
};

static bool parse_filters(const Invocation *invocation, TableOptions *options, Error *error) {
    for (const char *text = NULL;
         (text = invocation_value_at(invocation, "where", options->filter_count));)
        if (!row_filter_parse(text, APPEND(options->filters, options->filter_count), error))
            return FAIL_AT(error, "--where");
    return true;
}

static bool read_tables(const Invocation *invocation, const TableOptions *options,
                        Measurements *set, Notes *warnings, Error *error) {
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (!measurements_read(set, invocation->operands[i], false, options, warnings, error))
            return false;
    const char *path = NULL;
    for (size_t i = 0; (path = invocation_value_at(invocation, "relative", i)); i++)
        if (!measurements_read(set, path, true, options, warnings, error))
            return false;
    for (size_t i = 0; set->table_count && i < options->filter_count; i++) {
        const RowFilter *filter = &options->filters[i];
        if (!filter->was_applied)
            return FAIL(error, "--where: no table has a column '%s'; name one of theirs",
                        filter->column);
        if (!filter->has_matched)
            notes_add(warnings, "--where: no row's %s is '%s'; check it against the cells.",
                      filter->column, filter->values);
    }
    return set->table_count ||
           FAIL(error, "no table is given; usage: fleetwatt %s TABLE.csv [flags]",
                invocation->command->name);
}

bool invocation_measurements(Invocation *invocation, Measurements *set, Notes *warnings,
                             Error *error) {
    *set = (Measurements){0};
    Scenario overrides;
    TableOptions options = {.overrides = &overrides};
    const bool ok = invocation_scenario(invocation, NULL, &overrides, error) &&
                    parse_filters(invocation, &options, error) &&
                    read_tables(invocation, &options, set, warnings, error) &&
                    invocation_check_output(invocation, "html", &overrides, error);
    for (size_t i = 0; i < options.filter_count; i++)
        row_filter_free(&options.filters[i]);
    free(options.filters);
    scenario_free(&overrides);
    return ok;
}
