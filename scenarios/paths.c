#include "scenarios/paths.h"

#include "base/embedded.h"
#include "base/memory.h"
#include "models/catalog.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *path_beside(const char *beside, const char *path) {
    const char *slash = beside ? strrchr(beside, '/') : NULL;
    if (!slash || path[0] == '/')
        return memory_copy_text(path);
    return text_format("%.*s/%s", (int)(slash - beside), beside, path);
}

static bool is_built_in(const char *name) {
    return catalog_has_gpu(name) || catalog_has_engine(name) || embedded_find(CATALOG_LLMS, name);
}

static bool looks_like_a_file(const Field *field, const char *value) {
    return text_equal(field->name, "trace") || text_ends_with(value, ".ini") ||
           text_ends_with(value, ".yaml") || text_ends_with(value, ".json") ||
           text_ends_with(value, ".csv") || text_ends_with(value, ".lua") ||
           access(value, F_OK) == 0;
}

char *path_of_setting(const Field *field, const char *value, const char *beside) {
    if (!beside || !value[0] || text_equal(value, "-") || is_built_in(value))
        return memory_copy_text(value);
    char *path = path_beside(beside, value);
    if (looks_like_a_file(field, value) || access(path, F_OK) == 0)
        return path;
    free(path);
    return memory_copy_text(value);
}
