#include "studies/lessons/lesson_file.h"

#include "base/suggest.h"

#include <string.h>

static size_t indent_of(const char *line) {
    return strspn(line, " \t");
}

// Neither empty, a comment nor a header.
static bool holds_entry(const char *line) {
    return !strchr(";#[\r\n", line[indent_of(line)]);
}

// Each joined line is made up for by an empty one, so that line numbers hold.
static void join_lines(const char *content, Text *joined) {
    const char *first = content;
    for (size_t owed = 1; *content; owed++) {
        const size_t length = strcspn(content, "\r\n");
        text_add_bytes(joined, content, length);
        while (joined->length && strchr(" \t", joined->chars[joined->length - 1]))
            joined->chars[--joined->length] = '\0';
        content += length + (content[length] == '\r');
        content += *content == '\n';
        if (holds_entry(first) && holds_entry(content) && indent_of(content) > indent_of(first)) {
            text_add(joined, " ");
            content += indent_of(content);
            continue;
        }
        for (first = content; owed; owed--)
            text_add(joined, "\n");
    }
}

bool lesson_file_parse(IniFile *file, const char *path, const char *content, Error *error) {
    Text joined = {0};
    join_lines(content, &joined);
    const bool ok = ini_file_parse(file, path, text_chars(&joined), error);
    text_free(&joined);
    return ok && ((file->count && text_equal(file->entries[0].section, "lesson")) ||
                  FAIL(error, "%s: a lesson starts with [lesson]; see docs/teach.md", path));
}

bool lesson_file_next(const IniFile *file, LessonSection *section) {
    const size_t start = section->end ? (size_t)(section->end - file->entries) : 0;
    if (start >= file->count)
        return false;
    const IniEntry *header = &file->entries[start];
    size_t end = start + 1;
    while (end < file->count && file->entries[end].key)
        end++;
    *section =
        (LessonSection){file->path, header->section, header->line, header + 1, file->entries + end};
    return true;
}

bool section_is(const LessonSection *section, const char *kind) {
    return text_starts_with(section->kind, kind) && strcspn(section->kind, " ") == strlen(kind);
}

bool lesson_is_builtin(const char *name_or_path) {
    return !strpbrk(name_or_path, "/.");
}

bool section_fail(const LessonSection *section, Error *error) {
    return FAIL_AT(error, "%s:%d: [%s]", section->path, section->line, section->kind);
}

const char *section_value(const LessonSection *section, const char *key) {
    for (const IniEntry *entry = section->entries; entry < section->end; entry++)
        if (text_equal(entry->key, key))
            return entry->value;
    return NULL;
}

bool section_require(const LessonSection *section, const char *key, const char **value,
                     Error *error) {
    *value = section_value(section, key);
    return *value || FAIL(error, "it lacks `%s`; add it", key);
}

bool section_switch(const LessonSection *section, const char *key, bool *value, Error *error) {
    const char *text = section_value(section, key);
    const Field field = {
        .name = key, .type = FIELD_TYPE_BOOL, .size = sizeof *value, .fallback = "false"};
    return field_parse(&field, text ? text : "", value, error) || FAIL_AT(error, "%s", key);
}

const char *entry_name(const IniEntry *entry, const char *start) {
    return text_starts_with(entry->key, start) ? entry->key + strlen(start) : NULL;
}

bool section_check_keys(const LessonSection *section, const char *const *keys, Error *error) {
    for (const IniEntry *entry = section->entries; entry < section->end; entry++) {
        Suggestion suggestion = {.typed = entry->key};
        const char *const *key = keys;
        for (; *key; key++) {
            if (text_ends_with(*key, " ") ? entry_name(entry, *key) != NULL
                                          : text_equal(entry->key, *key))
                break;
            suggestion_offer(&suggestion, *key);
        }
        if (!*key) {
            suggestion_explain(&suggestion, "key", "docs/teach.md lists them", error);
            return false;
        }
    }
    return true;
}

char *list_next(char **rest, char separator) {
    if (!*rest)
        return NULL;
    char *item = text_trim(*rest), *at = item;
    for (int depth = 0; *at && (depth > 0 || *at != separator); at++)
        depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
    *rest = *at ? at + 1 : NULL;
    *at = '\0';
    return text_trim(item);
}
