// The formats of the files that users keep, and how an older file becomes a current one.
//
// Each format counts its schemas from 1. Adding a key needs no new schema. To rename, move or
// redefine one, add a migration to the format's list in stored_format.c: that raises its schema,
// and loaders then see older files only in their current form.
#pragma once

#include "base/ini_file.h"

#include <jansson.h>

// Rewrites a parsed file, an IniFile or a json_t, from one schema to the next.
typedef bool Migration(void *content, Error *error);

typedef struct {
    Migration *const *migrations; // from schema 1 to 2, from 2 to 3 and so on; ends with NULL
} StoredFormat;

extern const StoredFormat scenario_format, lesson_format, baseline_format;
// Its migrations see each line of the file in turn: the header, and then the points.
extern const StoredFormat shard_format;

// The schema that this build writes.
int64_t stored_format_schema(const StoredFormat *format);
// Fails if a later release wrote the file.
bool stored_format_knows(const StoredFormat *format, int64_t schema, const char *path,
                         Error *error);
// Brings `content` from its schema to the current one.
bool stored_format_upgrade(const StoredFormat *format, int64_t schema, void *content,
                           const char *path, Error *error);
// The same for an INI file that states its schema in this section, or else is in schema 1.
bool stored_format_upgrade_ini(const StoredFormat *format, IniFile *file, const char *section,
                               Error *error);
// What a JSON file states; 0 if it states none.
int64_t stored_schema_of(const json_t *root);
