#include "sim/policies/script/ordering.h"

#include "base/memory.h"
#include "sim/policies/script/sandbox.h"

#include <math.h>

enum { COMPARISONS_BETWEEN_CHECKS = 256 };

// Whether the value at one absolute index of the stack goes before that at another.
typedef bool Precedes(lua_State *lua, int one, int other);

static void check_key(lua_State *lua, int index) {
    const int type = lua_type(lua, index);
    if (type != LUA_TBOOLEAN && type != LUA_TNUMBER && type != LUA_TSTRING)
        sandbox_fail(lua, "keys that are tables, functions or replicas have no order to be visited "
                          "in; use numbers or strings, such as replica.index");
}

static bool key_precedes(lua_State *lua, int one, int other) {
    const int type = lua_type(lua, one);
    if (type != lua_type(lua, other))
        return type < lua_type(lua, other);
    return type == LUA_TBOOLEAN ? lua_toboolean(lua, one) < lua_toboolean(lua, other)
                                : lua_compare(lua, one, other, LUA_OPLT);
}

// By table.sort's second argument, if it has one.
static bool value_precedes(lua_State *lua, int one, int other) {
    if (lua_isnil(lua, 2))
        return lua_compare(lua, one, other, LUA_OPLT);
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, one);
    lua_pushvalue(lua, other);
    lua_call(lua, 2, 1);
    const bool precedes = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return precedes;
}

// Merges two neighbouring runs of the list at `list` into the same places of the one above it.
static void merge(lua_State *lua, int list, lua_Integer start, lua_Integer middle, lua_Integer end,
                  Precedes *precedes) {
    for (lua_Integer to = start, left = start, right = middle; to < end; to++) {
        if (to % COMPARISONS_BETWEEN_CHECKS == 0)
            sandbox_check_time(lua);
        lua_rawgeti(lua, list, left);
        lua_rawgeti(lua, list, right);
        const bool takes_right =
            left == middle || (right < end && precedes(lua, list + 3, list + 2));
        lua_remove(lua, takes_right ? -2 : -1);
        lua_rawseti(lua, list + 1, to);
        *(takes_right ? &right : &left) += 1;
    }
}

// Replaces the list on top of the stack with a sorted one. The charge is made in advance, since the
// number of comparisons would give away the order that the keys came in.
static void merge_sort(lua_State *lua, lua_Integer count, Precedes *precedes) {
    const int list = lua_gettop(lua);
    sandbox_charge(lua, 4 * (double)count * log2((double)count + 1));
    lua_createtable(lua, (int)count, 0);
    for (lua_Integer run = 1; run < count; run *= 2) {
        for (lua_Integer start = 1; start <= count; start += 2 * run)
            merge(lua, list, start, LESSER(start + run, count + 1),
                  LESSER(start + 2 * run, count + 1), precedes);
        lua_insert(lua, list);
    }
    lua_pop(lua, 1);
}

int ordered_sort(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    if (!lua_isnoneornil(lua, 2))
        luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_settop(lua, 2);
    const lua_Integer count = luaL_len(lua, 1);
    sandbox_charge_items(lua, (double)count);
    lua_createtable(lua, (int)count, 0);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_geti(lua, 1, i);
        lua_rawseti(lua, 3, i);
    }
    merge_sort(lua, count, value_precedes);
    for (lua_Integer i = 1; i <= count; i++) {
        lua_rawgeti(lua, 3, i);
        lua_seti(lua, 1, i);
    }
    return 0;
}

int ordered_next(lua_State *lua) {
    enum { TABLE = 1, LAST, BEST, KEY };
    luaL_checktype(lua, TABLE, LUA_TTABLE);
    lua_settop(lua, LAST);
    lua_settop(lua, KEY);
    while (lua_next(lua, TABLE)) {
        lua_pop(lua, 1);
        check_key(lua, KEY);
        sandbox_charge(lua, 4);
        if (key_precedes(lua, LAST, KEY) && (lua_isnil(lua, BEST) || key_precedes(lua, KEY, BEST)))
            lua_copy(lua, KEY, BEST);
    }
    if (lua_isnil(lua, BEST))
        return 1;
    lua_pushvalue(lua, BEST);
    lua_rawget(lua, TABLE);
    return 2;
}

// Its upvalues are the table, the sorted keys, and how many of those have been visited.
static int next_pair(lua_State *lua) {
    lua_Integer visited = lua_tointeger(lua, lua_upvalueindex(3));
    while (lua_rawgeti(lua, lua_upvalueindex(2), ++visited) != LUA_TNIL) {
        lua_pushinteger(lua, visited);
        lua_replace(lua, lua_upvalueindex(3));
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL)
            return 2;
        lua_pop(lua, 2); // it was removed on the way
    }
    return 1;
}

int ordered_pairs(lua_State *lua) {
    luaL_checkany(lua, 1);
    if (lua_isuserdata(lua, 1) && luaL_callmeta(lua, 1, CONTENTS_METAMETHOD))
        lua_replace(lua, 1);
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 1);
    lua_newtable(lua);
    lua_Integer count = 0;
    for (lua_pushnil(lua); lua_next(lua, 1);) {
        sandbox_charge(lua, 1);
        check_key(lua, -2);
        lua_copy(lua, -2, -1);
        lua_rawseti(lua, 2, ++count);
    }
    merge_sort(lua, count, key_precedes);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_pair, 3);
    return 1;
}
