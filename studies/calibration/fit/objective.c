#include "studies/calibration/fit/objective.h"

#include "base/memory.h"
#include "studies/calibration/tables/metric_roles.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_ROW_KNOBS = FIT_PART_COUNT * MOST_COEFFICIENTS };

// A table's scatter is estimated from its own misses, as if one more reading had shown the
// usual one. It is never taken as less than the simulator's own grain.
static const double usual_scatter = 0.03, least_scatter = 0.004;
// Nor as more than this, or a card far from its prior would be taken for noise.
static const double most_scatter = 0.15;
// One table's readings share its errors, so n of them count as only this many times the root of n.
static const double independence = 6;
// A replayed trace passes through many loads, and its every request is known, so it counts as
// this many steady rows.
static const double replay_worth = 6;
// Where the loss turns from quadratic to linear, so that outliers pull less.
static const double outlier_deviations = 2;
// In a knob's standard deviations: the step that finds a slope, and the move that makes it stale.
static const double slope_step = 0.01, stale_move = 0.15;

// How a row's misses follow the distances of its subjects' knobs.
typedef struct {
    bool is_known;
    double distances[MOST_ROW_KNOBS];
    double *slopes; // by knob, then by reading
} RowSlopes;

struct Objective {
    const Measurements *set;
    const Unknowns *unknowns;
    const Surrogate *surrogate;
    const Parallel *parallel;
    const bool *left_out;
    double *scatters; // by table, as logarithms
    double *worths;   // by reading: how many independent ones it counts as
    RowSlopes *rows;
    // At the coordinates last tried:
    const double *coordinates;
    FitCandidate candidate;
    double *misses; // by reading
};

// One knob among those of a row's three subjects.
typedef struct {
    FitPart part;
    const Knob *knob;
} RowKnob;

static size_t list_knobs(const Objective *objective, size_t row, RowKnob *knobs) {
    size_t count = 0;
    for (FitPart part = 0; part < FIT_PART_COUNT; part++) {
        const size_t subject = objective->unknowns->rows[row].of[part];
        const Subject *each =
            subject == NO_SUBJECT ? NULL : &objective->unknowns->subjects[subject];
        for (size_t i = 0; each && i < each->knob_count; i++)
            knobs[count++] = (RowKnob){part, &each->knobs[i]};
    }
    return count;
}

Objective *objective_new(const Measurements *set, const Unknowns *unknowns,
                         const Surrogate *surrogate, const Parallel *parallel) {
    Objective *objective = NEW(Objective, 1);
    *objective = (Objective){set,
                             unknowns,
                             surrogate,
                             parallel,
                             .scatters = NEW(double, set->table_count),
                             .worths = NEW(double, set->reading_count),
                             .rows = NEW(RowSlopes, set->row_count),
                             .misses = NEW(double, set->reading_count)};
    for (size_t row = 0; row < set->row_count; row++)
        objective->rows[row].slopes =
            NEW(double, MOST_ROW_KNOBS * set->rows[row].reading_count + 1);
    return objective;
}

void objective_free(Objective *objective) {
    if (!objective)
        return;
    for (size_t row = 0; row < objective->set->row_count; row++)
        free(objective->rows[row].slopes);
    fit_candidate_free(&objective->candidate);
    free(objective->scatters);
    free(objective->worths);
    free(objective->rows);
    free(objective->misses);
    free(objective);
}

static bool is_fitted_on(const Objective *objective, size_t row) {
    return !objective->left_out || !objective->left_out[row];
}

// The surrogate is quick, so its loops show no progress.
static void for_rows(Objective *objective, void task(void *objective, size_t row)) {
    const Parallel quiet = {.jobs = objective->parallel ? objective->parallel->jobs : 0};
    parallel_for(&quiet, objective->set->row_count, task, objective);
}

