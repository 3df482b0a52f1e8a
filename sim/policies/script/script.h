// A user's own policy, in Lua. It is asked after the pool's own policy, and what it returns takes
// the place of that part of the answer.
//
//     script.c       reads a script, and runs its hooks
//     hooks.c        their names, and the checks on what they return
//     sights.c       the fields that they may read; objects.c makes Lua objects of them
//     parameters.c   the table whose entries are settings
//     mistakes.c     the likely cause of an error, and names that are never set
//     library.c      the functions that a script may call; ordering.c has pairs, next and sort
//     sandbox.c      the limits on work and memory
#pragma once

#include "sim/view.h"

// Runs the file once, to learn its hooks and parameters. Free `config` even on failure.
bool script_read(const char *path, ScriptConfig *config, Error *error);
// Runs it again once the parameters have their values, which may decide what hooks it defines.
bool script_find_hooks(const char *path, ScriptConfig *config, Error *error);

// Whether a run's error message is a script's failure. A study lets a point that cannot run pass,
// but not a fault in the user's code. Only the message is kept of a point that was stored.
bool script_caused(const char *message);

// One pool's script while a simulation runs.
typedef struct Script Script;

// Its first failure, here or in a hook, sets `has_failed` and `error`. It then answers nothing.
Script *script_start(const Pool *pool, int64_t seed, int32_t pool_index, bool *has_failed,
                     Error *error);
void script_free(Script *script);

void script_batch(Script *script, int32_t replica, Ticks now, BatchWish *wish);
void script_govern(Script *script, int32_t replica, Ticks now, PowerWish *wish);
void script_route(Script *script, const Arrival *arrival, Ticks now, int32_t *replica);
void script_scale(Script *script, Ticks now, int64_t *replicas);
// Tells of answers that could not be followed, and of parts of the script that had no effect.
void script_add_notes(const Script *script, Notes *notes);
