// Reads one card, model or engine from its INI file and from the files that it extends.
//
//   [gpu], [model] or [engine]   its own keys
//   [release 0.19]               engines: how this release differs from the one above it
//   [engine vllm], [gpu l4]      the coefficients of the built-in partner that it was fitted with
//   [doubts], [errors]           what its fit left undecided, and how well the fit predicts
#pragma once

#include "base/embedded.h"
#include "base/stored_format.h"
#include "models/catalog_reading.h"

// Folders for embedded_next.
#define CATALOG_GPUS "models/catalog/gpus"
#define CATALOG_LLMS "models/catalog/llms"
#define CATALOG_ENGINES "models/catalog/engines"

// "priors/h100-sxm" names what h100-sxm was before it was fitted.
#define CATALOG_PRIORS "priors"

extern const StoredFormat catalog_format;
extern const CatalogKind catalog_gpus, catalog_llms, catalog_engines;

// NULL if the name is not a built-in one.
const EmbeddedFile *catalog_find(const CatalogKind *kind, const char *name);
// What a file goes by unless it gives a name: never that of the file that it extends.
void catalog_name_of_file(const char *path, char name[static NAME_SIZE]);
// Resets the object, and reads the entry of that name or path into it.
bool catalog_read(CatalogReading *reading, const char *name, Error *error);
// Whether its sections are those of a card, a model or an engine.
bool catalog_holds(const IniFile *file);
