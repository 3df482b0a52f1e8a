#include "studies/lessons/steps.h"

#include "base/embedded.h"
#include "base/input.h"
#include "base/memory.h"
#include "base/stored_format.h"
#include "base/suggest.h"
#include "studies/lessons/run_warnings.h"
#include "studies/lessons/terms.h"
#include "studies/run/run_document.h"
#include "studies/trials/later_columns.h"
#include "studies/trials/run_data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_LESSON_BYTES = 1 << 20 };

static bool check_head(const LessonSection *head, Error *error) {
    static const char *const keys[] = {"schema", "question", "answer",       "scenario",
                                       "rank",   "fixed",    "define_terms", NULL};
    const char *question = NULL;
    return section_check_keys(head, keys, error) &&
           section_require(head, "question", &question, error);
}

static void add_csv_row(const ExperimentGroup *group, const Experiment *experiment, Table *csv) {
    table_add_text(csv, "%s", group->name);
    table_add_text(csv, "%s", experiment->label);
    for (int id = 0; id < METRIC_COUNT; id++)
        table_add_number(csv, experiment->run->results.metrics.of[id]);
}

static void add_data(const Lesson *lesson) {
    const Experiments *experiments = &lesson->experiments;
    Document *document = lesson->document;
    table_add_columns(&document->csv, "note_runs", "note_label", NULL);
    for (int id = 0; id < METRIC_COUNT; id++)
        table_add_column(&document->csv, "%s", metric_table[id].name);
    for (size_t i = 0; i < experiments->group_count; i++)
        for (size_t at = 0; at < experiments->groups[i].count; at++)
            add_csv_row(&experiments->groups[i], &experiments->groups[i].experiments[at],
                        &document->csv);
    later_columns_put_last(&document->csv, 0);
    document->json = json_new_report();
    json_put(document->json, "question", json_from_text(document->title));
    json_put(document->json, "answer",
             document->answer ? json_from_text(document->answer) : json_null());
    experiments_put_json(experiments, document->json);
    if (lesson->explorations)
        json_put(document->json, "views", json_incref(lesson->explorations));
}

// Once for each card and engine that the lesson uses.
static void add_bases(const Experiments *experiments, Document *document) {
    Notes bases = {0};
    for (size_t i = 0; i < experiments->group_count; i++)
        for (size_t at = 0; at < experiments->groups[i].count && !experiments->groups[i].is_probe;
             at++)
            notes_add_basis(&bases, &experiments->groups[i].experiments[at].run->config);
    for (size_t i = 0; i < bases.count; i++) {
        Block *block = document_add(document, BLOCK_PARAGRAPH, "%s%s",
                                    i ? "" : "How far to trust these figures. ", bases.items[i]);
        block->role = ROLE_ASIDE;
        block->stands_apart = i == 0;
    }
    notes_free(&bases);
}

static void add_audit(const Experiments *experiments, Document *document) {
    if (!experiments->group_count)
        return;
    const ExperimentGroup *group = experiments->groups;
    while (group->is_probe && group + 1 < experiments->groups + experiments->group_count)
        group++;
    document_add_fact(document, "Runs", "These facts are the first run's; the lesson varies them");
    document_add_audit(document, &group->experiments[0].run->config);
}

// A lesson that has ended early answers with its reason.
static bool add_answer(Lesson *lesson, const LessonSection *head, Error *error) {
    Text answer = {0};
    text_add(&answer, "%s", text_chars(&lesson->ending));
    const bool ok = answer.length || lesson_fill(lesson, head, "answer", &answer, error);
    document_set_title(lesson->document, "%s", section_value(head, "question"));
    if (answer.length)
        document_set_answer(lesson->document, "%s", answer.chars);
    text_free(&answer);
    return ok;
}

static bool finish(Lesson *lesson, const LessonSection *head, Error *error) {
    Document *document = lesson->document;
    bool defines_terms = false;
    if (!add_answer(lesson, head, error) ||
        !section_switch(head, "define_terms", &defines_terms, error) ||
        (defines_terms && !terms_define(document, error)))
        return section_fail(head, error);
    if (lesson->is_fixed && lesson->options->flags[0])
        notes_add(&document->remarks,
                  "This lesson is about particular cards and models, so it runs without your "
                  "settings:%s.",
                  lesson->options->flags);
    experiments_add_warnings(&lesson->experiments, &document->remarks);
    document->has_late_remarks = true;
    add_bases(&lesson->experiments, document);
    add_audit(&lesson->experiments, document);
    add_data(lesson);
    return true;
}

static bool follow(Lesson *lesson, Error *error) {
    LessonSection head = {0};
    lesson_file_next(lesson->file, &head);
    if (!check_head(&head, error) || !section_switch(&head, "fixed", &lesson->is_fixed, error))
        return section_fail(&head, error);
    lesson->scenario = section_value(&head, "scenario");
    for (LessonSection section = head;
         !lesson->ending.length && lesson_file_next(lesson->file, &section);)
        if (!(text_equal(section.kind, "explore") ? lesson_explore(lesson, &section, error)
                                                  : lesson_take_step(lesson, &section, error)))
            return false;
    return finish(lesson, &head, error);
}

static bool read_lesson(const char *name, Text *content, Error *error) {
    if (!lesson_is_builtin(name))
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
    RunCache cache = {0};
    Lesson lesson = {options, &file, .cache = &cache, .document = document};
    const bool ok = read_lesson(name_or_path, &content, error) &&
                    lesson_file_parse(&file, name_or_path, text_chars(&content), error) &&
                    stored_format_upgrade_ini(&lesson_format, &file, "lesson", error) &&
                    follow(&lesson, error);
    // A built-in lesson's file is not the student's to mend.
    if (!ok && lesson.refusal.message[0] && lesson_is_builtin(name_or_path))
        error_set(error, "the lesson '%s' cannot run with these settings: %s", name_or_path,
                  lesson.refusal.message);
    lesson_free(&lesson);
    run_cache_free(&cache);
    ini_file_free(&file);
    text_free(&content);
    return ok;
}
