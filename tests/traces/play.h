// Plays a workload against a server that takes a fixed time over every request.
#pragma once

#include "tests/support/support.h"
#include "traces/source.h"

typedef struct {
    const char *trace;    // a path
    const char *settings; // "key = value" lines
    double service_s;
    SourceOptions options;
    TraceStore *store;
    double load, load_at_s; // a change of load, unless `load` is 0
} Play;

typedef struct {
    bool ok, sorted_first;
    Error error;
    const Request *requests; // with their prefixes
    size_t count;
    int64_t input_tokens, output_tokens;
    SourceCounts counts;
    const char *notes; // one a line
} Played;

bool play_configure(Play how, Workload *workload, Notes *notes, Error *error);

// What they give lasts until the next call.
Played play_or_fail(Play how);
// The same, for a workload that must play.
Played play_well(Play how);
#define PLAY(...) play_well((Play){__VA_ARGS__})
// The message for a workload that must be refused.
const char *play_error(Play how);
#define REFUSAL(...) play_error((Play){__VA_ARGS__})

// "0 100 10; 1.5 200 20": each request's arrival in seconds, input and output.
const char *played_rows(const Played *played);
// The tokens that two requests' prefixes say they have in common.
int32_t common_tokens(const Request *a, const Request *b);

#define assert_rows(played, expected)                                                              \
    do {                                                                                           \
        const Played all = (played);                                                               \
        const char *rows = played_rows(&all);                                                      \
        cr_assert(text_equal(rows, expected), "found '%s', not '%s'", rows, expected);             \
    } while (0)
