#include "studies/sweep/sweep.h"

#include "base/memory.h"
#include "studies/sweep/subject.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Sweep *sweep;
    const Scenario *scenario;
    const Parallel *parallel;
    size_t *points;
    size_t count;
} Pending;

bool shard_holds(Shard shard, size_t point) {
    return !shard.count || point % shard.count + 1 == shard.index;
}

bool shard_parse(const char *text, Shard *shard, Error *error) {
    static const char digits[] = "0123456789";
    const char *slash = text + strspn(text, digits);
    if (slash == text || *slash != '/' || !slash[1] || slash[1 + strspn(slash + 1, digits)])
        return FAIL(error, "cannot read '%s'; write I/N, as in 3/8", text);
    *shard = (Shard){strtoul(text, NULL, 10), strtoul(slash + 1, NULL, 10)};
    if (shard->count < 1 || shard->count > MOST_SWEEP_POINTS)
        return FAIL(error, "%s: give from 1 to %s shards", text,
                    number_count(MOST_SWEEP_POINTS).chars);
    return (shard->index >= 1 && shard->index <= shard->count) ||
           FAIL(error, "there is no shard %s; they run from 1/%zu to %zu/%zu", text, shard->count,
                shard->count, shard->count);
}

void sweep_prepare(Sweep *sweep, const Scenario *scenario) {
    if (sweep->points)
        return;
    sweep->count = grid_size(&sweep->grid);
    sweep->points = NEW(Trial, sweep->count);
    sweep->draws = NEW(Repeats, sweep->count);
    for (size_t i = 0; i < sweep->count; i++)
        sweep->draws[i] = repeats_new(sweep->draw_count);
    if (scenario)
        sweep->subject = subject_describe(scenario, &sweep->grid);
}

// Each point's own run is followed by its draws, so that an interrupted sweep has whole points.
static void run_point(void *data, size_t index) {
    const Pending *pending = data;
    Sweep *sweep = pending->sweep;
    const size_t point = pending->points[index / (sweep->draw_count + 1)];
    const size_t run = index % (sweep->draw_count + 1);
    Trial *trial = run ? &sweep->draws[point].trials[run - 1] : &sweep->points[point];
    trial_run_point(
        trial, pending->scenario, &sweep->grid, point,
        run ? (Conditions){.draw = run - 1, .draws = sweep->draw_count, .is_for_figures = true}
            : (Conditions){0},
        pending->parallel);
    trial_drop_unlisted_parts(trial);
    if (!run && trial->is_done && sweep->on_point)
        sweep->on_point(sweep->user, sweep, point);
}

bool sweep_run(Sweep *sweep, const Scenario *scenario, const Parallel *parallel) {
    sweep_prepare(sweep, scenario);
    Pending pending = {sweep, scenario, parallel, NEW(size_t, sweep->count), 0};
    for (size_t point = 0; point < sweep->count; point++)
        if (shard_holds(sweep->shard, point) && !sweep->points[point].is_done)
            pending.points[pending.count++] = point;
    const bool finished =
        parallel_for(parallel, pending.count * (sweep->draw_count + 1), run_point, &pending);
    free(pending.points);
    return finished;
}

void sweep_free(Sweep *sweep) {
    for (size_t i = 0; i < sweep->count; i++) {
        trial_free(&sweep->points[i]);
        repeats_free(&sweep->draws[i]);
    }
    free(sweep->draws);
    free(sweep->points);
    grid_free(&sweep->grid);
    json_decref(sweep->subject);
    *sweep = (Sweep){0};
}
