// Sorts any number of rows by time, keeping ties in order, in bounded memory: sorted runs go to a
// temporary file, and are merged as they are read.
#pragma once

#include "base/input.h"
#include "traces/row.h"

typedef struct SortedSpool SortedSpool;

// Holds about `run_bytes` of rows in memory.
SortedSpool *sorted_spool_new(size_t run_bytes);
void sorted_spool_free(SortedSpool *spool);
// Takes the row's prefix. Add every row before reading any.
bool sorted_spool_add(SortedSpool *spool, const TraceRow *row, Error *error);
ReadStatus sorted_spool_next(SortedSpool *spool, TraceRow *row, Error *error);