static void find_row_misses(void *context, size_t index) {
    const Objective *objective = context;
    const Measurement *row = &objective->set->rows[index];
    Deployment scratch = *measurement_deployment(row);
    const RowValues values = row_values(&objective->candidate, index);
    surrogate_misses(objective->surrogate, index, &values, &scratch,
                     &objective->misses[row->first_reading]);
}

static void move_to(Objective *objective, const double *coordinates) {
    fit_candidate_free(&objective->candidate);
    objective->candidate = fit_candidate_at(objective->unknowns, coordinates);
    objective->coordinates = coordinates;
    for_rows(objective, find_row_misses);
}

// After its series' level, and scaled down if it is a tail. NaN if it doesn't count.
static double weighted_miss(const Objective *objective, size_t reading) {
    const Term level = objective->unknowns->levels[reading];
    const double weight = metric_weight(objective->set->readings[reading].metric);
    const double miss =
        objective->misses[reading] + level.slope * objective->coordinates[level.coordinate];
    return weight > 0 && isfinite(miss) ? weight * miss : NAN;
}

// The soft L1 loss is 2 x (this - 1) x outlier_deviations squared, and its weight is 1 / this.
static double softness(double deviations) {
    return sqrt(1 + pow(deviations / outlier_deviations, 2));
}

static double loss(const double *coordinates, void *context) {
    Objective *objective = context;
    const Measurements *set = objective->set;
    move_to(objective, coordinates);
    double sum = 0;
    for (const Measurement *row = set->rows; row < set->rows + set->row_count; row++) {
        for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++) {
            const double deviations = weighted_miss(objective, i) / objective->scatters[row->table];
            if (!isnan(deviations))
                sum += objective->worths[i] * 2 * pow(outlier_deviations, 2) *
                       (softness(deviations) - 1);
        }
    }
    return sum;
}

static bool are_fresh(const Objective *objective, const RowSlopes *slopes, const RowKnob *knobs,
                      size_t count) {
    for (size_t i = 0; slopes->is_known && i < count; i++)
        if (fabs(knob_distance(knobs[i].knob, objective->coordinates) - slopes->distances[i]) >
            stale_move * knobs[i].knob->coefficient->spread)
            return false;
    return slopes->is_known;
}

static void find_row_slopes(void *context, size_t index) {
    const Objective *objective = context;
    const Measurement *row = &objective->set->rows[index];
    RowSlopes *found = &objective->rows[index];
    RowKnob knobs[MOST_ROW_KNOBS];
    const size_t count = list_knobs(objective, index, knobs);
    if (!is_fitted_on(objective, index) || are_fresh(objective, found, knobs, count))
        return;
    Deployment scratch = *measurement_deployment(row);
    for (size_t i = 0; i < count; i++) {
        const Knob *knob = knobs[i].knob;
        const double step = slope_step * knob->coefficient->spread;
        RowValues values = row_values(&objective->candidate, index);
        CoefficientValues moved = *values.of[knobs[i].part];
        found->distances[i] = knob_distance(knob, objective->coordinates);
        moved.of[knob->index] = knob_value(knob, found->distances[i] + step);
        values.of[knobs[i].part] = &moved;
        double *slopes = &found->slopes[i * row->reading_count];
        surrogate_misses(objective->surrogate, index, &values, &scratch, slopes);
        for (size_t reading = 0; reading < row->reading_count; reading++) {
            const double change = slopes[reading] - objective->misses[row->first_reading + reading];
            slopes[reading] = fabs(change) > 1e-9 ? change / step : 0;
        }
    }
    found->is_known = true;
}

