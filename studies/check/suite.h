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
    size_t seeds;  // that the two values are means of; 0 for single runs
    bool is_noise; // it holds only because the change is within the noise between seeds
} Assertion;

typedef enum {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_ERROR,     // it cannot be checked
    VERDICT_UNCHECKED, // added since the baseline, and without bounds of its own
    VERDICT_SKIPPED,   // only a base for others, or no scenario at all
    VERDICT_REMOVED,   // in the baseline, and its file is gone
    VERDICT_COUNT,
} Verdict;
extern const char *const verdict_names[VERDICT_COUNT];

typedef struct {
    char *name;   // in the baseline: the path below the folder that was given, without ".ini"
    char *source; // for scenario_load; NULL for the defaults, and for one that was removed
    char *folder; // the operand that it was found under, or NULL
    Scenario scenario;
    bool is_extended; // by another of the suite
    Trial trial;
    json_t *record; // of this run, for a baseline; NULL if it did not run

    json_t *earlier;          // the record that it is judged against, or NULL; not owned
    const char *earlier_name; // not owned
    bool is_renamed;          // from `earlier_name`, whose file is gone
    size_t paired_seeds;      // on which it is compared with `earlier`; 0 for its own run alone

    Verdict verdict;
    bool is_added, is_accepted;
    Notes objections; // ways in which it has become easier to pass
    char *reason;     // of an error or a skip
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

typedef enum {
    REFERENCE_NONE,     // [expect] alone
    REFERENCE_BASELINE, // a file, which another program or trace may have made
    REFERENCE_OLD_SIDE, // other scenarios, just run by this program
    REFERENCE_OUTGOING, // a baseline about to be updated: every change is accepted
} ReferenceKind;

// Where the earlier figures come from.
typedef struct {
    ReferenceKind kind;
    json_t *records;  // by name; NULL for none
    const char *path; // of the baseline, or NULL
} Reference;

// Adds a file, a built-in name, each .ini file under a folder, or the defaults for NULL. The
// caller then loads the scenario of each case that case_is_open.
bool suite_add(Suite *suite, const char *operand, Error *error);
// Runs the open cases and records their results. Returns false if it was stopped.
bool suite_run(Suite *suite, const Parallel *parallel);
// Whether every file of the one is also a file of the other.
bool suite_is_within(const Suite *suite, const Suite *other);
// Accepts the changes of each case whose name matches a shell pattern. Fails if none does.
bool suite_accept(Suite *suite, const char *pattern, Error *error);
size_t suite_count_failures(const Suite *suite);
size_t suite_count(const Suite *suite, Verdict verdict);
void suite_free(Suite *suite);

static inline bool case_is_open(const Case *each) {
    return each->verdict == VERDICT_PASSED;
}

static inline bool case_fails(const Case *each) {
    return each->verdict == VERDICT_FAILED ||
           (each->verdict == VERDICT_REMOVED && !each->is_accepted);
}

// Accepting a change excuses what has moved, but not a broken bound.
static inline bool assertion_fails(const Case *each, const Assertion *assertion) {
    return !assertion->holds && each->verdict == VERDICT_FAILED &&
           !(assertion->is_of_baseline && each->is_accepted);
}

PRINTF_LIKE(3) void case_close(Case *each, Verdict verdict, const char *format, ...);
