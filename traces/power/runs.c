// A tracker such as CodeCarbon writes the energy that a run has used so far, and how long it has
// lasted. It measures nothing between runs.
#include "base/memory.h"
#include "base/quantity.h"
#include "traces/power/collector.h"

#include <math.h>

// A counter that was running before the run began has far more than the run's own rate explains.
static bool counts_from_zero(const PowerDevice *run) {
    const double most_ratio = 15;
    const PowerReading *first = run->readings, *last = first + run->count - 1;
    const double later_w = (last->counter_j - first->counter_j) / (last->time_s - first->time_s);
    return first->time_s > 0 &&
           !(later_w > 0 && first->counter_j / first->time_s > most_ratio * later_w);
}

static void append_run(PowerDevice *all, PowerDevice *run) {
    size_t kept = 0;
    for (size_t i = 0; i < run->count; i++)
        if (!isnan(run->readings[i].counter_j))
            run->readings[kept++] = run->readings[i];
    run->count = kept;
    if (!kept)
        return;
    const PowerReading start = counts_from_zero(run) ? (PowerReading){0} : run->readings[0];
    const PowerReading end = all->readings[all->count - 1];
    for (const PowerReading *each = run->readings; each < run->readings + kept; each++) {
        const double time_s = end.time_s + each->time_s - start.time_s;
        if (time_s > all->readings[all->count - 1].time_s)
            *APPEND(all->readings, all->count) =
                (PowerReading){time_s, NAN, NAN, end.counter_j + each->counter_j - start.counter_j};
    }
}

void collector_join_runs(Collector *collector) {
    size_t runs = 0;
    for (size_t i = 0; i < collector->count; i++) {
        Channel *channel = &collector->channels[i];
        PowerDevice run = channel->device;
        channel->device = (PowerDevice){.name = memory_copy_text(run.name)};
        PowerDevice *all = &collector->channels[channel->card].device;
        if (!all->count)
            *APPEND(all->readings, all->count) = (PowerReading){0, NAN, NAN, 0};
        append_run(all, &run);
        power_device_free(&run);
        runs += channel->card == 0;
    }
    if (runs > 1)
        notes_add(&collector->log->notes,
                  "%s: its %s runs are added up end to end, without the time between them",
                  collector->path, number_count((double)runs).chars);
}
