#include "sim/policies/script/sandbox.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// What Lua calls the script in its messages. It would cut a long path short.
#define CHUNK_NAME "script"

enum { INSTRUCTIONS_BETWEEN_CHECKS = 1000, STRING_HEADER_BYTES = 32 };

// For a new block, Lua passes the type of its object in place of the old size.
static void *allocate(void *user, void *block, size_t old_size, size_t size) {
    Sandbox *sandbox = user;
    const size_t others = sandbox->bytes - (block ? old_size : 0);
    if (!size) {
        sandbox->bytes = others;
        free(block);
        return NULL;
    }
    sandbox->refused_long_text =
        !block && old_size == LUA_TSTRING && size > SCRIPT_STRING_BYTES + STRING_HEADER_BYTES;
    if (sandbox->refused_long_text || size > SCRIPT_MEMORY_BYTES - others)
        return NULL;
    sandbox->bytes = others + size;
    return memory_checked(block ? realloc(block, size) : malloc(size));
}

void sandbox_raise(lua_State *lua, const Error *error) {
    lua_pushstring(lua, error->message);
    lua_error(lua);
    abort(); // lua_error does not return
}

void sandbox_fail(lua_State *lua, const char *format, ...) {
    Text text = {0};
    Error error;
    TEXT_ADD_ARGUMENTS(&text, format);
    error_set(&error, "%s", text_chars(&text));
    text_free(&text);
    sandbox_raise(lua, &error);
}

// One instruction may compare two long strings, copy many arguments or set off a full collection,
// so the count alone does not bound the time. Ordinary calls end before the clock is first read.
void sandbox_check_time(lua_State *lua) {
    Sandbox *sandbox = sandbox_of(lua);
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    const double cpu_s = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
    if (sandbox->first_cpu_s == 0)
        sandbox->first_cpu_s = cpu_s;
    if (cpu_s - sandbox->first_cpu_s <= SCRIPT_CPU_S)
        return;
    sandbox->is_exhausted = true;
    sandbox_fail(lua, "more than %d s of processor time in one call; do less in it", SCRIPT_CPU_S);
}

void sandbox_charge(lua_State *lua, double instructions) {
    Sandbox *sandbox = sandbox_of(lua);
    const int64_t before = sandbox->instructions, checks = before / INSTRUCTIONS_BETWEEN_CHECKS;
    if (instructions > (double)(SCRIPT_INSTRUCTIONS - before)) {
        sandbox->is_exhausted = true;
        sandbox_fail(lua, "more than %s instructions in one call; look for a loop that never ends",
                     number_count(SCRIPT_INSTRUCTIONS).chars);
    }
    sandbox->instructions += (int64_t)GREATER(instructions, 0);
    if (checks && sandbox->instructions / INSTRUCTIONS_BETWEEN_CHECKS > checks)
        sandbox_check_time(lua);
}

// Through a chain of metatables, reaching one item can take thousands of look-ups.
void sandbox_charge_items(lua_State *lua, double items) {
    const double through_metatable = 50;
    double each = 1;
    for (int i = lua_gettop(lua); i > 0; i--) {
        if (lua_istable(lua, i) && lua_getmetatable(lua, i)) {
            each = through_metatable;
            lua_pop(lua, 1);
        }
    }
    sandbox_charge(lua, each * items);
}

static void count_instructions(lua_State *lua, lua_Debug *unused) {
    (void)unused;
    sandbox_charge(lua, INSTRUCTIONS_BETWEEN_CHECKS);
}

void sandbox_open(Sandbox *sandbox, void *owner) {
    *sandbox = (Sandbox){.owner = owner};
    sandbox->main = memory_checked(lua_newstate(allocate, sandbox));
    *(Sandbox **)lua_getextraspace(sandbox->main) = sandbox;
    sandbox->thread = lua_newthread(sandbox->main);
    lua_sethook(sandbox->thread, count_instructions, LUA_MASKCOUNT, INSTRUCTIONS_BETWEEN_CHECKS);
}

void sandbox_close(Sandbox *sandbox) {
    lua_close(sandbox->main);
}

void sandbox_load(lua_State *lua, const char *source) {
    if (luaL_loadbufferx(lua, source, strlen(source), "=" CHUNK_NAME, "t") != LUA_OK)
        lua_error(lua);
}

const char *sandbox_type_name(lua_State *lua, int index) {
    return lua_isuserdata(lua, index) && luaL_getmetafield(lua, index, "__name") == LUA_TSTRING
               ? lua_tostring(lua, -1)
               : luaL_typename(lua, index);
}

int sandbox_line(const Sandbox *sandbox) {
    lua_Debug frame;
    for (int level = 0; lua_getstack(sandbox->thread, level, &frame); level++)
        if (lua_getinfo(sandbox->thread, "l", &frame) && frame.currentline > 0)
            return frame.currentline;
    return sandbox->blamed_line;
}

// Takes "script:12: " off the front of a message.
static const char *take_line(const char *message, int *line) {
    if (!text_starts_with(message, CHUNK_NAME ":"))
        return message;
    char *end = NULL;
    const long number = strtol(message + sizeof CHUNK_NAME, &end, 10);
    if (number <= 0 || number > SCRIPT_SOURCE_BYTES || !text_starts_with(end, ": "))
        return message;
    *line = (int)number;
    return end + 2;
}

static void explain(const Sandbox *sandbox, int status, int *line, Error *error) {
    lua_State *lua = sandbox->thread;
    *line = sandbox_line(sandbox);
    if (status == LUA_ERRMEM && sandbox->refused_long_text)
        error_set(error, "a string of more than %d KiB; keep it shorter",
                  SCRIPT_STRING_BYTES >> 10);
    else if (status == LUA_ERRMEM)
        error_set(error, "more than %d MiB of memory; look for a table that only grows",
                  SCRIPT_MEMORY_BYTES >> 20);
    else if (lua_type(lua, -1) == LUA_TSTRING)
        error_set(error, "%.1000s", take_line(lua_tostring(lua, -1), line));
    else
        error_set(error, "error() was given a %s; give it a message", luaL_typename(lua, -1));
}

bool sandbox_call(Sandbox *sandbox, lua_CFunction function, int *line, Error *error) {
    int results = 0;
    sandbox->instructions = 0;
    sandbox->first_cpu_s = 0;
    sandbox->last_nil.line = 0;
    lua_pushcfunction(sandbox->thread, function);
    const int status = lua_resume(sandbox->thread, NULL, 0, &results);
    if (status != LUA_OK)
        explain(sandbox, status, line, error);
    return status == LUA_OK;
}
