#include "studies/compare/paired.h"
#include "tests/support/support.h"

// Student's own example (Biometrika, 1908): extra hours of sleep under two drugs.
Test(paired, matches_students_interval) {
    const double before[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
    const double after[] = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
    const Paired paired = paired_difference(before, after, 10);
    assert_near(paired.mean_after - paired.mean_before, 1.58, 1e-12);
    assert_near(paired.low, 0.7001142, 1e-6);
    assert_near(paired.high, 2.4598858, 1e-6);
    cr_assert(isnan(paired_difference(before, after, 1).low));
}
