#include "studies/tune/tune.h"

#include "base/memory.h"
#include "studies/tune/search.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Tuning *tuning;
    const Scenario *scenario;
    const Parallel *parallel;
    // The batch under way.
    const size_t *points;
    Score *scores;
    bool *is_done;
} Tuner;

double trial_bounded_value(const Trial *trial, const Bound *bound) {
    double value = NAN;
    Error unused;
    return trial_has_results(trial) && bound_measure(bound, &trial->results, &value, &unused)
               ? value
               : NAN;
}

const Bound *tuning_broken(const Tuning *tuning, const Trial *trial) {
    for (size_t i = 0; i < tuning->requirement_count; i++)
        if (!bound_holds(&tuning->requirements[i],
                         trial_bounded_value(trial, &tuning->requirements[i])))
            return &tuning->requirements[i];
    return NULL;
}

static Score score_of(const Tuning *tuning, const Trial *trial) {
    const double objective = trial_metric(trial, &tuning->objective);
    Score score = {0, tuning->maximizes ? -objective : objective};
    for (size_t i = 0; i < tuning->requirement_count; i++) {
        const double value = trial_bounded_value(trial, &tuning->requirements[i]);
        score.shortfall += isnan(value) ? NAN : bound_shortfall(&tuning->requirements[i], value);
    }
    return isnan(score.shortfall) || isnan(objective) ? (Score){INFINITY, INFINITY} : score;
}

// Only scores are kept, since a search may visit many points; the few that win are run again.
static void score_point(void *data, size_t index) {
    const Tuner *tuner = data;
    Trial trial;
    trial_run_point(&trial, tuner->scenario, &tuner->tuning->grid, tuner->points[index], 0,
                    tuner->parallel);
    tuner->scores[index] = score_of(tuner->tuning, &trial);
    tuner->is_done[index] = trial.is_done;
    trial_free(&trial);
}

static bool score_points(void *user, const size_t *points, size_t count, Score *scores) {
    Tuner *tuner = user;
    tuner->points = points;
    tuner->scores = scores;
    tuner->is_done = NEW(bool, count);
    for (size_t i = 0; i < count; i++)
        scores[i] = (Score){INFINITY, INFINITY};
    const bool finished = parallel_for(tuner->parallel, count, score_point, tuner);
    for (size_t i = 0; i < count; i++) {
        tuner->tuning->visited += tuner->is_done[i];
        tuner->tuning->unable += tuner->is_done[i] && isinf(scores[i].shortfall);
    }
    free(tuner->is_done);
    return finished;
}

// Once any point qualifies, only those that do are runners-up.
static void choose_candidates(Tuning *tuning, const GridSearch *search) {
    tuning->is_met = search->count && search->visits->score.shortfall == 0;
    for (const Visit *each = search->visits; each != search->visits + search->count; each++) {
        const Score *score = &each->score;
        if (isinf(score->shortfall) || (tuning->is_met && score->shortfall > 0))
            return;
        if (tuning->candidate_count && score->shortfall == each[-1].score.shortfall &&
            score->objective == each[-1].score.objective)
            tuning->candidates[tuning->candidate_count - 1].ties++;
        else if (tuning->candidate_count < MOST_CANDIDATES)
            tuning->candidates[tuning->candidate_count++].point = each->point;
        else
            return;
    }
}

static void run_candidate(void *data, size_t index) {
    const Tuner *tuner = data;
    Candidate *candidate = &tuner->tuning->candidates[index];
    trial_run_point(&candidate->trial, tuner->scenario, &tuner->tuning->grid, candidate->point, 0,
                    NULL);
}

// The requirement that the best point breaks at a slowdown, or NULL.
static const Bound *broken_at(const Tuner *tuner, int steps) {
    Trial trial;
    trial_run_point(&trial, tuner->scenario, &tuner->tuning->grid, tuner->tuning->candidates->point,
                    steps * SLOWDOWN_STEP, tuner->parallel);
    const Bound *broken = tuning_broken(tuner->tuning, &trial);
    trial_free(&trial);
    return broken;
}

// Doubles the slowdown until a requirement breaks, and then bisects.
static void find_margin(const Tuner *tuner) {
    Tuning *tuning = tuner->tuning;
    const int most = (int)lround(MOST_SLOWDOWN / SLOWDOWN_STEP);
    int passes = 0, fails = most + 1;
    while (fails - passes > 1) {
        const int steps =
            tuning->first_to_break ? (passes + fails) / 2 : LESSER(2 * passes + 1, most);
        const Bound *broken = broken_at(tuner, steps);
        *(broken ? &fails : &passes) = steps;
        if (broken)
            tuning->first_to_break = broken;
    }
    if (!parallel_is_stopped(tuner->parallel))
        tuning->margin = passes * SLOWDOWN_STEP;
}

static bool check_metrics(const Tuning *tuning, const Trial *trial, Error *error) {
    double value = 0;
    if (trial->error)
        return FAIL(error, "no point that was tried can run: %s", trial->error);
    if (!bound_measure(&(Bound){.metric = tuning->objective}, &trial->results, &value, error))
        return FAIL_AT(error, tuning->maximizes ? "--maximize" : "--minimize");
    for (size_t i = 0; i < tuning->requirement_count; i++)
        if (!bound_measure(&tuning->requirements[i], &trial->results, &value, error))
            return FAIL_AT(error, "--require");
    return true;
}

// Says why no point has a score, preferring one that runs and lacks a metric.
static bool explain_failure(const Tuner *tuner, const GridSearch *search, Error *error) {
    enum { MOST_ATTEMPTS = 32 };
    error_set(error, "interrupted before any point had run");
    bool has_run = false;
    for (size_t i = 0; !has_run && !search->is_stopped && i < LESSER(search->count, MOST_ATTEMPTS);
         i++) {
        Trial trial;
        trial_run_point(&trial, tuner->scenario, &tuner->tuning->grid, search->visits[i].point, 0,
                        NULL);
        has_run = !trial.error;
        if (has_run || i == 0)
            check_metrics(tuner->tuning, &trial, error);
        trial_free(&trial);
    }
    return false;
}

bool tuning_run(Tuning *tuning, const Scenario *scenario, const Parallel *parallel, Error *error) {
    Tuner tuner = {.tuning = tuning, .scenario = scenario, .parallel = parallel};
    GridSearch search = {.grid = &tuning->grid, .scorer = score_points, .user = &tuner};
    tuning->margin = NAN;
    trial_run(&tuning->start, scenario, parallel);
    (tuning->is_exhaustive ? grid_search_exhaustively : grid_search_locally)(&search);
    tuning->is_stopped = search.is_stopped;
    choose_candidates(tuning, &search);
    const bool ok = tuning->candidate_count || explain_failure(&tuner, &search, error);
    grid_search_free(&search);
    parallel_for(&(Parallel){.jobs = parallel ? parallel->jobs : 0}, tuning->candidate_count,
                 run_candidate, &tuner);
    if (tuning->is_met && tuning->requirement_count && !tuning->is_stopped)
        find_margin(&tuner);
    return ok;
}

void tuning_free(Tuning *tuning) {
    for (size_t i = 0; i < tuning->candidate_count; i++)
        trial_free(&tuning->candidates[i].trial);
    trial_free(&tuning->start);
    grid_free(&tuning->grid);
    free(tuning->requirements);
    *tuning = (Tuning){0};
}
