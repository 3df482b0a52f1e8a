// Gives each case of a suite that has run, and been matched, its verdict.
#pragma once

#include "studies/check/suite.h"

void suite_judge(Suite *suite, ReferenceKind kind);
// Treats the bases of an old side as suite_judge would, before their records are used.
void suite_skip_bases(Suite *suite);

// "energy.gpu.j_per_token is 0.91 J/token, against 0.8 J/token before (+14%); the limit is +2%".
// The caller frees it.
char *assertion_text(const Assertion *assertion);
