// The difference between two series of runs that share their seeds.
#pragma once

#include <stddef.h>

#define PAIRED_CONFIDENCE 0.95

typedef struct {
    double mean_before, mean_after;
    double low, high; // Student's t interval for the mean difference; NaN with a single pair
} Paired;

// A NaN in a series makes its mean NaN, and the interval.
Paired paired_difference(const double *before, const double *after, size_t count);
