#include "studies/tune/machines.h"

#include "base/memory.h"
#include "sim/config/site/layout.h"

typedef struct {
    Machines *items;
    size_t count;
} MachineList;

static Machines *add_machines(MachineList *list, int64_t count) {
    const Machines *last = list->count ? &list->items[list->count - 1] : NULL;
    const int64_t first = last ? last->first + last->count : 1;
    Machines *added = APPEND(list->items, list->count);
    *added = (Machines){.first = first, .count = count, .nodes_per_server = 1};
    return added;
}

static void add_berth(Machines *machines, size_t pool, int64_t servers, int64_t gpus) {
    const Berth last =
        machines->berth_count ? machines->berths[machines->berth_count - 1] : (Berth){0};
    machines->berths[machines->berth_count++] =
        (Berth){pool, last.first_gpu + last.gpus, gpus, last.first_server + last.servers, servers};
}

static Machines *find_room(MachineList *list, const SimConfig *config, size_t pool, int64_t gpus) {
    Machines *last = list->count ? &list->items[list->count - 1] : NULL;
    const Berth *berth = last ? &last->berths[last->berth_count - 1] : NULL;
    const bool fits = last && last->count == 1 &&
                      text_equal(config->pools[berth->pool].gpu, config->pools[pool].gpu) &&
                      berth->first_gpu + berth->gpus + gpus <= layout_gpus_per_node(config, pool);
    return fits ? last : add_machines(list, 1);
}

static void place_pool(MachineList *list, const SimConfig *config, size_t pool) {
    const int64_t replicas = config->pools[pool].replicas,
                  each = pool_replica_gpus(&config->pools[pool]);
    const int64_t node = layout_gpus_per_node(config, pool), fit = node / each;
    if (!fit) {
        const int64_t nodes = (each + node - 1) / node;
        Machines *machines = add_machines(list, replicas * nodes);
        machines->nodes_per_server = nodes;
        add_berth(machines, pool, 1, node);
        return;
    }
    if (replicas >= fit)
        add_berth(add_machines(list, replicas / fit), pool, fit, fit * each);
    const int64_t rest = replicas % fit;
    if (rest)
        add_berth(find_room(list, config, pool, rest * each), pool, rest, rest * each);
}

Machines *machines_place(const SimConfig *config, size_t *count) {
    MachineList list = {0};
    for (size_t pool = 0; pool < config->pool_count; pool++)
        place_pool(&list, config, pool);
    *count = list.count;
    return list.items;
}
