#include "studies/tune/search.h"

#include "base/memory.h"
#include "base/random.h"

#include <stdlib.h>

enum {
    MOST_SAMPLES = 128, // of the whole grid, at the start
    STARTS = 3,         // samples to descend from
    LINE_SAMPLES = 5,   // of a stretch of one setting, in each round
    FARTHEST_PUSH = 2,  // in steps
    FARTHEST_SCAN = 32, // in steps
    SCANNED_MISSES = 8, // assumed: more cost visits, and fewer missed good points in trials
};

#define NO_VARIATION SIZE_MAX

typedef struct {
    size_t *items;
    size_t count;
} Points;

static void points_add(Points *points, size_t point) {
    *APPEND(points->items, points->count) = point;
}

// During the search, visits are in order of their points, which each begins with.
static int compare_points(const void *first, const void *second) {
    const size_t a = *(const size_t *)first, b = *(const size_t *)second;
    return (a > b) - (a < b);
}

static const Visit *find_visit(const GridSearch *search, size_t point) {
    return search->count
               ? bsearch(&point, search->visits, search->count, sizeof(Visit), compare_points)
               : NULL;
}

// Scores those of the points that are new, and empties the list.
static void visit(GridSearch *search, Points *wanted) {
    size_t count = 0;
    if (wanted->count)
        qsort(wanted->items, wanted->count, sizeof(size_t), compare_points);
    for (size_t i = 0; i < wanted->count; i++)
        if ((!count || wanted->items[i] != wanted->items[count - 1]) &&
            !find_visit(search, wanted->items[i]))
            wanted->items[count++] = wanted->items[i];
    if (count && !search->is_stopped) {
        Score *scores = NEW(Score, count);
        search->is_stopped = !search->scorer(search->user, wanted->items, count, scores);
        for (size_t i = 0; i < count; i++)
            *APPEND(search->visits, search->count) = (Visit){wanted->items[i], scores[i]};
        qsort(search->visits, search->count, sizeof(Visit), compare_points);
        free(scores);
    }
    free(wanted->items);
    *wanted = (Points){0};
}

// Of two equal points the higher values win: a limit that changes nothing is best left loose, and
// then leaves the other settings room to move.
static bool wins_tie(const Grid *grid, size_t a, size_t b) {
    for (size_t i = 0; i < grid->count; i++)
        if (grid_rank(grid, a, i) != grid_rank(grid, b, i))
            return (grid_rank(grid, a, i) > grid_rank(grid, b, i)) ==
                   grid->variations[i].is_ordered;
    return false;
}

static bool beats(const Grid *grid, const Visit *a, const Visit *b) {
    if (a->score.shortfall != b->score.shortfall)
        return a->score.shortfall < b->score.shortfall;
    if (a->score.objective != b->score.objective)
        return a->score.objective < b->score.objective;
    return wins_tie(grid, a->point, b->point);
}

static size_t better_of(const GridSearch *search, size_t held, size_t rival) {
    const Visit *a = find_visit(search, held), *b = find_visit(search, rival);
    return b && (!a || beats(search->grid, b, a)) ? rival : held;
}

// The rank of one of `samples` samples, spread evenly from `low` to `high`.
static size_t spread(size_t low, size_t high, size_t sample, size_t samples) {
    return samples > 1 ? low + (sample * (high - low) + (samples - 1) / 2) / (samples - 1) : low;
}

// A search along one setting, which narrows round the best of its samples.
typedef struct {
    size_t walker, variation;
    size_t best;      // a point
    size_t low, high; // ranks
    bool is_done;
} Line;

static size_t samples_of(const Grid *grid, const Line *line) {
    const size_t length = line->high - line->low + 1;
    return grid->variations[line->variation].is_ordered ? LESSER(length, LINE_SAMPLES) : length;
}

static size_t sample_of(const Grid *grid, const Line *line, size_t sample) {
    return grid_move(grid, line->best, line->variation,
                     spread(line->low, line->high, sample, samples_of(grid, line)));
}

static void narrow(const GridSearch *search, Line *line) {
    const Grid *grid = search->grid;
    const size_t samples = samples_of(grid, line), low = line->low, high = line->high;
    for (size_t i = 0; i < samples; i++)
        line->best = better_of(search, line->best, sample_of(grid, line, i));
    const size_t best = grid_rank(grid, line->best, line->variation);
    line->is_done = samples > high - low;
    for (size_t i = 0; i < samples; i++) {
        const size_t rank = spread(low, high, i, samples);
        if (rank < best)
            line->low = rank;
        if (rank > best && rank < line->high)
            line->high = rank;
    }
}

