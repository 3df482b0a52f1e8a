#include "traces/read/store.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    READER_BYTES = 4 << 20, // charged while a reader is open, which also bounds the open files
    MALLOC_OVERHEAD_BYTES = 16,
};

// It never changes once it is stored.
typedef struct {
    TraceFacts facts; // but for the tenants' names
    Notes notes;
    Ticks latest;       // of its rows and all before them
    size_t ordered_run; // of batches in order that end with it; 0 unless its last row is a request
    size_t count;
    TraceRow rows[];
} RowBatch;

// One trace, as read with one choice of settings.
typedef struct {
    char *key;
    Workload workload;
    pthread_mutex_t lock; // over what follows
    TraceReader *reader;  // NULL once no more will be stored
    RowBatch **batches;   // the first has no rows: it is the trace as it was opened
    size_t count;
    char **tenants;
    size_t tenant_count;
} StoredTrace;

struct TraceStore {
    atomic_llong free_bytes;
    pthread_mutex_t lock; // over the list
    StoredTrace **traces;
    size_t count;
};

struct TraceCursor {
    const Workload *workload;
    bool sorted;
    TraceReader *reader; // its own, or NULL while it follows `trace`
    int64_t position;
    StoredTrace *trace;
    const RowBatch *batch;
    size_t next_batch, given;
    TraceFacts facts; // the names are the trace's
    Ticks skip_before;
    size_t margin_batches;
};

TraceStore *trace_store_new(size_t most_bytes) {
    TraceStore *store = NEW(TraceStore, 1);
    atomic_init(&store->free_bytes, (long long)most_bytes);
    pthread_mutex_init(&store->lock, NULL);
    return store;
}

static void free_batch(RowBatch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        free(batch->rows[i].prefix);
    notes_free(&batch->notes);
    free(batch);
}

static void free_trace(StoredTrace *trace) {
    trace_reader_close(trace->reader);
    for (size_t i = 0; i < trace->count; i++)
        free_batch(trace->batches[i]);
    for (size_t i = 0; i < trace->tenant_count; i++)
        free(trace->tenants[i]);
    pthread_mutex_destroy(&trace->lock);
    free(trace->batches);
    free(trace->tenants);
    free(trace->key);
    free(trace);
}

void trace_store_free(TraceStore *store) {
    if (!store)
        return;
    for (size_t i = 0; i < store->count; i++)
        free_trace(store->traces[i]);
    pthread_mutex_destroy(&store->lock);
    free(store->traces);
    free(store);
}

// False once the store is full.
static bool charge(TraceStore *store, long long bytes) {
    return atomic_fetch_sub(&store->free_bytes, bytes) >= bytes;
}

static size_t prefix_bytes(const Prefix *prefix) {
    return sizeof *prefix + prefix->count * sizeof *prefix->spans;
}

static size_t batch_bytes(const RowBatch *batch) {
    size_t bytes = sizeof *batch + batch->count * sizeof *batch->rows;
    for (const TraceRow *row = batch->rows; row < batch->rows + batch->count; row++)
        bytes += row->prefix ? prefix_bytes(row->prefix) + MALLOC_OVERHEAD_BYTES : 0;
    for (size_t i = 0; i < batch->notes.count; i++)
        bytes += strlen(batch->notes.items[i]) + MALLOC_OVERHEAD_BYTES;
    return bytes;
}

static void find_order(RowBatch *batch, const RowBatch *before) {
    bool is_ordered = batch->count && batch->rows[batch->count - 1].kind != ROW_SKIPPED &&
                      batch->rows[batch->count - 1].kind != ROW_OTHER_SKIPPED;
    batch->latest = before ? before->latest : INT64_MIN;
    for (const TraceRow *row = batch->rows; row < batch->rows + batch->count; row++) {
        is_ordered &= row->time >= batch->latest;
        batch->latest = GREATER(batch->latest, row->time);
    }
    batch->ordered_run = before && is_ordered ? before->ordered_run + 1 : 0;
}

