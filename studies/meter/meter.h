// The report on a power log.
#pragma once

#include "base/field.h"
#include "report/document/document.h"
#include "sim/energy.h"
#include "traces/power/power_log.h"

extern const char *const meter_boundary_names[];

// What the user knows beyond the log.
typedef struct {
    char from[NAME_SIZE], to[NAME_SIZE];
    double tokens, requests; // in the window; NaN if not known
    double idle_w;           // of each device
    int boundary;            // a Boundary, or FIELD_UNSET
} MeterFacts;

// An error names the flag or the file at fault.
bool meter_describe(const char *path, const PowerLog *log, const MeterFacts *facts,
                    Document *document, Error *error);
