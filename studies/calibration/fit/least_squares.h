// Levenberg-Marquardt least squares, with a standard normal prior on every coordinate. Each
// residual depends on few of the coordinates, so the caller adds them one by one to the normal
// equations, which GSL then solves.
#pragma once

#include <gsl/gsl_matrix.h>
#include <stdint.h>

typedef struct {
    size_t coordinate;
    double slope;
} Term;

typedef struct NormalEquations NormalEquations;
// Adds weight x (residual + the terms' slopes x the coordinates' steps) squared.
void normal_add(NormalEquations *normal, double weight, double residual, const Term *terms,
                size_t count);

typedef struct {
    size_t coordinate_count;
    // In units of chi-squared, without the prior's part.
    double (*loss)(const double *coordinates, void *context);
    void (*linearise)(const double *coordinates, NormalEquations *normal, void *context);
    void *context;
} LeastSquares;

typedef struct {
    double *coordinates;
    gsl_matrix *root; // the Cholesky factor of the inverse of their covariance
} Solution;

// With every coordinate at `start`, or at 0 if that is NULL.
Solution solution_new(size_t coordinate_count, const double *start);
void solution_free(Solution *solution);

// With the prior's part.
double least_squares_loss(const LeastSquares *problem, const double *coordinates);
// Improves the solution in place.
void least_squares_solve(const LeastSquares *problem, Solution *solution);

// The standard deviation that is left in a sum of coordinates.
double solution_deviation(const Solution *solution, const Term *terms, size_t count);
// A random step that the covariance allows, the same for the same key. The caller frees it.
double *solution_sample(const Solution *solution, uint64_t key);
