#include "base/input_files.h"

#include "base/memory.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    dev_t device;
    ino_t inode;
} FileId;

// Global, because what it protects is: any part of a command may open any file.
static void *read_files;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_ids(const void *first, const void *second) {
    const FileId *a = first, *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static void add(const struct stat *status) {
    if (!S_ISREG(status->st_mode))
        return;
    FileId *id = NEW(FileId, 1);
    *id = (FileId){status->st_dev, status->st_ino};
    pthread_mutex_lock(&lock);
    FileId *const *node = memory_checked(tsearch(id, &read_files, compare_ids));
    if (*node != id)
        free(id);
    pthread_mutex_unlock(&lock);
}

void input_files_add_open(int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) == 0)
        add(&status);
}

void input_files_add(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0)
        add(&status);
}

static bool find(const char *path, bool removes) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    pthread_mutex_lock(&lock);
    FileId *const *node = tfind(&(FileId){status.st_dev, status.st_ino}, &read_files, compare_ids);
    FileId *id = node ? *node : NULL;
    const bool is_held = id != NULL;
    if (is_held && removes) {
        tdelete(id, &read_files, compare_ids);
        free(id);
    }
    pthread_mutex_unlock(&lock);
    return is_held;
}

bool input_files_hold(const char *path) {
    return find(path, false);
}

void input_files_forget(const char *path) {
    find(path, true);
}