// False once the store is full.
static bool keep_batch(StoredTrace *trace, RowBatch *batch) {
    batch->facts = *trace_reader_facts(trace->reader);
    trace_reader_notes(trace->reader, &batch->notes);
    find_order(batch, trace->count ? trace->batches[trace->count - 1] : NULL);
    size_t bytes = batch_bytes(batch);
    while (trace->tenant_count < batch->facts.tenant_count) {
        const char *name = batch->facts.tenants[trace->tenant_count];
        *APPEND(trace->tenants, trace->tenant_count) = memory_copy_text(name);
        bytes += strlen(name) + MALLOC_OVERHEAD_BYTES;
    }
    *APPEND(trace->batches, trace->count) = batch;
    return charge(trace->workload.trace_store, (long long)bytes);
}

// A fault is left for each cursor to meet with its own reader, at the row where it would have.
static void store_more(StoredTrace *trace) {
    const size_t wanted = trace->count ? TRACE_BATCH_ROWS : 0;
    RowBatch *batch = memory_new(1, sizeof *batch + wanted * sizeof *batch->rows);
    Error unused;
    ReadStatus status = READ_OK;
    while (batch->count < wanted && status == READ_OK) {
        status = trace_reader_next(trace->reader, &batch->rows[batch->count], &unused);
        batch->count += status == READ_OK;
    }
    if (status == READ_FAILED)
        free_batch(batch);
    else if (keep_batch(trace, batch) && status == READ_OK)
        return;
    trace_reader_close(trace->reader);
    trace->reader = NULL;
    charge(trace->workload.trace_store, -READER_BYTES);
}

// Every setting that bears on reading has a name that begins with "trace".
static char *key_of(const Workload *workload, bool sorted) {
    Text key = {0};
    for (const Field *field = workload_fields; field->name; field++) {
        if (text_starts_with(field->name, "trace") && field_is_set(field, workload)) {
            text_add(&key, "\n%s=", field->name);
            field_format(field, workload, &key);
        }
    }
    text_add(&key, "\n%d", sorted);
    return text_take(&key);
}

static StoredTrace *add_trace(const Workload *workload, bool sorted, const char *key) {
    TraceStore *store = workload->trace_store;
    StoredTrace *trace = NEW(StoredTrace, 1);
    *trace = (StoredTrace){.key = memory_copy_text(key), .workload = *workload};
    pthread_mutex_init(&trace->lock, NULL);
    *APPEND(store->traces, store->count) = trace;
    Error unused;
    if (charge(store, (long long)sizeof *trace + READER_BYTES))
        trace->reader = trace_reader_open(&trace->workload, sorted, &unused);
    if (!trace->reader)
        charge(store, -READER_BYTES);
    return trace;
}

// NULL if it is not in the store, and there is no room for it.
static StoredTrace *find_trace(const Workload *workload, bool sorted) {
    TraceStore *store = workload->trace_store;
    char *key = key_of(workload, sorted);
    StoredTrace *trace = NULL;
    pthread_mutex_lock(&store->lock);
    for (size_t i = 0; !trace && i < store->count; i++)
        trace = text_equal(store->traces[i]->key, key) ? store->traces[i] : NULL;
    if (!trace && atomic_load(&store->free_bytes) > READER_BYTES)
        trace = add_trace(workload, sorted, key);
    pthread_mutex_unlock(&store->lock);
    free(key);
    return trace;
}

static bool may_skip_batch(const TraceCursor *cursor) {
    const size_t last = cursor->next_batch + cursor->margin_batches;
    const RowBatch *batch = last < cursor->trace->count ? cursor->trace->batches[last] : NULL;
    return batch && batch->ordered_run > cursor->margin_batches &&
           batch->latest < cursor->skip_before;
}

