#include "sim/policies/script/mistakes.h"

#include "base/memory.h"
#include "sim/policies/script/sights.h"

#include <stdio.h>
#include <string.h>

#define EVER_SET "globals that have been set" // in Lua's registry; holds mistakes_first_line

// Of Lua's own names, those that a script is most likely to miss.
static const char *const left_out[] = {"io",        "os",    "require", "load",  "dofile",
                                       "package",   "debug", "find",    "match", "gmatch",
                                       "coroutine", "gsub",  "loadfile"};

// The habits of other languages, by what Lua says of them.
static const struct {
    const char *symptom, *cure;
} habits[] = {
    {"near '!'", "write ~= for !=, and `not` for !"},
    {"symbol near '&'", "write `and` for &&"},
    {"symbol near '|'", "write `or` for ||"},
    {"syntax error near '+'", "write n = n + 1 for n += 1"},
    {"syntax error near '-'", "write n = n - 1 for n -= 1"},
    {"symbol near '#'", "a comment starts with --"},
    {"symbol near '//'", "a comment starts with --"},
    {"'}' expected near '='", "a key takes no quotes, as in { cap_w = 300 }"},
    {"call a pool value", "write `for index, replica in ipairs(pool)`"},
    {"length of a request", "the hook is route(request, pool)"},
};

void mistakes_read_nil_field(lua_State *lua, const char *name, const char *meaning) {
    Sandbox *sandbox = sandbox_of(lua);
    sandbox->last_nil = (NilRead){.line = sandbox_line(sandbox), .meaning = meaning};
    snprintf(sandbox->last_nil.name, sizeof sandbox->last_nil.name, "%s", name);
}

static bool is_left_out(const char *name) {
    for (size_t i = 0; i < COUNT_OF(left_out); i++)
        if (text_equal(name, left_out[i]))
            return true;
    return false;
}

int mistakes_read_global(lua_State *lua) {
    Sandbox *sandbox = sandbox_of(lua);
    if (lua_type(lua, 2) != LUA_TSTRING)
        return 0;
    const char *name = lua_tostring(lua, 2);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, EVER_SET);
    if (lua_getfield(lua, -1, name) != LUA_TNIL || is_left_out(name))
        return 0;
    mistakes_read_nil_field(lua, name, NULL);
    if (!sandbox->never_set.line)
        sandbox->never_set = sandbox->last_nil;
    return 0;
}

// So `calls = (calls or 0) + 1` and `deadline = nil` are no mistakes.
void mistakes_set_global(lua_State *lua, int name_index) {
    NilRead *never_set = &sandbox_of(lua)->never_set;
    if (lua_type(lua, name_index) != LUA_TSTRING)
        return;
    const char *name = lua_tostring(lua, name_index);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, EVER_SET);
    lua_pushinteger(lua, sandbox_line(sandbox_of(lua)));
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
    if (!strncmp(name, never_set->name, sizeof never_set->name - 1))
        never_set->line = 0;
}

int mistakes_first_line(lua_State *lua, const char *name) {
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, EVER_SET);
    lua_getfield(lua, -1, name);
    const int line = (int)lua_tointeger(lua, -1);
    lua_pop(lua, 2);
    return line;
}

// The table that has a member of this name, if any has.
static const char *owner_of(const char *name, const ScriptConfig *config) {
    if (script_parameter(config, name))
        return "parameters";
    for (const SightField *field = sight_fields; field->name; field++)
        for (SightKind kind = 0; kind < SIGHT_KIND_COUNT; kind++)
            if (text_equal(name, field->name) && sight_has(kind, field))
                return sight_names[kind];
    return NULL;
}

static void describe(const NilRead *read, const ScriptConfig *config, Error *words) {
    const char *owner = owner_of(read->name, config);
    if (read->meaning)
        error_set(words, "`%s` is nil (%s)", read->name, read->meaning);
    else if (owner)
        error_set(words, "`%s` has not been set, so it is nil; write %s.%s", read->name, owner,
                  read->name);
    else
        error_set(words, "`%s` has not been set, so it is nil; check its spelling", read->name);
}

static const char *cure_for(const char *message) {
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (strstr(message, habits[i].symptom))
            return habits[i].cure;
    // Lua ends such a message with the name, as in "a nil value (global 'io')".
    const char *value = strstr(message, "a nil value (");
    char name[NAME_SIZE] = "";
    if (value && strchr(value, '\''))
        snprintf(name, sizeof name, "%.*s", (int)strcspn(strchr(value, '\'') + 1, "'"),
                 strchr(value, '\'') + 1);
    return is_left_out(name)
               ? "scripts have no io, os, require, load, coroutines or string patterns"
               : NULL;
}

void mistakes_explain(const Sandbox *sandbox, const ScriptConfig *config, int line, Error *error) {
    const char *cure = cure_for(error->message);
    Error words;
    if (cure) {
        error_set(error, "%s; %s", error->message, cure);
    } else if (line && sandbox->last_nil.line == line && strstr(error->message, " nil")) {
        describe(&sandbox->last_nil, config, &words);
        error_set(error, "%s. %s", error->message, words.message);
    }
}

void mistakes_add_notes(const Sandbox *sandbox, const ScriptConfig *config, const char *path,
                        Notes *notes) {
    Error words;
    if (!sandbox->never_set.line)
        return;
    describe(&sandbox->never_set, config, &words);
    notes_add(notes, "%s:%d: %s.", path, sandbox->never_set.line, words.message);
}
