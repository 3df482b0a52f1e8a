#include "models/catalog.h"

#include "models/catalog_fit.h"
#include "models/hf_config.h"
#include "models/hub_id.h"
#include "models/release.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_gpu(CatalogReading *reading, const char *name, Gpu *gpu, Error *error) {
    *gpu = (Gpu){0};
    reading->kind = &catalog_gpus;
    reading->object = gpu;
    return catalog_read(reading, name, error) &&
           (gpu_finish(gpu, error) || FAIL_AT(error, "%s", name));
}

static bool read_engine(CatalogReading *reading, const char *name, Engine *engine, Error *error) {
    *engine = (Engine){0};
    reading->kind = &catalog_engines;
    reading->object = engine;
    return catalog_read(reading, name, error);
}

bool catalog_load_gpu(const char *name_or_path, Gpu *gpu, Error *error) {
    CatalogReading reading = {0};
    const bool ok = read_gpu(&reading, name_or_path, gpu, error);
    ini_file_free(&reading.kept);
    return ok;
}

bool catalog_load_engine(const char *name_or_path, Engine *engine, Error *error) {
    CatalogReading reading = {0};
    const bool ok = read_engine(&reading, name_or_path, engine, error);
    ini_file_free(&reading.kept);
    return ok;
}

static bool read_pair(CatalogReading *reading, const PairNames *names, Gpu *gpu, Engine *engine,
                      Error *error) {
    const bool has_version = names->version && names->version[0];
    if (has_version && !release_is_version(names->version))
        return FAIL(error, "engine_version: '%s' is no version; give a release such as 0.15.1",
                    names->version);
    if (!read_gpu(reading, names->gpu, gpu, error))
        return FAIL_AT(error, "gpu");
    char version[NAME_SIZE];
    snprintf(version, sizeof version, "%s",
             has_version ? names->version : catalog_kept_version(&reading->kept, names->engine));
    reading->version = version;
    if (!read_engine(reading, names->engine, engine, error))
        return FAIL_AT(error, "engine");
    if (has_version && !reading->has_releases && !text_equal(version, engine->version))
        notes_add(reading->notes,
                  "engine_version has no effect: %s has no releases to choose from.", engine->name);
    // The engine's file may keep the coefficients of the card that it was fitted on.
    return !reading->kept.count || !catalog_has_gpu(names->gpu) ||
           read_gpu(reading, names->gpu, gpu, error) || FAIL_AT(error, "engine");
}

// The built-in pair that this thread loaded last. A study asks for it again at every point, and
// parsing it costs more than simulating a few hundred requests.
static _Thread_local struct {
    char names[4 * NAME_SIZE];
    Gpu gpu;
    Engine engine;
} last_pair;

bool catalog_load_pair(const PairNames *names, Gpu *gpu, Engine *engine, Notes *notes,
                       Error *error) {
    char joined[sizeof last_pair.names];
    snprintf(joined, sizeof joined, "%s\n%s\n%s", names->gpu, names->engine,
             names->version ? names->version : "");
    if (text_equal(joined, last_pair.names)) {
        *gpu = last_pair.gpu;
        *engine = last_pair.engine;
        return true;
    }
    Notes own_notes = {0};
    CatalogReading reading = {.notes = &own_notes};
    const bool ok = read_pair(&reading, names, gpu, engine, error);
    if (ok && !own_notes.count && catalog_has_gpu(names->gpu) &&
        catalog_has_engine(names->engine)) {
        memcpy(last_pair.names, joined, sizeof joined);
        last_pair.gpu = *gpu;
        last_pair.engine = *engine;
    }
    notes_add_all(notes, &own_notes);
    notes_free(&own_notes);
    ini_file_free(&reading.kept);
    return ok;
}

static bool load_llm(const char *name_or_path, Llm *llm, Error *error) {
    *llm = (Llm){0};
    return catalog_read(&(CatalogReading){.kind = &catalog_llms, .object = llm}, name_or_path,
                        error) &&
           (llm_finish(llm, error) || FAIL_AT(error, "%s", name_or_path));
}

static bool find_hub_id(const char *id, Llm *llm, Notes *notes) {
    Error ignored;
    for (const EmbeddedFile *file = NULL; (file = embedded_next(CATALOG_LLMS, file));)
        if (load_llm(file->name, llm, &ignored) && hub_id_adopt(id, llm, notes))
            return true;
    return false;
}

bool catalog_load_llm_noting(const char *name_or_path, Llm *llm, Notes *notes, Error *error) {
    if (!catalog_find(&catalog_llms, name_or_path) && hf_config_is_at(name_or_path))
        return hf_config_load(name_or_path, llm, notes, error);
    const bool is_known =
        catalog_find(&catalog_llms, name_or_path) || access(name_or_path, F_OK) == 0;
    return (!is_known && find_hub_id(name_or_path, llm, notes)) ||
           load_llm(name_or_path, llm, error);
}

bool catalog_load_llm(const char *name_or_path, Llm *llm, Error *error) {
    return catalog_load_llm_noting(name_or_path, llm, NULL, error);
}

bool catalog_has_gpu(const char *name) {
    return catalog_find(&catalog_gpus, name) != NULL;
}

bool catalog_has_engine(const char *name) {
    return catalog_find(&catalog_engines, name) != NULL;
}

bool catalog_has(const char *name) {
    return catalog_has_gpu(name) || catalog_has_engine(name) || catalog_find(&catalog_llms, name);
}

// A pipe is left unread.
bool catalog_is_file(const char *path) {
    IniFile file = {0};
    struct stat status;
    Error ignored;
    const bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                         ini_file_read(&file, path, &ignored) && catalog_holds(&file);
    ini_file_free(&file);
    return is_file;
}

uint64_t catalog_hash(void) {
    uint64_t hash = HASH_START;
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (!text_starts_with(file->folder, "models/catalog"))
            continue;
        hash = hash_bytes(hash, file->path, strlen(file->path));
        hash = hash_bytes(hash, file->content, strlen(file->content));
    }
    return hash;
}
