// The report of `trace stats`.
#pragma once

#include "report/document/document.h"
#include "studies/inspect/trace_walk.h"

// Reads the walk to its end.
bool trace_describe(ScenarioWalk *requests, Document *document, Error *error);
