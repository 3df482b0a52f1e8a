#include "sim/results/backlog.h"

#include "base/memory.h"
#include "sim/view.h"

#include <math.h>
#include <stdlib.h>

static void join_pairs(BacklogSample *samples) {
    for (size_t i = 0; i < BACKLOG_SAMPLES / 2; i++) {
        const int64_t fewest = LESSER(samples[2 * i].fewest, samples[2 * i + 1].fewest);
        samples[i] = samples[2 * i];
        samples[i].fewest = fewest;
    }
}

void backlog_sample(Backlog *backlog, const Fleet *fleet) {
    const size_t pool_count = fleet->config->pool_count;
    if (!backlog->samples)
        backlog->samples = memory_new(pool_count, sizeof *backlog->samples);
    if (backlog->count == BACKLOG_SAMPLES) {
        backlog->count /= 2;
        backlog->stride_mask = 2 * backlog->stride_mask + 1;
        for (size_t pool = 0; pool < pool_count; pool++)
            join_pairs(backlog->samples[pool]);
    }
    for (size_t i = 0; i < pool_count; i++)
        backlog->samples[i][backlog->count] = (BacklogSample){
            ticks_to_s(fleet->now), pool_request_seconds(&fleet->pools[i], fleet->now),
            (double)fleet->pools[i].routed, fleet->pools[i].requests};
    backlog->count++;
}

void backlog_free(Backlog *backlog) {
    free(backlog->samples);
}

BacklogStretch backlog_between(const Backlog *backlog, size_t pool, double from, double to) {
    const double last = (double)backlog->count - 1;
    const BacklogSample *start = &backlog->samples[pool][lround(from * last)];
    const BacklogSample *end = &backlog->samples[pool][lround(to * last)];
    const double seconds = end->at_s - start->at_s;
    int64_t fewest = start->fewest;
    for (const BacklogSample *sample = start; sample <= end; sample++)
        fewest = LESSER(fewest, sample->fewest);
    return (BacklogStretch){seconds > 0 ? (end->request_s - start->request_s) / seconds : NAN,
                            (double)fewest, end->routed - start->routed, seconds};
}
