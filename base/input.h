// The one way that users' files are read: from a path, standard input or a pipe, gzipped or not,
// in UTF-8 or UTF-16, with any line ends. What comes out is UTF-8 without a byte order mark.
// Every error names the path. base/input/ builds CSV, JSON, numbers and times on this.
#pragma once

#include "base/text.h"

enum { NO_SPOOL = -1, LONGEST_LINE_BYTES = 16 << 20 };

// So many bytes from the end of a Slice on may be read, whatever they hold.
enum { INPUT_SLACK_BYTES = 32 };

typedef enum { READ_OK, READ_END, READ_FAILED } ReadStatus;

// Bytes in the input's buffer, with a NUL after them. They last until the input is next read.
typedef struct {
    char *chars;
    size_t length;
} Slice;

typedef struct Input Input;

// Appends a whole text file to `content`.
bool input_read_all(const char *path, size_t largest_bytes, Text *content, Error *error);

// Copies what can be read only once ("-", a pipe) to an unlinked temporary file, and gives its
// descriptor, which any number of inputs may read at once. Gives NO_SPOOL for any other path.
bool input_spool(const char *path, int *spool, Error *error);
// An empty, unlinked file in TMPDIR; -1 on failure.
int input_temporary_file(Error *error);
bool input_write_temporary(int file, const void *bytes, size_t count, Error *error);

// Reads `spool` if there is one, and `path` if not. NULL on failure.
Input *input_open(const char *path, int spool, Error *error);
// A second reader of the same bytes, at their start. Close it before the first.
Input *input_twin(const Input *input);
void input_rewind(Input *input);
void input_close(Input *input);
// For messages: the path, or "standard input".
const char *input_name(const Input *input);

// The next line, without its end. The caller may change it, and the byte after it.
ReadStatus input_line(Input *input, Slice *line, Error *error);
// Of the line last read, from 1.
int64_t input_line_number(const Input *input);

// For readers that do not go by lines: shows what is unread, which is at least `least_bytes`
// unless the input ends first.
bool input_peek(Input *input, size_t least_bytes, Slice *unread, Error *error);
void input_skip(Input *input, size_t count);
