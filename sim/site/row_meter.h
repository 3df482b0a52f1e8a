// Reads each row's mean power over consecutive windows from time zero, skipping idle stretches.
#pragma once

#include "sim/observer.h"
#include "sim/site/rows.h"

typedef struct {
    const Rows *rows;
    Ticks window, read_until;
    bool is_mid_reading;
    Energy *energies;       // by segment, at read_until
    double *gpu_w, *node_w; // by row, in the last sample
} RowMeter;

RowMeter row_meter_new(const Rows *rows, Ticks window);
void row_meter_free(RowMeter *meter);
// Reads on by one window, or by several in which nothing happened.
PowerSample row_meter_read(RowMeter *meter, Ticks window, int64_t windows);
// Gives the next windows that have ended by `now`; false if there are none. Call it until then,
// before the events of any tick from read_until + window on.
bool row_meter_next(RowMeter *meter, Ticks now, PowerSample *sample);
// Gives the last, shorter window of a run that ends at `end`; false if there is none.
bool row_meter_last(RowMeter *meter, Ticks end, PowerSample *sample);
