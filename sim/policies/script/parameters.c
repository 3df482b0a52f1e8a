#include "sim/policies/script/parameters.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "sim/policies/script/mistakes.h"
#include "sim/policies/script/ordering.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { GLOBALS = 1, NAME, TABLE }; // the arguments of assign_global

static void check_name(lua_State *lua, const ScriptConfig *declared, int key) {
    const char *name = lua_type(lua, key) == LUA_TSTRING ? lua_tostring(lua, key) : "";
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (!length || length != lua_rawlen(lua, key) || length + sizeof SCRIPT_PREFIX > NAME_SIZE)
        sandbox_fail(lua,
                     "'%.80s' cannot name a setting; give each parameter a name of up to %zu small "
                     "letters, digits and '_'",
                     name, NAME_SIZE - sizeof SCRIPT_PREFIX);
    if (declared->parameter_count == SCRIPT_PARAMETERS)
        sandbox_fail(lua, "more than %d parameters; make some of them locals", SCRIPT_PARAMETERS);
}

// From the key and the value on top of the stack.
static void declare(lua_State *lua, ScriptConfig *declared) {
    check_name(lua, declared, -2);
    const char *name = lua_tostring(lua, -2);
    const int type = lua_type(lua, -1);
    Parameter *parameter = APPEND(declared->parameters, declared->parameter_count);
    snprintf(parameter->name, sizeof parameter->name, "%s", name);
    if (type == LUA_TNUMBER && !isnan(lua_tonumber(lua, -1))) {
        parameter->number = lua_tonumber(lua, -1);
    } else if (parameter_unit(name) != UNIT_NONE) {
        sandbox_fail(lua, "the parameter %s ends in a unit; give it a number", name);
    } else if (type == LUA_TBOOLEAN) {
        parameter->type = PARAMETER_BOOLEAN;
        parameter->is_true = lua_toboolean(lua, -1);
    } else if (type == LUA_TSTRING && lua_rawlen(lua, -1) < sizeof parameter->text) {
        parameter->type = PARAMETER_TEXT;
        snprintf(parameter->text, sizeof parameter->text, "%s", lua_tostring(lua, -1));
    } else {
        sandbox_fail(lua, "the parameter %s must be a number, true, false or a short string", name);
    }
}

static void declare_all(lua_State *lua, ScriptConfig *declared) {
    lua_pushcfunction(lua, ordered_pairs);
    lua_pushvalue(lua, TABLE);
    lua_call(lua, 1, 1);
    for (const int iterator = lua_gettop(lua);; lua_pop(lua, 2)) {
        lua_pushvalue(lua, iterator);
        lua_call(lua, 0, 2);
        if (lua_isnil(lua, -2))
            return;
        declare(lua, declared);
    }
}

// A number stays an integer if the script wrote one and the value is whole.
static void give(lua_State *lua, const Parameter *parameter) {
    const double number = parameter->number;
    lua_getfield(lua, TABLE, parameter->name);
    if (parameter->type == PARAMETER_TEXT)
        lua_pushstring(lua, parameter->text);
    else if (parameter->type == PARAMETER_BOOLEAN)
        lua_pushboolean(lua, parameter->is_true);
    else if (lua_isinteger(lua, -1) && number == floor(number) && fabs(number) < 0x1p63)
        lua_pushinteger(lua, (lua_Integer)number);
    else
        lua_pushnumber(lua, number);
    lua_setfield(lua, TABLE, parameter->name);
    lua_pop(lua, 1);
}

static int refuse_unknown(lua_State *lua) {
    const ScriptConfig *script = lua_touserdata(lua, lua_upvalueindex(1));
    Suggestion suggestion = {.typed = lua_isstring(lua, 2) ? lua_tostring(lua, 2) : "?"};
    Error error;
    for (size_t i = 0; i < script->parameter_count; i++)
        suggestion_offer(&suggestion, script->parameters[i].name);
    suggestion_explain(&suggestion, "parameter", "List it in `parameters = { ... }`", &error);
    sandbox_raise(lua, &error);
}

// Sets a metatable, which the script can neither see nor change, on the table at `index`.
static void guard(lua_State *lua, int index, const luaL_Reg *methods, const void *first,
                  void *second) {
    lua_newtable(lua);
    lua_pushlightuserdata(lua, (void *)first);
    lua_pushlightuserdata(lua, second);
    luaL_setfuncs(lua, methods, 2);
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, index);
}

static void take_parameters(lua_State *lua, const ScriptConfig *given, ScriptConfig *declared) {
    static const luaL_Reg methods[] = {
        {"__index", refuse_unknown}, {"__newindex", refuse_unknown}, {0}};
    if (!lua_istable(lua, TABLE))
        sandbox_fail(lua, "parameters must be a table, such as { quiet_w = 300 }");
    if (declared)
        declare_all(lua, declared);
    for (size_t i = 0; i < given->parameter_count; i++)
        give(lua, &given->parameters[i]);
    guard(lua, TABLE, methods, given, NULL);
}

// `parameters` is kept behind the globals' __index, so that a second assignment comes here too.
static int assign_global(lua_State *lua) {
    mistakes_set_global(lua, NAME);
    if (lua_type(lua, NAME) != LUA_TSTRING || !text_equal(lua_tostring(lua, NAME), "parameters")) {
        lua_rawset(lua, GLOBALS);
        return 0;
    }
    luaL_getmetafield(lua, GLOBALS, "__index");
    const int hidden = lua_gettop(lua);
    lua_pushvalue(lua, NAME);
    if (lua_rawget(lua, hidden) != LUA_TNIL)
        sandbox_fail(lua, "parameters is set twice; join the two");
    take_parameters(lua, lua_touserdata(lua, lua_upvalueindex(1)),
                    lua_touserdata(lua, lua_upvalueindex(2)));
    lua_pushvalue(lua, TABLE);
    lua_setfield(lua, hidden, "parameters");
    return 0;
}

void parameters_await(lua_State *lua, const ScriptConfig *given, ScriptConfig *declared) {
    static const luaL_Reg methods[] = {{"__newindex", assign_global}, {0}};
    static const luaL_Reg last_resort[] = {{"__index", mistakes_read_global}, {0}};
    lua_pushglobaltable(lua);
    guard(lua, lua_gettop(lua), methods, given, declared);
    lua_getmetatable(lua, -1);
    lua_newtable(lua);
    guard(lua, lua_gettop(lua), last_resort, NULL, NULL);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 2);
}
