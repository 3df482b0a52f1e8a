#include "traces/read/folder.h"

#include "base/memory.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool trace_folder_reads(const char *name) {
    static const char *const endings[] = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".gz"};
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && *name != '.' && i < COUNT_OF(endings); i++)
        if (text_same_name(dot, endings[i]))
            return true;
    return false;
}

// Frees the names.
static void note_others(const char *folder, char **names, size_t count, Notes *notes) {
    enum { MOST_LISTED = 3 };
    if (!count)
        return;
    texts_sort(names, count);
    Text list = {0};
    for (size_t i = 0; i < count; i++) {
        if (i < MOST_LISTED)
            text_add(&list, "%s%s", i ? ", " : "", names[i]);
        free(names[i]);
    }
    notes_add(notes, "%s: only its JSON and CSV files are read, and not %s%s", folder,
              text_chars(&list), count > MOST_LISTED ? ", ..." : "");
    text_free(&list);
    free(names);
}

bool trace_folder_list(const char *path, TraceFolder *files, Notes *notes, Error *error) {
    DIR *folder = opendir(path);
    if (!folder)
        return FAIL(error, "%s: %s; check the path", path, strerror(errno));
    char **others = NULL;
    size_t other_count = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        if (*entry->d_name == '.')
            continue;
        if (trace_folder_reads(entry->d_name))
            *APPEND(files->paths, files->count) =
                text_format("%s%s%s", path, text_ends_with(path, "/") ? "" : "/", entry->d_name);
        else
            *APPEND(others, other_count) = memory_copy_text(entry->d_name);
    }
    closedir(folder);
    note_others(path, others, other_count, notes);
    if (!files->count)
        return FAIL(error, "%s: the folder has no .json, .jsonl or .csv files; check the path",
                    path);
    texts_sort(files->paths, files->count);
    return true;
}

void trace_folder_free(TraceFolder *files) {
    for (size_t i = 0; i < files->count; i++)
        free(files->paths[i]);
    free(files->paths);
}
