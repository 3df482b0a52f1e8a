// The part of Lua's library that a script may use. Only what is listed here is let in: nothing that
// reaches outside the state, works without bound, or differs from one process to the next.
#pragma once

#include <lua5.4/lua.h>
#include <stdbool.h>

typedef struct {
    lua_Integer seed, stream; // of math.random
    bool prints;
} LibraryOptions;

// Replaces the global table, inside a sandbox's call.
void library_open(lua_State *lua, LibraryOptions options);
