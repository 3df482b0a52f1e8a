// Output files that appear whole or not at all, and never in place of a file that was read.
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef struct {
    FILE *stream; // NULL when not open
    char *path;
    char *temporary; // NULL for a device or a pipe, which is written directly
    bool is_update;
} OutputFile;

// Fails if the path leads to a file that this process has read. Opening and committing both check
// this, so call it only to refuse sooner.
bool output_file_check(const char *path, Error *error);
// Refuses "-".
bool output_file_open(OutputFile *file, const char *path, Error *error);
// The same for a file that was read in order to be rewritten, such as a baseline. Call
// output_file_check before reading it, in case it is another input too.
bool output_file_open_to_update(OutputFile *file, const char *path, Error *error);
// Puts the file in place if every write succeeded, and discards it if not. Does nothing if the
// file is not open.
bool output_file_commit(OutputFile *file, Error *error);
// Starts the file again. Does nothing if it is not open, or is written directly.
void output_file_empty(OutputFile *file);
// Leaves whatever was at the path before. Does nothing if the file is not open.
void output_file_discard(OutputFile *file);

// True if both paths lead to one regular file, whether or not it exists yet.
bool paths_same_file(const char *a, const char *b);
