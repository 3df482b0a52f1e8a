#include "base/memory.h"
#include "models/catalog.h"
#include "studies/calibration/fit/least_squares.h"
#include "studies/calibration/fit/surrogate.h"
#include "studies/calibration/tables/table_reader.h"
#include "tests/support/support.h"

static void two_observations(const double *coordinates, double *residuals, void *unused) {
    (void)unused;
    residuals[0] = (coordinates[0] - 3) / 0.5;
    residuals[1] = (coordinates[0] - 1) / 0.5;
}

// Precisions add: 4 + 4 from the data, and 1 from the prior at 0.
Test(least_squares, gives_the_posterior_of_a_normal_model) {
    double coordinates[] = {0, 2}, deviations[2];
    least_squares_solve(&(LeastSquares){2, 2, two_observations, NULL}, coordinates, deviations);
    assert_near(coordinates[0], (4 * 3 + 4 * 1) / 9.0, 1e-3);
    assert_near(deviations[0], 1 / 3.0, 1e-3);
    cr_assert_lt(fabs(coordinates[1]), 1e-2, "a coordinate without data returns to its prior");
    assert_near(deviations[1], 1, 1e-6);
}

static Candidate candidate_on(const char *card) {
    Candidate candidate = {.is_fitted = {true, true}};
    Error error;
    cr_assert(catalog_load_gpu(card, &candidate.gpu, &error) &&
                  catalog_load_engine("vllm", &candidate.engine, &error),
              "%s", error.message);
    return candidate;
}

Test(coefficients, no_coordinates_give_a_card_that_would_be_refused) {
    static const char *const cards[] = {"h100-sxm", "priors/b200", "a100-pcie", "l4"};
    for (size_t trial = 0; trial < 8 * COUNT_OF(cards); trial++) {
        Candidate candidate = candidate_on(cards[trial % COUNT_OF(cards)]);
        Coefficients list;
        Error error;
        cr_assert(coefficients_list(&candidate, "", &list, &error));
        double coordinates[MOST_COEFFICIENTS];
        for (size_t i = 0; i < list.count; i++)
            coordinates[i] = (trial / COUNT_OF(cards) >> i % 3) & 1 ? 1e3 : -1e3;
        coefficients_apply(&list, coordinates, &candidate);
        coefficients_round(&list, &candidate);
        cr_assert(gpu_finish(&candidate.gpu, &error), "%s", error.message);
        for (const Coefficient *each = list.items; each < list.items + list.count; each++) {
            const double value = field_number(each->field, candidate_part(&candidate, each->part));
            cr_assert(value >= each->field->min && value <= each->field->max, "%s",
                      each->field->name);
        }
    }
}

// A closed loop under a cap, an open loop, a queue, and a nearly idle card under a lock.
Test(surrogate, follows_the_simulator_to_another_card) {
    const char *path = scratch_file(
        "t.csv",
        "max_concurrency,request_rate,num_prompts,power_cap,clock,latency.e2e_ms.mean,energy.gpu.j,"
        "power.decode.mean_w\n"
        "32,,200,400,,1,1,300\n,6,200,,,1,1,300\n,inf,200,,,1,1,300\n,0.05,20,,1500,1,1,300\n");
    Measurements set = {0};
    Error error;
    cr_assert(measurements_read(&set, path, false, &(TableOptions){.overrides = &(Scenario){0}},
                                NULL, &error),
              "%s", error.message);
    const Watcher watcher = {0};
    Surrogate *surrogate = surrogate_new(&set, &watcher);
    Candidate candidate = candidate_on("h100-sxm");
    double before[12], expected[12], found[12];
    cr_assert(surrogate_record(surrogate, &candidate, &error) &&
              surrogate_probe(surrogate, &candidate, &error));
    surrogate_misses(surrogate, &candidate, NULL, before);

    candidate.gpu.weight_efficiency *= 0.9;
    candidate.gpu.byte_pj *= 1.25;
    candidate.gpu.bare_idle_w *= 1.1;
    surrogate_misses(surrogate, &candidate, NULL, found);
    cr_assert(predict_all(&set, &candidate, &watcher, expected, &error));
    double moved = 0;
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        const double truth = log(expected[i] / set.readings[i].measured);
        cr_assert_lt(fabs(found[i] - truth), 0.012, "reading %zu: %g, not %g", i, found[i], truth);
        moved += fabs(truth - before[i]);
    }
    cr_assert_gt(moved, 12 * 0.04);
    surrogate_free(surrogate);
    measurements_free(&set);
}
