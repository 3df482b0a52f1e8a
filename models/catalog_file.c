#include "models/catalog_file.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "models/catalog_fit.h"
#include "models/llm.h"
#include "models/release.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEEPEST_EXTENDS = 16 };

const CatalogKind catalog_gpus = {"gpu",
                                  CATALOG_GPUS,
                                  gpu_fields,
                                  gpu_coefficients,
                                  offsetof(Gpu, evidence),
                                  offsetof(Gpu, doubts)};
const CatalogKind catalog_engines = {"engine",
                                     CATALOG_ENGINES,
                                     engine_fields,
                                     engine_coefficients,
                                     offsetof(Engine, evidence),
                                     offsetof(Engine, doubts)};
const CatalogKind catalog_llms = {.section = "model", .folder = CATALOG_LLMS, .fields = llm_fields};

static bool read_entry(CatalogReading *reading, const char *name, int depth, Error *error);

const EmbeddedFile *catalog_find(const CatalogKind *kind, const char *name) {
    if (!text_starts_with(name, CATALOG_PRIORS "/"))
        return embedded_find(kind->folder, name);
    char *folder = text_format("%s/" CATALOG_PRIORS, kind->folder);
    const EmbeddedFile *file = embedded_find(folder, name + strlen(CATALOG_PRIORS "/"));
    free(folder);
    return file;
}

void catalog_name_of_file(const char *path, char name[static NAME_SIZE]) {
    const char *base = path_base_name(path);
    const size_t length = strlen(base) - (text_ends_with(base, ".ini") ? strlen(".ini") : 0);
    snprintf(name, NAME_SIZE, "%.*s", (int)length, base);
}

static bool fail_unknown(const CatalogKind *kind, const char *name, Error *error) {
    // A hub id's last part is near its name.
    Suggestion suggestion = {.typed = path_base_name(name)};
    for (const EmbeddedFile *file = NULL; (file = embedded_next(kind->folder, file));)
        suggestion_offer(&suggestion, file->name);
    suggestion.typed = name;
    char *advice = text_format("See `fleetwatt list %ss`, or give the path of %s", kind->section,
                               kind == &catalog_llms ? "its config.json" : "a file");
    suggestion_explain(&suggestion, kind->section, advice, error);
    free(advice);
    return false;
}

static bool open_file(const CatalogKind *kind, const char *name, IniFile *file, Error *error) {
    const EmbeddedFile *built_in = catalog_find(kind, name);
    if (built_in)
        return ini_file_parse(file, built_in->path, built_in->content, error);
    if (text_ends_with(name, ".ini") || access(name, F_OK) == 0)
        return ini_file_read(file, name, error);
    return fail_unknown(kind, name, error);
}

static bool check_sections(const CatalogKind *kind, const IniFile *file, Error *error) {
    for (size_t i = 0; i < file->count; i++) {
        const char *section = file->entries[i].section;
        if (!text_same_name(section, kind->section) &&
            !(kind->coefficients && catalog_fit_has_section(section)) &&
            !(kind == &catalog_engines && release_of_section(section)))
            return FAIL(error, "%s:%d: a %s's file has no such section; put its keys under [%s]",
                        file->path, file->entries[i].line, kind->section, kind->section);
    }
    return true;
}

bool catalog_holds(const IniFile *file) {
    Error ignored;
    return file->count && (check_sections(&catalog_gpus, file, &ignored) ||
                           check_sections(&catalog_llms, file, &ignored) ||
                           check_sections(&catalog_engines, file, &ignored));
}

// Finds a key that is about the file itself, and hides it from fields_bind.
static const IniEntry *take_entry(const CatalogKind *kind, IniFile *file, const char *key) {
    const IniEntry *found = ini_file_find(file, kind->section, key);
    if (found) {
        IniEntry *entry = &file->entries[found - file->entries];
        free(entry->key);
        entry->key = NULL;
    }
    return found;
}

// A card's idle power is a reading that stands by itself. Host times written by hand do too.
static bool rests_on_others(const IniFile *file) {
    for (const Coefficient *each = gpu_coefficients; each->field.name; each++)
        if (each->sharing != SHARED_BY_NONE && ini_file_find(file, "gpu", each->field.name))
            return true;
    return ini_file_find(file, "engine", EVIDENCE_PREFIX "rows");
}

