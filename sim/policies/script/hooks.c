#include "sim/policies/script/hooks.h"

#include "base/suggest.h"
#include "sim/policies/script/sandbox.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>

const HookSpec hook_specs[] = {
    [HOOK_BATCH] =
        {"batch",
         "replica",
         "Asked at time zero, when a request arrives or leaves, and after each step that reads a "
         "prompt. The answer holds until the next call",
         {[ANSWER_SEQS] = {"max_num_seqs", "For each rank, up to the pool's own. Requests that "
                                           "already run stay"},
          [ANSWER_TOKENS] = {"max_num_batched_tokens",
                             "For each rank, up to the pool's own. Running requests always get "
                             "their token, and a prompt that cannot be split is never shut out"},
          [ANSWER_HOLD] = {"hold_s", "Admit nobody for this long, up to a day, and then go ahead "
                                     "without asking again. 0 or less is no hold"}}},
    [HOOK_GOVERN] =
        {"govern",
         "replica",
         "Asked whenever `batch` would be, and after `revisit_s`. A change acts after "
         "`governor_delay`",
         {[ANSWER_CAP] = {"cap_w",
                          "For each GPU, within the card's range. A lower `power_cap` or row "
                          "policy wins"},
          [ANSWER_CLOCK] = {"clock_mhz",
                            "A lock, within the card's range. A lower `clock` or row policy wins"},
          [ANSWER_REVISIT] = {"revisit_s", "Ask again after this long, if nothing happens sooner. "
                                           "Less than 1 ms counts as 1 ms"}}},
    [HOOK_ROUTE] = {.name = "route",
                    .arguments = "request, pool",
                    .help = "Asked for each request. Returns an index from 1 to `#pool`, where "
                            "`pool[1]` to `pool[#pool]` are the replicas that take requests"},
    [HOOK_SCALE] = {.name = "scale",
                    .arguments = "pool",
                    .help = "Asked at each `autoscaler_interval`. Returns the replicas to keep in "
                            "service, from 1 to `max_replicas`"},
};

void hooks_push(lua_State *lua, Hook hook) {
    const char *name = hook_specs[hook].name;
    lua_pushglobaltable(lua);
    lua_pushstring(lua, name);
    const int type = lua_rawget(lua, -2); // an absent hook is no misspelt name
    lua_remove(lua, -2);
    if (type != LUA_TNIL && type != LUA_TFUNCTION)
        sandbox_fail(lua, "%s is a hook's name, but holds a %s; make it a function, or rename it",
                     name, lua_typename(lua, type));
}

int hooks_line(lua_State *lua) {
    lua_Debug function;
    lua_pushvalue(lua, -1);
    lua_getinfo(lua, ">S", &function);
    return function.linedefined;
}

static bool is_in_name(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

int hooks_count_uses(const char *source, const char *name, int *last_line) {
    const size_t length = strlen(name);
    int uses = 0, line = 1;
    for (const char *at = source; *at;) {
        size_t word = 0;
        while (is_in_name(at[word]))
            word++;
        if (word == length && !memcmp(at, name, length)) {
            uses++;
            *last_line = line;
        }
        line += *at == '\n';
        at += word ? word : at[0] == '-' && at[1] == '-' ? strcspn(at, "\n") : 1;
    }
    return uses;
}

static void refuse_stray(lua_State *lua, const char *name) {
    Suggestion suggestion = {.typed = name};
    Error error;
    for (Hook hook = 0; hook < HOOK_COUNT; hook++)
        suggestion_offer(&suggestion, hook_specs[hook].name);
    suggestion_explain(&suggestion, "hook",
                       "Nothing calls it, and the hooks are batch, govern, route and scale",
                       &error);
    sandbox_raise(lua, &error);
}

static bool is_hook_name(const char *name) {
    for (Hook hook = 0; hook < HOOK_COUNT; hook++)
        if (text_equal(name, hook_specs[hook].name))
            return true;
    return false;
}

// A global function that is no hook, and that nothing else mentions, is a misspelt hook. Of
// several, the first by name is blamed, whatever order Lua keeps them in.
static void check_strays(lua_State *lua, const char *source) {
    const char *stray = NULL;
    const double reading_instructions = (double)strlen(source) / 16;
    lua_pushglobaltable(lua);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING || !lua_isfunction(lua, -1) ||
            lua_iscfunction(lua, -1))
            continue;
        const char *name = lua_tostring(lua, -2);
        int line = 0;
        sandbox_charge(lua, reading_instructions);
        if (is_hook_name(name) || hooks_count_uses(source, name, &line) != 1 ||
            (stray && strcmp(stray, name) < 0))
            continue;
        stray = name;
        sandbox_of(lua)->blamed_line = line;
    }
    if (stray)
        refuse_stray(lua, stray);
    lua_pop(lua, 1);
}

void hooks_check_names(lua_State *lua, const char *source) {
    bool has_any = false;
    check_strays(lua, source);
    for (Hook hook = 0; hook < HOOK_COUNT; hook++, lua_pop(lua, 3)) {
        const char *name = hook_specs[hook].name;
        const int uses = hooks_count_uses(source, name, &sandbox_of(lua)->blamed_line);
        const char *as_local = lua_pushfstring(lua, "local function %s(", name);
        const char *as_variable = lua_pushfstring(lua, "local %s = function", name);
        hooks_push(lua, hook);
        if (lua_isnil(lua, -1) && uses == 1 &&
            (strstr(source, as_local) || strstr(source, as_variable)))
            sandbox_fail(lua, "the hook %s is local, so nothing can call it; remove `local`", name);
        has_any |= !lua_isnil(lua, -1);
    }
    sandbox_of(lua)->blamed_line = 1;
    if (!has_any)
        sandbox_fail(lua, "there is no hook; define a function batch, govern, route or scale");
}

