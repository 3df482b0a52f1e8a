// Whether two builds of fleetwatt give a sweep the same figures, judged from shards' headers.
#pragma once

#include "studies/trials/grid.h"

// Adds `version`, `physics` and `resolved`: for each setting, a hash of what it resolves to.
void shard_build_describe(json_t *header, const Scenario *scenario, const Grid *grid);
// The error says what differs and what to do, but names no file.
bool shard_builds_agree(const json_t *a, const json_t *b, Error *error);
