#include "studies/check/causes.h"

#include "base/json_member.h"
#include "base/memory.h"
#include "models/catalog.h"
#include "scenarios/deployment/server_flags.h"
#include "studies/check/gate.h"
#include "studies/check/record.h"
#include "studies/trials/fingerprint.h"
#include "studies/trials/settings_diff.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *phrases_joined(const Notes *phrases) {
    enum { MOST_NAMED = 8 };
    Text text = {0};
    for (size_t i = 0; i < LESSER(phrases->count, MOST_NAMED); i++)
        text_add(&text, "%s%s",
                 !i                       ? ""
                 : i + 1 < phrases->count ? ", "
                                          : " and ",
                 phrases->items[i]);
    if (phrases->count > MOST_NAMED)
        text_add(&text, " and %zu more", phrases->count - MOST_NAMED);
    return text_take(&text);
}

static void find_builds(const json_t *before, const json_t *now, Causes *causes) {
    if (json_differ_in(before, now, "version"))
        notes_add(&causes->program, "another version of fleetwatt (%s)",
                  json_member_text(before, "version"));
    if (fingerprint_physics(before) != fingerprint_physics(now))
        notes_add(&causes->program, "another revision of the physics");
    if (record_is_of_first_release(before) && json_differ_in(before, now, "catalog"))
        notes_add(&causes->program, "another catalog of cards and models");
}

// A value that neither side gives follows from one that they do give, or is a default.
static void find_settings(const json_t *before, const json_t *now, Causes *causes,
                          Notes *defaults) {
    const json_t *old = json_object_get(before, "settings"),
                 *new = json_object_get(now, "settings");
    Notes keys = {0};
    if (json_object_size(old))
        settings_diff(old, new, &keys);
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        if (text_equal(key_last_part(key), SERVER_FLAGS))
            continue;
        char *from = setting_shown(old, key), *to = setting_shown(new, key);
        if (record_gives(before, key_last_part(key)) || record_gives(now, key_last_part(key)))
            notes_add(&causes->settings, "%s from %s to %s", key, from, to);
        else if (json_object_get(old, key))
            notes_add(defaults, "another default for %s (%s; now %s)", key, from, to);
        free(from);
        free(to);
    }
    notes_free(&keys);
}

// The setting's value, if it is the same on both sides and yet its hash under `part` is not.
static const char *find_edited(const json_t *before, const json_t *now, const char *part,
                               const char *key) {
    const json_t *old = json_object_get(before, part), *new = json_object_get(now, part);
    const json_t *settings = json_object_get(now, "settings");
    return json_object_get(new, key) && json_differ_in(old, new, key) &&
                   !json_differ_in(json_object_get(before, "settings"), settings, key)
               ? json_member_text(settings, key)
               : NULL;
}

static void note_edited_input(Causes *causes, const char *name) {
    notes_add(&causes->inputs, "another version of %s", name);
    causes->edited_input = name;
}

// A pool's files say how to serve, so editing one is a change to be judged.
static void find_files(const json_t *before, const json_t *now, Causes *causes) {
    json_t *files = json_object_get(before, "files");
    const char *key = NULL;
    const json_t *hash = NULL;
    json_object_foreach(files, key, hash) {
        const char *name = find_edited(before, now, "files", key);
        if (name && fields_find(pool_fields, key_last_part(key)))
            notes_add(&causes->scripts, "%s", name);
        else if (name)
            note_edited_input(causes, name);
    }
}

// An engine's values also follow its version, and the card that it is paired with.
static bool follows_a_setting(const char *key, const Causes *causes) {
    for (size_t i = 0; text_equal(key_last_part(key), "engine") && i < causes->settings.count; i++)
        if (strstr(causes->settings.items[i], "gpu from ") ||
            strstr(causes->settings.items[i], "engine_version from "))
            return true;
    return false;
}

// With the same catalog, new values come from the user's file or settings, or else from the code.
static void find_catalog_entries(const json_t *before, const json_t *now, Causes *causes) {
    json_t *resolved = json_object_get(before, "resolved");
    const char *key = NULL;
    const json_t *hash = NULL;
    json_object_foreach(resolved, key, hash) {
        const char *name = find_edited(before, now, "resolved", key);
        if (name && json_differ_in(before, now, "catalog"))
            notes_add(&causes->program, "another catalog, with other values for %s", name);
        else if (name && !catalog_has(name) && !follows_a_setting(key, causes))
            note_edited_input(causes, name);
        else if (name && !causes->settings.count && !causes->inputs.count)
            notes_add(&causes->program, "other values for %s", name);
    }
}

static void list_unmodelled(const json_t *record, const char *pool, Notes *keys) {
    const char *flags = json_string_value(record_setting(record, pool, SERVER_FLAGS));
    server_flags_unmodelled(flags ? flags : "", keys);
    const json_t *release = json_object_get(json_object_get(record, "unknown_releases"), pool);
    if (json_is_string(release))
        notes_add(keys, "engine_version %s", json_string_value(release));
}

static void note_missing(const Notes *keys, const Notes *from, const char *how, Notes *changes) {
    for (size_t i = 0; i < keys->count; i++)
        if (!notes_hold(from, keys->items[i]))
            notes_add(changes, "%s (%s)", keys->items[i], how);
}

// A pool that is new is held against the first of the earlier ones.
static const char *earlier_pool(const Case *each, const Notes *earlier, const char *pool) {
    for (size_t i = 0; i < earlier->count; i++) {
        MetricPath path = {.kind = PART_POOL};
        snprintf(path.part, sizeof path.part, "%s", earlier->items[i]);
        if (gate_follow_part(each, &path) && text_equal(path.part, pool))
            return earlier->items[i];
    }
    return earlier->items[0];
}

static void find_unmodelled(const Case *each, Causes *causes) {
    const char *added = record_is_of_first_release(each->earlier) ? "not in the baseline" : "added";
    Notes earlier = {0}, pools = {0};
    record_parts(each->earlier, PART_POOL, &earlier);
    record_parts(each->record, PART_POOL, &pools);
    for (size_t i = 0; i < pools.count; i++) {
        Notes before = {0}, now = {0};
        list_unmodelled(each->earlier, earlier_pool(each, &earlier, pools.items[i]), &before);
        list_unmodelled(each->record, pools.items[i], &now);
        note_missing(&now, &before, added, &causes->unmodelled);
        note_missing(&before, &now, "removed", &causes->unmodelled);
        notes_free(&before);
        notes_free(&now);
    }
    notes_free(&earlier);
    notes_free(&pools);
}

void causes_find(const Case *each, Causes *causes) {
    Notes defaults = {0};
    find_builds(each->earlier, each->record, causes);
    find_settings(each->earlier, each->record, causes, &defaults);
    find_unmodelled(each, causes);
    find_files(each->earlier, each->record, causes);
    find_catalog_entries(each->earlier, each->record, causes);
    if (json_object_size(json_object_get(each->earlier, "traces")) &&
        json_differ_in(each->earlier, each->record, "traces"))
        notes_add(&causes->inputs, "another trace");
    if (!causes->settings.count && !causes->inputs.count)
        notes_add_all(&causes->program, &defaults);
    causes->may_be_unset = defaults.count && record_is_of_first_release(each->earlier);
    notes_free(&defaults);
}

void causes_free(Causes *causes) {
    notes_free(&causes->program);
    notes_free(&causes->inputs);
    notes_free(&causes->settings);
    notes_free(&causes->scripts);
    notes_free(&causes->unmodelled);
}
