#include "base/memory.h"
#include "tests/traces/play.h"
#include "traces/read/store.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROWS = 6000, READER_BYTES = 4 << 20 };

typedef enum { IN_ORDER, SOME_LATE, ONE_FAR_LATE, ENDS_IN_FAULT, KIND_COUNT } TraceKind;

// A row a second, with tenants, sessions and failed rows that first appear part-way.
static const char *write_trace(TraceKind kind) {
    Text text = {0};
    text_add(&text, "time,input_tokens,output_tokens,tenant,session,status\n");
    for (int row = 0; row < ROWS; row++) {
        const int late_s = kind == SOME_LATE && row % 1500 == 900 ? 700
                           : kind == ONE_FAR_LATE && row == 5000  ? 4500
                                                                  : 0;
        text_add(&text, "%d,%d,%d,t%d,s%d,%s\n", row - late_s, 1 + row % 97, 1 + row % 13,
                 row % (1 + row / 2000), row % 50,
                 row % 301 == 7 ? "error"
                 : row == 5500  ? "odd"
                                : "ok");
    }
    text_add(&text, "%s", kind == ENDS_IN_FAULT ? "6000,many,1,t0,s0,ok\n" : "");
    const char *path = scratch_file("t.csv", text_chars(&text));
    text_free(&text);
    return path;
}

static char *all_that_shows(Play how) {
    const Played played = play_or_fail(how);
    if (!played.ok)
        return keep(memory_copy_text(played.error.message));
    uint64_t hash = HASH_START;
    for (const Request *each = played.requests; each < played.requests + played.count; each++)
        hash = hash_bytes(hash, each->prefix->spans, sizeof(uint64_t)) + each->session;
    return keep(text_format("%s\n%s%d %d %lx", played_rows(&played), played.notes,
                            played.sorted_first, (int)played.counts.skipped, (unsigned long)hash));
}

Test(store, gives_the_rows_notes_and_errors_of_a_reader_of_its_own) {
    const char *const settings[] = {"",
                                    "window = 5000s..5200s",
                                    "window = 3000s..3100s\nloops = 2",
                                    "window = 2h..",
                                    "window = busiest:100s",
                                    "window = 4000s..\nnum_prompts = 9",
                                    "window = 4500s..\ntrace_tenant = t1",
                                    "trace_columns = arrival=time:ms\nduration = 0.1s"};
    // Room for all, for some of the rows, and for none.
    const size_t sizes[] = {TRACE_STORE_BYTES, READER_BYTES + 250000, 0};
    for (TraceKind kind = 0; kind < KIND_COUNT; kind++) {
        const char *path = write_trace(kind), *alone[COUNT_OF(settings)];
        for (size_t i = 0; i < COUNT_OF(settings); i++)
            alone[i] = all_that_shows((Play){.trace = path, .settings = settings[i]});
        for (size_t size = 0; size < COUNT_OF(sizes); size++) {
            TraceStore *store = trace_store_new(sizes[size]);
            for (size_t i = 0; i < COUNT_OF(settings); i++)
                cr_assert(
                    text_equal(alone[i], all_that_shows((Play){path, settings[i], .store = store})),
                    "trace %d, store %zu: %s", kind, size, settings[i]);
            trace_store_free(store);
        }
    }
}

Test(store, reads_the_file_again_only_beyond_its_bound) {
    TraceStore *ample = trace_store_new(TRACE_STORE_BYTES);
    TraceStore *small = trace_store_new(READER_BYTES + 250000);
    const char *path = write_trace(IN_ORDER);
    const size_t count = PLAY(.trace = path, .store = ample).count;
    cr_assert_eq(PLAY(.trace = path, .store = small).count, count);
    unlink(path);
    cr_assert_eq(PLAY(.trace = path, .store = ample).count, count);
    assert_contains(REFUSAL(.trace = path, .store = small), "No such file");
    trace_store_free(ample);
    trace_store_free(small);
}

static void *sum_inputs(void *workload) {
    Error error;
    TraceCursor *cursor = trace_cursor_open(workload, false, &error);
    int64_t *sum = NEW(int64_t, 1);
    for (TraceRow row; trace_cursor_next(cursor, &row, &error) == READ_OK; free(row.prefix))
        *sum += row.input_tokens;
    trace_cursor_close(cursor);
    return sum;
}

Test(store, serves_several_threads_at_once) {
    int64_t expected = 0;
    for (int row = 0; row < ROWS; row++)
        expected += row % 301 == 7 ? 0 : 1 + row % 97;
    const Play how = {write_trace(IN_ORDER), .store = trace_store_new(TRACE_STORE_BYTES)};
    Workload workload;
    Error error;
    cr_assert(play_configure(how, &workload, NULL, &error));
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, sum_inputs, &workload);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *sum = NULL;
        pthread_join(threads[i], &sum);
        cr_assert_eq(*(int64_t *)keep(sum), expected);
    }
    trace_store_free(how.store);
}

Test(store, a_sweep_gives_what_single_runs_give) {
    write_trace(ONE_FAR_LATE);
    const char *flags = "--trace t.csv --window 4000s..4300s --format json";
    const json_t *run = shell_json("fleetwatt run %s --max-num-seqs 2", flags);
    const json_t *sweep =
        shell_json("fleetwatt sweep %s --vary max_num_seqs=1,2,3 --jobs 3", flags);
    cr_assert_eq(number_at(sweep, "points.1.metrics.energy.gpu.j"), number_at(run, "energy.gpu.j"));
}
