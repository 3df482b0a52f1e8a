#include "base/output_file.h"

#include "base/input_files.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_write(OutputFile *file, int cause, Error *error) {
    error_set(error, "cannot write %s: %s; check the folder, its permissions and its free space",
              file->path, strerror(cause));
    output_file_discard(file);
    return false;
}

static void open_temporary(OutputFile *file) {
    for (int attempt = 0; attempt < 100; attempt++) {
        char *name = text_format("%s.%ld-%d.part", file->path, (long)getpid(), attempt);
        file->stream = fopen(name, "wx");
        if (file->stream) {
            file->temporary = name;
            return;
        }
        free(name);
        if (errno != EEXIST)
            return;
    }
}

bool output_file_check(const char *path, Error *error) {
    return !input_files_hold(path) ||
           FAIL(error, "%s is one of the inputs, and would be lost; name another file", path);
}

bool output_file_open(OutputFile *file, const char *path, Error *error) {
    *file = (OutputFile){0};
    if (text_equal(path, "-"))
        return FAIL(error, "'-' is not a file, and standard output holds the result; name a file");
    if (!output_file_check(path, error))
        return false;
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    const bool is_direct = exists && (!S_ISREG(old.st_mode) || text_starts_with(path, "/dev/std"));
    // Renaming over a link would replace the link and leave its target stale.
    char *target = exists && !is_direct ? realpath(path, NULL) : NULL;
    *file = (OutputFile){.path = target ? target : memory_copy_text(path)};
    if (is_direct)
        file->stream = fopen(path, "a");
    else
        open_temporary(file);
    if (!file->stream)
        return fail_to_write(file, errno, error);
    if (exists && !is_direct)
        fchmod(fileno(file->stream), old.st_mode & 0777);
    return true;
}

bool output_file_open_to_update(OutputFile *file, const char *path, Error *error) {
    input_files_forget(path);
    const bool ok = output_file_open(file, path, error);
    file->is_update = ok;
    return ok;
}

bool output_file_commit(OutputFile *file, Error *error) {
    if (!file->stream)
        return true;
    if (file->is_update)
        input_files_forget(file->path);
    // The run may have come to read it since it was opened.
    if (!output_file_check(file->path, error)) {
        output_file_discard(file);
        return false;
    }
    errno = EIO;
    const bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    const bool closed = fclose(file->stream) == 0;
    file->stream = NULL;
    if (!written || !closed || (file->temporary && rename(file->temporary, file->path) != 0))
        return fail_to_write(file, errno, error);
    free(file->temporary);
    free(file->path);
    *file = (OutputFile){0};
    return true;
}

void output_file_empty(OutputFile *file) {
    if (file->temporary && fflush(file->stream) == 0 && ftruncate(fileno(file->stream), 0) == 0)
        rewind(file->stream);
}

void output_file_discard(OutputFile *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (OutputFile){0};
}

static bool same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool stat_folder(const char *path, struct stat *status) {
    char *folder = text_format("%.*s.", (int)(path_base_name(path) - path), path);
    const bool ok = stat(folder, status) == 0;
    free(folder);
    return ok;
}

bool paths_same_file(const char *a, const char *b) {
    struct stat first, second;
    if (stat(a, &first) == 0 && stat(b, &second) == 0)
        return S_ISREG(first.st_mode) && same_inode(&first, &second);
    return text_equal(a, b) ||
           (text_equal(path_base_name(a), path_base_name(b)) && stat_folder(a, &first) &&
            stat_folder(b, &second) && same_inode(&first, &second));
}
