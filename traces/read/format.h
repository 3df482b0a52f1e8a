// Trace formats. Most differ only in their columns' names and units, so each is a row of a table.
#pragma once

#include "base/field.h"
#include "base/ticks.h"

// What a column holds.
typedef enum {
    ROLE_ARRIVAL,
    ROLE_INPUT,
    ROLE_OUTPUT,
    ROLE_END, // less ROLE_LATENCY, stands in for ROLE_ARRIVAL
    ROLE_LATENCY,
    ROLE_DATE, // where the time column has only the time of day
    ROLE_CACHED,
    ROLE_CACHE_WRITE, // prompt tokens that an API counts apart, as written to its cache
    ROLE_REASONING,
    ROLE_TOTAL, // tells whether the three above are inside the input and the output
    ROLE_TENANT,
    ROLE_PRIORITY,
    ROLE_STATUS,
    ROLE_ERROR, // anything but false or 0 here means that no GPU served the request
    ROLE_SESSION,
    ROLE_PARENT,      // the session id of the turn before, where each turn has its own
    ROLE_THINK,       // the pause before this turn
    ROLE_THINK_AFTER, // the pause before the next
    ROLE_FORKS, // the row starts a sub-agent, ROLE_THINK after the start of its parent's session
    ROLE_HASH_IDS,
    ROLE_PREFIX_SPANS,
    ROLE_PREFIX_GROUP,
    ROLE_PREFIX_TOKENS, // that ROLE_INPUT leaves out
    ROLE_WHOLE_INPUT,   // where above 0, the prompt's length, whatever the others add up to
    ROLE_IMAGES,
    ROLE_REQUEST_ID,  // tells a request that is logged again from the next one
    ROLE_PARENT_SPAN, // the ROLE_REQUEST_ID of the row that may hold the sum of this one and others
    ROLE_CACHE_HIT,   // marks a request that a gateway may have answered itself
    ROLE_COUNT
} Role;
extern const char *const role_names[];

typedef enum {
    TRACE_FLEETWATT,
    TRACE_AZURE,
    TRACE_BURSTGPT,
    TRACE_BAILIAN,
    TRACE_MOONCAKE,
    TRACE_VIDUR,
    TRACE_SPLITWISE,
    TRACE_BLIS,
    TRACE_TRACELAB,
    TRACE_LLMSERVINGSIM,
    TRACE_AIPERF,
    TRACE_LITELLM,
    TRACE_GENERIC,
    // These are whole JSON documents, not tables.
    TRACE_VLLM_BENCH,
    TRACE_GUIDELLM,
    TRACE_WEKA,
    TRACE_LLMSERVINGSIM_AGENTS,
} TraceFormatId;
extern const char *const trace_format_names[];

typedef struct {
    Role role;
    const char *name;
    Ticks unit; // of a time; 0 leaves it to the name or the values
} ColumnName;

typedef struct {
    const char *marks[3];      // columns that together tell the format from those after it
    const ColumnName *columns; // the first name found for a role wins; ends with a NULL name
    int32_t block_tokens;      // for each hash id
    bool hashes_blocks_alone;  // an id says nothing of the blocks before it
    bool may_add_turns;        // its tool can take a turn's input as added to the turns before
    bool
        is_service_log; // its usage may be nested or renamed, and some rows are no finished request
} TableFormat;

// Indexed by TraceFormatId, up to TRACE_GENERIC.
extern const TableFormat table_formats[];

// The trace_columns setting. "-" as a name leaves a role without a column.
typedef struct {
    struct {
        char name[2 * NAME_SIZE]; // empty if the format decides
        char unit[16];
    } roles[ROLE_COUNT];
} ColumnChoices;
extern const FieldCodec column_choices_codec;

#define USAGE_EXPORT_ADVICE                                                                        \
    "this is a usage export, whose rows are totals for stretches of time, not requests; divide "   \
    "them out, and give request_rate, input_tokens and output_tokens in place of a trace"
