// A scenario's fleet and load at another size, all in one row. Pools keep their shares of the
// nodes, and each replica keeps its load.
#pragma once

#include "sim/config/config.h"

// The fewest nodes that give every pool a replica.
int64_t sizing_least_nodes(const SimConfig *base);
// The copy borrows from `base`, and has no bill or sensor. Free it with sizing_free.
SimConfig sizing_scale(const SimConfig *base, int64_t nodes);
void sizing_drop_row_policy(SimConfig *config);
// Makes the load endless, at `load` times itself; INFINITY keeps every replica full.
void sizing_burst(SimConfig *sized, double load);
void sizing_free(SimConfig *sized);
