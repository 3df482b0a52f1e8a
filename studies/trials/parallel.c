// For sched_getaffinity.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#include "studies/trials/parallel.h"

#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    Parallel parallel;
    void (*task)(void *data, size_t index);
    void *data;
    pthread_mutex_t lock;
    size_t count, started, done;
} Loop;

// Those that this process may use, which a batch scheduler or taskset may have narrowed.
static size_t core_count(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

bool parallel_is_stopped(const Parallel *parallel) {
    return parallel && parallel->should_stop && parallel->should_stop(parallel->context);
}

static void report(const Loop *loop) {
    if (loop->parallel.on_progress)
        loop->parallel.on_progress(loop->parallel.context, loop->done, loop->count);
}

static void *work(void *argument) {
    Loop *loop = argument;
    pthread_mutex_lock(&loop->lock);
    while (loop->started < loop->count && !parallel_is_stopped(&loop->parallel)) {
        const size_t index = loop->started++;
        pthread_mutex_unlock(&loop->lock);
        loop->task(loop->data, index);
        pthread_mutex_lock(&loop->lock);
        loop->done++;
        report(loop);
    }
    pthread_mutex_unlock(&loop->lock);
    return NULL;
}

bool parallel_for(const Parallel *parallel, size_t count, void (*task)(void *data, size_t index),
                  void *data) {
    Loop loop = {.task = task, .data = data, .lock = PTHREAD_MUTEX_INITIALIZER, .count = count};
    if (parallel)
        loop.parallel = *parallel;
    const size_t wanted = loop.parallel.jobs ? loop.parallel.jobs : core_count();
    const size_t jobs = LESSER(wanted, count);
    report(&loop);

    // The caller is one of the workers, so the loop ends even if no thread can be started.
    pthread_t *threads = NEW(pthread_t, jobs + 1);
    size_t running = 0;
    while (running + 1 < jobs && pthread_create(&threads[running], NULL, work, &loop) == 0)
        running++;
    work(&loop);
    while (running > 0)
        pthread_join(threads[--running], NULL);
    free(threads);
    pthread_mutex_destroy(&loop.lock);
    return !parallel_is_stopped(parallel);
}
