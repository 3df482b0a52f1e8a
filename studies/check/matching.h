// Finds each case's earlier record, and the records whose scenarios are gone.
//
// A record that no case claims is gone only if this check would have met its file. Otherwise it
// belongs to a scenario that was not named this time, and is left alone.
#pragma once

#include "studies/check/suite.h"

// Sets `earlier` where there is one, and adds a case for each scenario that was removed.
void suite_match(Suite *suite, const Reference *reference);

// For a baseline: the name that a matched case's record goes under. The caller frees it.
char *matching_name_to_store(const Case *each, const Reference *reference);
// Notes in the case's record where its file is, seen from the baseline.
void matching_put_file(const Case *each, const Reference *reference);
