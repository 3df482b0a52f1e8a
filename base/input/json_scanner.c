#include "base/input/json_scanner.h"

#include "base/hot_path.h"
#include "base/input/decimal.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define SCAN_FAIL(scanner, ...)                                                                    \
    ((scanner)->failed ? false                                                                     \
                       : (error_set(&(scanner)->error, __VA_ARGS__), json_scan_fail(scanner)))

void json_scan_start(JsonScanner *scanner, Input *input) {
    input_rewind(input);
    Slice nothing;
    *scanner =
        (JsonScanner){.input = input, .line_number = 1, .limit_at = INT64_MAX, .key = scanner->key};
    input_peek(input, 0, &nothing, &scanner->error);
    scanner->start = scanner->at = scanner->end = nothing.chars;
}

void json_scan_free(JsonScanner *scanner) {
    text_free(&scanner->key);
}

static int64_t position(const JsonScanner *scanner) {
    return scanner->bytes_before + (scanner->at - scanner->start);
}

void json_scan_limit(JsonScanner *scanner, int64_t bytes) {
    scanner->limit_at = position(scanner) + bytes;
    scanner->limit_bytes = bytes;
}

bool json_scan_fail(JsonScanner *scanner) {
    scanner->failed = true;
    return FAIL_AT(&scanner->error, "%s:%" PRId64, input_name(scanner->input),
                   scanner->line_number);
}

// Keeps what is unread, and reads more after it. False at the end.
static bool read_more(JsonScanner *scanner) {
    const size_t kept = (size_t)(scanner->end - scanner->at);
    if (kept > LONGEST_LINE_BYTES)
        return SCAN_FAIL(scanner, "a value is longer than %d MiB; check the path",
                         LONGEST_LINE_BYTES >> 20);
    if (position(scanner) > scanner->limit_at)
        return SCAN_FAIL(scanner, "a JSON value is longer than %" PRId64 " MiB; check the path",
                         scanner->limit_bytes >> 20);
    scanner->bytes_before = position(scanner);
    input_skip(scanner->input, (size_t)(scanner->at - scanner->start));
    Slice unread;
    if (!input_peek(scanner->input, kept + 1, &unread, &scanner->error)) {
        scanner->failed = true;
        input_peek(scanner->input, 0, &unread, &scanner->error);
    }
    scanner->start = scanner->at = unread.chars;
    scanner->end = unread.chars + unread.length;
    return !scanner->failed && unread.length > kept;
}

// The offset, from `from`, of the first of `stops`, or of the input's end.
static size_t find_any(JsonScanner *scanner, size_t from, const char *stops) {
    do
        from += strcspn(scanner->at + from, stops);
    while (scanner->at + from == scanner->end && read_more(scanner));
    return from;
}

OUT_OF_LINE static char peek_past_space(JsonScanner *scanner) {
    for (const int64_t from = position(scanner); !scanner->failed;) {
        const char letter = *scanner->at;
        if (letter == ' ' || letter == '\t' || letter == '\n' || letter == '\r') {
            const char next = *++scanner->at;
            scanner->line_number += letter == '\n' || (letter == '\r' && next && next != '\n');
        } else if (letter == '/' || ((letter == '`' || letter == '#') && !scanner->depth)) {
            const size_t length = find_any(scanner, 0, "\r\n");
            scanner->at += length;
        } else if (letter) {
            return letter;
        } else if (scanner->at < scanner->end) {
            SCAN_FAIL(scanner, "a NUL byte: this is not text; check the path");
        } else if (position(scanner) - from > LONGEST_LINE_BYTES) {
            SCAN_FAIL(scanner, "over %d MiB of blank space; check the path",
                      LONGEST_LINE_BYTES >> 20);
        } else if (!read_more(scanner)) {
            break;
        }
    }
    return '\0';
}

char json_scan_peek(JsonScanner *scanner) {
    scanner->at += *scanner->at == ' ';
    const char letter = *scanner->at;
    if (((letter > '/' && letter != '`') || letter == '"' || letter == ',') && !scanner->failed)
        return letter;
    return peek_past_space(scanner);
}

static bool fail_expecting(JsonScanner *scanner, const char *wanted) {
    const char found = json_scan_peek(scanner);
    if (!found)
        return SCAN_FAIL(scanner, "the JSON stops in the middle; is the file cut short?");
    if (!isprint((unsigned char)found))
        return SCAN_FAIL(scanner, "expected %s; mend the JSON", wanted);
    return SCAN_FAIL(scanner, "expected %s, but found '%c'; mend the JSON", wanted, found);
}

