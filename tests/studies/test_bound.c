#include "base/memory.h"
#include "studies/trials/bound.h"
#include "tests/support/support.h"

Test(bound, holds_inside_and_not_outside) {
    static const struct {
        const char *text;
        double inside, outside;
    } cases[] = {
        {"slo.attainment >= 0.99", 0.99, 0.9899},
        {"slo.attainment = > 99%", 0.9901, 0.99},
        {"latency.ttft_ms.p99<=0.5s", 500, 500.1},
        {"latency.ttft_ms.p99 < 500ms", 499.9, 500},
        {"latency.ttft_ms.p99 < 500", 499.9, 500},
        {"power.row.peak_w = 1kW .. 3.5kW", 3500, 999},
        {"energy.gpu.j_per_token < 1.5 J/token", 1.4, 1.5},
        {"energy.gpu.j < 1kWh", 3.5e6, 3.6e6},
        {"requests.rejected == 0", 0, 1},
        {"requests.rejected = 0", 0, 1},
        {"pool.a.energy.gpu.j / pool.b.energy.gpu.j = 50% .. 1.2", 1.2, 0.49},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Bound bound;
        Error error;
        cr_assert(bound_parse(cases[i].text, &bound, &error), "%s", error.message);
        cr_assert(bound_holds(&bound, cases[i].inside), "%s", cases[i].text);
        cr_assert_not(bound_holds(&bound, cases[i].outside), "%s", cases[i].text);
        cr_assert_not(bound_holds(&bound, NAN));
        cr_assert_eq(bound_shortfall(&bound, cases[i].inside), 0);
        cr_assert_gt(bound_shortfall(&bound, cases[i].outside), 0);
    }
}

Test(bound, refuses_one_that_is_unclear_or_cannot_fail) {
    static const char *const cases[] = {
        "slo.attainment",        "slo.attainment =",        "slo.atainment > 0.9",
        "slo.attainment <= 99",  "energy.gpu.j < inf",      "energy.gpu.j < nan",
        "energy.gpu.j = 2 .. 1", "power.row.peak_w < 50ms", "energy.gpu.j <> 1",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Bound bound;
        Error error;
        cr_assert_not(bound_parse(cases[i], &bound, &error), "%s", cases[i]);
    }
}

Test(bound, shows_a_near_miss_with_enough_digits) {
    Bound bound;
    Error error;
    cr_assert(bound_parse("slo.attainment >= 0.99", &bound, &error));
    cr_assert_str_eq(bound_value_shown(&bound, 0.98999).chars, "98.999%");
}
