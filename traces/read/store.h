// Reads a trace once for all the runs of a study. The first run to need a batch of rows parses it,
// and leaves it in the store with the facts and notes as they then stood. Every other run, on any
// thread, copies from there, and so sees just what a reader of its own would have shown it.
//
// Where the stored rows end, because the store is full or the file has a fault, each run goes on
// with a reader of its own.
#pragma once

#include "traces/read/reader.h"

// 4 million plain requests, or half a million of Mooncake's.
#define TRACE_STORE_BYTES ((size_t)256 << 20)

TraceStore *trace_store_new(size_t most_bytes);
// Close its cursors first. `store` may be NULL.
void trace_store_free(TraceStore *store);

// As a TraceReader, but through the workload's store if it has one.
typedef struct TraceCursor TraceCursor;

TraceCursor *trace_cursor_open(const Workload *workload, bool sorted, Error *error);
void trace_cursor_close(TraceCursor *cursor);
const TraceFacts *trace_cursor_facts(const TraceCursor *cursor);
ReadStatus trace_cursor_next(TraceCursor *cursor, TraceRow *row, Error *error);
void trace_cursor_notes(const TraceCursor *cursor, Notes *notes);

// Lets the cursor pass over stored rows before `time`, wherever `margin_rows` more follow them that
// are in order and before it too.
void trace_cursor_allow_skip(TraceCursor *cursor, Ticks time, size_t margin_rows);
// How many rows it has given or passed over.
int64_t trace_cursor_position(const TraceCursor *cursor);
// Moves on to a position that another cursor has reached.
bool trace_cursor_seek(TraceCursor *cursor, int64_t position, Error *error);
