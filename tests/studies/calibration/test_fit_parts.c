#include "base/memory.h"
#include "models/catalog.h"
#include "studies/calibration/fit/fit.h"
#include "studies/calibration/tables/table_reader.h"
#include "tests/support/support.h"

#include <stdlib.h>

// The first coordinate is seen as 3 and as 1, each give or take 0.5.
static double two_misses(const double *coordinates, void *unused) {
    (void)unused;
    return 4 * (pow(coordinates[0] - 3, 2) + pow(coordinates[0] - 1, 2));
}

static void two_observations(const double *coordinates, NormalEquations *normal, void *unused) {
    (void)unused;
    normal_add(normal, 4, coordinates[0] - 3, &(Term){0, 1}, 1);
    normal_add(normal, 1, (coordinates[0] - 1) / 0.5, &(Term){0, 2}, 1);
}

// Precisions add: 4 + 4 from the data, and 1 from the prior at 0.
Test(least_squares, gives_the_posterior_of_a_normal_model) {
    Solution solution = solution_new(2, (double[]){0, 2});
    least_squares_solve(&(LeastSquares){2, two_misses, two_observations, NULL}, &solution);
    assert_near(solution.coordinates[0], (4 * 3 + 4 * 1) / 9.0, 1e-3);
    cr_assert_lt(fabs(solution.coordinates[1]), 0.05, "one without data returns to its prior");
    assert_near(solution_deviation(&solution, &(Term){0, 1}, 1), 1 / 3.0, 1e-9);
    assert_near(solution_deviation(&solution, (Term[]){{0, 3}, {1, 1}}, 2), sqrt(2), 1e-9);
    double squares[2] = {0};
    for (uint64_t key = 0; key < 2000; key++) {
        double *sample = solution_sample(&solution, key);
        squares[0] += sample[0] * sample[0];
        squares[1] += sample[1] * sample[1];
        free(sample);
    }
    assert_near(sqrt(squares[0] / 2000), 1 / 3.0, 0.05);
    assert_near(sqrt(squares[1] / 2000), 1, 0.05);
    solution_free(&solution);
}

static Measurements table_of(const char *content) {
    Measurements set = {0};
    Error error;
    cr_assert(measurements_read(&set, scratch_file("t.csv", content), false,
                                &(TableOptions){.overrides = &(Scenario){0}}, NULL, &error),
              "%s", error.message);
    return set;
}

static Gpu card_named(const char *name) {
    Gpu gpu;
    Error error;
    cr_assert(catalog_load_gpu(name, &gpu, &error), "%s", error.message);
    return gpu;
}

static Unknowns unknowns_of_card(const Gpu *prior, const Measurements *set) {
    Unknowns unknowns = {0};
    Error error;
    unknowns_add(&unknowns, FIT_GPU, NULL, "", prior);
    cr_assert(unknowns_finish(&unknowns, set, "", &error));
    return unknowns;
}

Test(unknowns, no_coordinates_give_a_card_that_would_be_refused) {
    static const char *const cards[] = {"h100-sxm", "priors/b200", "a100-pcie", "l4"};
    for (size_t trial = 0; trial < 8 * COUNT_OF(cards); trial++) {
        Gpu gpu = card_named(cards[trial % COUNT_OF(cards)]);
        Unknowns unknowns = unknowns_of_card(&gpu, &(Measurements){0});
        double coordinates[MOST_COEFFICIENTS];
        for (size_t i = 0; i < unknowns.coordinate_count; i++)
            coordinates[i] = (trial / COUNT_OF(cards) >> i % 3) & 1 ? 1e3 : -1e3;
        const CoefficientValues values = subject_values(&unknowns.subjects[0], coordinates);
        values_apply(FIT_GPU, &values, &gpu);
        Error error;
        cr_assert(gpu_finish(&gpu, &error), "%s", error.message);
        for (const Coefficient *each = gpu_coefficients; each->field.name; each++) {
            const double value = field_number(&each->field, &gpu);
            cr_assert(!(value < each->field.min || value > each->field.max), "%s",
                      each->field.name);
        }
        unknowns_free(&unknowns);
    }
}

static size_t place_of(const char *coefficient) {
    return (size_t)(coefficients_find(gpu_coefficients, coefficient) - gpu_coefficients);
}

