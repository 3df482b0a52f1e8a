// [explore] declares controls. Each setting of them gives one view of the page, which is filled by
// a small lesson of its own: that makes the runs above [explore] again, with the controls'
// settings, and then takes the sections from [explore] to [end].
#include "studies/lessons/steps.h"

#include "base/memory.h"
#include "report/document/json.h"
#include "studies/lessons/run_warnings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VIEWS = 64 };

// What a control stands for. Its value replaces $NAME, and sets the setting or the [let] of that
// name.
typedef struct {
    const char *name;
    Notes values;
    size_t chosen;
} Variable;

typedef struct {
    Lesson *lesson;
    const LessonSection *head;
    Explorer *explorer;
    Variable *variables;
    size_t count;
} Exploration;

static const char *chosen_value(const Variable *variable) {
    return variable->values.items[variable->chosen];
}

// "VALUE" or "VALUE (Label)", with '*' before the one to start at. A repeated value is left out.
static bool add_option(const Lesson *lesson, char *option, Variable *variable, Control *control,
                       Error *error) {
    const bool is_start = option[0] == '*';
    char *rest = option + is_start, *label = strstr(rest, " (");
    if (label && text_ends_with(label, ")")) {
        label[strlen(label) - 1] = '\0';
        *label = '\0';
        label += 2;
    }
    Text value = {0};
    const bool ok =
        template_fill(&(Scope){.experiments = &lesson->experiments}, rest, &value, NULL, error);
    const char *shown = label ? label : text_chars(&value);
    if (!notes_hold(&variable->values, text_chars(&value)) &&
        !notes_hold(&control->options, shown)) {
        control->start = is_start ? control->options.count : control->start;
        notes_add(&variable->values, "%s", text_chars(&value));
        notes_add(&control->options, "%s", shown);
    }
    text_free(&value);
    return ok;
}

// "switch NAME = Label: OPTION, OPTION", and the same for "slider".
static bool add_control(Exploration *exploration, const IniEntry *entry, Error *error) {
    const bool slides = entry_name(entry, "slider ");
    char *copy = memory_copy_text(entry->value), *options = copy;
    Control *control = explorer_add_control(
        exploration->explorer, slides ? CONTROL_SLIDER : CONTROL_SWITCH, list_next(&options, ':'));
    Variable *variable = APPEND(exploration->variables, exploration->count);
    *variable = (Variable){.name = strchr(entry->key, ' ') + 1};
    bool ok = options || FAIL(error, "it has no options; write LABEL: A, B, C");
    for (char *option = NULL; ok && (option = list_next(&options, ','));)
        ok = add_option(exploration->lesson, option, variable, control, error);
    free(copy);
    return ok || FAIL_AT(error, "%s", entry->key);
}

static bool add_controls(Exploration *exploration, size_t *views, Error *error) {
    static const char *const keys[] = {"title", "switch ", "slider ", "cursor", NULL};
    const LessonSection *head = exploration->head;
    bool ok = section_check_keys(head, keys, error);
    for (const IniEntry *entry = head->entries; ok && entry < head->end; entry++) {
        if (!strchr(entry->key, ' '))
            continue;
        ok =
            add_control(exploration, entry, error) &&
            ((*views *= exploration->variables[exploration->count - 1].values.count) <=
                 MOST_VIEWS ||
             FAIL(error, "its controls have more than %d settings in all; give fewer", MOST_VIEWS));
    }
    if (section_value(head, "cursor"))
        explorer_add_control(exploration->explorer, CONTROL_CURSOR, section_value(head, "cursor"));
    return ok && (exploration->explorer->control_count ||
                  FAIL(error, "it has no control; add `switch`, `slider` or `cursor`"));
}

static char *substituted(const Exploration *exploration, const char *at) {
    Text text = {0};
    while (*at) {
        const Variable *found = NULL;
        for (size_t i = 0; *at == '$' && i < exploration->count; i++) {
            const Variable *each = &exploration->variables[i];
            if (text_starts_with(at + 1, each->name) &&
                !isalnum((unsigned char)at[1 + strlen(each->name)]) &&
                at[1 + strlen(each->name)] != '_')
                found = each;
        }
        if (found)
            text_add(&text, "%s", chosen_value(found));
        else
            text_add_bytes(&text, at, 1);
        at += 1 + (found ? strlen(found->name) : 0);
    }
    return text_take(&text);
}

static bool take_substituted(const Exploration *exploration, LessonSection section, Lesson *view,
                             Error *error) {
    const size_t count = (size_t)(section.end - section.entries);
    IniEntry *entries = NEW(IniEntry, count + 1);
    for (size_t i = 0; i < count; i++) {
        entries[i] = section.entries[i];
        entries[i].value = substituted(exploration, entries[i].value);
    }
    section.entries = entries;
    section.end = entries + count;
    const bool ok = lesson_take_step(view, &section, error);
    for (size_t i = 0; i < count; i++)
        free(entries[i].value);
    free(entries);
    return ok;
}

