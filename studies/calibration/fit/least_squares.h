// Non-linear least squares, through GSL, with a standard normal prior on every coordinate.
#pragma once

#include <stddef.h>

typedef struct {
    size_t coordinate_count, residual_count;
    // Residuals are in standard deviations, and must be finite.
    void (*evaluate)(const double *coordinates, double *residuals, void *context);
    void *context;
} LeastSquares;

// Improves `coordinates` in place. Unless it is NULL, `deviations` gets each one's standard
// deviation after the fit: near 1 if the data says nothing about it.
void least_squares_solve(const LeastSquares *problem, double *coordinates, double *deviations);
