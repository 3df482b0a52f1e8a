#include "traces/read/sorted_spool.h"

#include "base/containers/min_tree.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READ_BYTES = 16 << 10 };

typedef struct {
    off_t offset, end; // of what is still in the file
    char *buffer;
    size_t used, length;
    TraceRow first; // of those not yet given
} SortedRun;

// In the file, the prefix's spans follow.
typedef struct {
    TraceRow row;
    size_t place; // among the rows of its run, as they were added
    size_t span_count;
} StoredRow;

struct SortedSpool {
    size_t run_bytes, held_bytes;
    StoredRow *held; // the run being gathered
    size_t held_count, given;
    int file;
    off_t file_bytes;
    SortedRun *runs;
    size_t run_count;
    bool is_reading;
    MinTree first_times; // of the runs
};

SortedSpool *sorted_spool_new(size_t run_bytes) {
    SortedSpool *spool = NEW(SortedSpool, 1);
    *spool = (SortedSpool){.run_bytes = run_bytes, .file = -1};
    return spool;
}

void sorted_spool_free(SortedSpool *spool) {
    if (!spool)
        return;
    if (spool->file >= 0)
        close(spool->file);
    for (size_t i = 0; i < spool->run_count; i++) {
        free(spool->runs[i].buffer);
        free(spool->runs[i].first.prefix);
    }
    for (size_t i = spool->given; i < spool->held_count; i++)
        free(spool->held[i].row.prefix);
    free(spool->runs);
    free(spool->held);
    min_tree_free(&spool->first_times);
    free(spool);
}

static int by_time(const void *a, const void *b) {
    const StoredRow *first = a, *second = b;
    if (first->row.time != second->row.time)
        return first->row.time < second->row.time ? -1 : 1;
    return (first->place > second->place) - (first->place < second->place);
}

static void sort_held(SortedSpool *spool) {
    if (spool->held_count)
        qsort(spool->held, spool->held_count, sizeof *spool->held, by_time);
}

static bool write_run(SortedSpool *spool, Error *error) {
    if (spool->file < 0 && (spool->file = input_temporary_file(error)) < 0)
        return false;
    sort_held(spool);
    Text bytes = {0};
    for (const StoredRow *each = spool->held; each < spool->held + spool->held_count; each++) {
        text_add_bytes(&bytes, (const char *)each, sizeof *each);
        if (each->span_count)
            text_add_bytes(&bytes, (const char *)each->row.prefix->spans,
                           each->span_count * sizeof(PrefixSpan));
        free(each->row.prefix);
    }
    const off_t start = spool->file_bytes;
    spool->file_bytes += (off_t)bytes.length;
    *APPEND(spool->runs, spool->run_count) = (SortedRun){.offset = start, .end = spool->file_bytes};
    spool->held_bytes = spool->held_count = 0;
    const bool ok = input_write_temporary(spool->file, bytes.chars, bytes.length, error);
    text_free(&bytes);
    return ok;
}

bool sorted_spool_add(SortedSpool *spool, const TraceRow *row, Error *error) {
    const StoredRow stored = {*row, spool->held_count, row->prefix ? row->prefix->count : 0};
    *APPEND(spool->held, spool->held_count) = stored;
    spool->held_bytes += sizeof stored + stored.span_count * sizeof(PrefixSpan);
    return spool->held_bytes < spool->run_bytes || write_run(spool, error);
}

static bool read_bytes(int file, SortedRun *run, void *out, size_t count, Error *error) {
    for (size_t done = 0; done < count;) {
        if (run->used == run->length) {
            run->used = 0;
            run->length = (size_t)LESSER(run->end - run->offset, READ_BYTES);
            if (!run->length ||
                pread(file, run->buffer, run->length, run->offset) != (ssize_t)run->length)
                return FAIL(error, "cannot read a temporary file; set TMPDIR to another folder");
            run->offset += (off_t)run->length;
        }
        const size_t part = LESSER(count - done, run->length - run->used);
        memcpy((char *)out + done, run->buffer + run->used, part);
        run->used += part;
        done += part;
    }
    return true;
}

static bool load_first(SortedSpool *spool, int32_t index, Error *error) {
    SortedRun *run = &spool->runs[index];
    StoredRow stored = {.row.time = TICKS_NEVER};
    const bool has_ended = run->used == run->length && run->offset == run->end;
    if (!has_ended && !read_bytes(spool->file, run, &stored, sizeof stored, error))
        return false;
    min_tree_set(&spool->first_times, index, stored.row.time);
    run->first = stored.row;
    Prefix *prefix = run->first.prefix = stored.span_count ? prefix_new(stored.span_count) : NULL;
    if (!prefix)
        return true;
    prefix->count = stored.span_count;
    return read_bytes(spool->file, run, prefix->spans, prefix->count * sizeof(PrefixSpan), error);
}

// Rows that fit in one run never go to the file.
static bool start_reading(SortedSpool *spool, Error *error) {
    spool->is_reading = true;
    if (spool->run_count && !write_run(spool, error))
        return false;
    sort_held(spool);
    spool->first_times = min_tree_new(spool->run_count);
    for (size_t i = 0; i < spool->run_count; i++) {
        spool->runs[i].buffer = memory_resize(NULL, READ_BYTES, 1);
        if (!load_first(spool, (int32_t)i, error))
            return false;
    }
    return true;
}

ReadStatus sorted_spool_next(SortedSpool *spool, TraceRow *row, Error *error) {
    if (!spool->is_reading && !start_reading(spool, error))
        return READ_FAILED;
    if (spool->given < spool->held_count) {
        *row = spool->held[spool->given++].row;
        return READ_OK;
    }
    if (min_tree_least_key(&spool->first_times) == TICKS_NEVER)
        return READ_END;
    const int32_t earliest = min_tree_least_slot(&spool->first_times);
    *row = spool->runs[earliest].first;
    spool->runs[earliest].first.prefix = NULL;
    if (load_first(spool, earliest, error))
        return READ_OK;
    row_drop_prefix(row);
    return READ_FAILED;
}
