#include "sim/policies/script/script.h"

#include "base/input.h"
#include "base/memory.h"
#include "sim/policies/script/hooks.h"
#include "sim/policies/script/library.h"
#include "sim/policies/script/mistakes.h"
#include "sim/policies/script/objects.h"
#include "sim/policies/script/parameters.h"
#include "sim/policies/script/sandbox.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A shorter wait would let a script keep the run from ever ending.
#define SHORTEST_REVISIT_S 1e-3

struct Script {
    Sandbox sandbox;
    Scene scene;
    const char *path;
    const ScriptConfig *config;
    ScriptConfig *declared; // the same, while it is first being read; otherwise NULL
    LibraryOptions library;
    int functions[HOOK_COUNT], lines[HOOK_COUNT]; // the first are references in Lua's registry
    int replaced_lines[HOOK_COUNT];               // of an earlier definition that is lost, or 0
    bool *has_failed;
    Error *error;
    bool has_passed_limit[MOST_ANSWERS]; // by BatchAnswer
    bool was_asked[HOOK_COUNT], has_answered[HOOK_COUNT];

    // Of the call under way.
    Hook hook;
    int32_t replica;
    const Arrival *arrival;
    double answers[MOST_ANSWERS];
};

// A script that keeps the first definition, as in `local plain = govern`, means to wrap it.
static int replaced_line(lua_State *lua, const Script *script, Hook hook) {
    const char *name = hook_specs[hook].name;
    const int first = mistakes_first_line(lua, name);
    const bool is_kept = strstr(script->config->source, lua_pushfstring(lua, "= %s", name));
    lua_pop(lua, 1);
    return first < script->lines[hook] && !is_kept ? first : 0;
}

static int load(lua_State *lua) {
    Script *script = sandbox_of(lua)->owner;
    script->sandbox.blamed_line = 1;
    library_open(lua, script->library);
    objects_open(lua, &script->scene);
    parameters_await(lua, script->config, script->declared);
    sandbox_load(lua, script->config->source);
    lua_call(lua, 0, 0);
    hooks_check_names(lua, script->config->source);
    for (Hook hook = 0; hook < HOOK_COUNT; hook++) {
        hooks_push(lua, hook);
        script->lines[hook] = lua_isnil(lua, -1) ? 0 : GREATER(hooks_line(lua), 1);
        script->functions[hook] = luaL_ref(lua, LUA_REGISTRYINDEX);
        script->replaced_lines[hook] = replaced_line(lua, script, hook);
    }
    return 0;
}

static int call_hook(lua_State *lua) {
    Script *script = sandbox_of(lua)->owner;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, script->functions[script->hook]);
    if (script->hook == HOOK_ROUTE)
        objects_push_request(lua, &script->scene, script->arrival);
    if (script->hook == HOOK_ROUTE || script->hook == HOOK_SCALE)
        objects_push_pool(lua, &script->scene);
    else
        objects_push_replica(lua, &script->scene, script->replica);
    lua_call(lua, script->hook == HOOK_ROUTE ? 2 : 1, 1);
    hooks_read_answer(lua, script->hook, script->scene.pool, script->answers);
    return 0;
}

#define SIMULATED_TIME " s of simulated time, "

bool script_caused(const char *message) {
    return message && strstr(message, SIMULATED_TIME);
}

static bool fail(const Script *script, int line, const char *doing, const char *name) {
    Error *error = script->error;
    mistakes_explain(&script->sandbox, script->config, line, error);
    return FAIL_AT(error, "%s:%d: at %s" SIMULATED_TIME "%s%s", script->path, line,
                   number_exact(round(ticks_to_s(script->scene.now) * 1e6) / 1e6).chars, doing,
                   name);
}

static bool open_script(Script *script) {
    int line = 0;
    sandbox_open(&script->sandbox, script);
    return sandbox_call(&script->sandbox, load, &line, script->error) ||
           fail(script, line, "as it loads", "");
}

static bool try_out(Script *script, ScriptConfig *config) {
    const bool ok = open_script(script);
    sandbox_close(&script->sandbox);
    for (Hook hook = 0; hook < HOOK_COUNT; hook++)
        config->has[hook] = script->lines[hook];
    return ok;
}

bool script_read(const char *path, ScriptConfig *config, Error *error) {
    Text source = {0};
    const bool is_read = input_read_all(path, SCRIPT_SOURCE_BYTES, &source, error);
    config->source = text_take(&source);
    if (!is_read)
        return false;
    if (text_starts_with(config->source, "#!")) // as the `lua` program allows
        config->source[0] = config->source[1] = '-';
    config->is_random = strstr(config->source, "random");
    return try_out(&(Script){.path = path, .config = config, .declared = config, .error = error},
                   config);
}

bool script_find_hooks(const char *path, ScriptConfig *config, Error *error) {
    return try_out(&(Script){.path = path, .config = config, .error = error}, config);
}

Script *script_start(const Pool *pool, int64_t seed, int32_t pool_index, bool *has_failed,
                     Error *error) {
    const PoolConfig *config = pool_config(pool);
    Script *script = NEW(Script, 1);
    *script = (Script){.scene.pool = pool,
                       .path = config->policy_script,
                       .config = &config->script,
                       .library = {seed, pool_index, !config->script.is_quiet},
                       .has_failed = has_failed,
                       .error = error};
    *has_failed |= !open_script(script);
    return script;
}

