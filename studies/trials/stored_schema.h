// The `schema` of a file that a study stores: a baseline or a shard.
#pragma once

#include "base/error.h"

#include <jansson.h>

// Fails if a later release wrote the file, in a schema above `ours`.
bool stored_schema_is_not_later(const json_t *root, int ours, const char *path, Error *error);
