// Lua seeds its string hashes and its sort's pivots afresh in each process. These take the place of
// the functions that would show it. Keys come in order: false, true, numbers, and then strings.
#pragma once

#include <lua5.4/lua.h>

// The metamethod by which an object of ours gives `pairs` a table of what it holds.
#define CONTENTS_METAMETHOD "__contents"

int ordered_next(lua_State *lua);
int ordered_pairs(lua_State *lua);
// table.sort, but stable.
int ordered_sort(lua_State *lua);
