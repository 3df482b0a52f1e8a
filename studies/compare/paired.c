#include "studies/compare/paired.h"

#include "base/memory.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

Paired paired_difference(const double *before, const double *after, size_t count) {
    Paired paired = {gsl_stats_mean(before, 1, count), gsl_stats_mean(after, 1, count), NAN, NAN};
    if (count < 2)
        return paired;
    double *differences = NEW(double, count);
    for (size_t i = 0; i < count; i++)
        differences[i] = after[i] - before[i];
    const double mean = gsl_stats_mean(differences, 1, count), pairs = (double)count;
    const double reach = gsl_cdf_tdist_Pinv((1 + PAIRED_CONFIDENCE) / 2, pairs - 1) *
                         gsl_stats_sd_m(differences, 1, count, mean) / sqrt(pairs);
    free(differences);
    paired.low = mean - reach;
    paired.high = mean + reach;
    return paired;
}
