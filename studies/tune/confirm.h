// Whether a point that met the standards once can be relied on.
//
// The search picks its best by one seed on one card, and so picks a lucky point at the very edge
// of the SLO. So each point is tried again, on seeds that the search never saw. It is safe at once
// if it misses on none. If it misses on a few, chance may be hiding a higher rate, so it is tried
// on SEED_BATCHES times as many. With 40 seeds, a point that misses one time in ten then passes in
// under 2% of cases, and one that misses one time in a hundred in 97%.
//
// It must also pass on nearly all draws, each of which has a fresh seed too.
#pragma once

#include "studies/tune/tune.h"

// A safe point misses on at most one in so many. A draw may lie above the range that it is for.
enum { SEED_BATCHES = 3, SEEDS_PER_MISS = 40, DRAWS_PER_MISS = 20 };

// Give the first three members, and leave the rest zeroed.
typedef struct {
    const Tuning *tuning;
    const Scenario *scenario;
    const Parallel *parallel;
    bool *is_hard; // by retrial: an earlier point missed it, so later ones try it first
} Confirmer;

// Fills in the candidate's retrials, and says whether it is safe. Unless `runs_all`, it stops
// once the point is known not to be. The answer never depends on the number of threads.
bool confirm_candidate(Confirmer *confirmer, Candidate *candidate, bool runs_all);
// Runs the starting scenario under the conditions of the candidate's spread.
Repeats confirm_start(const Confirmer *confirmer, const Candidate *candidate);
// Runs a point and judges it, against the fullest work under the same conditions.
Assessment confirm_once(const Confirmer *confirmer, size_t point, Conditions conditions,
                        Trial *trial);
void confirmer_free(Confirmer *confirmer);