static bool apply_settings(const Exploration *exploration, Lesson *view, Error *error) {
    for (size_t i = 0; i < exploration->count; i++) {
        const Variable *variable = &exploration->variables[i];
        Setting setting;
        double number = 0;
        if (quantity_parse(chosen_value(variable), UNIT_NONE, &number, error))
            json_put(view->pinned, variable->name, json_from_number(number));
        if (settings_find(variable->name, &setting, error) &&
            !scenario_set(&view->chosen, variable->name, chosen_value(variable), variable->name,
                          NULL, error))
            return section_fail(exploration->head, error);
    }
    return true;
}

static void record(const Exploration *exploration, const Lesson *view) {
    json_t *choices = json_object(), *json = json_object();
    for (size_t i = 0; i < exploration->count; i++)
        json_put(choices, exploration->variables[i].name,
                 json_from_text(chosen_value(&exploration->variables[i])));
    json_put(json, "choices", choices);
    experiments_put_json(&view->experiments, json);
    json_array_append_new(exploration->lesson->explorations, json);
}

// Whether a section works results out, and does not show them.
static bool is_working(const LessonSection *section) {
    return section_is(section, "size") || section_is(section, "runs") ||
           section_is(section, "pick") || section_is(section, "let") || section_is(section, "need");
}

// A view whose runs cannot be made, as on a card that is too small, says so. The others go on.
static bool fill_view(const Exploration *exploration, Lesson *view, Error *error) {
    const Lesson *lesson = exploration->lesson;
    bool ok = apply_settings(exploration, view, error);
    for (LessonSection section = {0}; ok && !view->ending.length &&
                                      lesson_file_next(lesson->file, &section) &&
                                      section.line < exploration->head->line;)
        ok = !is_working(&section) || lesson_take_step(view, &section, error);
    for (LessonSection section = *exploration->head; ok && !view->ending.length &&
                                                     lesson_file_next(lesson->file, &section) &&
                                                     !text_equal(section.kind, "end");)
        ok = take_substituted(exploration, section, view, error);
    if (view->refusal.message[0])
        text_add(&view->ending, "These settings cannot run together: %s.", view->refusal.message);
    if (view->ending.length)
        document_add(view->document, BLOCK_PARAGRAPH, "%s", view->ending.chars);
    experiments_add_warnings(&view->experiments, &view->document->remarks);
    record(exploration, view);
    return ok || view->ending.length;
}

static bool add_view(const Exploration *exploration, size_t index, Error *error) {
    for (size_t i = exploration->count; i-- > 0; index /= exploration->variables[i].values.count)
        exploration->variables[i].chosen = index % exploration->variables[i].values.count;
    const Lesson *lesson = exploration->lesson;
    Lesson view = {.options = lesson->options,
                   .scenario = lesson->scenario,
                   .is_fixed = lesson->is_fixed,
                   .cache = lesson->cache,
                   .pinned = json_object(),
                   .document = explorer_add_view(exploration->explorer)};
    const bool ok = fill_view(exploration, &view, error);
    lesson_free(&view);
    return ok;
}

// The cursor has a place for each row of the longest readout, and starts at the last.
static void size_cursor(const Explorer *explorer) {
    Control *cursor = &explorer->controls[explorer->control_count - 1];
    if (cursor->kind != CONTROL_CURSOR)
        return;
    size_t rows = 1;
    for (size_t i = 0; i < explorer->view_count; i++)
        for (size_t at = 0; at < explorer->views[i]->block_count; at++)
            if (explorer->views[i]->blocks[at]->role == ROLE_READOUT)
                rows = GREATER(rows, table_row_count(&explorer->views[i]->blocks[at]->table));
    for (size_t row = 1; row <= rows; row++)
        notes_add(&cursor->options, "%zu", row);
    cursor->start = rows - 1;
}

static bool explore(Lesson *lesson, const LessonSection *head, Error *error) {
    const char *title = section_value(head, "title");
    Block *block = document_add(lesson->document, BLOCK_EXPLORER, "%s", title ? title : "");
    Exploration exploration = {lesson, head, .explorer = &block->explorer};
    lesson->explorations = lesson->explorations ? lesson->explorations : json_array();
    size_t views = 1;
    bool ok = add_controls(&exploration, &views, error) || section_fail(head, error);
    for (size_t i = 0; ok && i < views; i++)
        ok = add_view(&exploration, i, error);
    if (ok)
        size_cursor(&block->explorer);
    for (size_t i = 0; i < exploration.count; i++)
        notes_free(&exploration.variables[i].values);
    free(exploration.variables);
    return ok;
}

bool lesson_explore(Lesson *lesson, LessonSection *section, Error *error) {
    const LessonSection head = *section;
    while (!text_equal(section->kind, "end")) {
        if (!lesson_file_next(lesson->file, section)) {
            error_set(error, "it is never closed; add [end]");
            return section_fail(&head, error);
        }
    }
    return !lesson->options->wants_page || explore(lesson, &head, error);
}
