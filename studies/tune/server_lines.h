// The lines that start a pool's servers.
#pragma once

#include "scenarios/scenario.h"

// One server's command, without an end of line. `server` is as server_command takes it. Each
// setting that it cannot carry is added to `unset`, as "router = pack".
void server_add_line(const Scenario *scenario, const PoolConfig *pool, int32_t server, Text *text,
                     Notes *unset);
