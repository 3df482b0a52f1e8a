#include "sim/policies/script/objects.h"

#include "base/suggest.h"
#include "sim/policies/script/mistakes.h"
#include "sim/policies/script/ordering.h"

#include <math.h>

static void push_object(lua_State *lua, Sight sight) {
    *(Sight *)lua_newuserdatauv(lua, sizeof sight, 0) = sight;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, sight.scene->metatables[sight.kind]);
    lua_setmetatable(lua, -2);
}

void objects_push_replica(lua_State *lua, Scene *scene, int32_t index) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, scene->replicas);
    if (lua_rawgeti(lua, -1, index + 1) == LUA_TNIL) {
        lua_pop(lua, 1);
        push_object(lua, (Sight){.scene = scene, .kind = SIGHT_REPLICA, .index = index});
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, index + 1);
    }
    lua_replace(lua, -2);
}

void objects_push_pool(lua_State *lua, const Scene *scene) {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, scene->pool_object);
}

void objects_push_request(lua_State *lua, Scene *scene, const Arrival *arrival) {
    Sight sight = {.scene = scene, .kind = SIGHT_REQUEST, .arrival = *arrival};
    sight.arrival.prefix = NULL;
    push_object(lua, sight);
}

static void push_field(lua_State *lua, const Sight *sight, const SightField *field) {
    const double value = field->read(sight);
    if (isnan(value))
        lua_pushnil(lua);
    else if (field->type == SEEN_INTEGER)
        lua_pushinteger(lua, (lua_Integer)value);
    else if (field->type == SEEN_BOOLEAN)
        lua_pushboolean(lua, value != 0);
    else
        lua_pushnumber(lua, value);
}

static void fail_unknown(lua_State *lua, SightKind kind) {
    Suggestion suggestion = {.typed = lua_isstring(lua, 2) ? lua_tostring(lua, 2)
                                                           : luaL_typename(lua, 2)};
    Text advice = {0};
    Error error;

    sights_describe(kind, &advice);
    for (const SightField *field = sight_fields; field->name; field++)
        if (sight_has(kind, field))
            suggestion_offer(&suggestion, field->name);
    suggestion_explain(&suggestion, "field", advice.chars, &error);
    text_free(&advice);
    sandbox_raise(lua, &error);
}

// Its upvalue maps the names of the object's fields to their declarations.
static int read_field(lua_State *lua) {
    const Sight *sight = lua_touserdata(lua, 1);
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL) {
        const SightField *field = lua_touserdata(lua, -1);
        push_field(lua, sight, field);
        if (lua_isnil(lua, -1))
            mistakes_read_nil_field(lua, field->name, field->help);
        return 1;
    }
    if (sight->kind != SIGHT_POOL || lua_type(lua, 2) != LUA_TNUMBER)
        fail_unknown(lua, sight->kind);
    const lua_Integer place = lua_tointeger(lua, 2);
    if (place >= 1 && place <= pool_routable(sight->scene->pool))
        objects_push_replica(lua, sight->scene, (int32_t)place - 1);
    else
        mistakes_read_nil_field(lua, "pool[...]", "The replicas are pool[1] to pool[#pool]");
    return 1;
}

static int refuse_writing(lua_State *lua) {
    const Sight *sight = lua_touserdata(lua, 1);
    sandbox_fail(lua,
                 "a %s is read-only; return what you want changed, and keep state in a table "
                 "of your own",
                 sight_names[sight->kind]);
}

static int count_replicas(lua_State *lua) {
    const Sight *sight = lua_touserdata(lua, 1);
    lua_pushinteger(lua, pool_routable(sight->scene->pool));
    return 1;
}

// To `pairs`, the pool is the list of its replicas, and the others are their fields.
static int list_contents(lua_State *lua) {
    const Sight *sight = lua_touserdata(lua, 1);
    lua_newtable(lua);
    for (int32_t i = 0; sight->kind == SIGHT_POOL && i < pool_routable(sight->scene->pool); i++) {
        objects_push_replica(lua, sight->scene, i);
        lua_rawseti(lua, -2, i + 1);
    }
    for (const SightField *field = sight_fields; sight->kind != SIGHT_POOL && field->name;
         field++) {
        if (!sight_has(sight->kind, field))
            continue;
        push_field(lua, sight, field);
        lua_setfield(lua, -2, field->name);
    }
    return 1;
}

static void push_metatable(lua_State *lua, SightKind kind) {
    const luaL_Reg methods[] = {{"__newindex", refuse_writing},
                                {CONTENTS_METAMETHOD, list_contents},
                                {"__metatable", NULL}, // false, which hides the rest
                                {kind == SIGHT_POOL ? "__len" : NULL, count_replicas},
                                {0}};
    lua_newtable(lua);
    luaL_setfuncs(lua, methods, 0);
    lua_pushstring(lua, sight_names[kind]);
    lua_setfield(lua, -2, "__name");
    lua_newtable(lua);
    for (const SightField *field = sight_fields; field->name; field++) {
        if (!sight_has(kind, field))
            continue;
        lua_pushlightuserdata(lua, (void *)field);
        lua_setfield(lua, -2, field->name);
    }
    lua_pushcclosure(lua, read_field, 1);
    lua_setfield(lua, -2, "__index");
}

void objects_open(lua_State *lua, Scene *scene) {
    for (SightKind kind = 0; kind < SIGHT_KIND_COUNT; kind++) {
        push_metatable(lua, kind);
        scene->metatables[kind] = luaL_ref(lua, LUA_REGISTRYINDEX);
    }
    lua_newtable(lua);
    scene->replicas = luaL_ref(lua, LUA_REGISTRYINDEX);
    push_object(lua, (Sight){.scene = scene, .kind = SIGHT_POOL});
    scene->pool_object = luaL_ref(lua, LUA_REGISTRYINDEX);
}
