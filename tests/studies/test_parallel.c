#include "studies/trials/parallel.h"
#include "tests/support/support.h"

#include <stdatomic.h>

enum { TASKS = 500 };

typedef struct {
    int calls[TASKS];
    size_t reports;
    atomic_size_t done;
} Tally;

static void count_call(void *data, size_t index) {
    ((Tally *)data)->calls[index]++;
}

static void count_report(void *context, size_t done, size_t count) {
    Tally *tally = context;
    tally->reports += done == tally->reports && count == TASKS;
    tally->done = done;
}

static bool ten_are_done(void *context) {
    return ((Tally *)context)->done >= 10;
}

Test(parallel, runs_each_task_once_and_reports_in_order) {
    for (size_t jobs = 0; jobs <= 5; jobs++) {
        Tally tally = {0};
        const Parallel parallel = {.jobs = jobs, .on_progress = count_report, .context = &tally};
        cr_assert(parallel_for(&parallel, TASKS, count_call, &tally));
        cr_assert_eq(tally.reports, TASKS + 1);
        for (size_t i = 0; i < TASKS; i++)
            cr_assert_eq(tally.calls[i], 1);
    }
    cr_assert(parallel_for(NULL, 0, count_call, NULL));
}

Test(parallel, starts_nothing_after_a_stop) {
    Tally tally = {0};
    const Parallel parallel = {3, count_report, ten_are_done, &tally};
    cr_assert_not(parallel_for(&parallel, TASKS, count_call, &tally));
    cr_assert(tally.done >= 10 && tally.done <= 12);
    cr_assert_eq(tally.calls[12], 0);
}
