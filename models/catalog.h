// Cards, models and engines, by catalog name or from a user's file.
#pragma once

#include "models/catalog_file.h"
#include "models/engine.h"
#include "models/layer_costs.h"

// An unknown name gets a suggestion. A model may also be named by its hub id, its config.json
// or the folder of that.
bool catalog_load_gpu(const char *name_or_path, Gpu *gpu, Error *error);
bool catalog_load_llm(const char *name_or_path, Llm *llm, Error *error);
// The same, with notes on what a config.json leaves to approximate. `notes` may be NULL.
bool catalog_load_llm_noting(const char *name_or_path, Llm *llm, Notes *notes, Error *error);
bool catalog_load_engine(const char *name_or_path, Engine *engine, Error *error);

typedef struct {
    const char *gpu, *engine;
    const char *version; // NULL or empty: the one that the card was fitted under, or the newest
} PairNames;

// A card and an engine that will run together, which honours what either's file keeps of the
// other. An error begins with the name of the setting at fault and ": ".
bool catalog_load_pair(const PairNames *names, Gpu *gpu, Engine *engine, Notes *notes,
                       Error *error);

// Whether the name is a built-in one, and so not a path.
bool catalog_has_gpu(const char *name);
bool catalog_has_engine(const char *name);
bool catalog_has(const char *name);
// Whether the file describes a card, a model or an engine.
bool catalog_is_file(const char *path);

// Changes whenever a built-in card, model or engine does.
uint64_t catalog_hash(void);
