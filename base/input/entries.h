// Named values with the place that gave each: a command's words, variables, flags and settings.
#pragma once

#include "base/text.h"

// Stands between the values of a flag that has several, and between the items of a shell array.
#define VALUE_BREAK "\x1f"

typedef struct {
    char *name;  // "" for a word
    char *value; // NULL for a switch
    char *place; // "serve.yaml:7"
} Entry;

// Starts zeroed.
typedef struct {
    Entry *items;
    size_t count;
} Entries;

#define FOR_ENTRIES(each, entries)                                                                 \
    for (const Entry *(each) = (entries)->items; (each) != (entries)->items + (entries)->count;    \
         (each)++)

// Each copies its arguments. Names match as text_same_name does, and the last of a name counts.
void entries_add(Entries *entries, const char *name, const char *value, const char *place);
void entries_add_all(Entries *entries, const Entries *more);
void entries_set(Entries *entries, const char *name, const char *value, const char *place);
void entries_remove(Entries *entries, const char *name);
// NULL if there is none.
const Entry *entries_find(const Entries *entries, const char *name);
// "" if there is none.
const char *entries_value(const Entries *entries, const char *name);
// The value as a whole number from 1, or else `fallback`.
int64_t entries_count(const Entries *entries, const char *name, int64_t fallback);
// Keeps the entry's place, if it has one already.
void entries_set_count(Entries *entries, const char *name, int64_t count, const char *place);
void entries_free(Entries *entries);
