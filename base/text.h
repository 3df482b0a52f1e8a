// Strings: building, comparing, and making users' text safe to show.
#pragma once

#include "base/error.h"

#include <stdarg.h>
#include <stdint.h>

// A growing string. Starts zeroed.
typedef struct {
    char *chars;
    size_t length, capacity;
} Text;

PRINTF_LIKE(2) void text_add(Text *text, const char *format, ...);
void text_add_list(Text *text, const char *format, va_list arguments);
void text_add_bytes(Text *text, const char *bytes, size_t count);
// Writes control characters and invalid UTF-8 as \xNN, so that they cannot drive a terminal or
// spoil JSON or XML.
void text_add_printable(Text *text, const char *raw);
// Adds `lead`, then the word as a shell would need it quoted.
void text_add_shell_word(Text *text, const char *lead, const char *raw);
const char *text_chars(const Text *text);
// Hands over the string, to be freed by the caller, and leaves `text` empty.
char *text_take(Text *text);
void text_clear(Text *text);
void text_free(Text *text);

// Inside a variadic function: appends its format and arguments.
#define TEXT_ADD_ARGUMENTS(text, format)                                                           \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        text_add_list(text, format, arguments);                                                    \
        va_end(arguments);                                                                         \
    } while (0)

// A new string, to be freed by the caller.
PRINTF_LIKE(1) char *text_format(const char *format, ...);

bool text_equal(const char *a, const char *b);
// Equal but for letter case, and '-' against '_'.
bool text_same_name(const char *a, const char *b);
bool text_starts_with(const char *text, const char *start);
bool text_ends_with(const char *text, const char *end);
// Whether `word` stands anywhere in the text, in any letter case.
bool text_mentions(const char *text, const char *word);
// What follows a path's last slash.
const char *path_base_name(const char *path);
// What follows a key's last dot.
const char *key_last_part(const char *key);
// Sorts strings by their bytes.
void texts_sort(char **texts, size_t count);
// Cuts white space from both ends, in place.
char *text_trim(char *text);
// Steps over the first character of UTF-8 text, and gives its code.
uint32_t text_take_character(const char **text);
// Terminal columns: two for a Chinese character, and none for a combining accent.
int character_width(uint32_t code);
size_t text_width(const char *text);

#define HASH_START UINT64_C(0xcbf29ce484222325)
// FNV-1a. Chain calls by passing the last result as `hash`.
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count);
// The same of a string with its terminator, so that chained strings cannot run together.
uint64_t hash_text(uint64_t hash, const char *text);
