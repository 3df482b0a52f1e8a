// Every .ini, .css and .js file in the source folders, built into the binary by tools/embed.sh.
#pragma once

typedef struct {
    const char *folder; // "models/catalog/gpus"
    const char *name;   // "h100-sxm"; only .ini is left off
    const char *path;
    const char *content;
} EmbeddedFile;

// Sorted by path; ends with {0}.
extern const EmbeddedFile embedded_files[];

// The folder's next file after `last`, its first if `last` is NULL, and NULL at its end.
const EmbeddedFile *embedded_next(const char *folder, const EmbeddedFile *last);
// NULL if there is none. Letter case is free.
const EmbeddedFile *embedded_find(const char *folder, const char *name);
