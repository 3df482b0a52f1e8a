// What a column holds, going by the words of its name, for logs whose names are not listed.
#pragma once

#include "traces/read/format.h"

typedef struct {
    Role role; // ROLE_COUNT for none
    int rank;  // from 1; of two columns with one role, the lower is the better
} RoleGuess;

// One of the counts of a usage object. `name` is a column's, or a dotted JSON path.
RoleGuess guess_count_role(const char *name);
// Whether a value could be such a count.
bool guess_is_count(const char *sample);
// Whether it is a name such as "cache_read" or "reasoning", which does not say that it counts
// tokens.
bool guess_is_bare(const char *name);
// Whether the id is one that a server gives to each reply that it generates.
bool guess_is_reply_id(const char *value);
// Such a count, a time, the status, a cache's flag or the request's id. `sample` is one of the
// column's values.
RoleGuess guess_role(const char *name, const char *sample);
// Whether a usual name for the arrival, such as nginx's request_time, may hold a latency instead.
bool guess_is_latency(const char *name, const char *sample);
// Whether the name plainly says all the tokens of a prompt or a reply. "prompt_length" may count
// characters, and "prefill_tokens" only those not cached.
bool guess_names_tokens(const char *name);
// Whether the column holds a prompt itself, and not its length.
bool guess_is_prompt_text(const char *name, const char *sample);

// Whether the names alone say that a part is counted apart from the input or output that it belongs
// to, or inside it.
bool names_say_apart(const char *part, const char *whole);
bool names_say_inside(const char *part);
