// The manuals that are made from the program's own tables, so that they cannot drift from it.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// A row of a table, or its headings. A column whose heading is NULL is left out.
typedef struct {
    const char *name;
    const char *value; // what it takes: "POWER|%"
    const char *range, *note, *help;
} ManualRow;

// How one format writes the reference. Text may hold `code`.
typedef struct {
    void (*open)(FILE *stream);
    void (*section)(const char *title, FILE *stream);
    void (*subsection)(const char *title, FILE *stream);
    void (*paragraph)(const char *text, FILE *stream);
    void (*code)(const char *lines, FILE *stream);
    void (*table)(const ManualRow *headings, FILE *stream);
    void (*entry)(const ManualRow *headings, const ManualRow *entry, FILE *stream);
} Markup;

extern const Markup markdown_markup, roff_markup;

void reference_write(const Markup *markup, FILE *stream);
// From studies/lessons/terms.ini. If that cannot be read, says why on standard error.
bool glossary_write(FILE *stream);
// The word lists that completion.bash looks up.
void completion_write_words(FILE *stream);
