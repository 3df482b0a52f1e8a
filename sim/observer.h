// What a caller may watch as a simulation runs. Watching never changes a result.
#pragma once

#include "sim/replica/pricing.h"
#include "sim/replica/sequence.h"

typedef struct {
    const Sequence *sequence;
    Fate fate;
    Ticks end;
    int32_t pool, replica; // that finished it; the replica is -1 if it reached none
    bool met_slo;
} RequestEnd;

// Mean power over `windows` consecutive windows, in which it did not change.
typedef struct {
    Ticks start, window;
    int64_t windows;
    size_t row_count;
    const double *gpu_w, *node_w; // by row
} PowerSample;

// Every hook is optional.
typedef struct {
    void *user;
    void (*on_request)(void *user, const RequestEnd *end);
    void (*on_power)(void *user, const PowerSample *sample);
    // Complete steps inside the metrics' window, the first of them being `step`, at leap->clock.
    void (*on_steps)(void *user, int32_t pool, const Step *step, const Leap *leap, int64_t steps);
    // The run starts again, because a trace has to be sorted first.
    void (*on_restart)(void *user);
    bool cannot_restart; // so traces are sorted before the run
    // Polled now and then; true ends the run with an error.
    bool (*should_stop)(void *user);
} Observer;

// Sets `error` if the observer wants the run to end.
static inline bool observer_stops(const Observer *observer, Error *error) {
    return observer->should_stop && observer->should_stop(observer->user) &&
           !FAIL(error, "interrupted");
}
