// Column names and JSON keys, as people vary them.
#pragma once

#include "base/ticks.h"

#include <stdbool.h>
#include <stddef.h>

// Only letters and digits count, in either case: "Input Tokens" is input_tokens and inputTokens.
uint64_t column_name_hash(const char *name);
// Continues a hash, so that "metadata" and then "start" give the hash of "metadata.start".
uint64_t column_name_hash_more(uint64_t hash, const char *name);
// The hash of the name without a last part in brackets: that of "power.draw" for "power.draw [W]".
uint64_t column_stem_hash(const char *name);
// True if `name` is `wanted`, with or without a last part in brackets.
bool column_name_is(const char *name, const char *wanted);

typedef struct {
    char chars[32];
} UnitText;

// What is in the name's last brackets: "W" for "power.draw [W]", "" if there are none.
UnitText column_name_unit(const char *name);
// A name's words are its runs of letters, split again at capitals: "GPUPower_w2" has gpu, power and
// w. `words` is a list in lower case, with spaces between. This counts the name's words that are in
// it, or all of them if it is NULL.
int column_name_count(const char *name, const char *words);

static inline bool column_name_has(const char *name, const char *words) {
    return column_name_count(name, words) > 0;
}

static inline bool column_name_has_only(const char *name, const char *words) {
    return column_name_count(name, words) == column_name_count(name, NULL);
}

// The hash of the name without those of its words that are in the list.
uint64_t column_name_hash_without(const char *name, const char *words);
// Where the name's last word begins.
size_t column_name_last_word(const char *name);
// The ticks in the unit that ends "arrival_ms", "startMs" or "Time (ms)"; 0 if none does.
Ticks column_name_time_unit(const char *name);