// False where the stored rows end.
static bool take_batch(TraceCursor *cursor) {
    StoredTrace *trace = cursor->trace;
    pthread_mutex_lock(&trace->lock);
    for (; may_skip_batch(cursor); cursor->next_batch++)
        cursor->position += (int64_t)trace->batches[cursor->next_batch]->count;
    if (cursor->next_batch == trace->count && trace->reader)
        store_more(trace);
    const bool is_stored = cursor->next_batch < trace->count;
    if (is_stored) {
        cursor->batch = trace->batches[cursor->next_batch++];
        cursor->given = 0;
        char **names = cursor->facts.tenants;
        for (size_t i = cursor->facts.tenant_count; i < cursor->batch->facts.tenant_count;) {
            char *name = trace->tenants[i];
            *APPEND(names, i) = name;
        }
        cursor->facts = cursor->batch->facts;
        cursor->facts.tenants = names;
    }
    pthread_mutex_unlock(&trace->lock);
    return is_stored;
}

static bool open_own_reader(TraceCursor *cursor, Error *error) {
    const int64_t position = cursor->position;
    cursor->position = 0;
    cursor->reader = trace_reader_open(cursor->workload, cursor->sorted, error);
    return cursor->reader && trace_cursor_seek(cursor, position, error);
}

TraceCursor *trace_cursor_open(const Workload *workload, bool sorted, Error *error) {
    TraceCursor *cursor = NEW(TraceCursor, 1);
    *cursor = (TraceCursor){.workload = workload,
                            .sorted = sorted,
                            .trace = workload->trace_store ? find_trace(workload, sorted) : NULL,
                            .skip_before = INT64_MIN};
    if ((cursor->trace && take_batch(cursor)) || open_own_reader(cursor, error))
        return cursor;
    trace_cursor_close(cursor);
    return NULL;
}

void trace_cursor_close(TraceCursor *cursor) {
    if (!cursor)
        return;
    trace_reader_close(cursor->reader);
    free(cursor->facts.tenants);
    free(cursor);
}

const TraceFacts *trace_cursor_facts(const TraceCursor *cursor) {
    return cursor->reader ? trace_reader_facts(cursor->reader) : &cursor->facts;
}

OUT_OF_LINE static ReadStatus find_more_rows(TraceCursor *cursor, Error *error) {
    const bool was_last = cursor->next_batch > 1 && cursor->batch->count < TRACE_BATCH_ROWS;
    if (was_last)
        return READ_END;
    if (take_batch(cursor))
        return cursor->batch->count ? READ_OK : READ_END;
    return open_own_reader(cursor, error) ? READ_OK : READ_FAILED;
}

ReadStatus trace_cursor_next(TraceCursor *cursor, TraceRow *row, Error *error) {
    ReadStatus status = READ_OK;
    if (!cursor->reader && cursor->given == cursor->batch->count &&
        (status = find_more_rows(cursor, error)) != READ_OK)
        return status;
    if (cursor->reader) {
        status = trace_reader_next(cursor->reader, row, error);
    } else {
        *row = cursor->batch->rows[cursor->given++];
        if (row->prefix)
            row->prefix =
                memcpy(prefix_new(row->prefix->count), row->prefix, prefix_bytes(row->prefix));
    }
    cursor->position += status == READ_OK;
    return status;
}

void trace_cursor_notes(const TraceCursor *cursor, Notes *notes) {
    if (cursor->reader)
        trace_reader_notes(cursor->reader, notes);
    else
        notes_add_all(notes, &cursor->batch->notes);
}

void trace_cursor_allow_skip(TraceCursor *cursor, Ticks time, size_t margin_rows) {
    cursor->skip_before = time;
    cursor->margin_batches = margin_rows / TRACE_BATCH_ROWS + 1;
}

int64_t trace_cursor_position(const TraceCursor *cursor) {
    return cursor->position;
}

OUT_OF_LINE bool trace_cursor_seek(TraceCursor *cursor, int64_t position, Error *error) {
    while (cursor->position < position) {
        TraceRow row;
        if (trace_cursor_next(cursor, &row, error) != READ_OK)
            return FAIL(error, "%s: changed while it was read; try again",
                        trace_name(cursor->workload));
        row_drop_prefix(&row);
    }
    return true;
}
