// Walks JSON of any size in constant memory, and leaves numbers as text. (jansson builds a whole
// tree, several times more slowly, and rounds times to doubles.) It allows what loggers and people
// add: one value after another, NaN, a last comma, // comments and a Markdown fence.
//
// The first fault sticks: every later call gives false or nothing, so check `failed` at the end.
#pragma once

#include "base/input.h"

enum { DEEPEST_JSON = 64 };

typedef struct {
    Input *input;
    char *start, *at, *end; // the input's buffer
    int64_t line_number;
    int64_t bytes_before; // the buffer's start
    int64_t limit_at, limit_bytes;
    int depth;
    bool after_value, failed;
    Text key;
    Error error; // with the place
} JsonScanner;

// Starts again at the input's first byte. `scanner` is zeroed, or was started before.
void json_scan_start(JsonScanner *scanner, Input *input);
// Leaves the input open.
void json_scan_free(JsonScanner *scanner);
// Fails if more than so many bytes are read from here on.
void json_scan_limit(JsonScanner *scanner, int64_t bytes);
// Takes the message in scanner->error, and puts the place before it. Gives false.
bool json_scan_fail(JsonScanner *scanner);

// The first character of the next value; 0 at the end.
char json_scan_peek(JsonScanner *scanner);
// Steps into the next value, which must begin with `bracket`.
bool json_scan_enter(JsonScanner *scanner, char bracket);
// Moves to the next member, whose name is then in `key`, or steps out and gives false.
bool json_scan_member(JsonScanner *scanner);
bool json_scan_item(JsonScanner *scanner);
// Appends the next value to `text`, or passes over it if `text` is NULL. An array or an object
// comes as its numbers and strings, with spaces or commas between.
bool json_scan_value(JsonScanner *scanner, Text *text);
