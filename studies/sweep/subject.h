// What a sweep is of, apart from its points.
#pragma once

#include "studies/trials/grid.h"

// An object of `title`, `settings` (those given and not varied), `schedule`, `basis`, `audit`
// (names and values in turn) and `warnings`.
json_t *subject_describe(const Scenario *scenario, const Grid *grid);
// A hash of every setting and of the text of every file that the points read. Where those files
// lie makes no difference.
bool subject_fingerprint(const Scenario *scenario, const Grid *grid, uint64_t *hash, Error *error);
