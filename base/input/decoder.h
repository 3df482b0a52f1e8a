// Turns a file's bytes into UTF-8: undoes gzip and UTF-16, and drops a byte order mark.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct Decoder Decoder;

// Reads `file` from its start with pread, and does not close it.
Decoder *decoder_new(int file);
void decoder_free(Decoder *decoder);
// Gives the number of bytes written: 0 at the end, -1 on failure. The error names no path.
ssize_t decoder_read(Decoder *decoder, char *out, size_t room, Error *error);
