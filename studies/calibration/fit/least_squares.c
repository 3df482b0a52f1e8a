#include "studies/calibration/fit/least_squares.h"

#include "base/memory.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ITERATIONS = 40 };
// In units of chi-squared, where 1 is the least that means anything.
static const double negligible_gain = 0.02;

// GSL's own vectors have a stride of 1.
static int evaluate(const gsl_vector *coordinates, void *context, gsl_vector *residuals) {
    const LeastSquares *problem = context;
    problem->evaluate(coordinates->data, residuals->data, problem->context);
    memcpy(residuals->data + problem->residual_count, coordinates->data,
           problem->coordinate_count * sizeof(double));
    return GSL_SUCCESS;
}

// GSL's differences scale with the coordinate, which fails near 0, where most of these lie.
static int differentiate(const gsl_vector *coordinates, void *context, gsl_matrix *jacobian) {
    const double step = 1e-3;
    gsl_vector *moved = memory_checked(gsl_vector_alloc(coordinates->size));
    gsl_vector *here = memory_checked(gsl_vector_alloc(jacobian->size1));
    gsl_vector *there = memory_checked(gsl_vector_alloc(jacobian->size1));
    evaluate(coordinates, context, here);
    for (size_t i = 0; i < coordinates->size; i++) {
        gsl_vector_memcpy(moved, coordinates);
        moved->data[i] += step;
        evaluate(moved, context, there);
        gsl_vector_sub(there, here);
        gsl_vector_scale(there, 1 / step);
        gsl_matrix_set_col(jacobian, i, there);
    }
    gsl_vector_free(moved);
    gsl_vector_free(here);
    gsl_vector_free(there);
    return GSL_SUCCESS;
}

static double chi_squared(const gsl_multifit_nlinear_workspace *work) {
    return pow(gsl_blas_dnrm2(gsl_multifit_nlinear_residual(work)), 2);
}

static void find_deviations(const gsl_multifit_nlinear_workspace *work, size_t count,
                            double *deviations) {
    gsl_matrix *covariance = memory_checked(gsl_matrix_alloc(count, count));
    gsl_multifit_nlinear_covar(gsl_multifit_nlinear_jac(work), 0, covariance);
    for (size_t i = 0; i < count; i++)
        deviations[i] = sqrt(gsl_matrix_get(covariance, i, i));
    gsl_matrix_free(covariance);
}

void least_squares_solve(const LeastSquares *problem, double *coordinates, double *deviations) {
    const size_t count = problem->coordinate_count;
    LeastSquares context = *problem;
    gsl_multifit_nlinear_fdf function = {.f = evaluate,
                                         .df = differentiate,
                                         .n = problem->residual_count + count,
                                         .p = count,
                                         .params = &context};
    gsl_multifit_nlinear_parameters options = gsl_multifit_nlinear_default_parameters();
    options.scale = gsl_multifit_nlinear_scale_levenberg; // the coordinates are scaled already
    options.solver = gsl_multifit_nlinear_solver_mcholesky;
    gsl_multifit_nlinear_workspace *work = memory_checked(
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &options, function.n, count));
    const gsl_vector_view start = gsl_vector_view_array(coordinates, count);
    gsl_multifit_nlinear_init(&start.vector, &function, work);
    // A first step is short, so a small gain ends the search only after a few.
    for (int i = 0; i < MOST_ITERATIONS; i++) {
        const double before = chi_squared(work);
        if (gsl_multifit_nlinear_iterate(work) != GSL_SUCCESS ||
            (i > 2 && before - chi_squared(work) < negligible_gain))
            break;
    }
    memcpy(coordinates, gsl_multifit_nlinear_position(work)->data, count * sizeof(double));
    if (deviations)
        find_deviations(work, count, deviations);
    gsl_multifit_nlinear_free(work);
}
