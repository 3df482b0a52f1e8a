// [let], [need], [say], [try] and [table].
#include "studies/lessons/steps.h"

#include "base/memory.h"
#include "report/document/json.h"

#include <math.h>
#include <stdlib.h>

bool lesson_fill(const Lesson *lesson, const LessonSection *section, const char *key, Text *text,
                 Error *error) {
    const char *template = section_value(section, key);
    return !template ||
           template_fill(&(Scope){.experiments = &lesson->experiments}, template, text, NULL,
                         error) ||
           FAIL_AT(error, "%s", key);
}

bool lesson_condition(const Lesson *lesson, const LessonSection *section, bool *holds,
                      Error *error) {
    const char *condition = section_value(section, "when");
    double value = 1;
    const bool ok =
        !condition ||
        formula_value(&(Scope){.experiments = &lesson->experiments}, condition, &value, error) ||
        FAIL_AT(error, "when");
    *holds = value > 0;
    return ok;
}

bool step_let(Lesson *lesson, const LessonSection *section, Error *error) {
    Experiments *experiments = &lesson->experiments;
    experiments->values = experiments->values ? experiments->values : json_object();
    for (const IniEntry *entry = section->entries; entry < section->end; entry++) {
        double value = NAN;
        if (!formula_value(&(Scope){.experiments = experiments}, entry->value, &value, error))
            return FAIL_AT(error, "%s", entry->key);
        json_t *pinned = json_object_get(lesson->pinned, entry->key);
        json_put(experiments->values, entry->key,
                 pinned ? json_incref(pinned) : json_from_number(value));
    }
    return true;
}

bool step_need(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"when", "otherwise", NULL};
    const char *unused = NULL;
    bool holds = false;
    const bool ok = section_check_keys(section, keys, error) &&
                    section_require(section, "when", &unused, error) &&
                    section_require(section, "otherwise", &unused, error) &&
                    lesson_condition(lesson, section, &holds, error) &&
                    lesson_fill(lesson, section, "otherwise", &lesson->ending, error);
    if (!ok || holds)
        text_clear(&lesson->ending);
    return ok;
}

// Both wordings are filled in, so that a mistake in either shows on every card.
bool step_say(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"text", "when", "otherwise", NULL};
    const char *unused = NULL;
    Text text = {0}, otherwise = {0};
    bool holds = true;
    const bool ok = section_check_keys(section, keys, error) &&
                    section_require(section, "text", &unused, error) &&
                    lesson_fill(lesson, section, "text", &text, error) &&
                    lesson_fill(lesson, section, "otherwise", &otherwise, error) &&
                    lesson_condition(lesson, section, &holds, error);
    const Text *said = holds ? &text : &otherwise;
    if (ok && said->length)
        document_add(lesson->document, BLOCK_PARAGRAPH, "%s", said->chars)->stands_apart = true;
    text_free(&text);
    text_free(&otherwise);
    return ok;
}

bool step_try(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"text", "command", NULL};
    const char *unused = NULL;
    Text text = {0}, command = {0};
    const bool ok = section_check_keys(section, keys, error) &&
                    section_require(section, "command", &unused, error) &&
                    lesson_fill(lesson, section, "text", &text, error) &&
                    lesson_fill(lesson, section, "command", &command, error);
    if (ok && text.length)
        document_add(lesson->document, BLOCK_PARAGRAPH, "%s", text.chars)->stands_apart = true;
    if (lesson->added_cards && !text_starts_with(text_chars(&command), "learn"))
        text_add(&command, " --tensor-parallel-size %ld", (long)lesson->added_cards);
    if (ok)
        document_add(lesson->document, BLOCK_CODE, "fleetwatt %s%s", text_chars(&command),
                     lesson->is_fixed ? "" : lesson->options->flags);
    text_free(&text);
    text_free(&command);
    return ok;
}

// Adds the cells in "A | B | C", which must complete a row.
static bool add_cells(const Scope *scope, const char *templates, bool has_numbers, Table *table,
                      Error *error) {
    const size_t row_end = (table_row_count(table) + 1) * table->column_count;
    char *copy = memory_copy_text(templates), *rest = copy;
    bool ok = true;
    for (const char *template = NULL; ok && (template = list_next(&rest, '|'));) {
        Text text = {0};
        double number = NAN;
        ok = template_fill(scope, template, &text, &number, error);
        if (has_numbers && !isnan(number))
            table_add_shown(table, number, "%s", text_chars(&text));
        else
            table_add_text(table, "%s", text_chars(&text));
        text_free(&text);
    }
    free(copy);
    return ok && (table->cell_count == row_end ||
                  FAIL(error, "'%s' does not fill the %zu columns; separate cells with '|'",
                       templates, table->column_count));
}

static bool add_row_for_each_run(const Lesson *lesson, const LessonSection *section, Table *table,
                                 Error *error) {
    const char *templates = section_value(section, "each"), *name = NULL;
    Scope scope = {.experiments = &lesson->experiments};
    if (!templates)
        return true;
    bool ok = section_require(section, "runs", &name, error) &&
              experiments_find_group(scope.experiments, name, &scope.group, error);
    for (; ok && scope.index < scope.group->count; scope.index++)
        ok = add_cells(&scope, templates, true, table, error);
    return ok;
}

bool step_table(Lesson *lesson, const LessonSection *section, Error *error) {
    static const char *const keys[] = {"title", "columns", "runs", "each", "readout", "row ", NULL};
    const char *unused = NULL;
    Text title = {0}, columns = {0};
    bool is_readout = false, ok = section_check_keys(section, keys, error) &&
                                  section_switch(section, "readout", &is_readout, error) &&
                                  section_require(section, "columns", &unused, error) &&
                                  lesson_fill(lesson, section, "title", &title, error) &&
                                  lesson_fill(lesson, section, "columns", &columns, error);
    Block *block = document_add(lesson->document, BLOCK_TABLE, "%s", text_chars(&title));
    block->role = is_readout ? ROLE_READOUT : ROLE_PLAIN;
    Table *table = &block->table;
    char *rest = columns.chars;
    for (const char *column = NULL; (column = list_next(&rest, '|'));)
        table_add_column(table, "%s", column);
    ok = ok && add_row_for_each_run(lesson, section, table, error);
    for (const IniEntry *entry = section->entries; ok && entry < section->end; entry++) {
        if (!entry_name(entry, "row "))
            continue;
        char *cells = text_format("%s | %s", entry_name(entry, "row "), entry->value);
        ok = add_cells(&(Scope){.experiments = &lesson->experiments}, cells, false, table, error);
        free(cells);
    }
    text_free(&title);
    text_free(&columns);
    return ok;
}
