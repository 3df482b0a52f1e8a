// Running a scenario inside the test's own process.
#pragma once

#include "scenarios/resolve.h"
#include "tests/support/support.h"

typedef struct {
    Fate fate;
    Ticks arrival, first_scheduled, first_token, end;
    int32_t pool, replica, input_tokens, output_tokens, cached, preemptions;
    double active_j;
    int32_t ended_before; // requests that did
} Record;

typedef struct {
    Run run;
    Record *records; // by order of arrival
    size_t count;
    int32_t ended;
    double timeline_j; // of the GPUs
} Recording;

// Gives hooks that fill in the recording, which is their `user`.
Observer recording_observer(Recording *recording);
void recording_free(Recording *recording);

// Runs the text of a scenario file, with `trace` as its workload's requests unless it is NULL.
// The trace is rows of arrival_s,input_tokens,output_tokens. The result lasts until the test ends.
PRINTF_LIKE(2) const Recording *record(const char *trace, const char *format, ...);
// The message of a scenario that must be refused.
PRINTF_LIKE(2) const char *refusal(const char *trace, const char *format, ...);

double metric(const Recording *recording, const char *name);
// All its warnings and notes, one to a line.
const char *remarks(const Recording *recording);
