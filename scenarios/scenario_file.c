// Reading scenario files, and the bases that they extend.
#include "scenarios/scenario.h"

#include "base/embedded.h"
#include "base/ini_file.h"
#include "base/memory.h"
#include "base/stored_format.h"
#include "base/suggest.h"
#include "scenarios/paths.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { DEEPEST_EXTENSION = 32 };

static bool load(Scenario *scenario, const char *name, const char *beside, int depth, Error *error);

static bool check_name(const char *name, Error *error) {
    for (const char *at = name; *at; at++)
        if (strchr(".,=()", *at) || isspace((unsigned char)*at) || iscntrl((unsigned char)*at))
            return FAIL(
                error,
                "the name '%s' holds a space or one of . , = ( ); use letters, digits, '-' and '_'",
                name);
    return strlen(name) < NAME_SIZE ||
           FAIL(error, "the name is too long; keep it under %d bytes", NAME_SIZE);
}

static bool parse_header(const char *header, NamedSection *section, Error *error) {
    char kind[NAME_SIZE];
    const size_t length = strcspn(header, " \t");
    const char *name = header + length + strspn(header + length, " \t");
    snprintf(kind, sizeof kind, "%.*s", (int)length, header);
    if (!kind[0])
        return FAIL(
            error,
            "this stands outside any section; put [workload], [pool] or another header above it");
    Suggestion suggestion = {.typed = kind};
    for (section->kind = 0; !text_same_name(kind, section_names[section->kind]);) {
        suggestion_offer(&suggestion, section_names[section->kind]);
        if (++section->kind == SECTION_KIND_COUNT) {
            suggestion_explain(
                &suggestion, "section",
                "The sections are scenario, workload, pool, site, schedule, expect and tolerance",
                error);
            return false;
        }
    }
    if (name[0] && section->kind != SECTION_WORKLOAD && section->kind != SECTION_POOL)
        return FAIL(error, "only workloads and pools have names; write [%s]",
                    section_names[section->kind]);
    snprintf(section->name, sizeof section->name, "%s", name);
    return check_name(name, error);
}

static bool same_section(const NamedSection *a, const NamedSection *b) {
    return a->kind == b->kind && text_equal(a->name, b->name);
}

static bool declare(Scenario *scenario, const IniFile *file, size_t index,
                    const NamedSection *section, Error *error) {
    for (const IniEntry *other = file->entries; other < file->entries + index; other++) {
        NamedSection earlier;
        if (!other->key && parse_header(other->section, &earlier, error) &&
            same_section(&earlier, section))
            return FAIL(error, "[%s] is already on line %d; join the two%s", other->section,
                        other->line,
                        section->kind == SECTION_WORKLOAD || section->kind == SECTION_POOL
                            ? ", or give each its own name"
                            : "");
    }
    size_t of_kind = 0;
    for (size_t i = 0; i < scenario->section_count; i++) {
        if (same_section(&scenario->sections[i], section))
            return true;
        of_kind += scenario->sections[i].kind == section->kind;
    }
    const size_t most = section->kind == SECTION_POOL ? MOST_POOLS : MOST_TENANTS;
    if (section->name[0])
        *APPEND(scenario->sections, scenario->section_count) = *section;
    return of_kind < most ||
           FAIL(error, "more than %zu of [%s]; join some", most, section_names[section->kind]);
}

static bool add_setting(Scenario *scenario, const IniFile *file, const IniEntry *entry,
                        const NamedSection *section, const char *origin, Error *error) {
    Setting setting;
    if (section->kind == SECTION_SCENARIO && text_same_name(entry->key, "schema"))
        return true;
    if (!settings_find(entry->key, &setting, error))
        return FAIL_AT(error, "%s", origin);
    if (setting.section != section->kind)
        return FAIL(error, "%s: %s is not a setting of [%s]; move it under [%s]", origin,
                    setting.field->name, section_names[section->kind],
                    section_names[setting.section]);
    if (text_equal(setting.field->name, "extends"))
        return true;
    char *key = text_format("%s%s%s", section->name, section->name[0] ? "." : "", entry->key);
    const bool ok = scenario_set(scenario, key, entry->value, origin, file->path, error);
    free(key);
    return ok;
}

// Later passes win: a section without a name gives defaults to the named ones.
typedef enum { PASS_HEADERS_AND_VLLM, PASS_UNNAMED, PASS_NAMED, PASS_COUNT } Pass;

