// Sentences with results in them: "It draws {top:power.gpu.mean_w as W}."
#pragma once

#include "studies/lessons/formula.h"

// Appends the template with each {FORMULA} or {FORMULA as STYLE} filled in, and with the words that
// hold of each {if CONDITION}...{else}...{end}. `number`, if not NULL, gets the value of a template
// that is one formula and nothing else, and otherwise NaN.
bool template_fill(const Scope *scope, const char *template, Text *text, double *number,
                   Error *error);
