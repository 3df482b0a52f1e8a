// What stored results are matched by: the files that a scenario reads, the values that its cards,
// models and engines resolve to, and the revision of the physics.
#pragma once

#include "report/document/json.h"
#include "scenarios/scenario.h"

// Adds the text of a file, of a spooled pipe, or of a folder's files to `hash`. Compression and
// line ends make no difference. A path that leads nowhere adds its own spelling.
bool fingerprint_path(const char *path, const Spools *spools, uint64_t *hash, Error *error);
// Whether the setting names a card, a model or an engine. Those go by their values, not their text.
bool setting_names_catalog_entry(const Field *field);
// A hash of the values of each of those, keyed as json_from_settings keys its setting.
json_t *fingerprint_catalog_entries(const SimConfig *config);
// Records this build's revision of the physics in a JSON object, and reads one back.
void fingerprint_put_physics(json_t *holder);
int64_t fingerprint_physics(const json_t *holder);
// Sixteen hexadecimal digits.
NumberText fingerprint_text(uint64_t hash);
