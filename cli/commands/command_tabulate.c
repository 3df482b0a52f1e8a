#include "cli/power_log_flags.h"
#include "report/document/json.h"
#include "studies/calibration/bench/bench_row.h"

#include <math.h>

static void describe_row(const char *table_path, Document *document) {
    const Table *row = &document->csv;
    document_set_title(document, "A row for a measurement table");
    if (table_path)
        document_set_answer(document, "Added to %s.", table_path);
    else
        document_set_answer(document, "To keep it, add --append TABLE.csv.");
    Table *shown = &document_add(document, BLOCK_TABLE, "%s", "")->table;
    table_add_columns(shown, "Column", "Value", NULL);
    for (size_t i = 0; i < row->column_count; i++) {
        char buffer[48];
        if (row->cells[i].text ? !row->cells[i].text[0] : isnan(row->cells[i].number))
            continue;
        table_add_text(shown, "%s", row->columns[i]);
        table_add_text(shown, "%s", cell_shown(&row->cells[i], buffer));
    }
    document->json = json_new_report();
    json_put(document->json, "rows", json_from_table(row));
}

static bool check_no_log_flag(const Invocation *invocation, Error *error) {
    const char *given = invocation_value(invocation, "from") ? "from" : NULL;
    for (const Option *option = power_log_options; option->name; option++)
        given = invocation_value(invocation, option->name) ? option->name : given;
    return !given ||
           FAIL(error, "--%s has no effect without a power log; name one after the result", given);
}

static bool read_log(const Invocation *invocation, PowerLog *log, BenchRowSources *sources,
                     Notes *warnings, Error *error) {
    if (invocation->operand_count < 2) {
        notes_add(warnings, "Without a power log the row holds only times.");
        return check_no_log_flag(invocation, error);
    }
    sources->log = log;
    sources->log_path = invocation->operands[1];
    const bool ok = invocation_power_log(invocation, sources->log_path, log, error);
    notes_add_all(warnings, &log->notes);
    return ok;
}

static ExitStatus run_tabulate(Invocation *invocation, Error *error) {
    Scenario server;
    PowerLog log = {0};
    Document document = {0};
    BenchRowSources sources = {.result_path = invocation->operands[0],
                               .from = invocation_value(invocation, "from"),
                               .server = &server,
                               .table_path = invocation_value(invocation, "append")};
    bool ok = invocation_scenario(invocation, NULL, &server, error) &&
              read_log(invocation, &log, &sources, &document.warnings, error) &&
              bench_row_make(&sources, &document.csv, &document.warnings, error) &&
              (!sources.table_path || bench_row_append(&document.csv, sources.table_path, error));
    if (ok) {
        describe_row(sources.table_path, &document);
        ok = invocation_emit(invocation, &document, error);
    }
    document_free(&document);
    power_log_free(&log);
    scenario_free(&server);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_tabulate = {
    .name = "tabulate",
    .rank = 72,
    .operands = "RESULT.json [POWER_LOG]",
    .least_operands = 1,
    .most_operands = 2,
    .summary =
        "Turn a `vllm bench serve` result and its power log into a row for validate and calibrate",
    .examples = "  fleetwatt tabulate run1.json power.csv --gpu h100-sxm --power-cap 400W --append "
                "measured.csv\n",
    .options =
        (const Option[]){
            {"append", "TABLE.csv", .help = "Add the row to this table, which need not exist yet"},
            {"from", "TIME",
             .help = "When the benchmark began in the log (found from its date and the power)"},
            {0},
        },
    .shared_options = power_log_options,
    .takes_settings = true,
    .run = run_tabulate,
};
