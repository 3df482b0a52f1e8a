// Whether a fleet keeps up is a fact about its load, which a short or bursty run only samples.
// Where such a run leaves it in doubt, a longer one with steady arrivals decides.
#pragma once

#include "sim/sim.h"

// As `simulate`. The longer run changes only the signs of overload and their note, and `observer`
// sees nothing of it. A note also says if the run drew far more or fewer requests than is usual.
bool simulate_and_confirm_load(const SimConfig *config, const Observer *observer, Results *results,
                               Error *error);