// The lines advance together, so that each round is one batch for the cores to share.
static void search_lines(GridSearch *search, Line *lines, size_t count) {
    for (bool is_open = true; is_open && !search->is_stopped;) {
        Points wanted = {0};
        for (const Line *line = lines; line < lines + count; line++)
            for (size_t i = 0; !line->is_done && i < samples_of(search->grid, line); i++)
                points_add(&wanted, sample_of(search->grid, line, i));
        is_open = wanted.count > 0;
        visit(search, &wanted);
        for (Line *line = lines; line < lines + count; line++)
            if (!line->is_done)
                narrow(search, line);
    }
}

typedef struct {
    size_t point;
    size_t held[2]; // variations that it may not change, or NO_VARIATION
} Walker;

// Moves each walker to the best point on any line through it. False if none moved.
static bool step(GridSearch *search, Walker *walkers, size_t count) {
    const Grid *grid = search->grid;
    Line *lines = NEW(Line, count * grid->count + 1);
    size_t line_count = 0;
    for (size_t walker = 0; walker < count; walker++)
        for (size_t i = 0; i < grid->count; i++)
            if (i != walkers[walker].held[0] && i != walkers[walker].held[1])
                lines[line_count++] = (Line){
                    walker, i, walkers[walker].point, 0, grid->variations[i].count - 1, false};
    search_lines(search, lines, line_count);
    bool has_moved = false;
    for (const Line *line = lines; line < lines + line_count; line++) {
        size_t *point = &walkers[line->walker].point;
        const size_t better = better_of(search, *point, line->best);
        has_moved |= better != *point;
        *point = better;
    }
    free(lines);
    return has_moved;
}

static void descend(GridSearch *search, Walker *walkers, size_t count) {
    Points wanted = {0};
    for (size_t i = 0; i < count; i++)
        points_add(&wanted, walkers[i].point);
    visit(search, &wanted);
    while (!search->is_stopped && step(search, walkers, count))
        continue;
}

// The ends and the middle of each range, and every choice; a scatter of those if they are too many.
static void sample_coarsely(GridSearch *search) {
    const Grid *grid = search->grid;
    size_t lattice = 1;
    for (const Variation *each = grid->variations; each < grid->variations + grid->count; each++)
        lattice *= each->is_ordered ? LESSER(each->count, 3) : each->count;
    Points wanted = {0};
    size_t loosest = 0;
    for (size_t sample = 0; sample < LESSER(lattice, MOST_SAMPLES); sample++) {
        size_t digits = lattice > MOST_SAMPLES ? random_mix(sample + 1) % lattice : sample,
               point = 0;
        for (size_t i = 0; i < grid->count; i++) {
            const Variation *each = &grid->variations[i];
            const size_t samples = each->is_ordered ? LESSER(each->count, 3) : each->count;
            point =
                grid_move(grid, point, i, spread(0, each->count - 1, digits % samples, samples));
            loosest = grid_move(grid, loosest, i, each->is_ordered ? each->count - 1 : 0);
            digits /= samples;
        }
        points_add(&wanted, point);
    }
    points_add(&wanted, loosest);
    visit(search, &wanted);
}

// The best visit that is worse than `after`, or the best of all if that is NULL. With `rival`, only
// those with a better objective than its count.
static const Visit *next_best(const GridSearch *search, const Visit *after, const Visit *rival) {
    const Visit *best = NULL;
    for (const Visit *each = search->visits; each < search->visits + search->count; each++) {
        if (rival && each->score.objective >= rival->score.objective)
            continue;
        const bool is_worse = !after || (beats(search->grid, after, each) &&
                                         (each->score.objective != after->score.objective ||
                                          each->score.shortfall != after->score.shortfall));
        if (is_worse && (!best || beats(search->grid, each, best)))
            best = each;
    }
    return best;
}

static size_t best_point(const GridSearch *search) {
    const Visit *best = next_best(search, NULL, NULL);
    return best ? best->point : 0;
}

static void descend_from_best(GridSearch *search, size_t most) {
    Walker walkers[STARTS];
    size_t count = 0;
    for (const Visit *each = NULL; count < most && (each = next_best(search, each, NULL));)
        walkers[count++] = (Walker){each->point, {NO_VARIATION, NO_VARIATION}};
    descend(search, walkers, count);
}

typedef struct {
    Walker *items;
    size_t count;
} Walkers;

