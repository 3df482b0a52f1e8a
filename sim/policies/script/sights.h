// What a script can see: the fields of a replica, a pool and a request, each declared once. They
// are read from sim/view.h only when the script asks for them.
#pragma once

#include "sim/view.h"

#include <lua5.4/lua.h>

typedef enum { SIGHT_REPLICA, SIGHT_POOL, SIGHT_REQUEST, SIGHT_KIND_COUNT } SightKind;

// The same for all the objects of one script.
typedef struct {
    const Pool *pool;
    Ticks now;
    const Replica *loaded; // whose load is known; clear it before each call
    ReplicaLoad load;
    int metatables[SIGHT_KIND_COUNT], replicas, pool_object; // references in Lua's registry
} Scene;

// One object, as a script holds it.
typedef struct {
    Scene *scene;
    SightKind kind;
    int32_t index;   // of a replica
    Arrival arrival; // of a request, without its prefix
} Sight;

typedef enum { SEEN_NUMBER, SEEN_INTEGER, SEEN_BOOLEAN } SeenAs;

typedef struct {
    const char *name;
    uint32_t kinds; // a bit for each SightKind that has it
    SeenAs type;
    double (*read)(const Sight *sight); // NaN is nil
    const char *help;
} SightField;

// Ends with {0}.
extern const SightField sight_fields[];
extern const char *const sight_names[SIGHT_KIND_COUNT];

static inline bool sight_has(SightKind kind, const SightField *field) {
    return field->kinds >> kind & 1;
}

// Adds "A request has number, input_tokens, ...".
void sights_describe(SightKind kind, Text *text);
