#include "studies/tune/confirm.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    // Far from the scenario's own, so that a user's seeds 1 to 20 are a test of their own.
    FIRST_FRESH_SEED = 1000000,
    FIRST_ROUND = 4,   // retrials; each later round doubles
    SAVING_SEEDS = 10, // the fewest whose ends are the 5th and 95th percentiles
};

// Retrials are numbered through the batches of seeds and then the draws.
static size_t first_draw(const Tuning *tuning) {
    return SEED_BATCHES * tuning->seeds;
}

static Conditions conditions_of(const Tuning *tuning, size_t number) {
    const bool is_draw = number >= first_draw(tuning);
    return (Conditions){.seed_shift = FIRST_FRESH_SEED + (int64_t)number,
                        .draw = is_draw ? number - first_draw(tuning) : 0,
                        .draws = is_draw ? tuning->draws : 0};
}

static void run_at(const Confirmer *confirmer, size_t point, Conditions conditions, Trial *trial) {
    const bool is_start = point == SIZE_MAX;
    trial_run_point(trial, confirmer->scenario, is_start ? &(Grid){0} : &confirmer->tuning->grid,
                    is_start ? 0 : point, conditions, confirmer->parallel);
}

// Some loss may be no fault of the point's, such as requests too long for the model.
static Work fullest_under(const Confirmer *confirmer, Conditions conditions, Work own) {
    if (work_lost_share(own) == 0)
        return own;
    Trial fullest;
    run_at(confirmer, confirmer->tuning->fullest_point, conditions, &fullest);
    const Work work = trial_has_results(&fullest) ? work_of(&fullest.results.metrics) : own;
    trial_free(&fullest);
    return work;
}

Assessment confirm_once(const Confirmer *confirmer, size_t point, Conditions conditions,
                        Trial *trial) {
    run_at(confirmer, point, conditions, trial);
    Assessment assessment = {.flaw = FLAW_REQUIREMENT, .shortfall = INFINITY};
    Error error = {"interrupted"};
    if (trial_has_results(trial)) {
        const Work fullest = fullest_under(confirmer, conditions, work_of(&trial->results.metrics));
        Assessment made;
        if (standards_judge(&confirmer->tuning->standards, &trial->results, &fullest, &made,
                            &error))
            return made;
    }
    snprintf(assessment.why, sizeof assessment.why, "%.500s",
             trial->error ? trial->error : error.message);
    return assessment;
}

typedef struct {
    const Confirmer *confirmer;
    Candidate *candidate;
    const size_t *numbers; // of the retrials in this round
    Assessment *judgements;
} RetrialRound;

static void run_retrial(void *data, size_t index) {
    const RetrialRound *round = data;
    const size_t number = round->numbers[index];
    const Conditions conditions = conditions_of(round->confirmer->tuning, number);
    const Retrial *retrials = round->candidate->retrials;
    Trial *trial = conditions.draws ? &retrials[RETRIAL_DRAWS].runs.trials[conditions.draw]
                                    : &retrials[RETRIAL_SEEDS].runs.trials[number];
    round->judgements[index] =
        confirm_once(round->confirmer, round->candidate->point, conditions, trial);
}

static void run_round(Confirmer *confirmer, Candidate *candidate, const size_t *numbers,
                      size_t count) {
    Assessment *judgements = NEW(Assessment, count);
    parallel_for(confirmer->parallel, count, run_retrial,
                 &(RetrialRound){confirmer, candidate, numbers, judgements});
    for (size_t i = 0; i < count; i++) {
        Retrial *retrial =
            &candidate->retrials[numbers[i] < first_draw(confirmer->tuning) ? RETRIAL_SEEDS
                                                                            : RETRIAL_DRAWS];
        if (judgements[i].flaw && retrial->misses++ == 0)
            retrial->first_miss = judgements[i];
        confirmer->is_hard[numbers[i]] |= judgements[i].flaw != FLAW_NONE;
    }
    free(judgements);
}

static bool has_few_misses(const Candidate *candidate) {
    const Retrial *seeds = &candidate->retrials[RETRIAL_SEEDS];
    const Retrial *draws = &candidate->retrials[RETRIAL_DRAWS];
    return seeds->misses <= seeds->runs.count / SEEDS_PER_MISS &&
           draws->misses <= draws->runs.count / DRAWS_PER_MISS;
}

// Runs `count` retrials from number `first`, the hard ones first.
static void run_retrials(Confirmer *confirmer, Candidate *candidate, size_t first, size_t count,
                         bool runs_all) {
    size_t *numbers = NEW(size_t, count + 1), listed = 0;
    for (int is_late = 0; is_late < 2; is_late++)
        for (size_t number = first; number < first + count; number++)
            if (confirmer->is_hard[number] != is_late)
                numbers[listed++] = number;
    for (size_t done = 0, size = runs_all ? count : FIRST_ROUND;
         done < count && (runs_all || has_few_misses(candidate)); done += size, size *= 2)
        run_round(confirmer, candidate, numbers + done, LESSER(size, count - done));
    free(numbers);
}

bool confirm_candidate(Confirmer *confirmer, Candidate *candidate, bool runs_all) {
    const Tuning *tuning = confirmer->tuning;
    const size_t batch = candidate->trial.is_random ? tuning->seeds : 0;
    Retrial *seeds = &candidate->retrials[RETRIAL_SEEDS];
    if (!confirmer->is_hard)
        confirmer->is_hard = NEW(bool, first_draw(tuning) + tuning->draws + 1);
    seeds->runs = repeats_new(SEED_BATCHES * batch);
    candidate->retrials[RETRIAL_DRAWS].runs = repeats_new(tuning->draws);
    run_retrials(confirmer, candidate, first_draw(tuning), tuning->draws, runs_all);
    run_retrials(confirmer, candidate, 0, batch, runs_all);
    if (seeds->misses && has_few_misses(candidate))
        run_retrials(confirmer, candidate, batch, seeds->runs.count - batch, runs_all);
    else
        seeds->runs.count = batch;
    return has_few_misses(candidate) && !parallel_is_stopped(confirmer->parallel);
}

typedef struct {
    const Confirmer *confirmer;
    Repeats *repeats;
    size_t first; // the number of the first retrial
} StartRuns;

static void run_start(void *data, size_t index) {
    const StartRuns *runs = data;
    run_at(runs->confirmer, SIZE_MAX, conditions_of(runs->confirmer->tuning, runs->first + index),
           &runs->repeats->trials[index]);
}

Repeats confirm_start(const Confirmer *confirmer, const Candidate *candidate) {
    const Tuning *tuning = confirmer->tuning;
    const size_t spread = candidate_spread(candidate)->count;
    Repeats repeats = repeats_new(tuning->draws ? spread : LESSER(spread, SAVING_SEEDS));
    parallel_for(confirmer->parallel, repeats.count, run_start,
                 &(StartRuns){confirmer, &repeats, tuning->draws ? first_draw(tuning) : 0});
    return repeats;
}

void confirmer_free(Confirmer *confirmer) {
    free(confirmer->is_hard);
}
