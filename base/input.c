#include "base/input.h"

#include "base/hot_path.h"
#include "base/input/decoder.h"
#include "base/input_files.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 32 << 10 };

struct Input {
    char *name;
    int file;
    bool owns_file;
    Decoder *decoder;
    char *buffer; // holds a NUL at `end`
    size_t start, end, capacity;
    bool exhausted;
    int64_t line_number;
};

static const char *name_of(const char *path) {
    return text_equal(path, "-") ? "standard input" : path;
}

static bool fail_to_read(const char *path, Error *error) {
    return FAIL(error, "%s: %s; check the path", name_of(path), strerror(errno));
}

int input_temporary_file(Error *error) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    char *path = text_format("%s/fleetwatt-XXXXXX", folder);
    const int file = mkstemp(path);
    if (file < 0)
        error_set(error, "cannot make a temporary file in %s: %s; set TMPDIR to another folder",
                  folder, strerror(errno));
    else
        unlink(path);
    free(path);
    return file;
}

bool input_write_temporary(int file, const void *bytes, size_t count, Error *error) {
    for (size_t done = 0; done < count;) {
        const ssize_t written = write(file, (const char *)bytes + done, count - done);
        if (written < 0)
            return FAIL(error, "cannot write a temporary file: %s; set TMPDIR to another folder",
                        strerror(errno));
        done += (size_t)written;
    }
    return true;
}

static bool copy_to_spool(const char *path, int from, int *spool, Error *error) {
    *spool = input_temporary_file(error);
    if (*spool < 0)
        return false;
    char chunk[FIRST_CAPACITY];
    ssize_t count = 0;
    while ((count = read(from, chunk, sizeof chunk)) > 0)
        if (!input_write_temporary(*spool, chunk, (size_t)count, error))
            break;
    if (count == 0)
        return true;
    if (count < 0)
        fail_to_read(path, error);
    close(*spool);
    *spool = NO_SPOOL;
    return false;
}

bool input_spool(const char *path, int *spool, Error *error) {
    *spool = NO_SPOOL;
    if (text_equal(path, "-")) {
        input_files_add_open(STDIN_FILENO);
        return copy_to_spool(path, STDIN_FILENO, spool, error);
    }
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
        return true;
    const int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return fail_to_read(path, error);
    const bool ok = copy_to_spool(path, from, spool, error);
    close(from);
    return ok;
}

static Input *input_new(const char *name, int file, bool owns_file) {
    Input *input = NEW(Input, 1);
    *input = (Input){.name = memory_copy_text(name),
                     .file = file,
                     .owns_file = owns_file,
                     .decoder = decoder_new(file),
                     .buffer = memory_resize(NULL, FIRST_CAPACITY + INPUT_SLACK_BYTES, 1),
                     .capacity = FIRST_CAPACITY};
    input->buffer[0] = '\0';
    return input;
}

Input *input_open(const char *path, int spool, Error *error) {
    if (spool != NO_SPOOL)
        return input_new(name_of(path), spool, false);
    int file = NO_SPOOL;
    if (!input_spool(path, &file, error))
        return NULL;
    if (file == NO_SPOOL && (file = open(path, O_RDONLY | O_CLOEXEC)) >= 0)
        input_files_add_open(file);
    if (file >= 0)
        return input_new(name_of(path), file, true);
    fail_to_read(path, error);
    return NULL;
}

Input *input_twin(const Input *input) {
    return input_new(input->name, input->file, false);
}

void input_rewind(Input *input) {
    decoder_free(input->decoder);
    input->decoder = decoder_new(input->file);
    input->start = input->end = 0;
    input->buffer[0] = '\0';
    input->exhausted = false;
    input->line_number = 0;
}

void input_close(Input *input) {
    if (!input)
        return;
    if (input->owns_file)
        close(input->file);
    decoder_free(input->decoder);
    free(input->buffer);
    free(input->name);
    free(input);
}

const char *input_name(const Input *input) {
    return input->name;
}

int64_t input_line_number(const Input *input) {
    return input->line_number;
}

OUT_OF_LINE static bool read_more(Input *input, Error *error) {
    input->end -= input->start;
    memmove(input->buffer, input->buffer + input->start, input->end);
    input->start = 0;
    if (input->end > input->capacity / 2) {
        input->capacity *= 2;
        input->buffer = memory_resize(input->buffer, input->capacity + INPUT_SLACK_BYTES, 1);
    }
    const ssize_t count = decoder_read(input->decoder, input->buffer + input->end,
                                       input->capacity - input->end, error);
    input->end += (size_t)GREATER(count, 0);
    input->buffer[input->end] = '\0';
    input->exhausted = count == 0;
    return count >= 0 || FAIL_AT(error, "%s", input->name);
}

bool input_peek(Input *input, size_t least_bytes, Slice *unread, Error *error) {
    while (input->end - input->start < least_bytes && !input->exhausted)
        if (!read_more(input, error))
            return false;
    *unread = (Slice){input->buffer + input->start, input->end - input->start};
    return true;
}

void input_skip(Input *input, size_t count) {
    input->start += count;
}

// Reads on until the buffer holds the line, its end, and the byte that may complete a CRLF.
static bool measure_line(Input *input, size_t *length, Error *error) {
    for (*length = 0;;) {
        *length += strcspn(input->buffer + input->start + *length, "\r\n");
        const size_t stop = input->start + *length;
        if (stop < input->end && !input->buffer[stop])
            return FAIL(error, "%s:%" PRId64 ": a NUL byte: this is not text; check the path",
                        input->name, input->line_number + 1);
        if (*length > LONGEST_LINE_BYTES)
            return FAIL(error, "%s:%" PRId64 ": the line is longer than %d MiB; check the path",
                        input->name, input->line_number + 1, LONGEST_LINE_BYTES >> 20);
        if (stop + 1 < input->end || input->exhausted)
            return true;
        if (!read_more(input, error))
            return false;
    }
}

ReadStatus input_line(Input *input, Slice *line, Error *error) {
    if (input->start == input->end)
        input->buffer[input->end] = '\0'; // the last line's user may have written here
    if (!measure_line(input, &line->length, error))
        return READ_FAILED;
    if (input->start == input->end)
        return READ_END;
    line->chars = input->buffer + input->start;
    char *stop = line->chars + line->length;
    input->start += line->length + (stop[0] == '\r' && stop[1] == '\n' ? 2 : stop[0] != '\0');
    *stop = '\0';
    input->line_number++;
    return READ_OK;
}

bool input_read_all(const char *path, size_t largest_bytes, Text *content, Error *error) {
    Input *input = input_open(path, NO_SPOOL, error);
    Slice all = {0};
    bool ok = input && input_peek(input, largest_bytes + 1, &all, error);
    if (ok && all.length > largest_bytes)
        ok = FAIL(error, "%s: larger than %zu bytes; check the path", input->name, largest_bytes);
    if (ok && strlen(all.chars) < all.length)
        ok = FAIL(error, "%s: holds a NUL byte, so it is not text; check the path", input->name);
    if (ok)
        text_add_bytes(content, all.chars, all.length);
    input_close(input);
    return ok;
}
