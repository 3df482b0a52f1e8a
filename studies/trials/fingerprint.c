#include "studies/trials/fingerprint.h"

#include "base/input.h"
#include "models/catalog.h"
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
    *hash = hash_bytes(*hash, path, strlen(path) + 1);
    return true;
}

bool fingerprint_with_bases(const char *path, uint64_t *hash, Error *error) {
    Notes bases = {0};
    catalog_list_bases(path, &bases);
    bool ok = fingerprint_path(path, NULL, hash, error);
    for (size_t i = 0; ok && i < bases.count; i++)
        ok = fingerprint_path(bases.items[i], NULL, hash, error);
    notes_free(&bases);
    return ok;
}

NumberText fingerprint_text(uint64_t hash) {
    NumberText text;
    snprintf(text.chars, sizeof text.chars, "%016" PRIx64, hash);
    return text;
}
