// The parts of a card's or an engine's file that a fit writes beside the coefficients.
#pragma once

#include "models/catalog_reading.h"

bool catalog_fit_has_section(const char *section);
// Reads [doubts] and [errors].
bool catalog_read_fit(CatalogReading *reading, const IniFile *file, Error *error);
// Forgets the evidence of the files that this one extends, if it alters what they measured.
void catalog_drop_stale_evidence(const CatalogReading *reading, const IniFile *file);

// Appends the sections that keep a built-in entry's coefficients, such as [engine vllm].
void catalog_copy_kept(const IniFile *from, IniFile *to);
// Gives the built-in entry that has just been read the coefficients that are kept for it, if any.
bool catalog_apply_kept(const CatalogReading *reading, const char *name, Error *error);
// The release of the engine of this name that `kept` was fitted under; "" if it doesn't say.
const char *catalog_kept_version(const IniFile *kept, const char *engine);