// Only the H100 has rows, and they draw far more than its prior does.
Test(fit, a_card_without_rows_follows_its_family_more_than_a_stranger_does) {
    Measurements set = table_of("max_concurrency,num_prompts,power.gpu.mean_w\n1,4,600\n2,8,605\n"
                                "4,16,610\n8,32,620\n");
    const Gpu prior = card_named("h100-sxm");
    Fit fit = {.set = &set};
    unknowns_add(&fit.unknowns, FIT_GPU, "h100-sxm", "ours", &prior);
    unknowns_add(&fit.unknowns, FIT_GPU, "relative", "ours", &prior);
    unknowns_add(&fit.unknowns, FIT_GPU, "stranger", "theirs", &prior);
    Error error;
    cr_assert(unknowns_finish(&fit.unknowns, &set, "", &error) && fit_run(&fit, &error));
    double moves[3];
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        moves[i] = log(fit.best.values[i].of[place_of("byte_pj")] / prior.byte_pj);
    // By the shares of variance that they have in common with it: 0.4 + 0.4, and 0.4.
    cr_assert_gt(moves[0], 0.02);
    assert_near(moves[1] / moves[0], 0.8, 0.03);
    assert_near(moves[2] / moves[0], 0.4, 0.03);
    fit_free(&fit);
    measurements_free(&set);
}

// Two labs ran the same loads, and the second's sensor reads 4% more.
Test(fit, finds_each_labs_own_gain_and_leaves_it_out_of_the_finished_card) {
    Text table = {0};
    text_add(&table, "note_lab,max_concurrency,num_prompts,power.gpu.mean_w\n");
    for (int row = 0; row < 16; row++)
        text_add(&table, "%s,4,8,%g\n", row % 2 ? "high" : "low", row % 2 ? 468.0 : 450.0);
    Measurements set = table_of(table.chars);
    const Gpu prior = card_named("h100-sxm");
    Fit fit = {.set = &set, .unknowns = unknowns_of_card(&prior, &set)};
    double predicted[16];
    Error error;
    cr_assert(fit_run(&fit, &error) &&
              forecast_run(&(Forecast){&set, NULL, &fit.best, .predicted = predicted}, &error));
    Lab labs[2];
    for (size_t row = 0; row < 2; row++)
        values_apply(FIT_LAB, &fit.best.values[fit.unknowns.rows[row].of[FIT_LAB]], &labs[row]);
    assert_near(labs[1].sensor_gain / labs[0].sensor_gain, 1.04, 0.01);
    cr_assert_eq(predicted[0], predicted[1]);
    assert_near(predicted[0], 459, 0.005);
    fit_free(&fit);
    measurements_free(&set);
    text_free(&table);
}

static void find_misses(const Surrogate *surrogate, const Measurements *set,
                        const FitCandidate *candidate, double *misses) {
    for (size_t row = 0; row < set->row_count; row++) {
        Deployment scratch = *measurement_deployment(&set->rows[row]);
        const RowValues values = row_values(candidate, row);
        surrogate_misses(surrogate, row, &values, &scratch, &misses[set->rows[row].first_reading]);
    }
}

// A closed loop under a cap, an open loop, a queue, and a nearly idle card under a lock.
Test(surrogate, follows_the_simulator_to_another_card) {
    Measurements set = table_of(
        "max_concurrency,request_rate,num_prompts,power_cap,clock,latency.e2e_ms.mean,energy.gpu.j,"
        "power.decode.mean_w\n"
        "32,,200,400,,1,1,300\n,6,200,,,1,1,300\n,inf,200,,,1,1,300\n,0.05,20,,1500,1,1,300\n");
    const Gpu prior = card_named("h100-sxm");
    Unknowns unknowns = unknowns_of_card(&prior, &set);
    FitCandidate candidate = fit_candidate_at(&unknowns, (double[MOST_COEFFICIENTS]){0});
    Surrogate *surrogate = surrogate_new(&set, NULL);
    double before[12] = {0}, expected[12] = {0}, found[12] = {0};
    Error error;
    cr_assert(surrogate_record(surrogate, &candidate, &error) &&
              surrogate_probe(surrogate, &candidate, &error));
    find_misses(surrogate, &set, &candidate, before);

    candidate.values[0].of[place_of("weight_efficiency")] *= 0.9;
    candidate.values[0].of[place_of("byte_pj")] *= 1.25;
    candidate.values[0].of[place_of("bare_idle_power")] *= 1.1;
    find_misses(surrogate, &set, &candidate, found);
    cr_assert(forecast_run(&(Forecast){&set, NULL, &candidate, .predicted = expected}, &error));
    double moved = 0;
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        const double truth = log(expected[i] / set.readings[i].measured);
        cr_assert_lt(fabs(found[i] - truth), 0.012, "reading %zu: %g, not %g", i, found[i], truth);
        moved += fabs(truth - before[i]);
    }
    cr_assert_gt(moved, 12 * 0.04);
    surrogate_free(surrogate);
    fit_candidate_free(&candidate);
    unknowns_free(&unknowns);
    measurements_free(&set);
}
