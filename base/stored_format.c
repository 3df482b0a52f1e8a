#include "base/stored_format.h"

#include <inttypes.h>
#include <stdlib.h>

static Migration *const no_migrations[] = {NULL};

const StoredFormat scenario_format = {no_migrations};
const StoredFormat lesson_format = {no_migrations};
const StoredFormat baseline_format = {no_migrations};
const StoredFormat shard_format = {no_migrations};

int64_t stored_format_schema(const StoredFormat *format) {
    int64_t schema = 1;
    while (format->migrations[schema - 1])
        schema++;
    return schema;
}

bool stored_format_knows(const StoredFormat *format, int64_t schema, const char *path,
                         Error *error) {
    const int64_t ours = stored_format_schema(format);
    return schema <= ours || FAIL(error,
                                  "%s is in schema %" PRId64 ", from a later release, and this one "
                                  "reads up to schema %" PRId64 "; upgrade fleetwatt",
                                  path, schema, ours);
}

bool stored_format_upgrade(const StoredFormat *format, int64_t schema, void *content,
                           const char *path, Error *error) {
    if (schema < 1)
        return FAIL(error, "%s: its schema is missing or damaged; restore the file", path);
    if (!stored_format_knows(format, schema, path, error))
        return false;
    for (Migration *const *step = format->migrations + schema - 1; *step; step++)
        if (!(*step)(content, error))
            return FAIL_AT(error, "%s", path);
    return true;
}

bool stored_format_upgrade_ini(const StoredFormat *format, IniFile *file, const char *section,
                               Error *error) {
    const IniEntry *stated = ini_file_find(file, section, "schema");
    char *end = NULL;
    const int64_t schema = stated ? strtoll(stated->value, &end, 10) : 1;
    if (stated && (*end || schema < 1))
        return FAIL(error, "%s:%d: schema: '%s' is no schema; write a whole number, such as 1",
                    file->path, stated->line, stated->value);
    return stored_format_upgrade(format, schema, file, file->path, error);
}

int64_t stored_schema_of(const json_t *root) {
    return json_integer_value(json_object_get(root, "schema"));
}