static void add_reading(const Objective *objective, size_t index, size_t place,
                        NormalEquations *normal) {
    const Measurement *row = &objective->set->rows[index];
    const size_t reading = row->first_reading + place;
    const double scatter = objective->scatters[row->table];
    const double deviations = weighted_miss(objective, reading) / scatter;
    if (isnan(deviations) || objective->worths[reading] == 0)
        return;
    const double scale = metric_weight(objective->set->readings[reading].metric) / scatter;
    RowKnob knobs[MOST_ROW_KNOBS];
    Term terms[MOST_TERMS * MOST_ROW_KNOBS + 1] = {objective->unknowns->levels[reading]};
    terms[0].slope *= scale;
    size_t term_count = 1;
    for (size_t i = 0, count = list_knobs(objective, index, knobs); i < count; i++) {
        const double slope = scale * objective->rows[index].slopes[i * row->reading_count + place];
        for (size_t term = 0; slope != 0 && term < knobs[i].knob->term_count; term++) {
            terms[term_count] = knobs[i].knob->terms[term];
            terms[term_count++].slope *= slope;
        }
    }
    normal_add(normal, objective->worths[reading] / softness(deviations), deviations, terms,
               term_count);
}

static void linearise(const double *coordinates, NormalEquations *normal, void *context) {
    Objective *objective = context;
    move_to(objective, coordinates);
    for_rows(objective, find_row_slopes);
    for (size_t row = 0; row < objective->set->row_count; row++)
        for (size_t i = 0; i < objective->set->rows[row].reading_count; i++)
            add_reading(objective, row, i, normal);
}

LeastSquares objective_problem(Objective *objective, const bool *left_out) {
    const Measurements *set = objective->set;
    objective->left_out = left_out;
    double *counts = NEW(double, set->table_count);
    for (size_t row = 0; row < set->row_count; row++)
        for (size_t i = 0; is_fitted_on(objective, row) && i < set->rows[row].reading_count; i++)
            counts[set->rows[row].table] +=
                metric_weight(set->readings[set->rows[row].first_reading + i].metric) > 0;
    for (size_t index = 0; index < set->row_count; index++) {
        const Measurement *row = &set->rows[index];
        const double worth = set->tables[row->table].worth *
                             (measurement_is_replay(row) ? replay_worth : 1) *
                             fmin(1, independence / sqrt(counts[row->table]));
        for (size_t i = row->first_reading; i < row->first_reading + row->reading_count; i++)
            objective->worths[i] = is_fitted_on(objective, index) ? worth : 0;
    }
    free(counts);
    return (LeastSquares){objective->unknowns->coordinate_count, loss, linearise, objective};
}

void objective_weigh_tables(Objective *objective, const double *coordinates) {
    const Measurements *set = objective->set;
    double *sizes = NEW(double, set->reading_count);
    move_to(objective, coordinates);
    for (size_t table = 0; table < set->table_count; table++) {
        size_t count = 0;
        for (const Measurement *row = set->rows; row < set->rows + set->row_count; row++)
            for (size_t i = 0; row->table == table && i < row->reading_count; i++)
                if (!isnan(sizes[count] = fabs(weighted_miss(objective, row->first_reading + i))))
                    count++;
        // A normal's deviation is 1.4826 times its median size.
        const double seen = count ? 1.4826 * gsl_stats_median(sizes, 1, count) : 0;
        const double variance =
            ((double)count * seen * seen + pow(usual_scatter, 2)) / ((double)count + 1);
        objective->scatters[table] = fmin(fmax(sqrt(variance), least_scatter), most_scatter);
    }
    free(sizes);
}

void objective_forget_slopes(Objective *objective) {
    for (size_t row = 0; row < objective->set->row_count; row++)
        objective->rows[row].is_known = false;
}

bool objective_depends_on(const Objective *objective, size_t subject, size_t knob) {
    const Knob *wanted = &objective->unknowns->subjects[subject].knobs[knob];
    for (size_t index = 0; index < objective->set->row_count; index++) {
        const Measurement *row = &objective->set->rows[index];
        RowKnob knobs[MOST_ROW_KNOBS];
        for (size_t i = 0, count = list_knobs(objective, index, knobs); i < count; i++)
            for (size_t place = 0; knobs[i].knob == wanted && place < row->reading_count; place++)
                if (metric_weight(objective->set->readings[row->first_reading + place].metric) >
                        0 &&
                    fabs(objective->rows[index].slopes[i * row->reading_count + place]) > 1e-4)
                    return true;
    }
    return false;
}
