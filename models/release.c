#include "models/release.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARTS = 3 };

typedef struct {
    double parts[MOST_PARTS];
    int count;
} Version;

static Version version_of(const char *text) {
    Version version = {0};
    text += *text == 'v';
    while (version.count < MOST_PARTS && isdigit((unsigned char)*text)) {
        char *end = NULL;
        version.parts[version.count++] = (double)strtol(text, &end, 10);
        if (*end != '.')
            break;
        text = end + 1;
    }
    return version;
}

// Over the parts that both have. Each part counts a thousand times the next.
static double gap_between(const char *version, const char *release) {
    const Version one = version_of(version), other = version_of(release);
    double gap = 0;
    for (int i = 0; i < one.count && i < other.count; i++)
        gap += (one.parts[i] - other.parts[i]) * pow(1000, -i);
    return gap;
}

bool release_is_version(const char *text) {
    return version_of(text).count >= 2;
}

int release_compare(const char *version, const char *release) {
    const double gap = gap_between(version, release);
    return (gap > 0) - (gap < 0);
}

const char *release_of_section(const char *section) {
    const char *release = text_starts_with(section, "release ") ? strchr(section, ' ') + 1 : "";
    return release_is_version(release) ? release : NULL;
}

static const char *release_opened_by(const IniEntry *entry) {
    return entry->key ? NULL : release_of_section(entry->section);
}

static const IniEntry *nearest_release(const IniFile *file, const char *version) {
    const IniEntry *nearest = NULL;
    double least_gap = INFINITY;
    for (const IniEntry *entry = file->entries; entry < file->entries + file->count; entry++) {
        const char *release = release_opened_by(entry);
        const double gap = release ? fabs(gap_between(version, release)) : INFINITY;
        if (gap < least_gap) {
            nearest = entry;
            least_gap = gap;
        }
    }
    return nearest;
}

bool file_has_releases(const IniFile *file) {
    return nearest_release(file, "") != NULL;
}

bool release_apply(const IniFile *file, const char *version, Engine *engine, Notes *notes,
                   Error *error) {
    const char *asked = version ? version : "";
    const IniEntry *chosen = nearest_release(file, asked);
    if (!chosen)
        return true;
    for (const IniEntry *entry = file->entries; entry <= chosen; entry++)
        if (release_opened_by(entry) &&
            !fields_bind(engine_fields, file, entry->section, engine, error))
            return false;
    const char *release = release_of_section(chosen->section);
    const bool is_known = release_compare(asked, release) == 0;
    if (!is_known)
        notes_add(notes, "%s %s is not a release that we know, so the nearest, %s, is simulated.",
                  engine->name, asked, release);
    snprintf(engine->version, sizeof engine->version, "%s",
             is_known && asked[0] ? asked + (asked[0] == 'v') : release);
    return true;
}
