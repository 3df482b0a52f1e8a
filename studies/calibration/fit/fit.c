#include "studies/calibration/fit/fit.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROUNDS = 8, PROBED_ROUNDS = 2, MOST_RETREATS = 2 };

const char *const pinning_names[] = {"pinned", "loosely pinned", "not pinned", "at its bound"};

// A gain in chi-squared below this, for each hundred coordinates, is not worth another round.
static const double negligible_gain = 0.5;

static bool record(Fit *fit, bool probes, Error *error) {
    FitCandidate candidate = fit_candidate_at(&fit->unknowns, fit->solution.coordinates);
    const bool ok = surrogate_record(fit->surrogate, &candidate, error) &&
                    (!probes || surrogate_probe(fit->surrogate, &candidate, error));
    if (probes)
        objective_forget_slopes(fit->objective);
    fit_candidate_free(&candidate);
    return ok;
}

// Goes to the surrogate's best point, and back toward the start while the simulator finds it worse.
static bool take_round(Fit *fit, bool probes, double *gain, Error *error) {
    const size_t count = fit->unknowns.coordinate_count;
    double *coordinates = fit->solution.coordinates, *start = NEW(double, count);
    memcpy(start, coordinates, count * sizeof *start);
    objective_weigh_tables(fit->objective, coordinates);
    const LeastSquares problem = objective_problem(fit->objective, NULL);
    const double before = least_squares_loss(&problem, start);
    least_squares_solve(&problem, &fit->solution);
    bool ok = true;
    for (int retreats = 0; (ok = record(fit, probes, error)); retreats++) {
        *gain = (before - least_squares_loss(&problem, coordinates)) / fmax(1, (double)count / 100);
        if (*gain > -negligible_gain || retreats == MOST_RETREATS)
            break;
        for (size_t i = 0; i < count; i++)
            coordinates[i] = (coordinates[i] + start[i]) / 2;
    }
    free(start);
    return ok;
}

static bool fail_unmoved(Error *error) {
    return FAIL(error, "no coefficient that is free to move changes what these rows measure; hold "
                       "fewer, or add latency, throughput or GPU power columns");
}

static bool moves_a_card_or_engine(const Fit *fit) {
    for (size_t i = 0; i < fit->unknowns.subject_count; i++)
        for (size_t knob = 0; knob < fit->unknowns.subjects[i].knob_count; knob++)
            if (fit->unknowns.subjects[i].part != FIT_LAB &&
                objective_depends_on(fit->objective, i, knob))
                return true;
    return false;
}

static FitCandidate finished_at(const Fit *fit, const Solution *solution) {
    FitCandidate candidate = fit_candidate_at(&fit->unknowns, solution->coordinates);
    fit_candidate_finish(&candidate, solution);
    return candidate;
}

bool fit_run(Fit *fit, Error *error) {
    if (!fit->unknowns.coordinate_count)
        return fail_unmoved(error);
    fit->surrogate = surrogate_new(fit->set, fit->parallel);
    fit->objective = objective_new(fit->set, &fit->unknowns, fit->surrogate, fit->parallel);
    fit->solution = solution_new(fit->unknowns.coordinate_count, NULL);
    if (!record(fit, true, error))
        return false;
    double gain = INFINITY;
    for (int round = 1;
         round <= MOST_ROUNDS && (gain > negligible_gain || round <= PROBED_ROUNDS + 1); round++)
        if (!take_round(fit, round <= PROBED_ROUNDS, &gain, error))
            return false;
    fit->best = finished_at(fit, &fit->solution);
    return moves_a_card_or_engine(fit) || fail_unmoved(error);
}

// It starts from the whole fit only to save time: the priors pull back whatever those rows held.
FitCandidate fit_without(const Fit *fit, const bool *left_out) {
    Solution solution = solution_new(fit->unknowns.coordinate_count, fit->solution.coordinates);
    const LeastSquares problem = objective_problem(fit->objective, left_out);
    least_squares_solve(&problem, &solution);
    const FitCandidate candidate = finished_at(fit, &solution);
    solution_free(&solution);
    return candidate;
}

void fit_free(Fit *fit) {
    fit_candidate_free(&fit->best);
    solution_free(&fit->solution);
    objective_free(fit->objective);
    surrogate_free(fit->surrogate);
    unknowns_free(&fit->unknowns);
}

double fit_doubt_left(const Fit *fit, const Knob *knob) {
    return solution_deviation(&fit->solution, knob->terms, knob->term_count) /
           knob->coefficient->spread;
}

Pinning fit_pinning(const Fit *fit, const Knob *knob) {
    const double left = fit_doubt_left(fit, knob);
    const double distance = knob_distance(knob, fit->solution.coordinates);
    const bool has_moved = left < 0.9 || fabs(distance) > 0.5 * knob->coefficient->spread;
    if (has_moved && knob_is_at_bound(knob, distance))
        return AT_BOUND;
    return left < 0.5 ? PINNED : left < 0.9 ? PINNED_LOOSELY : NOT_PINNED;
}
