// A check as JUnit XML: a test suite for each scenario, and a test case for each comparison.
#pragma once

#include "studies/check/suite.h"

#include <stdio.h>

void junit_write(const Suite *suite, FILE *stream);
// The report of a check that reached no verdict: one test, in error.
void junit_write_error(const char *message, FILE *stream);
