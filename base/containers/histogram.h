// Durations, counted in buckets: 128 to each doubling, so a bucket's middle is within 0.4% of all
// that it holds. The mean, least and greatest are exact. Starts zeroed.
#pragma once

#include "base/ticks.h"

#include <stddef.h>

enum { HISTOGRAM_BITS = 7, HISTOGRAM_BUCKETS = (64 - HISTOGRAM_BITS) << HISTOGRAM_BITS };

typedef struct {
    Int128 sum;
    int64_t count;
    Ticks least, greatest;
    int64_t buckets[HISTOGRAM_BUCKETS];
} Histogram;

void histogram_add(Histogram *histogram, Ticks value);
// Adds first, first + growth, ... for `terms` values, each of them `weight` times.
void histogram_add_series(Histogram *histogram, Ticks first, Ticks growth, int64_t terms,
                          int64_t weight);
void histogram_merge(Histogram *into, const Histogram *from);

// These give NaN for an empty histogram.
double histogram_mean_s(const Histogram *histogram);
// Sets `seconds` for each of `count` shares, which must not fall. It interpolates between ranks, as
// NumPy does by default.
void histogram_quantiles_s(const Histogram *histogram, const double *shares, size_t count,
                           double *seconds);
