#include "studies/tune/tune.h"

#include "base/memory.h"
#include "studies/tune/confirm.h"
#include "studies/tune/search.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// What is kept of each point, since a search may visit many; the few that win are run again.
typedef struct {
    bool is_done;
    char *error;
    Work work; // all zeros without results, or if the engine would not start
} Glimpse;

typedef struct {
    Tuning *tuning;
    const Scenario *scenario;
    const Parallel *parallel;
    // The most work seen so far, which the standards take on only between searches.
    Work fullest;
    size_t fullest_point;
    // The batch under way.
    const size_t *points;
    Score *scores;
    Glimpse *glimpses;
} Tuner;

static const Score unable = {.shortfall = INFINITY, .objective = INFINITY};

Assessment tuning_judge(const Tuning *tuning, const Trial *trial) {
    Assessment assessment;
    Error unused;
    const Work *fullest = tuning->fullest.offered > 0 ? &tuning->fullest : NULL;
    if (!trial_has_results(trial) ||
        !standards_judge(&tuning->standards, &trial->results, fullest, &assessment, &unused))
        return (Assessment){.flaw = FLAW_REQUIREMENT, .shortfall = INFINITY};
    if (trial->refusal) {
        assessment.flaw = FLAW_REFUSAL;
        assessment.shortfall += 1;
        snprintf(assessment.why, sizeof assessment.why, "%s", trial->refusal);
    }
    return assessment;
}

static void watch_script(Tuning *tuning, const Trial *trial, size_t point) {
    if (!tuning->script_error.message[0])
        trial_check_script(trial, &tuning->grid, point, &tuning->script_error);
}

static Score score_of(const Tuning *tuning, const Trial *trial) {
    const double objective = trial_metric(trial, &tuning->objective);
    const Assessment assessment = tuning_judge(tuning, trial);
    if (isinf(assessment.shortfall) || isnan(objective))
        return unable;
    return (Score){assessment.shortfall, tuning->maximizes ? -objective : objective,
                   assessment.flaw};
}

static void score_point(void *data, size_t index) {
    const Tuner *tuner = data;
    Trial trial;
    trial_run_point(&trial, tuner->scenario, &tuner->tuning->grid, tuner->points[index],
                    (Conditions){0}, tuner->parallel);
    tuner->scores[index] = score_of(tuner->tuning, &trial);
    tuner->glimpses[index] = (Glimpse){trial.is_done, trial.error,
                                       trial.refusal ? (Work){0} : work_of(&trial.results.metrics)};
    trial.error = NULL;
    trial_free(&trial);
}

static void note_work(Tuner *tuner, Work work, size_t point) {
    if (work.offered > 0 && (tuner->fullest.offered == 0 || work_is_less(tuner->fullest, work))) {
        tuner->fullest = work;
        tuner->fullest_point = point;
    }
}

static bool score_points(void *user, const size_t *points, size_t count, Score *scores) {
    Tuner *tuner = user;
    tuner->points = points;
    tuner->scores = scores;
    tuner->glimpses = NEW(Glimpse, count);
    for (size_t i = 0; i < count; i++)
        scores[i] = unable;
    const bool finished = parallel_for(tuner->parallel, count, score_point, tuner);
    for (size_t i = 0; i < count; i++) {
        tuner->tuning->visited += tuner->glimpses[i].is_done;
        tuner->tuning->unable += tuner->glimpses[i].is_done && isinf(scores[i].shortfall);
        note_work(tuner, tuner->glimpses[i].work, points[i]);
        watch_script(tuner->tuning, &(Trial){.error = tuner->glimpses[i].error}, points[i]);
        free(tuner->glimpses[i].error);
    }
    free(tuner->glimpses);
    return finished;
}

