// The requests of one or more workloads in order of time, with no fleet to serve them: what would
// wait for a reply keeps the time that its trace or generator gave it.
#pragma once

#include "traces/read/reader.h"
#include "traces/source.h"

typedef struct {
    const char *name; // the tenant of its rows, unless they have their own; may be empty
    const Workload *workload;
    SourceOptions options;
} WalkPart;

// What a first reading found.
typedef struct {
    int64_t requests;
    SourceCounts counts;
    Ticks last_arrival;
    const char *format; // of the first part: a trace's format, or "generated"
    bool has_times;     // false if a trace's arrivals had to be generated
    bool has_tenants, has_sessions, has_priorities, has_cached_tokens, has_waits, has_forks,
        has_prefixes;
} WalkSummary;

typedef struct {
    TraceRow row; // its prefix lasts until the next step
    Ticks arrival;
    Priority priority;
    const char *tenant;
} WalkStep;

typedef struct Walk Walk;

// Reads everything once, so that a fault is found before any use is made of the rows. NULL on
// failure. The names and workloads outlive the walk.
Walk *walk_open(const WalkPart *parts, size_t count, Notes *notes, Error *error);
void walk_close(Walk *walk);
const WalkSummary *walk_summary(const Walk *walk);
// From now on walk_next fails once this, called with NULL, gives true.
void walk_stop_when(Walk *walk, bool (*should_stop)(void *));
ReadStatus walk_next(Walk *walk, WalkStep *step, Error *error);
