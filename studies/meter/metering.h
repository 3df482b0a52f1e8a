// A power log measured over its window, shared by the files that report on it.
#pragma once

#include "studies/meter/meter.h"
#include "traces/power/measure.h"

typedef struct {
    const char *path;
    const PowerLog *log;
    const MeterFacts *facts;
    double from_s, to_s;
    PowerMeasure total, *each;
} Metering;

const char *metering_boundary(const Metering *metering);
// NaN without the idle power.
double metering_above_idle_j(const Metering *metering);

// meter_document.c
void metering_add_text(const Metering *metering, Document *document);
// A device's first cells, which the text and the data share.
void metering_add_row(Table *table, const char *name, const PowerMeasure *measure);

// meter_data.c
void metering_add_data(const Metering *metering, Document *document);
