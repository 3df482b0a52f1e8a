// Traces in every format. Whatever is read must convert to our format and read back the same.
#include "tests/fuzz/harness.h"

#include "base/memory.h"
#include "traces/inspect/stats.h"
#include "traces/inspect/writer.h"

#include <stdlib.h>
#include <string.h>

static Walk *open_trace(const char *path, const FuzzInput *options, Workload *workload,
                        Error *error) {
    static const char *const names[] = {
        "trace_format",     "trace_columns",      "trace_tenant", "trace_decimal_mark",
        "trace_date_order", "trace_block_tokens", "window",       "speedup",
        "spread_ties",      "trace_turn_input"};
    fields_reset(workload_fields, workload);
    snprintf(workload->trace, sizeof workload->trace, "%s", path);
    workload->trace_spool = NO_SPOOL;
    workload->trace_store = NULL;
    for (size_t i = 0; options && i < COUNT_OF(names); i++) {
        const char *value = fuzz_option(options, names[i]);
        if (value && !field_parse(fields_find(workload_fields, names[i]), value, workload, error))
            return NULL;
    }
    Notes notes = {0};
    const WalkPart part = {"", workload, {.seed = 1, .max_model_len = MOST_REQUEST_TOKENS}};
    Walk *walk = workload_resolve(workload, false, &notes, error)
                     ? walk_open(&part, 1, &notes, error)
                     : NULL;
    notes_free(&notes);
    return walk;
}

// Closes the walk.
static const char *convert(Walk *walk, bool as_json) {
    char *bytes = NULL;
    size_t size = 0;
    Error error = {0};
    FILE *stream = memory_checked(open_memstream(&bytes, &size));
    REQUIRE((as_json ? trace_write_json : trace_write_csv)(walk, stream, &error), "%s",
            error.message);
    fclose(stream);
    walk_close(walk);
    const char *path = fuzz_file("converted", bytes, size);
    free(bytes);
    return path;
}

static TraceStats stats_of(Walk *walk) {
    TraceStats stats = {0};
    Error error = {0};
    REQUIRE(trace_stats(walk, &stats, &error), "%s", error.message);
    walk_close(walk);
    return stats;
}

static void check_same(const TraceStats *first, const TraceStats *again) {
    REQUIRE(first->summary.requests == again->summary.requests, "requests are lost");
    REQUIRE(first->input_tokens == again->input_tokens &&
                first->output_tokens == again->output_tokens,
            "tokens are lost");
    REQUIRE(first->input.min >= 1 && first->input.max <= MOST_REQUEST_TOKENS &&
                first->output.min >= 1 && first->output.max <= MOST_REQUEST_TOKENS,
            "a length is out of range");
    REQUIRE(!(first->reuse_ceiling < 0 || first->reuse_ceiling > 1), "%g", first->reuse_ceiling);
}

void fuzz_one(const FuzzInput *input) {
    const char *path = fuzz_file("trace", input->bytes, input->size);
    Workload workload = {0};
    Error error = {0};
    Walk *walk = open_trace(path, input, &workload, &error);
    if (!fuzz_check(walk, &error))
        return;
    TraceStats first = stats_of(walk);
    const char *converted = convert(open_trace(path, input, &workload, &error), input->size % 2);
    walk = open_trace(converted, NULL, &workload, &error);
    REQUIRE(walk, "our own file is refused: %s", error.message);
    TraceStats again = stats_of(walk);
    check_same(&first, &again);
    trace_stats_free(&first);
    trace_stats_free(&again);
}
