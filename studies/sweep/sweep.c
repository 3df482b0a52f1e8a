#include "studies/sweep/sweep.h"

#include "base/memory.h"
#include "studies/run/run_data.h"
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
    if (scenario)
        sweep->subject = subject_describe(scenario, &sweep->grid);
}

// With one workload and one pool, the parts only repeat the whole at five times the size.
static void drop_idle_parts(Results *results) {
    for (size_t i = 0; i < results->part_count; i++)
        if (part_is_listed(results, &results->parts[i]))
            return;
    free(results->parts);
    results->parts = NULL;
    results->part_count = 0;
}

static void run_point(void *data, size_t index) {
    const Pending *pending = data;
    Sweep *sweep = pending->sweep;
    const size_t point = pending->points[index];
    Trial *trial = &sweep->points[point];
    trial_run_point(trial, pending->scenario, &sweep->grid, point, 0, pending->parallel);
    drop_idle_parts(&trial->results);
    if (trial->is_done && sweep->on_point)
        sweep->on_point(sweep->user, sweep, point);
}

bool sweep_run(Sweep *sweep, const Scenario *scenario, const Parallel *parallel) {
    sweep_prepare(sweep, scenario);
    Pending pending = {sweep, scenario, parallel, NEW(size_t, sweep->count), 0};
    for (size_t point = 0; point < sweep->count; point++)
        if (shard_holds(sweep->shard, point) && !sweep->points[point].is_done)
            pending.points[pending.count++] = point;
    const bool finished = parallel_for(parallel, pending.count, run_point, &pending);
    free(pending.points);
    return finished;
}

void sweep_free(Sweep *sweep) {
    for (size_t i = 0; i < sweep->count; i++)
        trial_free(&sweep->points[i]);
    free(sweep->points);
    grid_free(&sweep->grid);
    json_decref(sweep->subject);
    *sweep = (Sweep){0};
}
