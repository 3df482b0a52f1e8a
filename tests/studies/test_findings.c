#include "studies/sweep/findings.h"
#include "tests/support/support.h"

static const MetricPath latency = {.id = METRIC_E2E_P99};

// Throughput is flat, as on a replayed trace. A NaN energy is a point that cannot run.
static Sweep sweep_of(const char *varied, size_t count, const double *energy, const double *delay) {
    Sweep sweep = {0};
    Error error;
    cr_assert(grid_add(&sweep.grid, &(Scenario){0}, varied, 100, &error));
    sweep_prepare(&sweep, NULL);
    cr_assert_eq(sweep.count, count);
    for (size_t i = 0; i < count; i++) {
        double *of = sweep.points[i].results.metrics.of;
        sweep.points[i].is_done = !isnan(energy[i]);
        of[METRIC_GPU_J_PER_TOKEN] = energy[i];
        of[METRIC_FACILITY_J_PER_TOKEN] = energy[i] + delay[i] / 10;
        of[METRIC_E2E_P99] = of[METRIC_E2E_MEAN] = delay[i];
        of[METRIC_TOKEN_RATE] = of[METRIC_OFFERED] = 1000;
        of[METRIC_ATTAINMENT] = of[METRIC_ROW_NEXT_TRIP] = NAN;
    }
    return sweep;
}

static void assert_marks(const bool *marks, const char *expected) {
    for (size_t i = 0; expected[i]; i++)
        cr_assert_eq(marks[i], expected[i] == 'x', "point %zu of %s", i, expected);
}

static Edge edge_at(const Sweep *sweep, size_t point) {
    return sweep_edge(sweep, point, 0, METRIC_GPU_J_PER_TOKEN);
}

Test(findings, marks_minima_front_and_free_caps) {
    Sweep sweep = sweep_of("power_cap=200:700:100", 6, (const double[]){9, 5, 6, 7, 8, 8},
                           (const double[]){100, 150, 103, 101, 100, 100});
    Findings findings = findings_of(&sweep, &latency);
    cr_assert_eq(findings.gpu_minimum, 1);
    cr_assert_eq(findings.facility_minimum, 2);
    assert_marks(findings.is_on_front, ".xxxxx");
    assert_marks(findings.is_free, "...xx.");
    cr_assert_eq(edge_at(&sweep, 1), EDGE_NONE);
    sweep.points[1].results.is_overloaded = true;
    sweep.points[2].results.metrics.of[METRIC_REJECTED] = 1;
    cr_assert_eq(sweep_minimum(&sweep, METRIC_GPU_J_PER_TOKEN, true), 3);
    findings_free(&findings);
    sweep_free(&sweep);
}

Test(findings, an_edge_is_the_last_value_that_ran_in_any_order) {
    Sweep sweep = sweep_of("power_cap=500,300,100,700", 4, (const double[]){6, 5, NAN, 7},
                           (const double[]){1, 1, 1, 1});
    cr_assert_eq(edge_at(&sweep, 0), EDGE_NONE);
    cr_assert_eq(edge_at(&sweep, 1), EDGE_LOWEST);
    cr_assert_eq(edge_at(&sweep, 3), EDGE_HIGHEST);
    sweep_free(&sweep);
    sweep = sweep_of("replicas=1,2", 2, (const double[]){1, 2}, (const double[]){1, 1});
    cr_assert_eq(edge_at(&sweep, 0), EDGE_NONE, "there is nothing below one replica");
    sweep_free(&sweep);
    sweep = sweep_of("power_cap=600,700", 2, (const double[]){1, 1}, (const double[]){1, 1});
    cr_assert_eq(edge_at(&sweep, 0), EDGE_NONE, "a level curve is not falling");
    sweep_free(&sweep);
}
