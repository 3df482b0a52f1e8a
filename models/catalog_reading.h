// What the readers of catalog files share.
#pragma once

#include "base/ini_file.h"
#include "models/coefficient.h"

typedef struct {
    const char *section; // also what messages call it
    const char *folder;
    const Field *fields;
    // The rest is for cards and engines.
    const Coefficient *coefficients;
    size_t evidence_offset, doubts_offset;
} CatalogKind;

// One reading of a file and its bases. Only `kind` and `object` must be set.
typedef struct {
    const CatalogKind *kind;
    void *object;
    const char *version; // of an engine; NULL or empty for the newest
    Notes *notes;
    // A fitted card means what it does only beside the engine costs of its fit, and the reverse.
    // So its file keeps them, and here they replace those of the built-in entries that they name.
    // It outlasts the reading, for the partner's; free it with ini_file_free.
    IniFile kept;
    bool has_releases;
} CatalogReading;