// Schema 1 only named the partner and the base that a file's coefficients were fitted beside. The
// file now keeps them, as they were then. It also took every mixture to be expert-parallel.
static bool keep_the_catalog_of_schema_1(void *content, Error *error) {
    IniFile *file = content, then = {0};
    if (!rests_on_others(file))
        return true;
    if (ini_file_find(file, "gpu", "schema"))
        *APPEND(file->entries, file->count) =
            (IniEntry){memory_copy_text("gpu"), memory_copy_text("whole_experts"),
                       memory_copy_text("true"), 0};
    const EmbeddedFile *built_in = embedded_find("models/catalog", "schema-1");
    const bool ok = ini_file_parse(&then, built_in->path, built_in->content, error);
    catalog_copy_kept(&then, file);
    ini_file_free(&then);
    return ok;
}

const StoredFormat catalog_format = {(Migration *const[]){keep_the_catalog_of_schema_1, NULL}};

// A file that names no schema is in today's.
static bool migrate(const CatalogKind *kind, IniFile *file, Error *error) {
    return !ini_file_find(file, kind->section, "schema") ||
           (stored_format_upgrade_ini(&catalog_format, file, kind->section, error) &&
            take_entry(kind, file, "schema"));
}

// Before its base is read, since that may be one of the entries that it keeps.
static void take_up_kept(CatalogReading *reading, const IniFile *file) {
    IniFile kept = {.path = memory_copy_text(file->path)};
    catalog_copy_kept(file, &kept);
    ini_file_free(kept.count ? &reading->kept : &kept);
    if (kept.count)
        reading->kept = kept;
}

static char *name_of_base(const IniFile *file, const char *base) {
    const bool is_beside = base[0] != '/' && text_ends_with(base, ".ini");
    const int folder_length = is_beside ? (int)(path_base_name(file->path) - file->path) : 0;
    return text_format("%.*s%s", folder_length, file->path, base);
}

static bool read_base(CatalogReading *reading, IniFile *file, int depth, Error *error) {
    const IniEntry *extends = take_entry(reading->kind, file, "extends");
    if (!extends)
        return true;
    if (depth == DEEPEST_EXTENDS)
        return FAIL(error, "%s:%d: extends: the files extend each other in a circle; break it",
                    file->path, extends->line);
    char *path = name_of_base(file, extends->value);
    const bool ok = read_entry(reading, path, depth + 1, error);
    free(path);
    if (!ok && depth == 0)
        error_prefix(error, "%s:%d: extends", file->path, extends->line);
    return ok;
}

static bool read_own_keys(CatalogReading *reading, const IniFile *file, Error *error) {
    const CatalogKind *kind = reading->kind;
    char *name = (char *)reading->object + fields_find(kind->fields, "name")->offset;
    catalog_name_of_file(file->path, name);
    catalog_drop_stale_evidence(reading, file);
    return fields_bind(kind->fields, file, kind->section, reading->object, error) &&
           catalog_read_fit(reading, file, error);
}

static bool read_releases(CatalogReading *reading, const IniFile *file, Error *error) {
    if (reading->kind != &catalog_engines || !file_has_releases(file))
        return true;
    reading->has_releases = true;
    return release_apply(file, reading->version, reading->object, reading->notes, error);
}

static bool read_entry(CatalogReading *reading, const char *name, int depth, Error *error) {
    IniFile file = {0};
    bool ok = open_file(reading->kind, name, &file, error) &&
              migrate(reading->kind, &file, error) && check_sections(reading->kind, &file, error);
    if (ok)
        take_up_kept(reading, &file);
    ok = ok && read_base(reading, &file, depth, error) && read_own_keys(reading, &file, error) &&
         read_releases(reading, &file, error);
    ini_file_free(&file);
    return ok && (!catalog_find(reading->kind, name) || catalog_apply_kept(reading, name, error));
}

bool catalog_read(CatalogReading *reading, const char *name, Error *error) {
    fields_reset(reading->kind->fields, reading->object);
    return read_entry(reading, name, 0, error);
}
