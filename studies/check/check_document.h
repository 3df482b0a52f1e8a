// The report of a check.
#pragma once

#include "report/document/document.h"
#include "studies/check/suite.h"

// `updated` is the baseline that was rewritten from this suite, or NULL.
void check_describe(const Suite *suite, ReferenceKind kind, const char *updated,
                    Document *document);
