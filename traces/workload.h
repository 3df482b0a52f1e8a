// A workload's settings: where its requests come from.
#pragma once

#include "base/field.h"
#include "base/input/timestamp.h"
#include "traces/distribution.h"
#include "traces/read/format.h"
#include "traces/request.h"

typedef enum {
    PRESET_CHAT,
    PRESET_CODE,
    PRESET_RAG,
    PRESET_REASONING,
    PRESET_SUMMARIZE,
    PRESET_AGENT
} Preset;
extern const char *const preset_names[];
extern const char *const priority_names[];

// What the input of a session's later turns counts, in a trace.
typedef enum { TURN_INPUT_WHOLE, TURN_INPUT_ADDED } TurnInput;

// Part of a trace, counted from its first arrival.
typedef struct {
    double from_s, to_s; // both 0 when unset
    bool busiest;        // the stretch of this length, wherever it lies
} TraceWindow;

// How the load varies in time: the product of a cycle, a ramp and bursts. NaN is unset.
typedef struct {
    double cycle_amplitude, cycle_period_s, cycle_peak_s;
    double ramp_factor, ramp_time_s;
    double burst_factor, burst_at_s, burst_duration_s, burst_every_s;
} LoadShape;

typedef struct TraceStore TraceStore;

typedef struct {
    char trace[PATH_SIZE];   // empty for a generated workload
    int trace_spool;         // an open copy of stdin or a pipe, read with pread; -1 for none
    TraceStore *trace_store; // the rows that a study's runs share; NULL for none
    TraceFormatId trace_format;
    ColumnChoices trace_columns;
    char trace_tenant[4 * NAME_SIZE];
    DecimalMark trace_decimal_mark;
    DateOrder trace_date_order;
    int64_t trace_block_tokens;
    TurnInput trace_turn_input;
    TraceWindow window;
    double speedup, loops, spread_ties_s;

    Preset preset;
    double request_rate; // per second; NaN for a trace with its own arrivals
    double burstiness;
    int64_t max_concurrency; // FIELD_UNSET for an open loop
    int64_t num_prompts;
    double duration_s;
    LoadShape shape;

    Distribution input_tokens, output_tokens;
    Distribution turns, turn_tokens, think_time;
    int64_t compact_at_tokens;
    double compact_to;
    int64_t shared_prefix_tokens, shared_prefix_groups;
    Priority priority; // of requests that the trace gives none
} Workload;

extern const Field workload_fields[];

// Fills in the defaults that depend on other settings, after binding. A setting that would have
// no effect gets an error or a note. An error begins with the setting's name and ": ". With
// `endless`, a generated workload gets no default end, since the caller will stop it.
// Set `trace_spool` and `trace_store` first.
bool workload_resolve(Workload *workload, bool endless, Notes *notes, Error *error);
// Whether another seed would give other requests.
bool workload_is_random(const Workload *workload);
// One line for a report: "chat preset, 5 requests/s".
void workload_describe(const Workload *workload, Text *text);

// The rate of generated arrivals where none is given.
double workload_default_rate(const Workload *workload);
// Whether generated requests come in sessions of several turns.
static inline bool workload_has_sessions(const Workload *workload) {
    return workload->turns.mean > 1;
}
