#include "cli/power_log_flags.h"
#include "studies/meter/meter.h"

#include <math.h>

static const Option options[] = {
    {"from", "TIME", .help = "Start measuring here: 90s into the log, or a time on its clock",
     .field = FIELD_TEXT(MeterFacts, NULL, from, )},
    {"to", "TIME", .help = "Stop measuring here", .field = FIELD_TEXT(MeterFacts, NULL, to, )},
    {"tokens", "N", .help = "Output tokens made in that time, to give J/token",
     .field = FIELD_NUMBER(MeterFacts, NULL, tokens, UNIT_NONE, 1, 1e18, )},
    {"requests", "N", .help = "Requests served in that time, to give J/request",
     .field = FIELD_NUMBER(MeterFacts, NULL, requests, UNIT_NONE, 1, 1e18, )},
    {"idle-power", "W", .help = "Each device's idle power, to give the energy above idle",
     .field = FIELD_NUMBER(MeterFacts, NULL, idle_w, UNIT_WATTS, 0, 1e9, )},
    {"boundary", "NAME", .help = "What the log measures: gpu (the default), node or facility",
     .field = FIELD_CHOICE(MeterFacts, NULL, boundary, meter_boundary_names, )},
    {0},
};

static ExitStatus meter(Invocation *invocation, Error *error) {
    const char *path = invocation->operands[0];
    MeterFacts facts = {.tokens = NAN, .requests = NAN, .idle_w = NAN, .boundary = FIELD_UNSET};
    PowerLog log = {0};
    Document document = {0};
    const bool ok = invocation_bind(invocation, options, &facts, error) &&
                    invocation_power_log(invocation, path, &log, error) &&
                    meter_describe(path, &log, &facts, &document, error) &&
                    invocation_emit(invocation, &document, error);
    document_free(&document);
    power_log_free(&log);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command command_meter = {
    .name = "meter",
    .rank = 80,
    .operands = "LOG",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "How much energy does this power log show, and how far can that be trusted?",
    .examples =
        "  nvidia-smi --query-gpu=timestamp,index,power.draw --format=csv -lms 100 >power.csv\n"
        "  fleetwatt meter power.csv --from 30s --to 5min --tokens 412000\n"
        "  fleetwatt meter pdu.csv --boundary node --power-column 'outlet*'\n",
    .options = options,
    .shared_options = power_log_options,
    .writes_html = true,
    .run = meter,
};
