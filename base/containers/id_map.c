#include "base/containers/id_map.h"

#include "base/hot_path.h"
#include "base/memory.h"

#include <stdlib.h>

// Fibonacci hashing: the top bits of the id times 2^64 over the golden ratio.
static size_t home_of(const IdMap *map, uint64_t id) {
    return (size_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> map->shift);
}

// The id's slot, or the empty one where it would go.
static IdSlot *slot_for(const IdMap *map, uint64_t id) {
    size_t at = home_of(map, id);
    while (map->slots[at].id && map->slots[at].id != id)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

int64_t *id_map_find(const IdMap *map, uint64_t id) {
    IdSlot *slot = map->count ? slot_for(map, id) : NULL;
    return slot && slot->id ? &slot->value : NULL;
}

OUT_OF_LINE static void grow(IdMap *map) {
    const IdMap old = *map;
    map->capacity = GREATER(2 * old.capacity, 16);
    map->shift = __builtin_clzll(map->capacity) + 1;
    map->slots = NEW(IdSlot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].id)
            *slot_for(map, old.slots[i].id) = old.slots[i];
    free(old.slots);
}

int64_t *id_map_at(IdMap *map, uint64_t id) {
    if (3 * map->count >= 2 * map->capacity)
        grow(map);
    IdSlot *slot = slot_for(map, id);
    if (!slot->id) {
        *slot = (IdSlot){.id = id};
        map->count++;
    }
    return &slot->value;
}

void id_map_remove(IdMap *map, uint64_t id) {
    const IdSlot *slot = map->count ? slot_for(map, id) : NULL;
    if (!slot || !slot->id)
        return;
    // Later entries move back into the hole, unless that would put them before their home.
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].id; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].id)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].id = 0;
    map->count--;
}

void id_map_free(IdMap *map) {
    free(map->slots);
    *map = (IdMap){0};
}
