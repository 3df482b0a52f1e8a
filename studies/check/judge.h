// Gives each case of a suite that has run its verdict.
#pragma once

#include "studies/check/suite.h"

typedef enum {
    REFERENCE_NONE,     // [expect] alone
    REFERENCE_BASELINE, // a file, which another program or trace may have made
    REFERENCE_OLD_SIDE, // other scenarios, just run by this program
    REFERENCE_OUTGOING, // a baseline about to be rewritten: what moved is shown, and passes
} ReferenceKind;

// `records` are the reference's, by name; NULL for none. Adds a case for each that was removed.
void suite_judge(Suite *suite, ReferenceKind kind, const json_t *records);
// Skips the cases of an old side that only serve as bases.
void suite_skip_bases(Suite *suite);

// "energy.gpu.j_per_token is 0.91 J/token, against 0.8 J/token before (+14%); the limit is +2%".
// The caller frees it.
char *assertion_text(const Assertion *assertion);
