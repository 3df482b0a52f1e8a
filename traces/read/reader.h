// A trace's rows, whatever its format, from a file or a folder of files.
#pragma once

#include "base/input.h"
#include "traces/row.h"
#include "traces/workload.h"

typedef struct {
    TraceFormatId format;
    bool has_times; // if not, every row's time is 0
    bool has_waits; // rows may follow others
    Int128 origin;  // the first request's time as written, once a row has been read
    char **tenants; // those met so far
    size_t tenant_count;
} TraceFacts;

typedef struct TraceReader TraceReader;

// Rows are parsed so many at a time, so the facts and notes change only between such batches.
enum { TRACE_BATCH_ROWS = 128 };

// The rows come in the order stored, or with `sorted` by time, which reads them all at once. NULL
// on failure.
TraceReader *trace_reader_open(const Workload *workload, bool sorted, Error *error);
void trace_reader_close(TraceReader *reader);
const TraceFacts *trace_reader_facts(const TraceReader *reader);
// Times count from the first row's, so they may be negative.
ReadStatus trace_reader_next(TraceReader *reader, TraceRow *row, Error *error);
void trace_reader_notes(const TraceReader *reader, Notes *notes);

// For messages: the path, or "standard input".
const char *trace_name(const Workload *workload);
// "a, b, c", for messages.
void trace_list_tenants(const TraceFacts *facts, Text *text);
