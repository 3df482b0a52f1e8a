// Replicas, the pool and requests as read-only Lua objects. Call these inside a sandbox's call.
#pragma once

#include "sim/policies/script/sights.h"

// Once, before the others.
void objects_open(lua_State *lua, Scene *scene);
// A replica or the pool is always the same object, so a script may use it as a key.
void objects_push_replica(lua_State *lua, Scene *scene, int32_t index);
void objects_push_pool(lua_State *lua, const Scene *scene);
void objects_push_request(lua_State *lua, Scene *scene, const Arrival *arrival);
