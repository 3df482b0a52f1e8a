#include "studies/trials/range.h"
#include "tests/support/support.h"

#include <gsl/gsl_cdf.h>

// The 95th percentile of a normal distribution, from tables.
#define Z_95 1.6448536

Test(range, is_the_5th_to_the_95th_percentile_of_even_strata) {
    double values[100];
    for (size_t i = 0; i < 100; i++)
        values[i] = (double)(i * 37 % 100) + 0.5;
    assert_near(range_of(values, 100).low, 5, 1e-12);
    assert_near(range_of(values, 100).high, 95, 1e-12);
}

Test(range, finds_a_lognormals_percentiles_from_any_number_of_draws) {
    for (size_t count = FEWEST_DRAWS; count <= 60; count++) {
        double values[60];
        for (size_t i = 0; i < count; i++)
            values[i] = 3 * exp(0.2 * gsl_cdf_ugaussian_Pinv(((double)i + 0.5) / (double)count));
        assert_near(range_of(values, count).low, 3 * exp(-0.2 * Z_95), 0.02);
        assert_near(range_of(values, count).high, 3 * exp(0.2 * Z_95), 0.02);
    }
}

// Two strata lie at the quartiles, 0.6745 standard deviations out.
Test(range, stretches_values_of_both_signs_evenly) {
    const Range range = range_of((const double[]){-1, NAN, 1}, 3);
    assert_near(range.low, -Z_95 / 0.6744898, 1e-6);
    assert_near(range.high, Z_95 / 0.6744898, 1e-6);
}

Test(range, needs_two_values_and_keeps_a_constant_exact) {
    cr_assert(isnan(range_of((const double[]){1, NAN}, 2).low));
    const Range same = range_of((const double[]){0.1, 0.1, 0.1}, 3);
    cr_assert(same.low == 0.1 && same.high == 0.1);
    cr_assert_eq(range_including(same, 2).high, 2);
    cr_assert(isnan(range_including((Range){NAN, NAN}, 2).high));
}
