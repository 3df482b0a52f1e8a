// What a terminal can show, and how to write to it safely.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// What a character is for.
typedef enum {
    INK_PLAIN,
    INK_FAINT,
    INK_BACKDROP, // faint, and counted as blank: labels may cover it
    INK_STRONG,
    INK_BANNER,
    INK_SELECTED,
    INK_HEADING,
    INK_LINE,
    INK_NOW,
    INK_GOOD,
    INK_WARNING,
    INK_BAD,
    INK_IDLE,
    INK_PREFILL,
    INK_DECODE,
    INK_OVERHEAD,
    INK_COUNT,
} Ink;

// The numbers are ANSI's.
typedef struct {
    enum { NO_COLOUR, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN } colour;
    enum { WEIGHT_NORMAL, WEIGHT_BOLD, WEIGHT_DIM, WEIGHT_REVERSE = 7 } weight;
} InkLook;

extern const InkLook ink_looks[INK_COUNT];

typedef struct {
    size_t width; // in columns
    bool has_colour, has_unicode;
} Terminal;

// What suits the stream: 80 plain columns unless it is a terminal. Honours NO_COLOR.
Terminal terminal_of(FILE *stream);
// Does nothing on a terminal without colour.
void terminal_set_ink(const Terminal *terminal, Ink ink, FILE *stream);

// Wraps at spaces, from column `indent`, where the stream already stands. Ends the line.
void text_write_wrapped(const char *text, size_t indent, size_t width, FILE *stream);
// A copy that cannot drive a terminal, to be freed by the caller. NULL gives "".
char *text_printable(const char *raw);
// Whether `at` is the space between a number and its unit, where a line must not break.
bool text_joins_unit(const char *text, const char *at);
