// Splits shell text into commands and words. It runs nothing, and follows no branch or loop.
#pragma once

#include "base/input.h"
#include "base/input/variables.h"

enum { MOST_WORDS = 2000 };

typedef struct {
    const char *at;
    const char *path;    // for places
    int line;            // 0 where the text has no lines of its own
    bool is_one_command; // as in compose, where a new line is only a space
    Entries *variables;  // gains what the text assigns
    Entries *files;      // gains each file that it writes with cat, echo or printf; may be NULL
    size_t expanded_bytes;
} Shell;

// Replaces `words` by those of the next command, without its redirections.
ReadStatus shell_next_command(Shell *shell, Entries *words, Error *error);
// "path:line", to be freed by the caller.
char *place_text(const char *path, int line);