// A range is pushed a little each way, and to its top, which lets another limit take over from it.
// A choice is pushed to each of the others.
static void add_pushes(const Grid *grid, size_t from, size_t held, size_t farthest,
                       Walkers *walkers) {
    for (size_t i = 0; i < grid->count; i++) {
        const size_t own = grid_rank(grid, from, i);
        for (size_t rank = 0; i != held && rank < grid->variations[i].count; rank++) {
            const size_t distance = rank > own ? rank - own : own - rank;
            const bool is_a_step = distance <= farthest || rank + 1 == grid->variations[i].count;
            if (distance && (is_a_step || !grid->variations[i].is_ordered))
                *APPEND(walkers->items, walkers->count) =
                    (Walker){grid_move(grid, from, i, rank), {i, held}};
        }
    }
}

static void push_each_setting(GridSearch *search, size_t from) {
    Walkers walkers = {0};
    add_pushes(search->grid, from, NO_VARIATION, FARTHEST_PUSH, &walkers);
    descend(search, walkers.items, walkers.count);
    free(walkers.items);
}

// The best visit that is one step from `from` in a variation, on the side that `is_above` says.
static const Visit *best_beside(const GridSearch *search, size_t from, size_t variation,
                                bool is_above) {
    const Grid *grid = search->grid;
    const size_t rank = grid_rank(grid, from, variation) + (is_above ? 1 : SIZE_MAX);
    const Visit *best = NULL;
    for (const Visit *each = search->visits; each < search->visits + search->count; each++)
        if (grid_rank(grid, each->point, variation) == rank && (!best || beats(grid, each, best)))
            best = each;
    return best;
}

// A pushed setting's own best may be stuck on a boundary too, so the others are pushed in turn.
static void push_pairs(GridSearch *search, size_t from) {
    Walkers walkers = {0};
    for (size_t i = 0; i < 2 * search->grid->count; i++) {
        const Visit *beside = best_beside(search, from, i / 2, i % 2);
        if (beside)
            add_pushes(search->grid, beside->point, i / 2, 1, &walkers);
    }
    descend(search, walkers.items, walkers.count);
    free(walkers.items);
}

static void add_lines_through(const Grid *grid, size_t point, Points *wanted) {
    for (size_t i = 0; i < grid->count; i++) {
        const size_t own = grid_rank(grid, point, i);
        const size_t end = LESSER(own + FARTHEST_SCAN + 1, grid->variations[i].count);
        for (size_t rank = own - LESSER(own, FARTHEST_SCAN); rank < end; rank++)
            points_add(wanted, grid_move(grid, point, i, rank));
    }
}

// Tail latencies are jagged, so narrowing can step over a lone good value. This tries each value on
// the lines through the best point, and through the nearest misses that would beat it.
static void scan_lines(GridSearch *search) {
    const Visit *best = next_best(search, NULL, NULL);
    Points wanted = {0};
    const Visit *each = best;
    for (int i = 0; each && i <= SCANNED_MISSES; i++) {
        add_lines_through(search->grid, each->point, &wanted);
        each = next_best(search, each, best);
    }
    visit(search, &wanted);
}

typedef struct {
    Visit visit;
    const Grid *grid;
} Ranked;

static int compare_ranked(const void *first, const void *second) {
    const Ranked *a = first, *b = second;
    return (int)beats(a->grid, &b->visit, &a->visit) - (int)beats(a->grid, &a->visit, &b->visit);
}

static void put_best_first(GridSearch *search) {
    Ranked *ranked = NEW(Ranked, search->count + 1);
    for (size_t i = 0; i < search->count; i++)
        ranked[i] = (Ranked){search->visits[i], search->grid};
    qsort(ranked, search->count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < search->count; i++)
        search->visits[i] = ranked[i].visit;
    free(ranked);
}

void grid_search_locally(GridSearch *search) {
    sample_coarsely(search);
    descend_from_best(search, STARTS);
    for (size_t last = SIZE_MAX; !search->is_stopped && best_point(search) != last;) {
        last = best_point(search);
        push_each_setting(search, last);
        if (best_point(search) == last)
            push_pairs(search, last);
        descend_from_best(search, STARTS);
        if (best_point(search) == last)
            scan_lines(search);
    }
    put_best_first(search);
}

void grid_search_exhaustively(GridSearch *search) {
    Points wanted = {0};
    for (size_t point = 0; point < grid_size(search->grid); point++)
        points_add(&wanted, point);
    visit(search, &wanted);
    put_best_first(search);
}

void grid_search_free(GridSearch *search) {
    free(search->visits);
    search->visits = NULL;
    search->count = 0;
}
