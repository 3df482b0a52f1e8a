// The functions that a script may define, and what each may return. Each is declared once, for the
// checks and for the reference.
#pragma once

#include "sim/view.h"

#include <lua5.4/lua.h>

enum { MOST_ANSWERS = 3 };
typedef enum { ANSWER_SEQS, ANSWER_TOKENS, ANSWER_HOLD } BatchAnswer;
typedef enum { ANSWER_CAP, ANSWER_CLOCK, ANSWER_REVISIT } GovernAnswer;

typedef struct {
    const char *name, *help;
} AnswerKey;

typedef struct {
    const char *name, *arguments, *help;
    AnswerKey keys[MOST_ANSWERS]; // of the table that it returns; none if it returns a number
} HookSpec;

extern const HookSpec hook_specs[HOOK_COUNT];

// Pushes the script's function for a hook, or nil. Raises if the name holds anything else.
void hooks_push(lua_State *lua, Hook hook);
// Raises if the script seems to have meant a hook that it has not defined.
void hooks_check_names(lua_State *lua, const char *source);
// How often a name stands in the source outside of line comments, and the line of its last use.
int hooks_count_uses(const char *source, const char *name, int *last_line);
// Checks the value on top of the stack, which a hook has returned. What is left out is NaN.
void hooks_read_answer(lua_State *lua, Hook hook, const Pool *pool, double answers[MOST_ANSWERS]);
// Where the function on top of the stack begins.
int hooks_line(lua_State *lua);
