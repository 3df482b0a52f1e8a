// How the pools' GPUs fill nodes, and nodes fill rows. Each pool starts a new node, and a replica
// stands in the row of its first GPU.
#pragma once

#include "sim/config/config.h"

// The GPUs of one pool that stand in one row.
typedef struct {
    size_t row, pool;
    int64_t gpus, spare_gpus;
    int32_t first_replica, replica_count;
    double nameplate_w;
} Placement;

typedef struct {
    size_t row_count;
    double fleet_nameplate_w;
    double row_nameplate_w, row_idle_w; // the most of any row
} LayoutPower;

// In order of row and pool. The caller frees them.
Placement *layout_place(const SimConfig *config, size_t *count);
LayoutPower layout_power(const SimConfig *config);
int64_t layout_gpus_per_node(const SimConfig *config, size_t pool);
