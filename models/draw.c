#include "models/draw.h"

#include "base/memory.h"
#include "base/random.h"
#include "models/basis.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

// Both are assumed, from the catalog's residuals. A run that is slower than predicted also uses
// more energy, and about this share of a busy card's power is above idle.
static const double time_energy_correlation = 0.7, active_share = 0.75;

// A Latin hypercube: along each axis, the draws take evenly spaced quantiles in a shuffled order.
static double normal_of(int32_t axis, int32_t draw, int32_t draws) {
    int32_t *ranks = NEW(int32_t, (size_t)draws);
    for (int32_t i = 0; i < draws; i++)
        ranks[i] = i;
    RandomStream stream = random_stream(0, "draws", 0);
    gsl_ran_shuffle(random_for(&stream, (uint64_t)axis), ranks, (size_t)draws, sizeof *ranks);
    const double normal = gsl_cdf_ugaussian_Pinv((ranks[draw] + 0.5) / draws);
    free(ranks);
    return normal;
}

static void move_coefficients(const Coefficient *coefficients, const Doubts *doubts,
                              const double *normals, void *object) {
    for (size_t i = 0; coefficients[i].field.name; i++) {
        double thousandths = 0;
        for (int direction = 0; direction < DOUBT_DIRECTIONS; direction++)
            thousandths += normals[direction] * doubts->along[i][direction];
        double *value = coefficient_in(&coefficients[i], object);
        *value = coefficient_moved(&coefficients[i], *value,
                                   thousandths / 1000 / sqrt(DOUBT_DIRECTIONS));
    }
}

static void scale_active_power(Gpu *gpu, double factor) {
    double *const energies[] = {&gpu->busy_w, &gpu->work_w, &gpu->wait_w, &gpu->byte_pj,
                                &gpu->flop_pj};
    for (size_t i = 0; i < COUNT_OF(energies); i++)
        *energies[i] *= factor;
}

static void add_scatter(Deployment *deployment, const Misfit *misfit, double time_normal,
                        double other_normal) {
    const double slower = misfit->time_scatter * time_normal;
    const double dearer =
        misfit->energy_scatter * (time_energy_correlation * time_normal +
                                  sqrt(1 - pow(time_energy_correlation, 2)) * other_normal);
    deployment->prompt_stretch = deployment->decode_stretch = expm1(slower);
    scale_active_power(&deployment->gpu, exp((dearer - slower) / active_share));
}

void deployment_draw_with(Deployment *deployment, const Misfit *misfit, int32_t draw,
                          int32_t draws) {
    double normals[DOUBT_DIRECTIONS + 2];
    for (int32_t axis = 0; axis < (int32_t)COUNT_OF(normals); axis++)
        normals[axis] = normal_of(axis, draw, draws);
    move_coefficients(gpu_coefficients, &deployment->gpu.doubts, normals + 2, &deployment->gpu);
    move_coefficients(engine_coefficients, &deployment->engine.doubts, normals + 2,
                      &deployment->engine);
    add_scatter(deployment, misfit, normals[0], normals[1]);
    gpu_keep_sound(&deployment->gpu);
}

void deployment_draw(Deployment *deployment, int32_t draw, int32_t draws) {
    const Misfit misfit = basis_scatter(deployment);
    deployment_draw_with(deployment, &misfit, draw, draws);
}