typedef struct {
    double least, most;
    bool is_whole;
} Allowed;

static Allowed allowed_for(Hook hook, int key, const Pool *pool) {
    const PoolConfig *config = pool_config(pool);
    const Gpu *gpu = &config->deployment.gpu;
    switch (hook) {
    case HOOK_BATCH:
        return key == ANSWER_HOLD ? (Allowed){-INFINITY, 86400, false} : (Allowed){1, 1e9, true};
    case HOOK_GOVERN:
        return key == ANSWER_CAP     ? (Allowed){gpu->min_cap_w, gpu->rated_w, false}
               : key == ANSWER_CLOCK ? (Allowed){gpu->min_clock_mhz, gpu->max_clock_mhz, false}
                                     : (Allowed){DBL_MIN, INFINITY, false};
    default:
        return (Allowed){1, hook == HOOK_ROUTE ? pool_routable(pool) : (double)config->max_replicas,
                         true};
    }
}

// Whether the value on top of the stack is allowed.
static bool read_number(lua_State *lua, Allowed allowed, double *number) {
    *number = lua_type(lua, -1) == LUA_TNUMBER ? lua_tonumber(lua, -1) : NAN;
    return *number >= allowed.least && *number <= allowed.most &&
           (!allowed.is_whole || *number == floor(*number));
}

static void refuse_number(lua_State *lua, Hook hook, int key, Allowed allowed) {
    const char *name = hook_specs[hook].keys[key].name;
    const double number = lua_tonumber(lua, -1);
    const char *shown =
        lua_type(lua, -1) != LUA_TNUMBER
            ? lua_pushfstring(lua, "a %s", sandbox_type_name(lua, -1))
            : lua_pushstring(lua, isnan(number) ? "NaN" : number_exact(number).chars);
    Error range;
    if (isinf(allowed.most))
        error_set(&range, "above 0");
    else if (isinf(allowed.least))
        error_set(&range, "up to %g", allowed.most);
    else
        error_set(&range, "from %s to %s", number_exact(allowed.least).chars,
                  number_exact(allowed.most).chars);
    sandbox_fail(lua, "it returned %s%s%s; give a %snumber %s%s", name ? name : "",
                 name ? " = " : "", shown, allowed.is_whole ? "whole " : "", range.message,
                 hook == HOOK_SCALE && number > allowed.most ? ", or raise max_replicas" : "");
}

static int key_named(const HookSpec *spec, const char *name) {
    int key = 0;
    while (key < MOST_ANSWERS && strcmp(spec->keys[key].name, name) != 0)
        key++;
    return key;
}

static const char *key_name(lua_State *lua) {
    return lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "(no name)";
}

// Of several faults, it names the same one in every process.
static void refuse_table(lua_State *lua, int table, Hook hook, const Pool *pool) {
    const HookSpec *spec = &hook_specs[hook];
    Suggestion suggestion = {0};
    Error advice, error;
    double number = 0;
    for (int key = 0; key < MOST_ANSWERS; key++) {
        const Allowed allowed = allowed_for(hook, key, pool);
        lua_pushstring(lua, spec->keys[key].name);
        if (lua_rawget(lua, table) != LUA_TNIL && !read_number(lua, allowed, &number))
            refuse_number(lua, hook, key, allowed);
    }
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1))
        if (key_named(spec, key_name(lua)) == MOST_ANSWERS &&
            (!suggestion.typed || strcmp(key_name(lua), suggestion.typed) < 0))
            suggestion.typed = key_name(lua);
    for (int key = 0; key < MOST_ANSWERS; key++)
        suggestion_offer(&suggestion, spec->keys[key].name);
    error_set(&advice, "It may return %s, %s and %s", spec->keys[0].name, spec->keys[1].name,
              spec->keys[2].name);
    suggestion_explain(&suggestion, "field", advice.message, &error);
    sandbox_raise(lua, &error);
}

static void read_table(lua_State *lua, Hook hook, const Pool *pool, double *answers) {
    const HookSpec *spec = &hook_specs[hook];
    const int table = lua_gettop(lua);
    if (!lua_istable(lua, table))
        sandbox_fail(lua, "it returned a %s; return nothing, or a table such as { %s = ... }",
                     sandbox_type_name(lua, table), spec->keys->name);
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        const int key = key_named(spec, key_name(lua));
        if (key == MOST_ANSWERS || !read_number(lua, allowed_for(hook, key, pool), &answers[key]))
            refuse_table(lua, table, hook, pool);
    }
}

void hooks_read_answer(lua_State *lua, Hook hook, const Pool *pool, double answers[MOST_ANSWERS]) {
    for (int key = 0; key < MOST_ANSWERS; key++)
        answers[key] = NAN;
    if (!lua_toboolean(lua, -1)) // nil, or the false of `return is_idle and { ... }`
        return;
    if (hook_specs[hook].keys->name)
        read_table(lua, hook, pool, answers);
    else if (!read_number(lua, allowed_for(hook, 0, pool), answers))
        refuse_number(lua, hook, 0, allowed_for(hook, 0, pool));
}
