#include "studies/calibration/fit/fit.h"

#include "base/memory.h"
#include "studies/calibration/fit/least_squares.h"
#include "studies/calibration/tables/metric_roles.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROUNDS = 8, PROBED_ROUNDS = 2 };

// A table's scatter is estimated from its own misses, as if one more reading had shown the
// usual one. It is never taken as less than the simulator's own grain.
static const double usual_scatter = 0.03, usual_scatter_readings = 1, least_scatter = 0.004;
// Nor as more than this, or a card far from its prior would be taken for noise.
static const double most_scatter = 0.12;
// One lab's readings share its errors, so n of them count as only this many times the root of n.
static const double independence = 6;
// A replayed trace passes through many loads, and its every request is known, so it counts as
// this many steady rows.
static const double replay_worth = 6;
// Where the loss turns from quadratic to linear.
static const double outlier_deviations = 2.5;
// Gains in chi-squared below this are not worth another round of simulation.
static const double negligible_gain = 0.5;

typedef struct {
    const Fit *fit;
    const bool *left_out;
    double *weights; // by reading: 0 for those not fitted on
    double *worths;  // by reading: how many independent ones it counts as
    size_t *tables;  // by reading
} Objective;

static void set_worths(const Objective *objective) {
    const Measurements *set = objective->fit->set;
    double *counts = NEW(double, set->table_count);
    for (size_t i = 0; i < set->reading_count; i++)
        counts[objective->tables[i]] += objective->weights[i] > 0;
    for (size_t i = 0; i < set->reading_count; i++)
        objective->worths[i] *= fmin(1, independence / sqrt(counts[objective->tables[i]]));
    free(counts);
}

static Objective objective_new(const Fit *fit, const bool *left_out) {
    const Measurements *set = fit->set;
    const Objective objective = {fit, left_out, NEW(double, set->reading_count),
                                 NEW(double, set->reading_count), NEW(size_t, set->reading_count)};
    for (size_t index = 0; index < set->row_count; index++) {
        const Measurement *row = &set->rows[index];
        for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
            objective.weights[i] =
                left_out && left_out[index] ? 0 : metric_weight(set->readings[i].metric);
            objective.worths[i] = measurement_is_replay(row) ? replay_worth : 1;
            objective.tables[i] = row->table;
        }
    }
    set_worths(&objective);
    return objective;
}

static void objective_free(Objective *objective) {
    free(objective->weights);
    free(objective->tables);
    free(objective->worths);
}

static Candidate candidate_at(const Fit *fit, const double *coordinates) {
    Candidate candidate = fit->prior;
    coefficients_apply(&fit->coefficients, coordinates, &candidate);
    return candidate;
}

static bool counts_in(const Objective *objective, size_t table, const double *misses, size_t i) {
    return objective->tables[i] == table && objective->weights[i] > 0 && isfinite(misses[i]);
}

static void remove_common_factors(const Objective *objective, size_t table, double *misses) {
    const Measurements *set = objective->fit->set;
    double sums[METRIC_COUNT] = {0}, counts[METRIC_COUNT] = {0};
    for (size_t i = 0; i < set->reading_count; i++) {
        if (counts_in(objective, table, misses, i)) {
            sums[set->readings[i].metric] += misses[i];
            counts[set->readings[i].metric]++;
        }
    }
    for (size_t i = 0; i < set->reading_count; i++)
        if (counts_in(objective, table, misses, i))
            misses[i] -= sums[set->readings[i].metric] / counts[set->readings[i].metric];
}

static void find_misses(const Objective *objective, const double *coordinates, double *misses) {
    const Fit *fit = objective->fit;
    const Candidate candidate = candidate_at(fit, coordinates);
    surrogate_misses(fit->surrogate, &candidate, objective->left_out, misses);
    for (size_t table = 0; table < fit->set->table_count; table++)
        if (fit->set->tables[table].is_relative)
            remove_common_factors(objective, table, misses);
}

// Its square is the soft L1 loss: quadratic near 0 and linear far out, so outliers pull less.
static double softened(double deviations) {
    return deviations * sqrt(2 / (1 + sqrt(1 + pow(deviations / outlier_deviations, 2))));
}

static void evaluate(const double *coordinates, double *residuals, void *context) {
    const Objective *objective = context;
    find_misses(objective, coordinates, residuals);
    for (size_t i = 0; i < objective->fit->set->reading_count; i++) {
        const size_t table = objective->tables[i];
        residuals[i] =
            counts_in(objective, table, residuals, i)
                ? sqrt(objective->worths[i]) * softened(objective->weights[i] * residuals[i] /
                                                        objective->fit->scatter[table])
                : 0;
    }
}

static void solve(Objective *objective, double *coordinates, double *deviations) {
    const Fit *fit = objective->fit;
    const LeastSquares problem = {fit->coefficients.count, fit->set->reading_count, evaluate,
                                  objective};
    least_squares_solve(&problem, coordinates, deviations);
}