void script_free(Script *script) {
    if (script)
        sandbox_close(&script->sandbox);
    free(script);
}

// Gives whether the hook has filled in the answers.
static bool ask(Script *script, Hook hook, Ticks now) {
    if (!script->config->has[hook] || !script->lines[hook] || *script->has_failed)
        return false;
    int line = 0;
    script->hook = hook;
    script->scene.now = now;
    script->scene.loaded = NULL;
    script->sandbox.blamed_line = script->lines[hook];
    *script->has_failed = !sandbox_call(&script->sandbox, call_hook, &line, script->error) &&
                          !fail(script, line, "in ", hook_specs[hook].name);
    script->was_asked[hook] = true;
    for (int key = 0; key < MOST_ANSWERS; key++)
        script->has_answered[hook] |= !isnan(script->answers[key]);
    return !*script->has_failed;
}

void script_batch(Script *script, int32_t replica, Ticks now, BatchWish *wish) {
    script->replica = replica;
    if (!ask(script, HOOK_BATCH, now))
        return;
    const double *answers = script->answers;
    const PoolConfig *config = pool_config(script->scene.pool);
    if (!isnan(answers[ANSWER_SEQS]))
        wish->max_num_seqs = (int64_t)answers[ANSWER_SEQS];
    if (!isnan(answers[ANSWER_TOKENS]))
        wish->max_num_batched_tokens = (int64_t)answers[ANSWER_TOKENS];
    if (!isnan(answers[ANSWER_HOLD]))
        wish->hold_s = answers[ANSWER_HOLD];
    script->has_passed_limit[ANSWER_SEQS] |= answers[ANSWER_SEQS] * (double)pool_ranks(config) >
                                             (double)pool_max_num_seqs(script->scene.pool);
    script->has_passed_limit[ANSWER_TOKENS] |=
        answers[ANSWER_TOKENS] > (double)config->max_num_batched_tokens;
}

void script_govern(Script *script, int32_t replica, Ticks now, PowerWish *wish) {
    script->replica = replica;
    if (!ask(script, HOOK_GOVERN, now))
        return;
    const double *answers = script->answers;
    if (!isnan(answers[ANSWER_CAP]))
        wish->cap_w = answers[ANSWER_CAP];
    if (!isnan(answers[ANSWER_CLOCK]))
        wish->clock = gpu_nearest_clock(&pool_config(script->scene.pool)->deployment.gpu,
                                        answers[ANSWER_CLOCK]);
    if (!(answers[ANSWER_REVISIT] <= LONGEST_RUN_S))
        return;
    const Ticks revisit = now + ticks_from_s(GREATER(answers[ANSWER_REVISIT], SHORTEST_REVISIT_S));
    wish->revisit_at = wish->revisit_at > now ? LESSER(wish->revisit_at, revisit) : revisit;
}

void script_route(Script *script, const Arrival *arrival, Ticks now, int32_t *replica) {
    script->arrival = arrival;
    if (ask(script, HOOK_ROUTE, now) && !isnan(script->answers[0]))
        *replica = (int32_t)script->answers[0] - 1;
}

void script_scale(Script *script, Ticks now, int64_t *replicas) {
    if (ask(script, HOOK_SCALE, now) && !isnan(script->answers[0]))
        *replicas = (int64_t)script->answers[0];
}

static void note_idle_parts(const Script *script, Notes *notes) {
    const ScriptConfig *config = script->config;
    for (Hook hook = 0; hook < HOOK_COUNT; hook++)
        if (script->lines[hook] && !script->has_answered[hook])
            notes_add(notes, "%s:%d: %s changed nothing, because %s.", script->path,
                      script->lines[hook], hook_specs[hook].name,
                      script->was_asked[hook] ? "it never returned a value"
                                              : "the run ended before it was asked");
    for (Hook hook = 0; hook < HOOK_COUNT; hook++)
        if (script->replaced_lines[hook])
            notes_add(notes, "%s:%d: %s is defined again here, so the one at line %d never runs.",
                      script->path, script->lines[hook], hook_specs[hook].name,
                      script->replaced_lines[hook]);
    // A script that computes its parameters' names need not spell them twice.
    if (strstr(config->source, "parameters[") || strstr(config->source, "(parameters)"))
        return;
    for (size_t i = 0; i < config->parameter_count; i++) {
        const char *name = config->parameters[i].name;
        int line = 0;
        if (hooks_count_uses(config->source, name, &line) == 1)
            notes_add(notes,
                      "%s:%d: " SCRIPT_PREFIX
                      "%s has no effect, because nothing reads parameters.%s.",
                      script->path, line, name, name);
    }
}

void script_add_notes(const Script *script, Notes *notes) {
    mistakes_add_notes(&script->sandbox, script->config, script->path, notes);
    note_idle_parts(script, notes);
    const bool is_static = pool_config(script->scene.pool)->batching == BATCHING_STATIC;
    for (int key = 0; key < MOST_ANSWERS; key++) {
        const char *name = hook_specs[HOOK_BATCH].keys[key].name;
        if (script->has_passed_limit[key] && key == ANSWER_TOKENS && is_static)
            notes_add(notes, "The script's %s has no effect on static batches.", name);
        else if (script->has_passed_limit[key])
            notes_add(notes,
                      "The script asked for a %s above the pool's own, which held; raise "
                      "that setting to give it room.",
                      name);
    }
}
