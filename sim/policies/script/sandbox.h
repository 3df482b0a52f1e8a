// A Lua state with limits on its work and its memory, which no script can catch or get around.
#pragma once

#include "base/text.h"
#include "sim/config/script_config.h"

#include <lua5.4/lauxlib.h>

// A place where the script read a name and got nil.
typedef struct {
    int line; // 0 for no such place
    char name[NAME_SIZE];
    const char *meaning; // of a field; NULL for a global
} NilRead;

typedef struct {
    lua_State *main;
    lua_State *thread; // runs the calls, so that an error leaves its frames to be read
    void *owner;
    size_t bytes;
    int64_t instructions;        // in this call
    double first_cpu_s;          // of this call; 0 until it has run long enough to be timed
    bool is_exhausted;           // a limit has been met, and pcall must not hide it
    bool refused_long_text;      // the last allocation to fail was a string's
    int blamed_line;             // for an error raised while none of the script's lines runs
    NilRead last_nil, never_set; // kept by mistakes.c
} Sandbox;

// The sandbox must not move afterwards. It has no library yet.
void sandbox_open(Sandbox *sandbox, void *owner);
void sandbox_close(Sandbox *sandbox);

static inline Sandbox *sandbox_of(lua_State *lua) {
    return *(Sandbox **)lua_getextraspace(lua);
}

// Runs `function` with fresh limits. On failure it sets the script's line, or 0, and the sandbox
// can only be closed. Anything that may allocate or raise belongs inside such a call.
bool sandbox_call(Sandbox *sandbox, lua_CFunction function, int *line, Error *error);
// The script's line that is running, or else `blamed_line`.
int sandbox_line(const Sandbox *sandbox);
// What a script calls a value's type: "replica", and not "userdata". It may push a value.
const char *sandbox_type_name(lua_State *lua, int index);
// Pushes the source as a function, or raises its syntax error. Bytecode is refused.
void sandbox_load(lua_State *lua, const char *source);
// Counts a library function's work as instructions, before it is done. Raises past the limit.
void sandbox_charge(lua_State *lua, double instructions);
// For long work that was charged in advance. Raises past the limit on processor time.
void sandbox_check_time(lua_State *lua);
// Charges for visiting items of the lists among the arguments.
void sandbox_charge_items(lua_State *lua, double items);
// Raises the error, at the script's line that is running.
_Noreturn void sandbox_raise(lua_State *lua, const Error *error);
PRINTF_LIKE(2) _Noreturn void sandbox_fail(lua_State *lua, const char *format, ...);
