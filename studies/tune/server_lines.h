// The lines that start a pool's servers.
#pragma once

#include "scenarios/scenario.h"
#include "studies/tune/card_lines.h"

// A comment's words on how a replica that spans machines is started.
const char *server_spanning_advice(const PoolConfig *pool);
// The command of a server on these cards, without an end of line. `server` is as server_command
// takes it. Each setting that it cannot carry is added to `unset`, as "router = pack".
void server_add_line(const Scenario *scenario, const PoolConfig *pool, Cards cards, int32_t server,
                     Text *text, Notes *unset);
