#include "studies/trials/fingerprint.h"

#include "base/input.h"
#include "base/memory.h"
#include "models/revision.h"
#include "traces/read/folder.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static uint64_t hash_without_returns(uint64_t hash, Slice bytes) {
    for (const char *at = bytes.chars, *end = at + bytes.length; at < end;) {
        const char *found = memchr(at, '\r', (size_t)(end - at)), *stop = found ? found : end;
        hash = hash_bytes(hash, at, (size_t)(stop - at));
        at = found ? found + 1 : end;
    }
    return hash;
}

static bool hash_file(const char *path, int spool, uint64_t *hash, Error *error) {
    Input *input = input_open(path, spool, error);
    if (!input)
        return false;
    Slice unread;
    bool ok = true;
    while ((ok = input_peek(input, 1, &unread, error)) && unread.length) {
        *hash = hash_without_returns(*hash, unread);
        input_skip(input, unread.length);
    }
    input_close(input);
    return ok;
}

// The files that a trace's folder gives cover a model's too, and leave out its weights.
static bool hash_folder(const char *folder, uint64_t *hash, Error *error) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, alphasort);
    bool ok = count >= 0 || FAIL(error, "cannot list %s; check its permissions", folder);
    for (int i = 0; i < count; i++) {
        char *path = text_format("%s/%s", folder, entries[i]->d_name);
        struct stat status;
        if (ok && trace_folder_reads(entries[i]->d_name) && stat(path, &status) == 0 &&
            S_ISREG(status.st_mode))
            ok = hash_file(path, NO_SPOOL, hash, error);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool fingerprint_path(const char *path, const Spools *spools, uint64_t *hash, Error *error) {
    for (size_t i = 0; spools && i < spools->count; i++)
        if (text_equal(spools->items[i].path, path))
            return hash_file(path, spools->items[i].file, hash, error);
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return hash_folder(path, hash, error);
    if (exists && S_ISREG(status.st_mode))
        return hash_file(path, NO_SPOOL, hash, error);
    *hash = hash_text(*hash, path);
    return true;
}

// Whether the field only tells people about a card, a model or an engine.
static bool is_description(const Field *field) {
    return text_equal(field->name, "name") || text_equal(field->name, "title") ||
           text_equal(field->name, "hub_ids") || text_starts_with(field->name, EVIDENCE_PREFIX) ||
           field->choices == basis_names;
}

// Summed, so that the order of a table of fields makes no difference.
static uint64_t hash_fields(const Field *fields, const void *object) {
    uint64_t sum = 0;
    for (const Field *field = fields; field->name; field++) {
        if (is_description(field) || !field_is_set(field, object))
            continue;
        Text text = {0};
        text_add(&text, "%s=", field->name);
        field_format(field, object, &text);
        sum += hash_bytes(HASH_START, text.chars, text.length);
        text_free(&text);
    }
    return sum;
}

static const struct {
    const char *setting;
    const Field *fields;
    size_t offset; // in a PoolConfig
} catalog_entries[] = {
    {"gpu", gpu_fields, offsetof(PoolConfig, deployment.gpu)},
    {"model", llm_fields, offsetof(PoolConfig, deployment.llm)},
    {"engine", engine_fields, offsetof(PoolConfig, deployment.engine)},
    {"speculative_model", llm_fields, offsetof(PoolConfig, draft.llm)},
};

bool setting_names_catalog_entry(const Field *field) {
    for (size_t i = 0; i < COUNT_OF(catalog_entries); i++)
        if (text_equal(field->name, catalog_entries[i].setting))
            return true;
    return false;
}

json_t *fingerprint_catalog_entries(const SimConfig *config) {
    json_t *hashes = json_object();
    for (const PoolConfig *pool = config->pools; pool < config->pools + config->pool_count;
         pool++) {
        for (size_t i = 0; i < COUNT_OF(catalog_entries); i++) {
            const char *setting = catalog_entries[i].setting;
            if (!field_is_set(fields_find(pool_fields, setting), pool))
                continue;
            const uint64_t hash = hash_fields(catalog_entries[i].fields,
                                              (const char *)pool + catalog_entries[i].offset);
            char *key = config->pool_count > 1 ? text_format("%s.%s", pool->name, setting)
                                               : memory_copy_text(setting);
            json_put(hashes, key, json_string(fingerprint_text(hash).chars));
            free(key);
        }
    }
    return hashes;
}

void fingerprint_put_physics(json_t *holder) {
    json_put(holder, "physics", json_integer(PHYSICS_REVISION));
}

// The first release did not record it.
int64_t fingerprint_physics(const json_t *holder) {
    const json_t *revision = json_object_get(holder, "physics");
    return revision ? json_integer_value(revision) : 1;
}

NumberText fingerprint_text(uint64_t hash) {
    NumberText text;
    snprintf(text.chars, sizeof text.chars, "%016" PRIx64, hash);
    return text;
}
