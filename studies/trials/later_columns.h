// Scripts read CSV columns by their place, so those that were added after the first release come
// last, in the order in which they were added.
#pragma once

#include "report/document/table.h"

// For a whole table of runs. Its first `kept` columns are the user's own choice, and stay.
void later_columns_put_last(Table *table, size_t kept);
