#include "base/embedded.h"
#include "base/output_file.h"
#include "cli/command.h"
#include "cli/console.h"
#include "report/document/json.h"
#include "studies/inspect/trace_document.h"
#include "traces/inspect/writer.h"

#include <string.h>
#include <unistd.h>

typedef enum { ACTION_STATS, ACTION_CONVERT, ACTION_GENERATE } Action;

static bool read_action(const Invocation *invocation, Action *action, Error *error) {
    static const char *const names[] = {"stats", "convert", "generate", NULL};
    static const Field field = {
        .type = FIELD_TYPE_CHOICE, .size = sizeof *action, .choices = names, .fallback = "stats"};
    if (!field_parse(&field, invocation->operands[0], action, error))
        return FAIL_AT(error, "trace");
    if (*action == ACTION_STATS)
        return !invocation_value(invocation, "output") ||
               FAIL(error, "--output is for convert and generate; send stats to a file with >");
    return (!invocation_value(invocation, "html") && invocation->format != FORMAT_MARKDOWN) ||
           FAIL(error, "trace %s writes CSV or JSON; for a report, use trace stats",
                names[*action]);
}

static bool names_scenario(const char *operand) {
    const char *dot = strrchr(operand, '.');
    return (dot && text_same_name(dot, ".ini")) ||
           (embedded_find(BUILTIN_SCENARIOS, operand) && access(operand, F_OK) != 0);
}

static bool load(Invocation *invocation, Action action, Scenario *scenario, Error *error) {
    const char *operand = invocation->operand_count > 1 ? invocation->operands[1] : NULL;
    const bool is_trace = operand && action != ACTION_GENERATE && !names_scenario(operand);
    if (!invocation_scenario(invocation, is_trace ? NULL : operand, scenario, error))
        return false;
    const bool has_trace = scenario_find(scenario, SECTION_WORKLOAD, NULL, "trace");
    if (is_trace && has_trace)
        return FAIL(error, "%s and --trace both name a trace; keep one", operand);
    if (is_trace)
        return scenario_set(scenario, "trace", operand, "FILE", NULL, error) &&
               scenario_spool(scenario, &invocation->spools, error);
    return has_trace || action != ACTION_CONVERT ||
           FAIL(error, "trace convert: name the trace, or - for standard input");
}

static bool write_as(OutputFormat format, ScenarioWalk *requests, FILE *stream, Error *error) {
    if (format != FORMAT_JSON)
        return trace_write_csv(requests->walk, stream, error);
    fprintf(stream, "{\n  \"schema\": %d,\n  \"version\": \"%s\",\n  \"requests\": ", JSON_SCHEMA,
            program_version().chars);
    const bool ok = trace_write_json(requests->walk, stream, error);
    json_t *warnings = json_from_notes(&requests->warnings);
    fputs(",\n  \"warnings\": ", stream);
    json_dumpf(warnings, stream, JSON_ENSURE_ASCII);
    json_decref(warnings);
    fputs("\n}\n", stream);
    return ok;
}

// Without --format, the file's name decides; a name must not promise what the file is not.
static bool choose_format(Invocation *invocation, Error *error) {
    const char *path = invocation_value(invocation, "output");
    const char *dot = path ? strrchr(path, '.') : NULL;
    if (!dot)
        return true;
    if (text_same_name(dot, ".gz"))
        return FAIL(error, "--output: the file would not be compressed; pipe to gzip instead");
    if (text_same_name(dot, ".jsonl"))
        return FAIL(error, "--output: JSON Lines is not written; end the name in .csv or .json");
    if (text_same_name(dot, ".json") && invocation->format == FORMAT_TEXT)
        invocation->format = FORMAT_JSON;
    return true;
}

static void note_what_is_lost(ScenarioWalk *requests) {
    const int64_t skipped = walk_summary(requests->walk)->counts.skipped;
    if (skipped)
        notes_add(&requests->warnings, "rows left out as failed or without tokens: %s",
                  number_count((double)skipped).chars);
    for (size_t i = 0; i < requests->config.tenant_count; i++)
        if (requests->config.tenants[i].workload.max_concurrency != FIELD_UNSET)
            notes_add(&requests->warnings,
                      "a trace cannot hold max_concurrency; give it again to replay this one");
}

static bool write_requests(const Invocation *invocation, ScenarioWalk *requests, Error *error) {
    note_what_is_lost(requests);
    console_warn(&requests->warnings);
    const char *path = invocation_value(invocation, "output");
    if (!path || text_equal(path, "-"))
        return write_as(invocation->format, requests, stdout, error);
    OutputFile file = {0};
    console_catch_interrupt();
    walk_stop_when(requests->walk, console_is_interrupted);
    const bool ok = (output_file_open(&file, path, error) || FAIL_AT(error, "--output")) &&
                    write_as(invocation->format, requests, file.stream, error) &&
                    output_file_commit(&file, error);
    output_file_discard(&file);
    return ok;
}

static bool report(const Invocation *invocation, ScenarioWalk *requests, Error *error) {
    Document document = {0};
    const bool ok =
        trace_describe(requests, &document, error) && invocation_emit(invocation, &document, error);
    document_free(&document);
    return ok;
}

static ExitStatus trace(Invocation *invocation, Error *error) {
    Action action = ACTION_STATS;
    Scenario scenario = {0};
    ScenarioWalk requests = {0};
    const bool ok = read_action(invocation, &action, error) && choose_format(invocation, error) &&
                    load(invocation, action, &scenario, error) &&
                    scenario_walk_open(&scenario, &requests, error) &&
                    (action == ACTION_STATS ? report(invocation, &requests, error)
                                            : write_requests(invocation, &requests, error));
    scenario_walk_free(&requests);
    scenario_free(&scenario);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_trace = {
    .name = "trace",
    .rank = 90,
    .operands = "stats|convert|generate [FILE|SCENARIO]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "What is in this trace? Or write one in our format, from another or from a scenario",
    .examples = "  fleetwatt trace stats requests.jsonl.gz\n"
                "  fleetwatt trace convert week.csv --window busiest:1h --output peak.csv\n"
                "  fleetwatt trace generate --preset rag --duration 1h --output rag.csv\n",
    .options =
        (const Option[]){{"output", "FILE",
                          .help = "Where convert and generate write, in place of standard output"},
                         {0}},
    .takes_settings = true,
    .streams_traces = true,
    .writes_html = true,
    .run = trace,
};
