#include "studies/lessons/steps.h"

#include "base/embedded.h"
#include "base/input.h"
#include "base/memory.h"
#include "base/stored_format.h"
#include "base/suggest.h"
#include "studies/run/run_data.h"
#include "studies/run/run_document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_LESSON_BYTES = 1 << 20 };

static const struct {
    const char *name;
    bool (*take)(Lesson *lesson, const LessonSection *section, Error *error);
} steps[] = {{"runs", step_runs},
             {"say", step_say},
             {"chart", step_chart},
             {"table", step_table},
             {"try", step_try}};

static bool fail_in(const LessonSection *section, Error *error) {
    return FAIL_AT(error, "%s:%d: [%s]", section->path, section->line, section->kind);
}

static bool take_step(Lesson *lesson, const LessonSection *section, Error *error) {
    const char *kind = text_starts_with(section->kind, "runs ") ? "runs" : section->kind;
    Suggestion suggestion = {.typed = kind};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (text_equal(kind, steps[i].name))
            return steps[i].take(lesson, section, error);
        suggestion_offer(&suggestion, steps[i].name);
    }
    suggestion_explain(&suggestion, "section",
                       "After [lesson] come [runs NAME], [say], [chart], [table] and [try]", error);
    return false;
}

static bool check_head(const LessonSection *head, Error *error) {
    static const char *const keys[] = {"schema", "question", "answer", "scenario", "rank", NULL};
    const char *question = NULL;
    return section_check_keys(head, keys, error) &&
           section_require(head, "question", &question, error);
}

static void add_csv_row(const ExperimentGroup *group, const Experiment *experiment, Table *csv) {
    table_add_text(csv, "%s", group->name);
    table_add_text(csv, "%s", experiment->label);
    for (int id = 0; id < METRIC_COUNT; id++)
        table_add_number(csv, experiment->run.results.metrics.of[id]);
}

static void add_data(const Experiments *experiments, Document *document) {
    json_t *groups = json_object();
    table_add_columns(&document->csv, "note_runs", "note_label", NULL);
    for (int id = 0; id < METRIC_COUNT; id++)
        table_add_column(&document->csv, "%s", metric_table[id].name);
    for (size_t i = 0; i < experiments->group_count; i++) {
        const ExperimentGroup *group = &experiments->groups[i];
        json_t *reports = json_array();
        for (size_t at = 0; at < group->count; at++) {
            json_array_append(reports, group->experiments[at].report);
            add_csv_row(group, &group->experiments[at], &document->csv);
        }
        json_put(groups, group->name, reports);
    }
    document->json = json_new_report();
    json_put(document->json, "question", json_from_text(document->title));
    json_put(document->json, "answer",
             document->answer ? json_from_text(document->answer) : json_null());
    json_put(document->json, "runs", groups);
}

// Once for each card and engine that the lesson uses.
static void add_bases(const Experiments *experiments, Document *document) {
    Document all = {0};
    Notes bases = {0};
    for (size_t i = 0; i < experiments->group_count; i++)
        for (size_t at = 0; at < experiments->groups[i].count; at++)
            document_add_basis(&all, &experiments->groups[i].experiments[at].run.config);
    for (size_t i = 0; i < all.block_count; i++)
        notes_add(&bases, "%s", all.blocks[i]->text);
    if (bases.count > 1)
        document_add(document, BLOCK_PARAGRAPH, "What each card's figures rest on:")->stands_apart =
            true;
    for (size_t i = 0; i < bases.count; i++)
        document_add(document, BLOCK_PARAGRAPH, "%s", bases.items[i])->stands_apart =
            bases.count == 1;
    notes_free(&bases);
    document_free(&all);
}

static void add_audit(const Experiments *experiments, Document *document) {
    if (!experiments->group_count)
        return;
    document_add_fact(document, "Runs", "These facts are the first run's; the lesson varies them");
    document_add_audit(document, &experiments->groups[0].experiments[0].run.config);
}

static bool follow(const IniFile *file, Lesson *lesson, Error *error) {
    LessonSection head = {0};
    lesson_file_next(file, &head);
    if (!check_head(&head, error))
        return fail_in(&head, error);
    lesson->scenario = section_value(&head, "scenario");
    for (LessonSection section = head; lesson_file_next(file, &section);)
        if (!take_step(lesson, &section, error))
            return fail_in(&section, error);
    Text answer = {0};
    const bool ok = lesson_fill(lesson, &head, "answer", &answer, error) || fail_in(&head, error);
    document_set_title(lesson->document, "%s", section_value(&head, "question"));
    if (answer.length)
        document_set_answer(lesson->document, "%s", answer.chars);
    text_free(&answer);
    add_bases(&lesson->experiments, lesson->document);
    add_audit(&lesson->experiments, lesson->document);
    add_data(&lesson->experiments, lesson->document);
    return ok;
}

static bool read_lesson(const char *name, Text *content, Error *error) {
    if (strchr(name, '/') || strchr(name, '.'))
        return input_read_all(name, LARGEST_LESSON_BYTES, content, error);
    const EmbeddedFile *builtin = embedded_find(BUILTIN_LESSONS, name);
    if (builtin) {
        text_add(content, "%s", builtin->content);
        return true;
    }
    Suggestion suggestion = {.typed = name};
    while ((builtin = embedded_next(BUILTIN_LESSONS, builtin)))
        suggestion_offer(&suggestion, builtin->name);
    suggestion_explain(&suggestion, "lesson", "`fleetwatt learn` lists them", error);
    return false;
}

bool lesson_give(const char *name_or_path, const LessonOptions *options, Document *document,
                 Error *error) {
    Text content = {0};
    IniFile file = {0};
    Lesson lesson = {options, .document = document};
    const bool ok = read_lesson(name_or_path, &content, error) &&
                    lesson_file_parse(&file, name_or_path, text_chars(&content), error) &&
                    stored_format_upgrade_ini(&lesson_format, &file, "lesson", error) &&
                    follow(&file, &lesson, error);
    experiments_free(&lesson.experiments);
    ini_file_free(&file);
    text_free(&content);
    return ok;
}
