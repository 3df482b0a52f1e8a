// The scenarios that `check` is given, and what becomes of each.
#pragma once

#include "studies/trials/bound.h"
#include "studies/trials/trial.h"

// One comparison of a metric with its limit.
typedef struct {
    Bound bound; // for a baseline: what the tolerance allows around the old value
    bool is_of_baseline;
    double value, before; // `before` is the baseline's, or NaN
    char *limit;          // for people: ">= 99%", "+2%"
    bool holds;
} Assertion;

typedef enum {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_ERROR,     // it cannot be checked
    VERDICT_UNCHECKED, // added since the baseline, and without bounds of its own
    VERDICT_SKIPPED,   // only a base for others, or no scenario at all
    VERDICT_REMOVED,   // in the baseline alone
    VERDICT_COUNT,
} Verdict;
extern const char *const verdict_names[VERDICT_COUNT];

typedef struct {
    char *name;   // in the baseline: the path below the folder that was given, without ".ini"
    char *source; // for scenario_load; NULL for the defaults, and for one that was removed
    Scenario scenario;
    bool is_extended; // by another of the suite
    Trial trial;
    json_t *record; // of this run, for a baseline; NULL if it did not run

    Verdict verdict;
    bool is_added;
    char *reason; // of an error or a skip
    Assertion *assertions;
    size_t assertion_count;
    Notes remarks;
} Case;

// Starts zeroed.
typedef struct {
    Case *cases;
    size_t count;
    bool has_folder;
} Suite;

// Adds a file, a built-in name, each .ini file under a folder, or the defaults for NULL. The
// caller then loads the scenario of each case that case_is_open.
bool suite_add(Suite *suite, const char *operand, Error *error);
// Runs the open cases and records their results. Returns false if it was stopped.
bool suite_run(Suite *suite, const Parallel *parallel);
// Whether every file of the one is also a file of the other.
bool suite_is_within(const Suite *suite, const Suite *other);
size_t suite_count(const Suite *suite, Verdict verdict);
void suite_free(Suite *suite);

static inline bool case_is_open(const Case *each) {
    return each->verdict == VERDICT_PASSED;
}

PRINTF_LIKE(3) void case_close(Case *each, Verdict verdict, const char *format, ...);
