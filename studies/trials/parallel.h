// A parallel for-loop. Give each task its own slot for its result, and the outcome is the same
// for any number of jobs.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MOST_JOBS = 1024 };

// How to run. All zeros, or a NULL pointer, is every core, unwatched, to the end.
typedef struct {
    size_t jobs; // threads; 0 for one on each core
    // Called with 0 before the first task and again after each one, never by two threads at once.
    void (*on_progress)(void *context, size_t done, size_t count);
    // Once it is true no further task starts. Any thread may call it. Fits Observer.should_stop.
    bool (*should_stop)(void *context);
    void *context; // for both hooks
} Parallel;

// Calls task(data, index) once for each index below `count`, starting them in order. Returns
// false if should_stop is true at the end, when some tasks may not have run.
bool parallel_for(const Parallel *parallel, size_t count, void (*task)(void *data, size_t index),
                  void *data);

bool parallel_is_stopped(const Parallel *parallel);
