// Arithmetic on a lesson's results: "1 - best:energy.gpu.j / top:energy.gpu.j".
//
//   formula    = condition ["if" condition]        NaN unless the second holds
//   condition  = comparison {("and" | "or") comparison}      from left to right
//   comparison = sum [("<" | "<=" | ">" | ">=") sum]         1 or 0
//   sum        = product {("+" | "-") product}
//   product    = factor {("*" | "/") factor}
//   factor     = NUMBER | VALUE | [RUN ":"] PATH | FUNCTION "(" formulas ")" | "(" formula ")"
//
// A path leads into the run's JSON. Names may hold '-', so a minus needs a space before it.
#pragma once

#include "studies/lessons/experiment.h"

typedef struct {
    const Experiments *experiments;
    // The run that a bare path means, and the group in which `previous` is found.
    const ExperimentGroup *group;
    size_t index;
} Scope;

// A metric that is null gives NaN; one that does not exist is an error.
bool formula_value(const Scope *scope, const char *formula, double *value, Error *error);
// The text that a lone path leads to, such as "best:settings.gpu"; NULL for any other formula.
const char *formula_text(const Scope *scope, const char *formula);
