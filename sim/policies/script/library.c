#include "sim/policies/script/library.h"

#include "base/memory.h"
#include "sim/policies/script/ordering.h"
#include "sim/policies/script/sandbox.h"

#include <lua5.4/lualib.h>
#include <stdio.h>
#include <string.h>

// Each replacement has Lua's own function as its upvalue. It runs in the replacement's frame, so
// that its errors name the function as the script does.
static int call_original(lua_State *lua) {
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

// Turns a value that Lua would show by its address into its type's name.
static void hide_address(lua_State *lua, int index) {
    if (lua_type(lua, index) < LUA_TTABLE)
        return;
    const int top = lua_gettop(lua);
    if (!luaL_callmeta(lua, index, "__tostring"))
        lua_pushstring(lua, sandbox_type_name(lua, index));
    if (lua_type(lua, -1) != LUA_TSTRING)
        sandbox_fail(lua, "__tostring must return a string");
    lua_replace(lua, index);
    lua_settop(lua, top);
}

static int safe_tostring(lua_State *lua) {
    hide_address(lua, 1);
    return call_original(lua);
}

static int safe_format(lua_State *lua) {
    size_t length = 0;
    const char *at = luaL_checklstring(lua, 1, &length), *end = at + length;
    sandbox_charge(lua, (double)length);
    for (; at < end && (at = memchr(at, '%', (size_t)(end - at))); at++) {
        at += 1 + strspn(at + 1, "-+ #0123456789.");
        if (*at == 'p')
            sandbox_fail(lua, "%%p shows an address, which differs between runs; use %%s");
    }
    for (int i = 2; i <= lua_gettop(lua); i++)
        hide_address(lua, i);
    return call_original(lua);
}

static int print_nothing(lua_State *lua) {
    const double instructions_for_a_line = 1000;
    sandbox_charge(lua, instructions_for_a_line);
    for (int i = 1; i <= lua_gettop(lua); i++) {
        size_t length = 0;
        hide_address(lua, i);
        luaL_tolstring(lua, i, &length);
        lua_replace(lua, i);
        sandbox_charge(lua, 10 * (double)length);
    }
    return 0;
}

// One write for each line, so that threads do not mix theirs.
static int print_line(lua_State *lua) {
    print_nothing(lua);
    Text line = {0};
    for (int i = 1; i <= lua_gettop(lua); i++) {
        text_add(&line, "%s", i > 1 ? "\t" : "");
        text_add_printable(&line, lua_tostring(lua, i));
    }
    text_add(&line, "\n");
    fputs(line.chars, stderr);
    text_free(&line);
    return 0;
}

static int safe_pcall(lua_State *lua) {
    luaL_checkany(lua, 1);
    const int status = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0);
    sandbox_of(lua)->is_exhausted |= status == LUA_ERRMEM;
    if (sandbox_of(lua)->is_exhausted)
        return lua_error(lua);
    luaL_checkstack(lua, 1, NULL);
    lua_pushboolean(lua, status == LUA_OK);
    lua_insert(lua, 1);
    return lua_gettop(lua);
}

// __gc and __close can run outside the limits, __mode shows when the collector ran, and __len could
// give a charge one length and the work another. The table gets a copy of its metatable, so that
// none of them can be added later.
static int safe_setmetatable(lua_State *lua) {
    static const char *const refused[] = {"__gc", "__close", "__mode", "__len", "__pairs"};
    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_checktype(lua, 2, LUA_TTABLE);
    lua_settop(lua, 2);
    lua_newtable(lua);
    lua_pushvalue(lua, 2);
    lua_setfield(lua, 3, "__metatable");
    for (lua_pushnil(lua); lua_next(lua, 2);) {
        sandbox_charge(lua, 4);
        lua_pushvalue(lua, -2);
        lua_insert(lua, -2);
        lua_rawset(lua, 3);
    }
    for (size_t i = 0; i < COUNT_OF(refused); i++, lua_pop(lua, 1))
        if (lua_getfield(lua, 3, refused[i]) != LUA_TNIL)
            sandbox_fail(lua, "a script may not use %s; remove it", refused[i]);
    lua_replace(lua, 2);
    return call_original(lua);
}

static int safe_randomseed(lua_State *lua) {
    if (lua_isnone(lua, 1))
        sandbox_fail(lua, "math.random is already seeded by `seed`; remove math.randomseed()");
    // It keeps the generator in an upvalue, and so needs a frame of its own.
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, 0);
    return 0;
}

