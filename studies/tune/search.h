// Looks for the best point of a grid without visiting all of it.
//
// It samples the grid coarsely, and descends from the best few samples by searching one setting at
// a time. That alone stalls on a requirement's boundary, where fewer replicas pay only together
// with a higher cap. So it then forces each setting off its best value, and then pairs of them,
// and lets the others descend again. Last it scans the lines through the best point and the nearest
// misses, and repeats until nothing improves. The points that it visits never depend on timing.
#pragma once

#include "studies/trials/grid.h"
#include "studies/trials/standards.h"

// Lower is better, the shortfall first.
typedef struct {
    double shortfall; // 0 if the requirements are met; INFINITY if the point cannot run
    double objective;
    Flaw flaw; // the first cause of the shortfall, which the search only carries
} Score;

typedef struct {
    size_t point;
    Score score;
} Visit;

// Scores a batch of points that it has not seen before. Returning false ends the search.
typedef bool Scorer(void *user, const size_t *points, size_t count, Score *scores);

// Give the first three members, and leave the rest zeroed.
typedef struct {
    const Grid *grid;
    Scorer *scorer;
    void *user;
    Visit *visits; // afterwards, the best first
    size_t count;
    bool is_stopped;
} GridSearch;

void grid_search_locally(GridSearch *search);
void grid_search_exhaustively(GridSearch *search);
void grid_search_free(GridSearch *search);
