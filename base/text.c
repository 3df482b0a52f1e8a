#include "base/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

static char *reserve(Text *text, size_t more) {
    if (!text->chars || text->length + more >= text->capacity) {
        text->capacity = 2 * (text->length + more) + 32;
        text->chars = memory_resize(text->chars, text->capacity, 1);
    }
    return text->chars + text->length;
}

void text_add_list(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    char *end = reserve(text, 0);
    const size_t room = text->capacity - text->length;
    const int written = vsnprintf(end, room, format, arguments);
    const size_t length = (size_t)GREATER(written, 0);
    if (length >= room)
        vsnprintf(reserve(text, length), length + 1, format, again);
    va_end(again);
    text->length += length;
}

void text_add(Text *text, const char *format, ...) {
    TEXT_ADD_ARGUMENTS(text, format);
}

void text_add_bytes(Text *text, const char *bytes, size_t count) {
    char *end = reserve(text, count);
    memcpy(end, bytes, count);
    end[count] = '\0';
    text->length += count;
}

// The length of the printable UTF-8 character at `bytes`, or 0.
static size_t printable_length(const unsigned char *bytes) {
    if (bytes[0] < 0x80)
        return bytes[0] >= 0x20 && bytes[0] != 0x7f;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;
    const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    const bool reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code >= least[length] && code <= 0x10ffff && !reserved ? length : 0;
}

void text_add_printable(Text *text, const char *raw) {
    while (*raw) {
        const size_t length = printable_length((const unsigned char *)raw);
        if (length)
            text_add_bytes(text, raw, length);
        else
            text_add(text, "\\x%02x", (unsigned char)*raw);
        raw += GREATER(length, 1);
    }
}

void text_add_shell_word(Text *text, const char *lead, const char *raw) {
    Text word = {0};
    text_add_printable(&word, raw);
    bool is_plain = word.length > 0;
    for (const char *at = text_chars(&word); *at; at++)
        is_plain &= isalnum((unsigned char)*at) || strchr("%+,-./:=_", *at);
    text_add(text, "%s%s", lead, is_plain ? "" : "'");
    for (const char *at = text_chars(&word); *at; at++)
        text_add(text, *at == '\'' ? "'\\'%c" : "%c", *at);
    text_add(text, "%s", is_plain ? "" : "'");
    text_free(&word);
}

const char *text_chars(const Text *text) {
    return text->chars ? text->chars : "";
}

char *text_take(Text *text) {
    char *chars = text->chars ? text->chars : memory_copy_text("");
    *text = (Text){0};
    return chars;
}

void text_clear(Text *text) {
    text->length = 0;
    if (text->chars)
        text->chars[0] = '\0';
}

void text_free(Text *text) {
    free(text->chars);
    *text = (Text){0};
}

char *text_format(const char *format, ...) {
    Text text = {0};
    TEXT_ADD_ARGUMENTS(&text, format);
    return text_take(&text);
}

bool text_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static int name_letter(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter == '-' ? '_' : letter;
}

bool text_same_name(const char *a, const char *b) {
    for (; *a && (*a == *b || name_letter(*a) == name_letter(*b)); a++)
        b++;
    return !*a && !*b;
}

bool text_starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool text_ends_with(const char *text, const char *end) {
    const size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && text_equal(text + length - end_length, end);
}

bool text_mentions(const char *text, const char *word) {
    for (; *text; text++)
        if (strncasecmp(text, word, strlen(word)) == 0)
            return true;
    return false;
}

const char *path_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *key_last_part(const char *key) {
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void texts_sort(char **texts, size_t count) {
    if (count)
        qsort(texts, count, sizeof *texts, compare_texts);
}

char *text_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

uint32_t text_take_character(const char **text) {
    uint32_t code = (unsigned char)*(*text)++;
    if (code >= 0x80)
        code &= code >= 0xf0 ? 0x07 : code >= 0xe0 ? 0x0f : 0x1f;
    while ((**text & 0xc0) == 0x80)
        code = code << 6 | (uint32_t)(*(*text)++ & 0x3f);
    return code;
}

int character_width(uint32_t code) {
    if (code < 0x80)
        return 1;
    // Our text is UTF-8 whatever the user's locale, and wcwidth must be told so.
    static _Thread_local locale_t utf8;
    utf8 = utf8 ? utf8 : newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    const locale_t before = uselocale(utf8);
    const int width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : width;
}

size_t text_width(const char *text) {
    size_t width = 0;
    while (*text)
        width += (size_t)character_width(text_take_character(&text));
    return width;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text) + 1);
}
