// Whether a fleet keeps up is a fact about its load, which a short or bursty run only samples.
// Where such a run leaves it in doubt, a longer one with steady arrivals decides.
#pragma once

#include "sim/sim.h"

// For the results of `simulate`. It changes only their signs of overload and their notes, one of
// which says if the run drew far more or fewer requests than is usual. It fails only if `observer`
// stops it, and shows that nothing.
bool confirm_load(const SimConfig *config, const Observer *observer, Results *results,
                  Error *error);
