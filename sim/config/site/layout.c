#include "sim/config/site/layout.h"

#include "base/memory.h"

#include <stdlib.h>

static int64_t divide_up(int64_t amount, int64_t each) {
    return (amount + each - 1) / each;
}

int64_t layout_gpus_per_node(const SimConfig *config, size_t pool) {
    return config->site.gpus_per_node == FIELD_UNSET
               ? config->pools[pool].deployment.gpu.gpus_per_node
               : config->site.gpus_per_node;
}

// Fills in the placement of the pool's GPUs from `first` up to `end`.
static void cut(const PoolConfig *pool, int64_t first, int64_t end, Placement *placement) {
    const Gpu *gpu = &pool->deployment.gpu;
    const int64_t each = pool_replica_gpus(pool), serving = pool->max_replicas * each;
    const int64_t first_replica = LESSER(divide_up(first, each), pool->max_replicas);
    const int64_t replicas = LESSER(divide_up(end, each), pool->max_replicas) - first_replica;
    placement->spare_gpus = GREATER(end - GREATER(first, serving), 0);
    placement->gpus = replicas * each + placement->spare_gpus;
    placement->first_replica = (int32_t)first_replica;
    placement->replica_count = (int32_t)replicas;
    placement->nameplate_w =
        gpu->node_nameplate_w * (double)placement->gpus / (double)gpu->gpus_per_node;
}

Placement *layout_place(const SimConfig *config, size_t *count) {
    const int64_t per_row =
        config->site.nodes_per_row == FIELD_UNSET ? INT64_MAX : config->site.nodes_per_row;
    Placement *placements = NULL;
    *count = 0;
    int64_t nodes_placed = 0;
    for (size_t pool = 0; pool < config->pool_count; pool++) {
        const int64_t per_node = layout_gpus_per_node(config, pool);
        const int64_t gpus = pool_gpus(&config->pools[pool]);
        for (int64_t placed = 0; placed < gpus;) {
            const int64_t nodes =
                LESSER(per_row - nodes_placed % per_row, divide_up(gpus - placed, per_node));
            const int64_t end = LESSER(placed + nodes * per_node, gpus);
            Placement *placement = APPEND(placements, *count);
            *placement = (Placement){.row = (size_t)(nodes_placed / per_row), .pool = pool};
            cut(&config->pools[pool], placed, end, placement);
            nodes_placed += nodes;
            placed = end;
        }
    }
    return placements;
}

static double idle_w(const PoolConfig *pool, const Placement *placement) {
    const Gpu *gpu = &pool->deployment.gpu;
    const int64_t in_service =
        LESSER(GREATER(pool->replicas - placement->first_replica, 0), placement->replica_count);
    const int64_t loaded = in_service * pool_replica_gpus(pool);
    const double mhz = fmin(pool->clock.value, gpu->max_clock_mhz);
    return node_power_w(gpu, placement->gpus,
                        (double)loaded * gpu_idle_w(gpu, mhz) +
                            (double)(placement->gpus - loaded) * gpu->bare_idle_w);
}

LayoutPower layout_power(const SimConfig *config) {
    size_t count = 0;
    Placement *placements = layout_place(config, &count);
    LayoutPower power = {0};
    double row_nameplate_w = 0, row_idle_w = 0;
    for (size_t i = 0; i < count; i++) {
        const Placement *placement = &placements[i];
        if (placement->row == power.row_count) {
            power.row_count++;
            row_nameplate_w = row_idle_w = 0;
        }
        row_nameplate_w += placement->nameplate_w;
        row_idle_w += idle_w(&config->pools[placement->pool], placement);
        power.fleet_nameplate_w += placement->nameplate_w;
        power.row_nameplate_w = GREATER(power.row_nameplate_w, row_nameplate_w);
        power.row_idle_w = GREATER(power.row_idle_w, row_idle_w);
    }
    free(placements);
    return power;
}
