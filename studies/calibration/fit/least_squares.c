#include "studies/calibration/fit/least_squares.h"

#include "base/memory.h"
#include "base/random.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ITERATIONS = 30, MOST_RETREATS = 8 };
// In units of chi-squared, where 1 is the least that means anything.
static const double negligible_gain = 0.1;

struct NormalEquations {
    gsl_matrix *curvature; // its lower triangle
    gsl_vector *gradient;
};

void normal_add(NormalEquations *normal, double weight, double residual, const Term *terms,
                size_t count) {
    for (const Term *one = terms; one < terms + count; one++) {
        double *row = gsl_matrix_ptr(normal->curvature, one->coordinate, 0);
        normal->gradient->data[one->coordinate] += weight * one->slope * residual;
        for (const Term *other = terms; other < terms + count; other++)
            row[other->coordinate] += weight * one->slope * other->slope;
    }
}

Solution solution_new(size_t coordinate_count, const double *start) {
    const Solution solution = {
        NEW(double, coordinate_count),
        memory_checked(gsl_matrix_alloc(coordinate_count, coordinate_count))};
    if (start)
        memcpy(solution.coordinates, start, coordinate_count * sizeof *start);
    gsl_matrix_set_identity(solution.root);
    return solution;
}

void solution_free(Solution *solution) {
    free(solution->coordinates);
    gsl_matrix_free(solution->root);
}

double least_squares_loss(const LeastSquares *problem, const double *coordinates) {
    double loss = problem->loss(coordinates, problem->context);
    for (size_t i = 0; i < problem->coordinate_count; i++)
        loss += coordinates[i] * coordinates[i];
    return loss;
}

static void linearise(const LeastSquares *problem, const double *coordinates,
                      NormalEquations *normal) {
    gsl_matrix_set_identity(normal->curvature);
    memcpy(normal->gradient->data, coordinates, problem->coordinate_count * sizeof(double));
    problem->linearise(coordinates, normal, problem->context);
}

// The coordinates are scaled alike, so the damping is one number added along the diagonal.
static void factor(const NormalEquations *normal, double damping, gsl_matrix *root) {
    gsl_matrix_memcpy(root, normal->curvature);
    gsl_matrix_add_diagonal(root, damping);
    gsl_linalg_cholesky_decomp1(root);
}

// Damps the step until it lowers the loss, and takes it. Gives the gain, or 0.
static double take_step(const LeastSquares *problem, const NormalEquations *normal, double *damping,
                        Solution *solution) {
    const double before = least_squares_loss(problem, solution->coordinates);
    gsl_vector_view here = gsl_vector_view_array(solution->coordinates, problem->coordinate_count);
    gsl_vector *there = memory_checked(gsl_vector_alloc(problem->coordinate_count));
    double gain = 0;
    for (int retreats = 0; retreats < MOST_RETREATS && !(gain > 0); retreats++) {
        factor(normal, *damping, solution->root);
        gsl_linalg_cholesky_solve(solution->root, normal->gradient, there);
        gsl_vector_axpby(1, &here.vector, -1, there);
        gain = before - least_squares_loss(problem, there->data);
        *damping = gain > 0 ? *damping / 3 : 6 * *damping + 1;
    }
    if (gain > 0)
        gsl_vector_memcpy(&here.vector, there);
    gsl_vector_free(there);
    return fmax(gain, 0);
}

void least_squares_solve(const LeastSquares *problem, Solution *solution) {
    const size_t count = problem->coordinate_count;
    NormalEquations normal = {memory_checked(gsl_matrix_alloc(count, count)),
                              memory_checked(gsl_vector_alloc(count))};
    // A large problem has many small gains left when none of them matters.
    const double enough = negligible_gain * fmax(1, (double)count / 100);
    double damping = 1, gain = INFINITY;
    for (int i = 0; i < MOST_ITERATIONS && gain > enough; i++) {
        linearise(problem, solution->coordinates, &normal);
        gain = take_step(problem, &normal, &damping, solution);
    }
    factor(&normal, 0, solution->root);
    gsl_matrix_free(normal.curvature);
    gsl_vector_free(normal.gradient);
}

double solution_deviation(const Solution *solution, const Term *terms, size_t count) {
    gsl_vector *slopes = memory_checked(gsl_vector_calloc(solution->root->size1));
    for (size_t i = 0; i < count; i++)
        slopes->data[terms[i].coordinate] += terms[i].slope;
    gsl_blas_dtrsv(CblasLower, CblasNoTrans, CblasNonUnit, solution->root, slopes);
    const double deviation = gsl_blas_dnrm2(slopes);
    gsl_vector_free(slopes);
    return deviation;
}

double *solution_sample(const Solution *solution, uint64_t key) {
    const size_t count = solution->root->size1;
    double *sample = NEW(double, count);
    RandomStream stream = random_stream(0, "doubts", 0);
    const gsl_rng *rng = random_for(&stream, key);
    for (size_t i = 0; i < count; i++)
        sample[i] = gsl_ran_ugaussian(rng);
    gsl_vector_view view = gsl_vector_view_array(sample, count);
    gsl_blas_dtrsv(CblasLower, CblasTrans, CblasNonUnit, solution->root, &view.vector);
    return sample;
}
