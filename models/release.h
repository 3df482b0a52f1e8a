// An engine's releases. Its file lists them as [release 0.19] sections, the newest first, each with
// what differs from the one above it.
#pragma once

#include "base/ini_file.h"
#include "models/engine.h"

// The version in such a section's name; NULL if it is another section.
const char *release_of_section(const char *section);
bool file_has_releases(const IniFile *file);

// Whether the text begins as a version does: "0.15.1", "v1.2.0rc6".
bool release_is_version(const char *text);
// Below, at or above 0, as `version` is before, within or after `release`: 0.15.1 is within 0.15.
int release_compare(const char *version, const char *release);

// Turns the engine into the release that holds `version`, or else the nearest, with a note.
// Without a version it takes the newest.
bool release_apply(const IniFile *file, const char *version, Engine *engine, Notes *notes,
                   Error *error);
