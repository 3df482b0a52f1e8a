// The range of a figure over draws of plausible cards and engines.
#pragma once

#include <stddef.h>

// The share of real measurements that a range is meant to hold.
#define RANGE_COVERAGE 0.9

enum { FEWEST_DRAWS = 2, MOST_DRAWS = 1000 };

// Both ends are NaN where there is no range.
typedef struct {
    double low, high;
} Range;

// The 5th to the 95th percentile of what the values were drawn from, given that the draws are
// stratified. Under ten values do not reach that far, so their spread is stretched as a normal
// distribution's would be: in logarithms if all are positive. NaNs are left out.
Range range_of(const double *values, size_t count);
// The least range that also holds `value`.
Range range_including(Range range, double value);
