#include "models/catalog_fit.h"

#include "base/memory.h"
#include "models/evidence.h"

#include <stdlib.h>
#include <string.h>

static Evidence *evidence_of(const CatalogReading *reading) {
    return (Evidence *)(void *)((char *)reading->object + reading->kind->evidence_offset);
}

static Doubts *doubts_of(const CatalogReading *reading) {
    return (Doubts *)(void *)((char *)reading->object + reading->kind->doubts_offset);
}

// What follows a section's first word, such as "vllm" in [engine vllm]; NULL after another word.
static const char *after_word(const char *section, const char *word) {
    const size_t length = strlen(word);
    return text_starts_with(section, word) && section[length] == ' ' ? section + length + 1 : NULL;
}

static bool is_kept_section(const char *section) {
    return after_word(section, "gpu") || after_word(section, "engine");
}

bool catalog_fit_has_section(const char *section) {
    return text_same_name(section, "doubts") || after_word(section, "errors") ||
           is_kept_section(section);
}

static bool read_doubt(const CatalogReading *reading, const IniEntry *entry, Error *error) {
    const Coefficient *all = reading->kind->coefficients,
                      *found = coefficients_find(all, entry->key);
    if (!found)
        return FAIL(error, "%s is no coefficient; remove the line", entry->key);
    const char *rest = entry->value;
    for (int i = 0; i < DOUBT_DIRECTIONS; i++) {
        char *end = NULL;
        const long thousandths = strtol(rest, &end, 10);
        if (end == rest || thousandths < INT16_MIN || thousandths > INT16_MAX ||
            (*end && i == DOUBT_DIRECTIONS - 1))
            return FAIL(error,
                        "%s: needs the %d whole numbers that `calibrate` wrote; restore "
                        "them, or remove the line",
                        entry->key, DOUBT_DIRECTIONS);
        doubts_of(reading)->along[found - all][i] = (int16_t)thousandths;
        rest = end;
    }
    return true;
}

static bool read_errors(Evidence *evidence, const IniFile *file, const IniEntry *header,
                        Error *error) {
    if (evidence->case_count == MOST_ERROR_CASES)
        return FAIL(error, "%s:%d: more than %d sections of errors; remove some", file->path,
                    header->line, MOST_ERROR_CASES);
    ErrorCase *added = &evidence->cases[evidence->case_count++];
    fields_reset(error_case_fields, added);
    return fields_bind(error_case_fields, file, header->section, added, error);
}

void catalog_copy_kept(const IniFile *from, IniFile *to) {
    for (const IniEntry *entry = from->entries; entry < from->entries + from->count; entry++)
        if (is_kept_section(entry->section))
            *APPEND(to->entries, to->count) = (IniEntry){
                memory_copy_text(entry->section), entry->key ? memory_copy_text(entry->key) : NULL,
                entry->key ? memory_copy_text(entry->value) : NULL, entry->line};
}

bool catalog_read_fit(CatalogReading *reading, const IniFile *file, Error *error) {
    if (!reading->kind->coefficients)
        return true;
    for (const IniEntry *entry = file->entries; entry < file->entries + file->count; entry++) {
        if (entry->key && text_same_name(entry->section, "doubts") &&
            !read_doubt(reading, entry, error))
            return FAIL_AT(error, "%s:%d", file->path, entry->line);
        if (!entry->key && after_word(entry->section, "errors") &&
            !read_errors(evidence_of(reading), file, entry, error))
            return false;
    }
    return true;
}

static void drop_evidence(const CatalogReading *reading) {
    Error ignored;
    evidence_of(reading)->case_count = 0;
    for (const Field *field = reading->kind->fields; field->name; field++) {
        if (text_starts_with(field->name, EVIDENCE_PREFIX))
            field_parse(field, "", reading->object, &ignored);
        if (field->choices != basis_names)
            continue;
        Basis *basis = (Basis *)(void *)((char *)reading->object + field->offset);
        if (*basis == BASIS_MEASURED)
            *basis = BASIS_SCALED;
    }
}

static bool is_own_key(const CatalogKind *kind, const IniEntry *entry) {
    return entry->key && text_same_name(entry->section, kind->section);
}

static bool changes_steps(const CatalogKind *kind, const IniEntry *entry) {
    const Field *field = is_own_key(kind, entry) ? fields_find(kind->fields, entry->key) : NULL;
    return field && field->type == FIELD_TYPE_NUMBER && !text_mentions(field->name, "memory") &&
           !text_starts_with(field->name, "node_") && !text_equal(field->name, "min_power_cap");
}

void catalog_drop_stale_evidence(const CatalogReading *reading, const IniFile *file) {
    for (size_t i = 0; reading->kind->coefficients && i < file->count; i++) {
        if (changes_steps(reading->kind, &file->entries[i])) {
            drop_evidence(reading);
            return;
        }
    }
}

// Whether this is the header of a section such as [gpu h100-sxm h200-sxm] that names the entry.
static bool opens_kept(const IniEntry *entry, const char *kind, const char *name) {
    const char *names = entry->key ? NULL : after_word(entry->section, kind);
    return names && words_include(names, name);
}

static const IniEntry *find_kept(const IniFile *kept, const char *kind, const char *name) {
    for (size_t i = 0; i < kept->count; i++)
        if (opens_kept(&kept->entries[i], kind, name))
            return &kept->entries[i];
    return NULL;
}

bool catalog_apply_kept(const CatalogReading *reading, const char *name, Error *error) {
    const CatalogKind *kind = reading->kind;
    const IniEntry *header = find_kept(&reading->kept, kind->section, name);
    if (!header)
        return true;
    drop_evidence(reading);
    *doubts_of(reading) = (Doubts){0};
    for (const Coefficient *each = kind->coefficients; each->field.name; each++)
        if (each->sharing != SHARED_BY_NONE)
            field_parse(&each->field, "", reading->object, error);
    // The kept version is only the default, and the one that was chosen stands.
    const Field *version = fields_find(kind->fields, "version");
    Text chosen = {0};
    if (version && reading->has_releases)
        field_format(version, reading->object, &chosen);
    const bool ok =
        fields_bind(kind->fields, &reading->kept, header->section, reading->object, error) &&
        (!chosen.length || field_parse(version, chosen.chars, reading->object, error));
    text_free(&chosen);
    return ok;
}

const char *catalog_kept_version(const IniFile *kept, const char *engine) {
    const IniEntry *header = find_kept(kept, "engine", engine);
    const IniEntry *version = header ? ini_file_find(kept, header->section, "version") : NULL;
    return version ? version->value : "";
}
