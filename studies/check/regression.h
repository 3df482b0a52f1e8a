// Holds each guarded metric of a case to its earlier value.
#pragma once

#include "studies/check/rules.h"
#include "studies/check/suite.h"

// Adds an assertion for each, under the stricter of the two tolerances, and an objection if any
// tolerance is looser than it was.
void regression_check(Case *each, const Rules *earlier, const Rules *now);
