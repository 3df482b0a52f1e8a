// A request as a trace or a generator gives it, before it is paced and released.
#pragma once

#include "traces/request.h"

#include <stdbool.h>
#include <stdlib.h>

typedef enum {
    ROW_REQUEST,
    ROW_SKIPPED,      // failed, or had no tokens
    ROW_OTHER_TENANT, // only keeps the clocks of a file's tenants together
    ROW_OTHER_SKIPPED,
} RowKind;

typedef struct {
    // A turn that `follows` has the time of its session's start, and arrives `think` after the
    // reply before it. Its log may have shown it `logged_after` that start. If it also `forks`, it
    // begins a session of its own, as a sub-agent does, and arrives `think` after that start.
    Ticks time, think, logged_after;
    uint64_t session;
    Prefix *prefix; // owned
    int32_t input_tokens, output_tokens, cached_tokens;
    uint32_t tenant; // its place among the trace's tenants, from 1; 0 for none
    uint8_t kind;    // a RowKind
    bool follows, forks, has_priority;
    uint8_t priority;
} TraceRow;

static inline void row_drop_prefix(TraceRow *row) {
    free(row->prefix);
    row->prefix = NULL;
}

// Adds a span to a prefix, which may be NULL, unless it ends no later than the last.
Prefix *prefix_add(Prefix *prefix, uint64_t id, int64_t end_token);
// With room for `count` spans, and none yet.
Prefix *prefix_new(size_t count);
// Makes a name for a session or a span from two others; never 0.
uint64_t id_join(uint64_t first, uint64_t second);
