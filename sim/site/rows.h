// The rows of a running fleet, as sim/config/site/layout.h places them.
#pragma once

#include "sim/fleet/fleet.h"

typedef struct {
    Segment *segments;
    size_t segment_count;
    size_t first_replica, replica_count; // ids in the fleet
    int64_t gpus;
    double nameplate_w;
} Row;

typedef struct {
    Row *rows;
    size_t count;
    Segment *segments; // of all rows, in order
    size_t segment_count;
} Rows;

// Gives each replica its segment.
Rows rows_lay_out(const Fleet *fleet);
void rows_free(Rows *rows);
bool rows_are_resting(const Rows *rows);
// The row's node power, if its busy replicas drew nothing.
double row_resting_w(const Row *row);