static int charged_rep(lua_State *lua) {
    sandbox_charge(lua, (double)luaL_checkinteger(lua, 2));
    return call_original(lua);
}

// Charges for the items of the list from the argument at `first` to the next argument.
static int charge_span(lua_State *lua, int first) {
    const lua_Integer last = luaL_opt(lua, luaL_checkinteger, first + 1, luaL_len(lua, 1));
    sandbox_charge_items(lua, (double)last - (double)luaL_optinteger(lua, first, 1));
    return call_original(lua);
}

static int charged_from_second(lua_State *lua) {
    return charge_span(lua, 2);
}

static int charged_concat(lua_State *lua) {
    return charge_span(lua, 3);
}

// Charges for the items that an insertion or a removal at the second argument shifts.
static int charge_shift(lua_State *lua, bool has_position) {
    if (has_position)
        sandbox_charge_items(lua, (double)luaL_len(lua, 1) - (double)luaL_checkinteger(lua, 2));
    return call_original(lua);
}

static int charged_insert(lua_State *lua) {
    return charge_shift(lua, lua_gettop(lua) > 2);
}

static int charged_remove(lua_State *lua) {
    return charge_shift(lua, !lua_isnoneornil(lua, 2));
}

// A function of NULL keeps Lua's own.
static const luaL_Reg base_functions[] = {
    {"assert", NULL},
    {"error", NULL},
    {"getmetatable", NULL},
    {"ipairs", NULL},
    {"next", ordered_next},
    {"pairs", ordered_pairs},
    {"pcall", safe_pcall},
    {"select", NULL},
    {"setmetatable", safe_setmetatable},
    {"tonumber", NULL},
    {"tostring", safe_tostring},
    {"type", NULL},
    {0},
};

// Patterns are left out: one match can take for ever, and a policy has no text to read.
static const luaL_Reg string_functions[] = {
    {"byte", NULL},          {"char", NULL},
    {"format", safe_format}, {"len", NULL},
    {"lower", NULL},         {"rep", charged_rep},
    {"reverse", NULL},       {"sub", NULL},
    {"upper", NULL},         {0},
};

static const luaL_Reg table_functions[] = {
    {"concat", charged_concat},      {"insert", charged_insert},
    {"move", charged_from_second},   {"pack", NULL},
    {"remove", charged_remove},      {"sort", ordered_sort},
    {"unpack", charged_from_second}, {0},
};

static void replace_function(lua_State *lua, const char *name, lua_CFunction function) {
    lua_getfield(lua, -1, name);
    lua_pushcclosure(lua, function, 1);
    lua_setfield(lua, -2, name);
}

// Pushes a table of the listed functions of one of Lua's libraries.
static void push_library(lua_State *lua, lua_CFunction open, const luaL_Reg *functions) {
    lua_pushcfunction(lua, open);
    lua_call(lua, 0, 1);
    lua_newtable(lua);
    for (; functions->name; functions++) {
        lua_getfield(lua, -2, functions->name);
        lua_setfield(lua, -2, functions->name);
        if (functions->func)
            replace_function(lua, functions->name, functions->func);
    }
    lua_remove(lua, -2);
}

// Strings find their methods through a metatable, which at first leads to the whole library.
static void push_strings(lua_State *lua) {
    push_library(lua, luaopen_string, string_functions);
    lua_pushliteral(lua, "");
    lua_getmetatable(lua, -1);
    lua_pushvalue(lua, -3);
    lua_setfield(lua, -2, "__index");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 2);
}

static void push_math(lua_State *lua, LibraryOptions options) {
    lua_pushcfunction(lua, luaopen_math);
    lua_call(lua, 0, 1);
    lua_getfield(lua, -1, "randomseed");
    lua_pushinteger(lua, options.seed);
    lua_pushinteger(lua, options.stream);
    lua_call(lua, 2, 0);
    replace_function(lua, "randomseed", safe_randomseed);
}

void library_open(lua_State *lua, LibraryOptions options) {
    push_library(lua, luaopen_base, base_functions);
    lua_pushcfunction(lua, options.prints ? print_line : print_nothing);
    lua_setfield(lua, -2, "print");
    push_strings(lua);
    lua_setfield(lua, -2, "string");
    push_library(lua, luaopen_table, table_functions);
    lua_setfield(lua, -2, "table");
    push_math(lua, options);
    lua_setfield(lua, -2, "math");
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -2, "_G");
    lua_rawseti(lua, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
}
