#include "cli/power_log_flags.h"

const Option power_log_options[] = {
    {"device", "LIST", .help = "Take only these GPUs or outlets: 0,1 or 'node3/*'"},
    {"time-column", "COLUMN", .help = "The log's column of times, by name or by number from 1"},
    {"power-column", "LIST", .help = "The log's columns of watts"},
    {"energy-column", "LIST", .help = "The log's columns of energy counters"},
    {"gpu-column", "COLUMN", .help = "The log's column that names the GPU; - for none"},
    {"interval", "TIME", .help = "The time between polls, in a log without times",
     .field = FIELD_NUMBER(PowerLogOptions, NULL, interval_s, UNIT_SECONDS, 1e-6, 86400, )},
    {"gpus", "N", .help = "Rows in each poll, in a log that names no GPU",
     .field = FIELD_INTEGER(PowerLogOptions, NULL, gpus, 1, 1e6, )},
    {"decimal-mark", "MARK", .help = "How to read 1,234 in the log: point or comma",
     .field = FIELD_CHOICE(PowerLogOptions, NULL, decimal_mark, decimal_mark_names, )},
    {"date-order", "ORDER", .help = "How to read 01/02/2024: day-first or month-first",
     .field = FIELD_CHOICE(PowerLogOptions, NULL, date_order, date_order_names, )},
    {0},
};

bool invocation_power_log(const Invocation *invocation, const char *path, PowerLog *log,
                          Error *error) {
    *log = (PowerLog){0};
    PowerLogOptions options = {.time_column = invocation_value(invocation, "time-column"),
                               .gpu_column = invocation_value(invocation, "gpu-column"),
                               .power_columns = invocation_value(invocation, "power-column"),
                               .energy_columns = invocation_value(invocation, "energy-column")};
    const char *devices = invocation_value(invocation, "device");
    return invocation_bind(invocation, power_log_options, &options, error) &&
           power_log_read(path, &options, log, error) &&
           (!devices || power_log_keep(log, devices, error) || FAIL_AT(error, "--device"));
}
