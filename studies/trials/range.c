#include "studies/trials/range.h"

#include "base/memory.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

// The values lie at the middles of `count` equal strata: value i at the share (i + 0.5) / count.
static double quantile(const double *sorted, size_t count, double share) {
    const double place = (share * (double)count - 0.5) / (double)(count - 1);
    return gsl_stats_quantile_from_sorted_data(sorted, 1, count, fmin(fmax(place, 0), 1));
}

static double stretched(double end, double median, double factor, bool in_logarithms) {
    return in_logarithms ? median * pow(end / median, factor) : median + (end - median) * factor;
}

static Range range_of_sorted(const double *sorted, size_t count) {
    const double tail = (1 - RANGE_COVERAGE) / 2, outermost = 0.5 / (double)count;
    const Range inner = {quantile(sorted, count, tail), quantile(sorted, count, 1 - tail)};
    if (outermost <= tail + 1e-9)
        return inner;
    const bool is_positive = sorted[0] > 0;
    const double factor = gsl_cdf_ugaussian_Pinv(tail) / gsl_cdf_ugaussian_Pinv(outermost);
    const double below = sorted[(count - 1) / 2], above = sorted[count / 2];
    const double median = is_positive ? below * sqrt(above / below) : (below + above) / 2;
    return (Range){stretched(inner.low, median, factor, is_positive),
                   stretched(inner.high, median, factor, is_positive)};
}

Range range_of(const double *values, size_t count) {
    double *sorted = NEW(double, count + 1);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            sorted[kept++] = values[i];
    gsl_sort(sorted, 1, kept);
    const Range range = kept < FEWEST_DRAWS             ? (Range){NAN, NAN}
                        : sorted[0] == sorted[kept - 1] ? (Range){sorted[0], sorted[0]}
                                                        : range_of_sorted(sorted, kept);
    free(sorted);
    return range;
}

Range range_including(Range range, double value) {
    return isnan(range.low) ? range : (Range){fmin(range.low, value), fmax(range.high, value)};
}
