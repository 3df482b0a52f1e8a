#include "traces/read/reader.h"

#include "base/containers/id_map.h"
#include "base/hot_path.h"
#include "base/memory.h"
#include "traces/read/binding.h"
#include "traces/read/file_reader.h"
#include "traces/read/folder.h"
#include "traces/read/prefixes.h"
#include "traces/read/sorted_spool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SORTED_RUN_BYTES = 4 << 20 };

struct TraceReader {
    const Workload *workload;
    TraceFolder folder;
    size_t opened;
    FileReader *file;
    TraceFacts facts;
    IdMap tenant_places;
    Notes notes; // of the files already closed
    bool has_origin;
    Ticks last_time, latest_time;
    int64_t late_rows;
    SortedSpool *sorted; // NULL unless sorting
    bool ended;
    size_t given, batch_count;
    FileRow batch[TRACE_BATCH_ROWS];
};

const char *trace_name(const Workload *workload) {
    return text_equal(workload->trace, "-") ? "standard input" : workload->trace;
}

static FileReader *open_file(const Workload *workload, const char *path, int spool, Error *error) {
    Input *input = input_open(path, spool, error);
    if (!input)
        return NULL;
    const CsvOptions options = {
        .knows_column = binding_knows_column,
        .context = workload,
        .spelling = {workload->trace_decimal_mark, workload->trace_date_order, "trace_decimal_mark",
                     "trace_date_order"},
    };
    if (looks_like_json(input))
        return json_reader_open(input, workload, &options.spelling, error);
    if ((int)workload->trace_format > TRACE_GENERIC) {
        error_set(error, "%s: a %s trace is JSON, and this is not; leave trace_format unset",
                  input_name(input), trace_format_names[workload->trace_format]);
        input_close(input);
        return NULL;
    }
    return table_reader_open(csv_records_open(input, &options, error), workload, error);
}

OUT_OF_LINE static bool open_next_in_folder(TraceReader *reader, Error *error) {
    const char *path = reader->folder.paths[reader->opened++];
    FileReader *file = open_file(reader->workload, path, NO_SPOOL, error);
    if (!file)
        return false;
    FileReader *last = reader->file;
    reader->file = file;
    if (!last)
        return true;
    last->notes(last, &reader->notes);
    last->close(last);
    reader->facts.has_waits |= file->facts.has_waits;
    return (file->facts.format == reader->facts.format &&
            file->facts.has_times == reader->facts.has_times) ||
           FAIL(error, "%s: not in the format of %s; keep one trace in a folder", path,
                reader->folder.paths[0]);
}

static bool sort_all(TraceReader *reader, Error *error) {
    SortedSpool *sorted = sorted_spool_new(SORTED_RUN_BYTES);
    TraceRow row;
    ReadStatus status = READ_OK;
    while ((status = trace_reader_next(reader, &row, error)) == READ_OK &&
           sorted_spool_add(sorted, &row, error))
        continue;
    reader->sorted = sorted;
    return status == READ_END;
}

TraceReader *trace_reader_open(const Workload *workload, bool sorted, Error *error) {
    TraceReader *reader = NEW(TraceReader, 1);
    reader->workload = workload;
    reader->latest_time = INT64_MIN;
    const int spool = workload->trace_spool > 0 ? workload->trace_spool : NO_SPOOL;
    struct stat status;
    if (spool != NO_SPOOL || stat(workload->trace, &status) != 0 || !S_ISDIR(status.st_mode))
        reader->file = open_file(workload, workload->trace, spool, error);
    else if (trace_folder_list(workload->trace, &reader->folder, &reader->notes, error))
        open_next_in_folder(reader, error);
    if (reader->file)
        reader->facts = reader->file->facts;
    if (reader->file && (!sorted || sort_all(reader, error)))
        return reader;
    trace_reader_close(reader);
    return NULL;
}

void trace_reader_close(TraceReader *reader) {
    if (!reader)
        return;
    if (reader->file)
        reader->file->close(reader->file);
    trace_folder_free(&reader->folder);
    sorted_spool_free(reader->sorted);
    for (size_t i = reader->given; i < reader->batch_count; i++)
        free(reader->batch[i].row.prefix);
    for (size_t i = 0; i < reader->facts.tenant_count; i++)
        free(reader->facts.tenants[i]);
    free(reader->facts.tenants);
    id_map_free(&reader->tenant_places);
    notes_free(&reader->notes);
    free(reader);
}

const TraceFacts *trace_reader_facts(const TraceReader *reader) {
    return &reader->facts;
}

