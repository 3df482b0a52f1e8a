// `fleetwatt import`: from a running service's deployment files and metrics to a scenario, a trace
// and a measurement table.
#pragma once

#include "base/input/entries.h"
#include "report/document/document.h"
#include "traces/metrics/server_metrics.h"

typedef struct {
    const char *const *sources; // files, folders of them, or launch lines
    size_t source_count;
    const char *folder;
    bool replaces; // files there that an import did not write, or that have been edited
    Entries flags; // settings, as "KEY" or "NAME.KEY"
    Entries schedule;
    MetricsOptions metrics;
} ImportRequest;

// Writes the files, and an account of them.
bool import_service(const ImportRequest *request, Document *document, Error *error);
