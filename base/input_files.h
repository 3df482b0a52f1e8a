// The files that this process has read, so that no output replaces one of them. base/input.h adds
// each file as it opens it, and base/output_file.h asks before it writes. Any thread may call
// these.
#pragma once

#include <stdbool.h>

// Files go by their identity on disk, whatever path or link leads there. Only regular ones count.
void input_files_add_open(int descriptor);
// For a file that is named as an input, and that this run may never come to open.
void input_files_add(const char *path);
bool input_files_hold(const char *path);
// For a file that is being replaced on purpose. Its identity may pass to a new file.
void input_files_forget(const char *path);
