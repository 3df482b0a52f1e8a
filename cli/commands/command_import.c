#include "base/memory.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "studies/import/import.h"

#include <stdlib.h>
#include <string.h>

static const Option options[] = {
    {"out", "DIR", .help = "The folder for service.ini, requests.csv and measured.csv"},
    {"force", NULL, .help = "Replace those files even if they were edited"},
    {"interval", "TIME", .help = "Between scrapes that have no times",
     .field = FIELD_NUMBER(MetricsOptions, NULL, interval_s, UNIT_SECONDS, 0.01, 86400, )},
    {"device", "LIST", .help = "Take only these of DCGM's GPUs: 'node3/*'"},
    {0},
};

// The pools have no names until the sources are read, so the settings stay text until then.
static bool take_flag(const Flag *flag, ImportRequest *request, Error *error) {
    const bool is_set = text_equal(flag->name, "set");
    if (!flag->is_setting && !is_set && !text_equal(flag->name, "at"))
        return true;
    char *origin = flag->is_setting ? flag_spelling(flag->name)
                                    : text_format("--%s %s", flag->name, flag->value);
    char *copy = memory_copy_text(flag->value), *second = text_trim(copy);
    const char *first =
        flag->is_setting ? flag->name : text_trim(strsep(&second, is_set ? "=" : " "));
    if (second)
        entries_add(flag->is_setting || is_set ? &request->flags : &request->schedule, first,
                    text_trim(second), origin);
    else
        error_set(error, "%s: write %s", origin,
                  is_set ? "--set NAME.KEY=VALUE" : "--at '60s power_cap=400W'");
    free(copy);
    free(origin);
    return second != NULL;
}

static ExitStatus run_import(Invocation *invocation, Error *error) {
    ImportRequest request = {.sources = invocation->operands,
                             .source_count = invocation->operand_count,
                             .folder = invocation_value(invocation, "out"),
                             .replaces = invocation_value(invocation, "force"),
                             .metrics.devices = invocation_value(invocation, "device")};
    Document document = {0};
    bool ok = (request.folder && request.folder[0]) ||
              FAIL(error, "say where the files go, with --out DIR");
    for (size_t i = 0; ok && i < invocation->flag_count; i++)
        ok = take_flag(&invocation->flags[i], &request, error);
    ok = ok && invocation_bind(invocation, options, &request.metrics, error) &&
         import_service(&request, &document, error) &&
         invocation_emit(invocation, &document, error);
    document_free(&document);
    entries_free(&request.flags);
    entries_free(&request.schedule);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_import = {
    .name = "import",
    .rank = 15,
    .operands = "SOURCE...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Turn a running service's deployment files and Prometheus metrics into a scenario",
    .examples =
        "  fleetwatt import deployment.yaml metrics/ --out service\n"
        "  fleetwatt import 'vllm serve Qwen/Qwen3-32B -tp 2' --gpu h200-sxm --out service\n",
    .options = options,
    .takes_settings = true,
    .run = run_import,
};
