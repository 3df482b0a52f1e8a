// Runs cases on further seeds, so that a change can be told from the noise between seeds.
#pragma once

#include "studies/check/suite.h"

// Sets `paired_seeds` for each matched case whose figures have moved, and runs both sides on up to
// `seeds` of the earlier side's seeds. Before an update it runs every case on its own, to store
// them. Returns false if it was stopped.
bool suite_run_seeds(Suite *suite, const Suite *old_side, ReferenceKind kind, size_t seeds,
                     const Parallel *parallel);