// A skipped row's time matters little, and is often missing or zero.
static bool place_in_time(TraceReader *reader, FileRow *read, Error *error) {
    const bool counts =
        read->row.input_tokens && read->row.output_tokens && read->row.kind == ROW_REQUEST;
    if (read->has_time && counts && !reader->has_origin) {
        reader->facts.origin = read->time;
        reader->has_origin = true;
    }
    const Int128 time = read->time - reader->facts.origin;
    const bool in_range = time >= -TICKS_LAST && time <= TICKS_LAST;
    if (read->has_time && reader->has_origin && in_range)
        reader->last_time = (Ticks)time;
    read->row.time = reader->last_time;
    if (!counts)
        read->row.kind = ROW_SKIPPED;
    if (in_range || !counts || !read->has_time)
        return true;
    error_set(error, "more than 500 days from the first row; mend the time, or give its unit, as "
                     "in trace_columns = arrival=NAME:ms");
    reader->file->locate(reader->file, error);
    return false;
}

static void place_in_tenant(TraceReader *reader, FileRow *read) {
    TraceFacts *facts = &reader->facts;
    const char *wanted = reader->workload->trace_tenant;
    if (*wanted && !(read->tenant && text_equal(read->tenant, wanted)))
        read->row.kind = read->row.kind == ROW_SKIPPED ? ROW_OTHER_SKIPPED : ROW_OTHER_TENANT;
    if (!read->tenant)
        return;
    int64_t *place =
        id_map_at(&reader->tenant_places, id_from_text(read->tenant, strlen(read->tenant)));
    if (!*place) {
        *APPEND(facts->tenants, facts->tenant_count) = memory_copy_text(read->tenant);
        *place = (int64_t)facts->tenant_count;
    }
    read->row.tenant = (uint32_t)*place;
}

static ReadStatus read_row(TraceReader *reader, FileRow *read, Error *error) {
    ReadStatus status = READ_END;
    while ((status = reader->file->next(reader->file, read, error)) == READ_END &&
           reader->opened < reader->folder.count)
        if (!open_next_in_folder(reader, error))
            return READ_FAILED;
    if (status == READ_OK && !place_in_time(reader, read, error))
        status = READ_FAILED;
    if (status == READ_OK) {
        place_in_tenant(reader, read);
        const TraceRow *row = &read->row;
        if (row->time >= reader->latest_time)
            reader->latest_time = row->time;
        else
            reader->late_rows += row->kind == ROW_REQUEST && !row->follows;
    }
    if (status == READ_FAILED)
        free(read->row.prefix);
    return status;
}

// Reading many rows in one loop keeps the parser's branches and stores out of the engine's way.
OUT_OF_LINE HOT_PATH static bool read_batch(TraceReader *reader, Error *error) {
    memset(reader->batch, 0, sizeof reader->batch);
    reader->given = reader->batch_count = 0;
    ReadStatus status = reader->ended ? READ_END : READ_OK;
    while (status == READ_OK && reader->batch_count < TRACE_BATCH_ROWS)
        reader->batch_count +=
            (status = read_row(reader, &reader->batch[reader->batch_count], error)) == READ_OK;
    reader->ended = status != READ_OK;
    return status != READ_FAILED;
}

ReadStatus trace_reader_next(TraceReader *reader, TraceRow *row, Error *error) {
    if (reader->sorted)
        return sorted_spool_next(reader->sorted, row, error);
    if (reader->given == reader->batch_count && !read_batch(reader, error))
        return READ_FAILED;
    if (reader->given == reader->batch_count)
        return READ_END;
    *row = reader->batch[reader->given++].row;
    return READ_OK;
}

void trace_reader_notes(const TraceReader *reader, Notes *notes) {
    notes_add_all(notes, &reader->notes);
    reader->file->notes(reader->file, notes);
    if (reader->late_rows && reader->facts.format != TRACE_WEKA)
        notes_add(notes, "%s: %s row%s out of order; the trace is replayed sorted by arrival",
                  trace_name(reader->workload), number_count((double)reader->late_rows).chars,
                  reader->late_rows == 1 ? " is" : "s are");
}

void trace_list_tenants(const TraceFacts *facts, Text *text) {
    enum { MOST_LISTED = 6 };
    for (size_t i = 0; i < LESSER(facts->tenant_count, MOST_LISTED); i++)
        text_add(text, "%s%.40s", i ? ", " : "", facts->tenants[i]);
    text_add(text, "%s", facts->tenant_count > MOST_LISTED ? ", ..." : "");
}
