#include "studies/lessons/terms.h"

#include "base/embedded.h"
#include "base/memory.h"
#include "studies/lessons/lesson_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// As a whole word, singular or plural.
static bool uses(const char *text, const char *term) {
    const size_t length = strlen(term);
    for (const char *at = text; *at; at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) && !strncasecmp(at, term, length) &&
            !isalnum((unsigned char)at[length + (at[length] == 's')]))
            return true;
    return false;
}

static void add_words(const Block *block, Text *words) {
    text_add(words, "%s\n%s\n%s\n", block->kind == BLOCK_CODE ? "" : block->text,
             block->chart.x.label, block->chart.y.label);
    for (size_t i = 0; i < block->chart.series_count; i++) {
        const Series *series = &block->chart.series[i];
        text_add(words, "%s\n", series->name);
        for (size_t at = 0; at < series->count; at++)
            text_add(words, "%s\n", series->points[at].label ? series->points[at].label : "");
    }
    for (size_t i = 0; i < block->table.column_count; i++)
        text_add(words, "%s\n", block->table.columns[i]);
    if (block->explorer.view_count && block->explorer.controls->kind != CONTROL_GUESS)
        for (size_t i = 0; i < block->explorer.views[0]->block_count; i++)
            add_words(block->explorer.views[0]->blocks[i], words);
}

// Appends the definitions that `words` call for, except those in `defined`, and adds to that.
static void define(const IniFile *terms, const char *words, Notes *defined, Document *document) {
    bool is_first = true;
    for (const IniEntry *term = terms->entries; term < terms->entries + terms->count; term++) {
        if (!term->key || !text_equal(term->section, "lesson") || notes_hold(defined, term->key) ||
            !uses(words, term->key))
            continue;
        notes_add(defined, "%s", term->key);
        Block *block = document_add(document, BLOCK_PARAGRAPH, "%s: %s", term->key, term->value);
        block->role = ROLE_DEFINITION;
        block->stands_apart = is_first;
        is_first = false;
    }
}

static void interleave(const IniFile *terms, Document *document) {
    Block **blocks = document->blocks;
    const size_t count = document->block_count;
    Notes defined = {0};
    Text words = {0};
    document->blocks = NULL;
    document->block_count = 0;
    text_add(&words, "%s\n%s", document->title, document->answer ? document->answer : "");
    define(terms, words.chars, &defined, document);
    for (size_t i = 0; i < count; i++) {
        *APPEND(document->blocks, document->block_count) = blocks[i];
        add_words(blocks[i], &words);
        if (blocks[i]->role != ROLE_EXERCISE) // nothing comes between it and its answer
            define(terms, words.chars, &defined, document);
    }
    notes_free(&defined);
    text_free(&words);
    free(blocks);
}

bool terms_read(IniFile *terms, Error *error) {
    const EmbeddedFile *file = embedded_find("studies/lessons", "terms");
    return lesson_file_parse(terms, file->path, file->content, error);
}

bool terms_define(Document *document, Error *error) {
    IniFile terms = {0};
    const bool ok = terms_read(&terms, error);
    if (ok)
        interleave(&terms, document);
    ini_file_free(&terms);
    return ok;
}
