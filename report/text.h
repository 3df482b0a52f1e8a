// A document for a terminal or a pipe.
#pragma once

#include "report/document/document.h"

#include <stdio.h>

typedef struct {
    size_t width; // in columns
    bool has_colour, has_unicode;
} Terminal;

// What suits the stream: 80 plain columns unless it is a terminal. Honours NO_COLOR.
Terminal terminal_of(FILE *stream);

void text_write_document(const Document *document, const Terminal *terminal, FILE *stream);
// Wraps at spaces, from column `indent`, where the stream already stands. Ends the line.
void text_write_wrapped(const char *text, size_t indent, size_t width, FILE *stream);
// A copy that cannot drive a terminal, to be freed by the caller. NULL gives "".
char *text_printable(const char *raw);
