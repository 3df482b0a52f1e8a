#include "studies/trials/stored_schema.h"

bool stored_schema_is_not_later(const json_t *root, int ours, const char *path, Error *error) {
    const long long schema = json_integer_value(json_object_get(root, "schema"));
    return schema <= ours ||
           FAIL(error,
                "%s is in schema %lld, from a later release, and this one reads schema %d; upgrade "
                "fleetwatt, or delete the file and make it again",
                path, schema, ours);
}
