// The ways in which a change can make its own check easier to pass. Each adds an objection to a
// case that has an earlier record.
#pragma once

#include "studies/check/rules.h"
#include "studies/check/suite.h"

// A bound that was deleted or widened.
void gate_compare_bounds(Case *each, const Rules *earlier, const Rules *now);
// A looser SLO, lighter or other traffic, a longer warm-up, or a workload or a pool that is gone.
void gate_compare_conditions(Case *each);
// Whether `now` lets the metric stray further from `before` than `earlier` did.
bool gate_is_looser(const Tolerance *earlier, const Tolerance *now, double before);

// Rewrites the name of an earlier workload, pool or priority to its present one. One that is gone
// is taken for a new one in the same place, if there is one; otherwise this returns false.
bool gate_follow_part(const Case *each, MetricPath *path);
