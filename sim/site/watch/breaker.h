// A breaker with an inverse-time curve: it bears an overload x for a time proportional to 1 / x^2.
#pragma once

#include "sim/config/site/site_config.h"

// Starts zeroed, which is cold.
typedef struct {
    double heat; // it trips at 1, and is then taken to be closed again, cold
} Breaker;

// Carries `load` times its rating for `seconds`. Gives how long it lasted, or NaN if it held.
double breaker_carry(Breaker *breaker, const BreakerConfig *config, double load, double seconds);
