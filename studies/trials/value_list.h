// The lists and ranges of values that follow `--vary KEY=`.
#pragma once

#include "studies/trials/grid.h"

// Appends to the variation's values. Commas inside parentheses do not split.
bool value_list_parse(const char *text, Variation *variation, Error *error);