static Pass pass_of(const IniEntry *entry, const NamedSection *section) {
    if (!entry->key || text_same_name(entry->key, VLLM_CONFIG))
        return PASS_HEADERS_AND_VLLM;
    return section->name[0] ? PASS_NAMED : PASS_UNNAMED;
}

static bool add_entry(Scenario *scenario, const IniFile *file, size_t index, Pass pass,
                      Error *error) {
    const IniEntry *entry = &file->entries[index];
    NamedSection section;
    if (!parse_header(entry->section, &section, error) ||
        (!entry->key && pass == PASS_HEADERS_AND_VLLM &&
         !declare(scenario, file, index, &section, error)))
        return FAIL_AT(error, "%s:%d", file->path, entry->line);
    if (!entry->key || pass_of(entry, &section) != pass)
        return true;
    char *origin = text_format("%s:%d", file->path, entry->line);
    bool ok = true;
    if (section.kind < SECTION_SCHEDULE)
        ok = add_setting(scenario, file, entry, &section, origin, error);
    else
        scenario_assign(scenario, section.kind, NULL, entry->key, entry->value, origin);
    free(origin);
    return ok;
}

static bool add_file(Scenario *scenario, IniFile *file, const char *beside, int depth,
                     Error *error) {
    if (!stored_format_upgrade_ini(&scenario_format, file, "scenario", error))
        return false;
    const IniEntry *base = ini_file_find(file, "scenario", "extends");
    if (base && base->value[0] && !load(scenario, base->value, beside, depth + 1, error))
        return FAIL_AT(error, "%s:%d: extends", file->path, base->line);
    if (!file->count)
        return FAIL(error, "%s: the scenario is empty; start with [workload] or [pool]",
                    file->path);
    for (Pass pass = 0; pass < PASS_COUNT; pass++)
        for (size_t i = 0; i < file->count; i++)
            if (!add_entry(scenario, file, i, pass, error))
                return false;
    return true;
}

static bool load_text(Scenario *scenario, const char *path, const char *content, const char *beside,
                      int depth, Error *error) {
    IniFile file;
    const bool ok = ini_file_parse(&file, path, content, error) &&
                    add_file(scenario, &file, beside, depth, error);
    ini_file_free(&file);
    return ok;
}

static bool load_file(Scenario *scenario, const char *path, int depth, Error *error) {
    char *real = realpath(path, NULL);
    const size_t files_before = scenario->files.count;
    notes_add(&scenario->files, "%s", real ? real : path);
    free(real);
    if (depth && scenario->files.count == files_before)
        return FAIL(error, "%s extends itself; remove one `extends` from the circle", path);
    IniFile file;
    const bool ok =
        ini_file_read(&file, path, error) && add_file(scenario, &file, path, depth, error);
    ini_file_free(&file);
    return ok;
}

static bool fail_unknown(const char *name, Error *error) {
    Suggestion suggestion = {.typed = name};
    for (const EmbeddedFile *each = NULL; (each = embedded_next(BUILTIN_SCENARIOS, each));)
        suggestion_offer(&suggestion, each->name);
    suggestion_explain(&suggestion, "scenario",
                       "Give a file that exists, or a name from `fleetwatt list scenarios`", error);
    return false;
}

// A file wins over a built-in scenario of the same name, except inside a built-in one.
static bool load(Scenario *scenario, const char *name, const char *beside, int depth,
                 Error *error) {
    if (depth > DEEPEST_EXTENSION)
        return FAIL(error, "more than %d scenarios extend each other; shorten the chain",
                    DEEPEST_EXTENSION);
    char *path = path_beside(beside, name);
    struct stat status;
    const bool may_be_file = !depth || beside;
    const bool is_file = may_be_file && stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    const EmbeddedFile *builtin = is_file ? NULL : embedded_find(BUILTIN_SCENARIOS, name);
    bool ok = false;
    if (builtin)
        ok = load_text(scenario, builtin->name, builtin->content, NULL, depth, error);
    else if (is_file || strchr(name, '/') || text_ends_with(name, ".ini"))
        ok = load_file(scenario, path, depth, error);
    else
        fail_unknown(name, error);
    free(path);
    return ok;
}

bool scenario_load(Scenario *scenario, const char *name_or_path, Error *error) {
    free(scenario->name);
    scenario->name = memory_copy_text(name_or_path);
    return load(scenario, name_or_path, NULL, 0, error);
}

bool scenario_load_text(Scenario *scenario, const char *path, const char *content, Error *error) {
    return load_text(scenario, path, content, path, 0, error);
}
