// A script's `parameters` table. Call these inside a sandbox's call.
#pragma once

#include "sim/config/script_config.h"

#include <lua5.4/lua.h>

// Watches for the script to assign `parameters`. At that moment the table takes the values of
// `given`, so that the script's next line already sees them. If `declared` is not NULL, the table's
// own entries are first added to it.
void parameters_await(lua_State *lua, const ScriptConfig *given, ScriptConfig *declared);
