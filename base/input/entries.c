#include "base/input/entries.h"

#include "base/memory.h"
#include "base/quantity.h"

#include <stdlib.h>

static Entry entry_new(const char *name, const char *value, const char *place) {
    return (Entry){memory_copy_text(name), value ? memory_copy_text(value) : NULL,
                   memory_copy_text(place)};
}

static void entry_free(const Entry *entry) {
    free(entry->name);
    free(entry->value);
    free(entry->place);
}

void entries_add(Entries *entries, const char *name, const char *value, const char *place) {
    const Entry entry = entry_new(name, value, place);
    *APPEND(entries->items, entries->count) = entry;
}

void entries_add_all(Entries *entries, const Entries *more) {
    FOR_ENTRIES(each, more)
        entries_add(entries, each->name, each->value, each->place);
}

void entries_set(Entries *entries, const char *name, const char *value, const char *place) {
    const Entry *found = entries_find(entries, name);
    if (!found) {
        entries_add(entries, name, value, place);
        return;
    }
    const Entry old = *found;
    entries->items[found - entries->items] = entry_new(name, value, place);
    entry_free(&old);
}

void entries_remove(Entries *entries, const char *name) {
    size_t kept = 0;
    for (size_t i = 0; i < entries->count; i++) {
        if (text_same_name(entries->items[i].name, name))
            entry_free(&entries->items[i]);
        else
            entries->items[kept++] = entries->items[i];
    }
    entries->count = kept;
}

const Entry *entries_find(const Entries *entries, const char *name) {
    for (size_t i = entries->count; i-- > 0;)
        if (text_same_name(entries->items[i].name, name))
            return &entries->items[i];
    return NULL;
}

const char *entries_value(const Entries *entries, const char *name) {
    const Entry *found = entries_find(entries, name);
    return found && found->value ? found->value : "";
}

int64_t entries_count(const Entries *entries, const char *name, int64_t fallback) {
    char *end = NULL;
    const long long count = strtoll(entries_value(entries, name), &end, 10);
    return !*end && count >= 1 && count <= INT32_MAX ? count : fallback;
}

void entries_set_count(Entries *entries, const char *name, int64_t count, const char *place) {
    const Entry *found = entries_find(entries, name);
    entries_set(entries, name, number_exact((double)count).chars, found ? found->place : place);
}

void entries_free(Entries *entries) {
    FOR_ENTRIES(each, entries)
        entry_free(each);
    free(entries->items);
    *entries = (Entries){0};
}
