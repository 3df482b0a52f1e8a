#include "studies/sweep/shard_build.h"

#include "base/json_member.h"
#include "base/memory.h"
#include "scenarios/resolve.h"
#include "studies/trials/fingerprint.h"
#include "studies/trials/run_data.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Points tried in search of one that resolves.
enum { MOST_ATTEMPTS = 1000 };
#define CURE "; use one build and the same files throughout, or start the sweep again"

static void fold_in(json_t *resolved, const char *key, const json_t *value) {
    const char *so_far = json_member_text(resolved, key);
    char *text = memory_checked(json_dumps(value, JSON_ENCODE_ANY));
    const uint64_t hash = hash_bytes(HASH_START, so_far, strlen(so_far));
    json_put(resolved, key,
             json_string(fingerprint_text(hash_bytes(hash, text, strlen(text))).chars));
    free(text);
}

// Paths depend on the working folder. The sweep's own fingerprint covers the files' contents.
static void add_config(json_t *resolved, const SimConfig *config) {
    json_t *settings = json_from_settings(config), *entries = fingerprint_catalog_entries(config);
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(settings, key, value) {
        const Field *field = field_of_key(key);
        if (field && field->type != FIELD_TYPE_PATH)
            fold_in(resolved, key, value);
    }
    json_object_foreach(entries, key, value) {
        fold_in(resolved, key, value);
    }
    json_decref(settings);
    json_decref(entries);
}

static bool add_point(json_t *resolved, const Scenario *scenario, const Grid *grid, size_t point) {
    Scenario copy = scenario_copy(scenario);
    SimConfig config;
    Error unused;
    const bool ok = grid_apply(grid, point, &copy, &unused) &&
                    scenario_resolve(&copy, false, &config, NULL, &unused);
    if (ok) {
        add_config(resolved, &config);
        config_free(&config);
    }
    scenario_free(&copy);
    return ok;
}

// Adds the first point that has this value of the variation, and resolves.
static void add_value(json_t *resolved, const Scenario *scenario, const Grid *grid,
                      size_t variation, size_t value) {
    const size_t count = grid->variations[variation].count;
    size_t inner = 1;
    for (size_t later = variation + 1; later < grid->count; later++)
        inner *= grid->variations[later].count;
    for (size_t i = 0; i < LESSER(grid_size(grid) / count, MOST_ATTEMPTS); i++)
        if (add_point(resolved, scenario, grid, (i / inner * count + value) * inner + i % inner))
            return;
}

// Only a name can bring in another card, model, engine or set of defaults. So each varied name is
// resolved once, which costs a shard far less than resolving every point.
static json_t *json_from_resolved(const Scenario *scenario, const Grid *grid) {
    json_t *resolved = json_object();
    for (size_t point = 0; point < LESSER(grid_size(grid), MOST_ATTEMPTS); point++)
        if (add_point(resolved, scenario, grid, point))
            break;
    for (size_t i = 0; i < grid->count; i++)
        for (size_t value = 0; !grid->variations[i].is_ordered && value < grid->variations[i].count;
             value++)
            add_value(resolved, scenario, grid, i, value);
    return resolved;
}

void shard_build_describe(json_t *header, const Scenario *scenario, const Grid *grid) {
    json_put(header, "version", json_string(program_version().chars));
    fingerprint_put_physics(header);
    json_put(header, "resolved", json_from_resolved(scenario, grid));
}

// A card, a model or an engine comes first, as the likely cause of any other difference. A setting
// that only one of the builds has is no difference.
static const char *find_difference(json_t *a, const json_t *b) {
    const char *key = NULL, *found = NULL;
    const json_t *hash = NULL;
    json_object_foreach(a, key, hash) {
        const Field *field = field_of_key(key);
        if (json_object_get(b, key) && json_differ_in(a, b, key) &&
            (!found || (field && setting_names_catalog_entry(field))))
            found = key;
    }
    return found;
}

bool shard_builds_agree(const json_t *a, const json_t *b, Error *error) {
    json_t *ours = json_object_get(a, "resolved"), *theirs = json_object_get(b, "resolved");
    if (fingerprint_physics(a) != fingerprint_physics(b))
        return FAIL(error,
                    "the builds have different revisions of the physics, %" PRId64
                    " and %" PRId64 CURE,
                    fingerprint_physics(a), fingerprint_physics(b));
    // The first release recorded only its version.
    if (!ours || !theirs)
        return !json_differ_in(a, b, "version") ||
               FAIL(error, "the builds differ, %s and %s" CURE, json_member_text(a, "version"),
                    json_member_text(b, "version"));
    const char *key = find_difference(ours, theirs);
    return !key || FAIL(error, "a file or a build gave other values for %s" CURE, key);
}
