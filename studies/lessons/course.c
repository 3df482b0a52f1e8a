// The built-in lessons as a folder of pages that link to one another.
#include "studies/lessons/lesson.h"

#include "base/memory.h"
#include "base/output_file.h"
#include "report/html/page.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LEARN "fleetwatt learn "

// `lessons` has a row for each: its name, and its question.
static const char *name_at(const Table *lessons, size_t row) {
    return table_cell(lessons, row, 0)->text;
}

static void make_link(const Table *lessons, size_t row, const char *lead, Block *block) {
    free(block->text);
    block->kind = BLOCK_PARAGRAPH;
    block->text = text_format("%s%zu. %s", lead, row + 1, table_cell(lessons, row, 1)->text);
    block->link = text_format("%s.html", name_at(lessons, row));
}

// A page of the user's own, such as their site's index.html, must not be lost.
static bool may_replace(const char *path, Error *error) {
    FILE *file = fopen(path, "r");
    char start[sizeof PAGE_START] = "";
    if (!file)
        return true;
    const bool is_ours = !fread(start, 1, sizeof start - 1, file) || text_equal(start, PAGE_START);
    fclose(file);
    return is_ours || FAIL(error,
                           "%s is not a page of fleetwatt's, and would be lost; move it, or name "
                           "another folder",
                           path);
}

// With no page, only checks that it may be written.
static bool write_page(const char *folder, const char *name, const Document *page, Error *error) {
    char *path = text_format("%s/%s.html", folder, name);
    OutputFile file = {0};
    bool ok = may_replace(path, error) && output_file_open(&file, path, error);
    if (ok && page) {
        html_write_document(page, file.stream);
        ok = output_file_commit(&file, error);
    }
    output_file_discard(&file);
    free(path);
    return ok || FAIL_AT(error, "--html");
}

// The row of the lesson that a block tells the student to run, or the number of rows.
static size_t lesson_named(const Table *lessons, const Block *block) {
    char name[NAME_SIZE] = "";
    size_t row = 0;
    if (block->kind == BLOCK_CODE && text_starts_with(block->text, LEARN))
        snprintf(name, sizeof name, "%.*s", (int)strcspn(block->text + strlen(LEARN), " "),
                 block->text + strlen(LEARN));
    while (row < table_row_count(lessons) && !text_equal(name_at(lessons, row), name))
        row++;
    return row;
}

// At the end of the lesson itself, before the notes on how far to trust it.
static Block *add_way_out(Document *page, const char *text) {
    Block *added = document_add(page, BLOCK_PARAGRAPH, "%s", text);
    size_t at = page->block_count - 1;
    for (; at && page->blocks[at - 1]->role == ROLE_ASIDE; at--)
        page->blocks[at] = page->blocks[at - 1];
    return page->blocks[at] = added;
}

// In a course, links take the place of `fleetwatt learn` commands, and every page leads on.
static void link_onwards(const Table *lessons, size_t row, Document *page) {
    bool leads_on = row + 1 == table_row_count(lessons);
    for (size_t i = 0; i < page->block_count; i++) {
        const size_t to = lesson_named(lessons, page->blocks[i]);
        if (to < table_row_count(lessons))
            make_link(lessons, to, "Next, lesson ", page->blocks[i]);
        leads_on |= to == row + 1;
    }
    if (!leads_on)
        make_link(lessons, row + 1, "Next, lesson ", add_way_out(page, ""));
    add_way_out(page, "All the lessons")->link = memory_copy_text("index.html");
}

static bool write_lesson(const char *folder, const Table *lessons, size_t row,
                         const LessonOptions *options, Document *document, Error *error) {
    Document page = {0};
    bool ok = lesson_give(name_at(lessons, row), options, &page, error);
    link_onwards(lessons, row, &page);
    ok = ok && write_page(folder, name_at(lessons, row), &page, error);
    notes_add_all(&document->warnings, &page.warnings);
    document_free(&page);
    return ok;
}

static bool write_index(const char *folder, const Table *lessons, Error *error) {
    Document index = {0};
    document_set_title(&index, "What does a token cost?");
    document_set_answer(
        &index,
        "A short course on the energy that language models use. Each lesson asks one question, and "
        "answers it by simulation. The first three explain the U-shaped cost curve. The first six "
        "ask for your guess, and have controls to play with and exercises.");
    for (size_t row = 0; row < table_row_count(lessons); row++)
        make_link(lessons, row, "", document_add(&index, BLOCK_PARAGRAPH, "%s", ""));
    const bool ok = write_page(folder, "index", &index, error);
    document_free(&index);
    return ok;
}

static bool prepare(const char *folder, const Table *lessons, Error *error) {
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return FAIL(error, "--html: cannot make the folder %s: %s", folder, strerror(errno));
    bool ok = write_page(folder, "index", NULL, error);
    for (size_t row = 0; ok && row < table_row_count(lessons); row++)
        ok = write_page(folder, name_at(lessons, row), NULL, error);
    return ok;
}

bool lessons_write_course(const char *folder, const LessonOptions *options, Document *document,
                          Error *error) {
    const Table *lessons = &document->csv;
    bool ok = lessons_list(document, error) && prepare(folder, lessons, error);
    for (size_t row = 0; ok && row < table_row_count(lessons); row++)
        ok = write_lesson(folder, lessons, row, options, document, error);
    document_set_answer(document, "The course is written. Open %s%sindex.html in a browser.",
                        folder, text_ends_with(folder, "/") ? "" : "/");
    return ok && write_index(folder, lessons, error);
}
