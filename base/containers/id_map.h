// A hash table from ids, which are never 0, to integers.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t id;
    int64_t value;
} IdSlot;

// Starts zeroed.
typedef struct {
    IdSlot *slots;
    size_t count, capacity;
    int shift; // 64 less the bits of a slot's index
} IdMap;

// NULL if the id is absent. An address lasts until the map next changes.
int64_t *id_map_find(const IdMap *map, uint64_t id);
// Adds the id, with the value 0, if it is absent.
int64_t *id_map_at(IdMap *map, uint64_t id);
void id_map_remove(IdMap *map, uint64_t id);
void id_map_free(IdMap *map);