// Points are held to the starting scenario's work. If one does more, the search starts again and
// holds them to that.
static void search_grid(Tuner *tuner, GridSearch *search) {
    enum { MOST_SEARCHES = 3 };
    Tuning *tuning = tuner->tuning;
    if (!tuning->start.refusal)
        note_work(tuner, work_of(&tuning->start.results.metrics), SIZE_MAX);
    for (int i = 0; i < MOST_SEARCHES && !search->is_stopped; i++) {
        if (i && (tuner->fullest_point == tuning->fullest_point ||
                  tuning->standards.is_waived[FLAW_WORK]))
            return;
        tuning->fullest = tuner->fullest;
        tuning->fullest_point = tuner->fullest_point;
        tuning->visited = tuning->unable = 0;
        grid_search_free(search);
        (tuning->is_exhaustive ? grid_search_exhaustively : grid_search_locally)(search);
    }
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

static void count_passed_over(Tuning *tuning, const GridSearch *search) {
    for (const Visit *each = search->visits; each != search->visits + search->count; each++)
        tuning->passed_over[each->score.flaw] +=
            each->score.objective < search->visits->score.objective;
}

// Judges by the values that qualify, with the other settings at the best point's. If most do not
// qualify, the setting matters whatever it does to the objective.
static void note_if_idle(Tuning *tuning, const GridSearch *search, size_t variation) {
    const Grid *grid = &tuning->grid;
    const Visit *best = search->visits;
    const size_t rank = grid_rank(grid, best->point, variation);
    size_t tried = 0, qualified = 0;
    double spread = 0;
    for (const Visit *each = best; each != best + search->count; each++) {
        if (isinf(each->score.shortfall) ||
            grid_move(grid, each->point, variation, rank) != best->point)
            continue;
        tried++;
        qualified += each->score.shortfall == 0;
        if (each->score.shortfall == 0)
            spread = share_of_change(best->score.objective, each->score.objective);
    }
    if (qualified > 1 && 2 * qualified > tried && spread < NEGLIGIBLE_SHARE)
        notes_add(&tuning->idle_settings,
                  "Varying %s has %sno effect: its %zu values that qualify differ by %s.",
                  grid->variations[variation].key, spread > 0 ? "next to " : "", qualified,
                  spread > 0 ? SHOW(spread, UNIT_FRACTION) : "nothing");
}

static void run_candidate(const Tuner *tuner, Candidate *candidate) {
    trial_run_point(&candidate->trial, tuner->scenario, &tuner->tuning->grid, candidate->point,
                    (Conditions){0}, NULL);
}

static void run_listed_candidate(void *data, size_t index) {
    const Tuner *tuner = data;
    run_candidate(tuner, &tuner->tuning->candidates[index]);
}

static void forget_retrials(Candidate *candidate) {
    for (int kind = 0; kind < RETRIAL_KIND_COUNT; kind++) {
        repeats_free(&candidate->retrials[kind].runs);
        candidate->retrials[kind] = (Retrial){0};
    }
}

// Gives the point's place in the list of candidates if it is safe, and otherwise NULL.
static const Candidate *try_for_safe(const Tuner *tuner, Confirmer *confirmer, size_t point) {
    Tuning *tuning = tuner->tuning;
    Candidate *candidate = tuning->candidates, *spare = candidate + tuning->candidate_count;
    while (candidate < spare && candidate->point != point)
        candidate++;
    if (candidate == spare) {
        *spare = (Candidate){.point = point};
        run_candidate(tuner, spare);
    }
    const bool is_safe = confirm_candidate(confirmer, candidate, candidate == tuning->candidates);
    for (int kind = 0; kind < RETRIAL_KIND_COUNT; kind++)
        for (size_t i = 0; i < candidate->retrials[kind].runs.count; i++)
            watch_script(tuning, &candidate->retrials[kind].runs.trials[i], point);
    if (is_safe) {
        tuning->candidate_count += candidate == spare;
        return candidate;
    }
    if (candidate != tuning->candidates || parallel_is_stopped(tuner->parallel))
        forget_retrials(candidate);
    if (candidate == spare)
        trial_free(&spare->trial);
    return NULL;
}

// Doubles the slowdown until the advised point misses, and then bisects.
static void find_margin(Tuning *tuning, const Confirmer *confirmer) {
    const int most = (int)lround(MOST_SLOWDOWN / SLOWDOWN_STEP);
    int passes = 0, fails = most + 1;
    while (fails - passes > 1) {
        const int steps =
            tuning->beyond_margin.flaw ? (passes + fails) / 2 : LESSER(2 * passes + 1, most);
        Trial trial;
        const Assessment assessment =
            confirm_once(confirmer, tuning_advice(tuning)->point,
                         (Conditions){.slowdown = steps * SLOWDOWN_STEP}, &trial);
        trial_free(&trial);
        *(assessment.flaw ? &fails : &passes) = steps;
        if (assessment.flaw)
            tuning->beyond_margin = assessment;
    }
    if (!parallel_is_stopped(confirmer->parallel))
        tuning->margin = passes * SLOWDOWN_STEP;
}

// Goes through the points that qualify, the best first, until one is safe.
static void find_safe(const Tuner *tuner, const GridSearch *search) {
    Tuning *tuning = tuner->tuning;
    Confirmer confirmer = {
        .tuning = tuning, .scenario = tuner->scenario, .parallel = tuner->parallel};
    for (const Visit *each = search->visits;
         each != search->visits + search->count && each->score.shortfall == 0 && !tuning->safe &&
         !parallel_is_stopped(tuner->parallel);
         each++)
        tuning->safe = try_for_safe(tuner, &confirmer, each->point);
    if (trial_has_results(&tuning->start))
        tuning->start_repeats = confirm_start(&confirmer, tuning_advice(tuning));
    if (tuning->standards.count ||
        !isnan(trial_value(&tuning->candidates->trial, METRIC_ATTAINMENT)))
        find_margin(tuning, &confirmer);
    tuning->is_stopped = parallel_is_stopped(tuner->parallel);
    confirmer_free(&confirmer);
}

static bool check_metrics(const Tuning *tuning, const Trial *trial, Error *error) {
    double value = 0;
    Assessment assessment;
    if (trial->error)
        return FAIL(error, "no point that was tried can run: %s", trial->error);
    if (!bound_measure(&(Bound){.metric = tuning->objective}, &trial->results, &value, error))
        return FAIL_AT(error, tuning->maximizes ? "--maximize" : "--minimize");
    return standards_judge(&tuning->standards, &trial->results, NULL, &assessment, error);
}

// Says why no point has a score, preferring one that runs and lacks a metric.
static bool explain_failure(const Tuner *tuner, const GridSearch *search, Error *error) {
    enum { MOST_ATTEMPTS = 32 };
    error_set(error, "interrupted before any point had run");
    bool has_run = false;
    for (size_t i = 0; !has_run && !search->is_stopped && i < LESSER(search->count, MOST_ATTEMPTS);
         i++) {
        Candidate tried = {.point = search->visits[i].point};
        run_candidate(tuner, &tried);
        has_run = !tried.trial.error;
        if (has_run || i == 0)
            check_metrics(tuner->tuning, &tried.trial, error);
        trial_free(&tried.trial);
    }
    return false;
}

bool tuning_run(Tuning *tuning, const Scenario *scenario, const Parallel *parallel, Error *error) {
    Tuner tuner = {
        .tuning = tuning, .scenario = scenario, .parallel = parallel, .fullest_point = SIZE_MAX};
    GridSearch search = {.grid = &tuning->grid, .scorer = score_points, .user = &tuner};
    tuning->margin = NAN;
    trial_run(&tuning->start, scenario, parallel);
    search_grid(&tuner, &search);
    tuning->is_stopped = search.is_stopped;
    choose_candidates(tuning, &search);
    const bool ok = tuning->candidate_count || explain_failure(&tuner, &search, error);
    parallel_for(&(Parallel){.jobs = parallel ? parallel->jobs : 0}, tuning->candidate_count,
                 run_listed_candidate, &tuner);
    if (tuning->is_met && !tuning->is_stopped) {
        count_passed_over(tuning, &search);
        for (size_t i = 0; i < tuning->grid.count; i++)
            note_if_idle(tuning, &search, i);
        find_safe(&tuner, &search);
    }
    grid_search_free(&search);
    return tuning->script_error.message[0] ? FAIL(error, "%s", tuning->script_error.message) : ok;
}

const Candidate *tuning_advice(const Tuning *tuning) {
    return tuning->safe ? tuning->safe : tuning->candidates;
}

const Repeats *candidate_spread(const Candidate *candidate) {
    const Repeats *draws = &candidate->retrials[RETRIAL_DRAWS].runs;
    return draws->count ? draws : &candidate->retrials[RETRIAL_SEEDS].runs;
}

static double gain(const Tuning *tuning, const Trial *from, const Trial *to) {
    const double change = share_of_change(trial_metric(from, &tuning->objective),
                                          trial_metric(to, &tuning->objective));
    return tuning->maximizes ? change : 0 - change;
}

double tuning_saving(const Tuning *tuning, const Candidate *candidate) {
    return gain(tuning, &tuning->start, &candidate->trial);
}

Range tuning_saving_range(const Tuning *tuning, const Candidate *candidate) {
    const double saving = tuning_saving(tuning, candidate);
    const Range change =
        repeats_change(&tuning->start_repeats, candidate_spread(candidate), &tuning->objective,
                       true, tuning->maximizes ? saving : -saving);
    return tuning->maximizes ? change : (Range){0 - change.high, 0 - change.low};
}

double tuning_margin_cost(const Tuning *tuning) {
    return tuning->safe ? 0 - gain(tuning, &tuning->candidates->trial, &tuning->safe->trial) : NAN;
}

void tuning_free(Tuning *tuning) {
    for (size_t i = 0; i < tuning->candidate_count; i++) {
        trial_free(&tuning->candidates[i].trial);
        forget_retrials(&tuning->candidates[i]);
    }
    trial_free(&tuning->start);
    repeats_free(&tuning->start_repeats);
    notes_free(&tuning->idle_settings);
    grid_free(&tuning->grid);
    standards_free(&tuning->standards);
    *tuning = (Tuning){0};
}
