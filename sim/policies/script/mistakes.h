// Explains the mistakes that Lua passes over or reports in its own terms. Most are a nil: a
// misspelt name, or a field that this run does not have.
#pragma once

#include "sim/policies/script/sandbox.h"

// Call these inside a sandbox's call. The first is the __index of last resort for the globals.
int mistakes_read_global(lua_State *lua);
void mistakes_set_global(lua_State *lua, int name_index);
// Where a global last went from nil to a value, or 0.
int mistakes_first_line(lua_State *lua, const char *name);
void mistakes_read_nil_field(lua_State *lua, const char *name, const char *meaning);

// Adds the likely cause to the message of an error at `line`.
void mistakes_explain(const Sandbox *sandbox, const ScriptConfig *config, int line, Error *error);
// Tells of a global that was read and never set.
void mistakes_add_notes(const Sandbox *sandbox, const ScriptConfig *config, const char *path,
                        Notes *notes);