static double chi_squared(Objective *objective, const double *coordinates) {
    const Fit *fit = objective->fit;
    double *residuals = NEW(double, fit->set->reading_count), sum = 0;
    evaluate(coordinates, residuals, objective);
    for (size_t i = 0; i < fit->set->reading_count; i++)
        sum += residuals[i] * residuals[i];
    for (size_t i = 0; i < fit->coefficients.count; i++)
        sum += coordinates[i] * coordinates[i];
    free(residuals);
    return sum;
}

static void estimate_scatter(Fit *fit, const Objective *objective) {
    const Measurements *set = fit->set;
    double *misses = NEW(double, set->reading_count), *sizes = NEW(double, set->reading_count);
    find_misses(objective, fit->coordinates, misses);
    for (size_t table = 0; table < set->table_count; table++) {
        size_t count = 0;
        for (size_t i = 0; i < set->reading_count; i++)
            if (counts_in(objective, table, misses, i))
                sizes[count++] = fabs(objective->weights[i] * misses[i]);
        const double seen =
            count ? 1.4826 * gsl_stats_median(sizes, 1, count) : 0; // as for a normal
        const double variance =
            ((double)count * seen * seen + usual_scatter_readings * pow(usual_scatter, 2)) /
            ((double)count + usual_scatter_readings);
        fit->scatter[table] = fmin(fmax(sqrt(variance), least_scatter), most_scatter);
    }
    free(misses);
    free(sizes);
}

static bool moves_any(const Objective *objective, const double *here, const double *there) {
    for (size_t i = 0; i < objective->fit->set->reading_count; i++)
        if (objective->weights[i] > 0 && fabs(there[i] - here[i]) > 1e-4)
            return true;
    return false;
}

// Tries each coefficient two standard deviations either way.
static void drop_untouched(Fit *fit, const Objective *objective) {
    double *here = NEW(double, fit->set->reading_count),
           *there = NEW(double, fit->set->reading_count);
    Coefficients touched = {0};
    find_misses(objective, fit->coordinates, here);
    for (size_t i = 0; i < fit->coefficients.count; i++) {
        bool moves = false;
        for (int side = -2; side <= 2 && !moves; side += 4) {
            double coordinates[MOST_COEFFICIENTS] = {0};
            coordinates[i] = side;
            find_misses(objective, coordinates, there);
            moves = moves_any(objective, here, there);
        }
        Coefficients *list = moves ? &touched : &fit->untouched;
        list->items[list->count++] = fit->coefficients.items[i];
    }
    fit->coefficients = touched;
    free(here);
    free(there);
}

static bool record(Fit *fit, Error *error) {
    fit->best = candidate_at(fit, fit->coordinates);
    coefficients_round(&fit->coefficients, &fit->best);
    return surrogate_record(fit->surrogate, &fit->best, error);
}

// Goes to the surrogate's best point, and back toward the start while the simulator finds it worse.
static bool take_step(Fit *fit, Objective *objective, double *gain, Error *error) {
    double start[MOST_COEFFICIENTS];
    memcpy(start, fit->coordinates, sizeof start);
    const double before = chi_squared(objective, start);
    solve(objective, fit->coordinates, fit->deviations);
    for (int retreats = 0;; retreats++) {
        if (!record(fit, error))
            return false;
        *gain = before - chi_squared(objective, fit->coordinates);
        if (*gain > -negligible_gain || retreats == 2)
            return true;
        for (size_t i = 0; i < fit->coefficients.count; i++)
            fit->coordinates[i] = (fit->coordinates[i] + start[i]) / 2;
    }
}

static bool run_rounds(Fit *fit, Objective *objective, Error *error) {
    if (!record(fit, error) || !surrogate_probe(fit->surrogate, &fit->best, error))
        return false;
    drop_untouched(fit, objective);
    if (!fit->coefficients.count)
        return FAIL(error, "no coefficient that is free to move changes what these rows measure; "
                           "hold fewer, or add latency, throughput or GPU power columns");
    double gain = INFINITY;
    for (int round = 1; round <= MOST_ROUNDS && (gain > negligible_gain || round <= PROBED_ROUNDS);
         round++) {
        estimate_scatter(fit, objective);
        if (!take_step(fit, objective, &gain, error) ||
            (round <= PROBED_ROUNDS && !surrogate_probe(fit->surrogate, &fit->best, error)))
            return false;
    }
    return true;
}

bool fit_run(Fit *fit, Error *error) {
    fit->surrogate = surrogate_new(fit->set, fit->watcher);
    fit->scatter = NEW(double, fit->set->table_count);
    Objective objective = objective_new(fit, NULL);
    const bool ok = run_rounds(fit, &objective, error);
    objective_free(&objective);
    return ok;
}

Candidate fit_without(const Fit *fit, const bool *left_out) {
    double coordinates[MOST_COEFFICIENTS] = {0};
    Objective objective = objective_new(fit, left_out);
    solve(&objective, coordinates, NULL);
    objective_free(&objective);
    return candidate_at(fit, coordinates);
}

void fit_free(Fit *fit) {
    surrogate_free(fit->surrogate);
    free(fit->scatter);
}
