// Hashes of what a scenario reads, so that stored results can be matched to their inputs.
#pragma once

#include "scenarios/scenario.h"

// Adds the text of a file, of a spooled pipe, or of a folder's files to `hash`. Compression and
// line ends make no difference. A path that leads nowhere adds its own spelling.
bool fingerprint_path(const char *path, const Spools *spools, uint64_t *hash, Error *error);
// The same for an input other than a trace. A card, a model or an engine adds what it extends too.
bool fingerprint_with_bases(const char *path, uint64_t *hash, Error *error);
// Sixteen hexadecimal digits.
NumberText fingerprint_text(uint64_t hash);
