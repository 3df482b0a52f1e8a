// A lesson's file: INI whose sections may repeat and are followed in order, and in which a line
// that is indented further than a key continues its value.
#pragma once

#include "base/ini_file.h"

// The entries under one header, such as [chart].
typedef struct {
    const char *path, *kind;
    int line;
    const IniEntry *entries, *end;
} LessonSection;

// Call ini_file_free whatever it returns.
bool lesson_file_parse(IniFile *file, const char *path, const char *content, Error *error);
// Steps through the sections: for (LessonSection each = {0}; lesson_file_next(file, &each);) ...
bool lesson_file_next(const IniFile *file, LessonSection *section);

// Whether its header is [KIND] or [KIND NAME].
bool section_is(const LessonSection *section, const char *kind);
// A built-in lesson is known by its bare name.
bool lesson_is_builtin(const char *name_or_path);
// Puts the section's place before the message, and gives false.
bool section_fail(const LessonSection *section, Error *error);
// NULL if the key is absent.
const char *section_value(const LessonSection *section, const char *key);
bool section_require(const LessonSection *section, const char *key, const char **value,
                     Error *error);
// False if the key is absent.
bool section_switch(const LessonSection *section, const char *key, bool *value, Error *error);
// `keys` ends with NULL. One that ends in a space takes a name after it: "line GPU".
bool section_check_keys(const LessonSection *section, const char *const *keys, Error *error);
// The name in a key such as "line GPU", given "line "; NULL for any other key.
const char *entry_name(const IniEntry *entry, const char *start);

// Cuts the next item from `*rest`, at a separator outside any brackets, and trims it. NULL at the
// end.
char *list_next(char **rest, char separator);