bool json_scan_enter(JsonScanner *scanner, char bracket) {
    if (json_scan_peek(scanner) != bracket)
        return fail_expecting(scanner, bracket == '{' ? "an object" : "a list");
    if (scanner->depth == DEEPEST_JSON)
        return SCAN_FAIL(scanner, "the JSON nests deeper than %d levels; check the path",
                         DEEPEST_JSON);
    scanner->at++;
    scanner->depth++;
    scanner->after_value = false;
    return true;
}

static bool step_within(JsonScanner *scanner, char closer) {
    char letter = json_scan_peek(scanner);
    if (scanner->after_value && letter == ',') {
        scanner->at++;
        letter = json_scan_peek(scanner);
    } else if (scanner->after_value && letter != closer) {
        return fail_expecting(scanner, closer == '}' ? "',' or '}'" : "',' or ']'");
    }
    if (letter != closer)
        return letter || fail_expecting(scanner, "more");
    scanner->at++;
    scanner->depth--;
    scanner->after_value = true;
    return false;
}

// jansson undoes the escapes. What it refuses, such as the \U of C:\Users, stays as it is written.
static void add_string(Text *text, const char *quoted, size_t length) {
    json_t *plain =
        memchr(quoted, '\\', length) ? json_loadb(quoted, length, JSON_DECODE_ANY, NULL) : NULL;
    if (plain)
        text_add_bytes(text, json_string_value(plain), json_string_length(plain));
    else
        text_add_bytes(text, quoted + 1, length - 2);
    json_decref(plain);
}

static bool scan_string(JsonScanner *scanner, Text *text) {
    size_t length = 1;
    while (length = find_any(scanner, length, "\"\\\n"), scanner->at[length] == '\\') {
        if (scanner->at + length + 1 == scanner->end)
            read_more(scanner);
        length += scanner->at[length + 1] ? 2 : 1;
    }
    if (scanner->at[length] != '"')
        return SCAN_FAIL(scanner, "a string is never closed; is the file cut short?");
    if (text)
        add_string(text, scanner->at, length + 1);
    scanner->at += length + 1;
    return true;
}

static bool is_word_letter(char letter) {
    return is_digit(letter) || letter == '.' || letter == '-' || letter == '+' ||
           ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

// A number, true, false, null, NaN or Infinity. Whoever uses it checks its spelling.
static bool scan_word(JsonScanner *scanner, Text *text) {
    size_t length = 0;
    do
        while (is_word_letter(scanner->at[length]))
            length++;
    while (scanner->at + length == scanner->end && read_more(scanner));
    if (!length)
        return fail_expecting(scanner, "a value");
    if (text)
        text_add_bytes(text, scanner->at, length);
    scanner->at += length;
    return !scanner->failed;
}

bool json_scan_member(JsonScanner *scanner) {
    if (!step_within(scanner, '}'))
        return false;
    text_clear(&scanner->key);
    if (*scanner->at != '"' || !scan_string(scanner, &scanner->key))
        return fail_expecting(scanner, "a key in double quotes");
    if (json_scan_peek(scanner) != ':')
        return fail_expecting(scanner, "':'");
    scanner->at++;
    return true;
}

bool json_scan_item(JsonScanner *scanner) {
    return step_within(scanner, ']');
}

// Lists of hash ids are most of a trace that has them, so a list of whole numbers is taken at once.
static bool scan_whole_numbers(JsonScanner *scanner, Text *text) {
    const char *first = scanner->at + 1;
    const size_t length = is_digit(*first) ? strspn(first, "0123456789, ") : 0;
    if (!length || first[length] != ']')
        return false;
    if (text)
        text_add_bytes(text, first, length);
    scanner->at += length + 2;
    scanner->after_value = true;
    return true;
}

bool json_scan_value(JsonScanner *scanner, Text *text) {
    const char first = json_scan_peek(scanner);
    if (first != '{' && first != '[') {
        scanner->after_value = true;
        return first == '"' ? scan_string(scanner, text)
                            : !scanner->failed && scan_word(scanner, text);
    }
    if (first == '[' && scan_whole_numbers(scanner, text))
        return true;
    json_scan_enter(scanner, first);
    for (size_t count = 0; first == '{' ? json_scan_member(scanner) : json_scan_item(scanner);) {
        if (text && count++)
            text_add_bytes(text, " ", 1);
        if (text && text->length > LONGEST_LINE_BYTES)
            return SCAN_FAIL(scanner, "a value is longer than %d MiB; check the path",
                             LONGEST_LINE_BYTES >> 20);
        json_scan_value(scanner, text);
    }
    return !scanner->failed;
}
